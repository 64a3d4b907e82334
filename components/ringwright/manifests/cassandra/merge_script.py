"""The init container that merges per-node entries into the configuration of pods that users run themselves."""

from ringwright.model.objects import Manifest

NAME = "per-node-config"
DEFAULT_IMAGE = "k8ssandra/k8ssandra-client:v0.8.12"
HASH_ANNOTATION = "ringwright/per-node-config-hash"

# A pod's name has no underscore, so all that follows the first one is the file's name.
SCRIPT = """\
set -eu
entries=${PER_NODE_CONFIG_DIR:-/per-node-config}
for entry in "$entries/${POD_NAME}_"*; do
  [ -e "$entry" ] || continue
  target=${CONFIG_DIR:-/config}/${entry#"$entries/${POD_NAME}_"}
  for file in "$target" "$entry"; do
    case $(yq -p yaml -o json '. | tag' "$file" || echo unreadable) in
      '"!!map"' | '"!!null"' | '') ;;
      *) echo "Cannot merge $entry: $file is missing or is not one YAML mapping" >&2; exit 1 ;;
    esac
  done
  ENTRY=$entry yq -p yaml -o yaml -i '. *= (load(strenv(ENTRY)) // {})' "$target"
  echo "Merged $entry into $target"
done
"""


def merge_container(image: str) -> Manifest:
    return {
        "name": NAME,
        "image": image or DEFAULT_IMAGE,
        "command": ["sh", "-c", SCRIPT],
        "env": [{"name": "POD_NAME", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}],
        "resources": {"requests": {"cpu": "10m", "memory": "16Mi"}, "limits": {"cpu": "100m", "memory": "64Mi"}},
        "volumeMounts": [
            {"name": "server-config", "mountPath": "/config"},
            {"name": NAME, "mountPath": "/per-node-config"},
            {"name": "tmp", "mountPath": "/tmp"},
        ],
    }

"""Image archives in the format of `docker save`, which containerd imports."""

import hashlib
import io
import json
import platform
import tarfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from ringwright.sandbox import SandboxError

PAUSE = "localhost/pause:busybox"
CASSANDRA_ID = 999
"""The user and group of the official image."""

_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}


def official_name(version: str) -> str:
    return f"docker.io/library/cassandra:{version}"


def write_archive(archive: Path, name: str, layers: Sequence[Path], config: Mapping[str, object]) -> None:
    """Writes one image, from layers that are uncompressed tar files."""
    digests = [_sha256(layer) for layer in layers]
    image = {
        "architecture": _ARCHITECTURES.get(platform.machine(), platform.machine()),
        "os": "linux",
        "config": config,
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{digest}" for digest in digests]},
    }
    manifest = [{"Config": "config.json", "RepoTags": [name], "Layers": [f"{digest}.tar" for digest in digests]}]
    with tarfile.open(archive, "w") as tar:
        _add_json(tar, "manifest.json", manifest)
        _add_json(tar, "config.json", image)
        for digest, layer in zip(digests, layers, strict=True):
            tar.add(layer, f"{digest}.tar")


def names_in(archive: Path) -> set[str]:
    """The names of an archive's images, with Docker Hub's official ones spelt in full."""
    try:
        with tarfile.open(archive, "r:") as tar:
            manifest = json.load(tar.extractfile("manifest.json") or io.BytesIO())
        tags = [tag for image in manifest for tag in image.get("RepoTags") or []]
    except (OSError, tarfile.TarError, KeyError, ValueError) as error:
        raise SandboxError(f"{archive} is not the uncompressed output of `docker save`: {error}") from error
    return {tag if "/" in tag else f"docker.io/library/{tag}" for tag in tags}


def pause_archive(folder: Path) -> Path:
    """The image of the idle container that holds a pod's namespaces."""
    layer, archive = folder / "pause-layer.tar", folder / "pause.tar"
    with tarfile.open(layer, "w", dereference=True) as tar:
        tar.add("/bin/busybox", "bin/busybox")
    write_archive(archive, PAUSE, [layer], {"Entrypoint": ["/bin/busybox", "sleep", "2147483647"]})
    return archive


def _sha256(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def _add_json(tar: tarfile.TarFile, name: str, value: object) -> None:
    content = json.dumps(value).encode()
    entry = tarfile.TarInfo(name)
    entry.size = len(content)
    tar.addfile(entry, io.BytesIO(content))

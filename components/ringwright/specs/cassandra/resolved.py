"""One shape for a datacenter, whichever kind of document describes it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ringwright.model.errors import FieldPath, Problem
from ringwright.model.objects import Key, dig
from ringwright.model.origin import Origin
from ringwright.specs.base import Spec
from ringwright.specs.cassandra.cluster import CassandraClusterSpec, ClusterDatacenter
from ringwright.specs.cassandra.datacenter import CassandraDatacenterSpec
from ringwright.specs.cassandra.parts import CassandraAdditions, NodePort, Rack
from ringwright.specs.documents import Document
from ringwright.specs.merging import merged
from ringwright.specs.validation import validate

# Where a K8ssandraCluster's datacenter keeps what a CassandraDatacenter keeps under its spec.
_MOVED: dict[FieldPath, FieldPath] = {
    ("additionalLabels",): ("metadata", "commonLabels"),
    ("additionalAnnotations",): ("metadata", "commonAnnotations"),
    ("additionalServiceConfig",): ("metadata", "services"),
    ("allowMultipleNodesPerWorker",): ("softPodAntiAffinity",),
    ("config", "cassandra-yaml"): ("config", "cassandraYaml"),
    ("config", "dse-yaml"): ("config", "dseYaml"),
    ("config", "jvm-server-options"): ("config", "jvmOptions"),
    ("podTemplateSpec", "metadata"): ("metadata", "pods"),
    ("podTemplateSpec", "spec"): (),
    ("superuserSecretName",): ("superuserSecretRef", "name"),
}
_RESPELT = {"allpodsService": "allPodsService", "additionalLabels": "labels", "additionalAnnotations": "annotations"}
_COPIED = (
    *("serverVersion", "serverType", "serverImage", "datacenterName", "size", "stopped", "racks", "networking"),
    *(
        "rebuild",
        "dseWorkloads",
        "resources",
        "tolerations",
        "serviceAccount",
        "readOnlyRootFilesystem",
        "additionalSeeds",
    ),
    *(info.alias or name for name, info in CassandraAdditions.model_fields.items()),
)


@dataclass(frozen=True, eq=False)
class Datacenter:
    """A datacenter with every cluster-wide setting merged in."""

    name: str
    namespace: str
    spec: CassandraDatacenterSpec
    origin: Origin
    document: Document[Spec]
    annotations: Mapping[str, str]
    # cass-operator before 1.23 named objects after `datacenterName`, and its status remembers that for good.
    name_in_objects: str = ""
    # What only a K8ssandraCluster can say.
    jvm_options: Mapping[str, Any] = field(default_factory=dict)
    merge_image: str = ""
    auth: bool = True

    @property
    def context(self) -> str:
        return self.document.context(self.spec.k8s_context)

    @property
    def in_k8ssandra(self) -> bool:
        return self.document.kind == "K8ssandraCluster"

    @property
    def cassandra_name(self) -> str:
        return self.spec.datacenter_name or self.name

    @property
    def runs_nodes(self) -> bool:
        wanted = self.document.defaults.run_nodes if self.spec.run_nodes is None else self.spec.run_nodes
        return wanted and not self.document.only_part

    @property
    def racks(self) -> list[Rack]:
        return self.spec.racks or [Rack(name="default")]

    @property
    def node_port(self) -> NodePort | None:
        return self.spec.networking.node_port if self.spec.networking else None

    @property
    def cassandra_yaml(self) -> Mapping[str, Any]:
        settings = dig(self.spec.config, "cassandra-yaml")
        return settings if isinstance(settings, Mapping) else {}

    @property
    def is_cassandra_3(self) -> bool:
        return self.spec.server_type == "cassandra" and self.spec.server_version.startswith("3.")

    def key(self, kind: str, name: str) -> Key:
        return Key(self.context, self.namespace, kind, name)

    def problem(self, rule: str, path: FieldPath, message: str, remedy: str) -> Problem:
        """A problem with a field, given by its path under a CassandraDatacenter's `spec`."""
        return self.origin.problem(rule, ("spec", *path), message, remedy)


def datacenters_of(document: Document[Spec], problems: list[Problem]) -> list[Datacenter]:
    spec = document.spec
    if isinstance(spec, CassandraDatacenterSpec):
        remembered = str(document.status.get("datacenterName") or "")
        return [
            Datacenter(
                document.name, document.namespace, spec, document.origin, document, document.annotations, remembered
            )
        ]
    assert isinstance(spec, CassandraClusterSpec)
    resolved = (_from_cluster(document, spec, index, problems) for index in range(len(spec.cassandra.datacenters)))
    return [datacenter for datacenter in resolved if datacenter]


def _from_cluster(
    document: Document[Spec], cluster: CassandraClusterSpec, index: int, problems: list[Problem]
) -> Datacenter | None:
    own: ClusterDatacenter = cluster.cassandra.datacenters[index]
    layers: dict[FieldPath, dict[str, Any]] = {
        ("spec",): cluster.given(without="cassandra"),
        ("spec", "cassandra"): cluster.cassandra.given(without="datacenters"),
        # Go cannot tell an empty field from an absent one, so it overrides nothing.
        ("spec", "cassandra", "datacenters", index): {
            name: value for name, value in own.given().items() if value not in ("", None)
        },
    }
    given = merged(*layers.values())
    origin = replace(document.origin, written_as=lambda path: _written_as(path, layers, given))
    spec, faults = validate(CassandraDatacenterSpec, _as_datacenter_spec(given, document.name), origin, ("spec",))
    problems += faults
    if spec is None:
        return None
    return Datacenter(
        name=own.metadata.name,
        namespace=own.metadata.namespace or document.namespace,
        spec=spec,
        origin=origin,
        document=document,
        annotations=given["metadata"].get("annotations", {}),
        name_in_objects=str(dig(document.status, *_remembered_name(own.metadata.name)) or ""),
        jvm_options=dig(given, "config", "jvmOptions") or {},
        merge_image=given.get("perNodeConfigInitContainerImage", ""),
        auth=cluster.auth,
    )


def _as_datacenter_spec(given: Mapping[str, Any], document_name: str) -> dict[str, Any]:
    metadata, config = given["metadata"], given.get("config", {})
    volumes = [*(dig(given, "storageConfig", "additionalVolumes") or ()), *(dig(given, "extraVolumes", "pvcs") or ())]
    pod = {
        "containers": given.get("containers"),
        "initContainers": given.get("initContainers"),
        "volumes": dig(given, "extraVolumes", "volumes"),
        "priorityClassName": given.get("podPriorityClassName"),
        "securityContext": given.get("podSecurityContext"),
    }
    return {
        **{name: given.get(name) for name in _COPIED},
        "clusterName": given.get("clusterName") or document_name,
        "additionalLabels": metadata.get("commonLabels"),
        "additionalAnnotations": metadata.get("commonAnnotations"),
        "additionalServiceConfig": {
            service.replace("allPods", "allpods"): {
                "additionalLabels": extras.get("labels"),
                "additionalAnnotations": extras.get("annotations"),
            }
            for service, extras in metadata.get("services", {}).items()
        },
        "allowMultipleNodesPerWorker": given.get("softPodAntiAffinity"),
        "config": {
            file: config[name]
            for file, name in (("cassandra-yaml", "cassandraYaml"), ("dse-yaml", "dseYaml"))
            if config.get(name)
        },
        "podTemplateSpec": {
            "metadata": metadata.get("pods"),
            "spec": {key: value for key, value in pod.items() if value},
        },
        "storageConfig": {**given.get("storageConfig", {}), "additionalVolumes": volumes},
        "superuserSecretName": dig(given, "superuserSecretRef", "name"),
    }


def _remembered_name(datacenter: str) -> tuple[str, ...]:
    return ("datacenters", datacenter, "cassandra", "datacenterName")


def _written_as(path: FieldPath, layers: Mapping[FieldPath, Mapping[str, Any]], given: Mapping[str, Any]) -> FieldPath:
    """The path in a K8ssandraCluster: in the innermost layer among those that give the most of it."""
    if path == ("spec", "clusterName") and not given.get("clusterName"):
        return ("metadata", "name")
    if path == ("status", "datacenterName"):
        return ("status", *_remembered_name(given["metadata"]["name"]))
    inner = _moved(path[1:] if path[:1] == ("spec",) else path, given)
    found = {prefix: _steps_given(layer, given, inner) for prefix, layer in reversed(list(layers.items()))}
    prefix = max(found, key=lambda prefix: len(found[prefix]))
    return (*prefix, *found[prefix], *inner[len(found[prefix]) :])


def _moved(path: FieldPath, given: Mapping[str, Any]) -> FieldPath:
    if path[:2] == ("storageConfig", "additionalVolumes") and len(path) > 2 and isinstance(path[2], int):
        position = path[2] - len(dig(given, "storageConfig", "additionalVolumes") or ())
        return path if position < 0 else ("extraVolumes", "pvcs", position, *path[3:])
    for ours, theirs in _MOVED.items():
        if path[: len(ours)] == ours:
            rest = path[len(ours) :]
            if ours == ("additionalServiceConfig",):
                rest = (*(_RESPELT.get(str(step), step) for step in rest[:2]), *rest[2:])
            return (*theirs, *rest)
    return path


def _steps_given(layer: Any, given: Any, path: FieldPath) -> FieldPath:
    """As much of a path in the merged fields as one layer gives. Merging by name may have moved a list's items."""
    steps: list[str | int] = []
    for step in path:
        try:
            whole, given = given, given[step]
            if isinstance(step, int) and layer != whole:
                step = [dig(item, "name") for item in layer].index(given["name"])
            layer = layer[step]
        except (LookupError, TypeError, ValueError):
            break
        steps.append(step)
    return tuple(steps)

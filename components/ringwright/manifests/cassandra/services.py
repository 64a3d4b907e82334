"""A datacenter's Services."""

from collections.abc import Sequence

from ringwright.manifests.cassandra import names
from ringwright.manifests.cassandra.ports import service_ports
from ringwright.manifests.objects import manifest, without_empty
from ringwright.model.objects import Manifest
from ringwright.specs.cassandra.datacenter import ServiceConfig
from ringwright.specs.cassandra.resolved import Datacenter

# Each role, with the component that holds it and its field in `additionalServiceConfig`.
ROLES = {
    "cql": ("HeadlessService", "dc_service"),
    "seed": ("SeedService", "seed_service"),
    "all_pods": ("AllPodsService", "allpods_service"),
    "additional_seed": ("AdditionalSeedService", "additional_seed_service"),
    "node_port": ("NodePortService", "node_port_service"),
}


def datacenter_services(dc: Datacenter) -> dict[str, Manifest]:
    return {role: _service(dc, role) for role in ROLES if role != "node_port" or dc.node_port}


def shared_seed_service(services: Sequence[Manifest]) -> Manifest:
    """One seed Service from those of several datacenters: all their labels and annotations, the first winning."""
    metadata = dict(services[0]["metadata"])
    for block in ("labels", "annotations"):
        for service in services[1:]:
            if theirs := service["metadata"].get(block):
                metadata[block] = theirs | metadata.get(block, {})
    return {**services[0], "metadata": metadata}


def _service(dc: Datacenter, role: str) -> Manifest:
    extras = getattr(dc.spec.additional_service_config, ROLES[role][1], None) or ServiceConfig()
    identity = names.cluster_selector(dc) if role == "seed" else names.datacenter_selector(dc)
    labels = identity | names.common_labels(dc)
    if role == "all_pods":
        labels["cassandra.datastax.com/prom-metrics"] = "true"
    labels |= extras.additional_labels
    if role == "all_pods" and dc.in_k8ssandra:
        labels |= names.k8ssandra_labels(dc)
    annotations = dc.spec.additional_annotations | extras.additional_annotations
    return manifest(dc.key("Service", names.service(dc, role)), labels, annotations, spec=_spec(dc, role, identity))


def _spec(dc: Datacenter, role: str, identity: dict[str, str]) -> Manifest:
    exposed = role == "node_port"
    selectors = {"seed": identity | {names.SEED_LABEL: "true"}, "additional_seed": {}}
    return without_empty(
        type="NodePort" if exposed else "ClusterIP",
        clusterIP=None if exposed else "None",
        externalTrafficPolicy="Local" if exposed else None,
        # Nodes that we run behind node ports reach each other through them, and must meet before they are ready.
        publishNotReadyAddresses=role in ("seed", "all_pods", "additional_seed") or (exposed and dc.runs_nodes),
        ipFamilyPolicy=dc.spec.ip_family_policy,
        ipFamilies=list(dc.spec.ip_families),
        selector=selectors.get(role, identity),
        ports=[
            without_empty(name=name, port=port, targetPort=port, nodePort=port if exposed else None)
            for name, port in service_ports(dc, role).items()
        ],
    )

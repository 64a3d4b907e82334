"""The Cassandra components."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import pulumi

from ringwright.resources.args import CassandraClusterArgs, CassandraDatacenterArgs
from ringwright.resources.component import Component
from ringwright.resources.outputs import HasOutputs, Out, ServiceOutputs
from ringwright.resources.pod_template import with_per_node_config
from ringwright.specs.cassandra.cluster import CassandraClusterSpec


class PerNodeOutputs(HasOutputs):
    tokens = Out[Mapping[str, Sequence[str]]]()
    """The initial tokens by pod, as text."""
    per_node_config_map = Out[str | None]()
    """The per-node ConfigMap's name, or None when there is none."""
    per_node_config_hash = Out[str | None]()
    """A hash of that map's data."""
    per_node_config_image = Out[str]()
    """The image that the spec names for merging per-node entries, or an empty string."""

    def add_per_node_config(self, template: Any, image: str | None = None) -> pulumi.Output[Any]:
        """A pod template with the map's hash, its volume, and an init container that merges the pod's entries.

        `template` is a dict or `PodTemplateSpecArgs`. Its own init containers must have written the configuration
        files to a volume named `server-config`. `image` needs `sh` and yq 4. With no map, nothing is added.
        """
        inputs = (template, self.per_node_config_map, self.per_node_config_hash, image or self.per_node_config_image)
        return pulumi.Output.all(*inputs).apply(lambda values: with_per_node_config(*values))


class ClientOutputs(ServiceOutputs):
    cluster_name = Out[str]()
    local_datacenter = Out[str]()
    """The datacenter's name in Cassandra, which drivers need."""
    contact_points = Out[Sequence[str]]()
    """Host names that resolve to the ready nodes."""
    cql_port = Out[int]()
    """The port that the nodes listen on."""


class DatacenterOutputs(ClientOutputs, PerNodeOutputs):
    """One datacenter's outputs. The roles are `cql`, `seed`, `all_pods`, `additional_seed` and `node_port`."""

    superuser_secret = Out[str | None]()
    """The Secret that holds the superuser. This and the next two are None unless nodes run, with authentication."""
    superuser_username = Out[str | None]()
    """A secret."""
    superuser_password = Out[str | None]()
    """A secret."""
    not_replicated = Out[Sequence[str] | None]()
    """After a `rebuild`, the keyspaces that it left with no replicas in this datacenter."""


class CassandraDatacenter(Component[CassandraDatacenterArgs], DatacenterOutputs):
    """A datacenter's Services and per-node ConfigMap. Those with one cluster name are planned together."""

    _TYPE = _KIND = "CassandraDatacenter"


class CassandraCluster(Component[CassandraClusterArgs]):
    """The datacenters of a `K8ssandraCluster`, each in its own context."""

    _TYPE, _KIND = "CassandraCluster", "K8ssandraCluster"

    cluster_name = Out[str]()

    @property
    def datacenters(self) -> Mapping[str, DatacenterOutputs]:
        """Each datacenter's outputs, by its `metadata.name`."""
        spec = self._document_spec
        if not isinstance(spec, CassandraClusterSpec):
            # The run is going to be refused, and a KeyError here would hide the reason.
            return defaultdict(lambda: _outputs_of(self, ""))
        return {dc.metadata.name: _outputs_of(self, dc.metadata.name) for dc in spec.cassandra.datacenters}


def _outputs_of(cluster: CassandraCluster, name: str) -> DatacenterOutputs:
    outputs = DatacenterOutputs()
    outputs._values = cluster._within("datacenters", name)
    return outputs


class _Part(Component[CassandraDatacenterArgs]):
    _KIND, _IS_PART = "CassandraDatacenter", True


class HeadlessService(_Part, ClientOutputs):
    """A datacenter's CQL Service alone."""

    _TYPE = "HeadlessService"


class SeedService(_Part, ServiceOutputs):
    """A cluster's seed Service alone."""

    _TYPE = "SeedService"


class AllPodsService(_Part, ServiceOutputs):
    """A datacenter's all-pods Service alone."""

    _TYPE = "AllPodsService"


class AdditionalSeedService(_Part, ServiceOutputs):
    """A datacenter's additional-seed Service and its EndpointSlices alone."""

    _TYPE = "AdditionalSeedService"


class NodePortService(_Part, ClientOutputs):
    """A datacenter's NodePort Service alone."""

    _TYPE = "NodePortService"


class PerNodeConfig(_Part, PerNodeOutputs):
    """A datacenter's per-node ConfigMap alone."""

    _TYPE = "PerNodeConfig"

"""The types of the blocks inside the components' arguments. A plain dict will do in place of any of them."""

from ringwright.specs.cassandra.cluster import (
    Cassandra,
    ClusterDatacenter,
    DatacenterMetadata,
    ExtraVolumes,
    ServerConfig,
    ServiceMetadata,
    ServicesMetadata,
    SharedMetadata,
)
from ringwright.specs.cassandra.datacenter import AdditionalServiceConfig, PodMetadata, PodTemplate, ServiceConfig, User
from ringwright.specs.cassandra.parts import (
    AdditionalVolume,
    DseWorkloads,
    Networking,
    NodePort,
    Rack,
    Rebuild,
    Reference,
    StorageConfig,
)
from ringwright.specs.monitoring import Api, Dashboards, Grafana, NodeGroup, OpenSearch
from ringwright.specs.ndb import DataNode, ManagementNode, MysqlNode
from ringwright.specs.presto import ClientIp, Coordinator, PrestoService, SessionAffinityConfig

__all__ = [
    "AdditionalServiceConfig", "AdditionalVolume", "Api", "Cassandra", "ClientIp", "ClusterDatacenter", "Coordinator",
    "Dashboards", "DataNode", "DatacenterMetadata", "DseWorkloads", "ExtraVolumes", "Grafana", "ManagementNode",
    "MysqlNode", "Networking", "NodeGroup", "NodePort", "OpenSearch", "PodMetadata", "PodTemplate", "PrestoService",
    "Rack", "Rebuild", "Reference", "ServerConfig", "ServiceConfig", "ServiceMetadata", "ServicesMetadata",
    "SessionAffinityConfig", "SharedMetadata", "StorageConfig", "User",
]  # fmt: skip

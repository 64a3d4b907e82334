"""The spec of cass-operator's `CassandraDatacenter`."""

from typing import Annotated

from ringwright.specs.base import Effect, Model, about
from ringwright.specs.cassandra.parts import (
    CassandraAdditions,
    DseWorkloads,
    Name,
    Networking,
    Rack,
    Rebuild,
    ServerType,
    Size,
    StorageConfig,
    Version,
)
from ringwright.specs.types import (
    Annotations,
    Boolean,
    Count,
    FreeForm,
    FreeValue,
    LabelKey,
    Labels,
    NumberOrText,
    ObjectName,
    Text,
)

NODES, NONE, UNSAFE = Effect.NODES, Effect.NONE, Effect.UNSAFE


class ServiceConfig(Model):
    additional_labels: Annotated[Labels, about("Labels for this Service alone.")] = {}
    additional_annotations: Annotated[Annotations, about("Annotations for this Service alone.")] = {}


class AdditionalServiceConfig(Model):
    dc_service: Annotated[ServiceConfig | None, about("For the CQL Service.")] = None
    seed_service: Annotated[ServiceConfig | None, about("For the seed Service.")] = None
    allpods_service: Annotated[ServiceConfig | None, about("For the all-pods Service.")] = None
    additional_seed_service: Annotated[ServiceConfig | None, about("For the additional-seed Service.")] = None
    node_port_service: Annotated[ServiceConfig | None, about("For the NodePort Service.")] = None


class PodMetadata(Model):
    labels: Annotated[Labels, about("Labels for the pods.")] = {}
    annotations: Annotated[Annotations, about("Annotations for the pods.")] = {}
    name: Annotated[Text, NONE] = ""
    namespace: Annotated[Text, NONE] = ""
    finalizers: Annotated[list[Text], NONE] = []
    creation_timestamp: Annotated[Text, NONE] = ""


class PodTemplate(Model):
    metadata: Annotated[PodMetadata | None, NODES, about("The pods' labels and annotations.")] = None
    spec: Annotated[
        FreeForm, about("A Kubernetes PodSpec. The Services follow the ports of its `cassandra` container.")
    ] = {}


class User(Model):
    secret_name: Annotated[ObjectName, about("A Secret with the keys `username` and `password`.")]
    superuser: Annotated[Boolean, about("Whether the role is a superuser.")] = False


class CassandraDatacenterSpec(CassandraAdditions):
    """One datacenter of a Cassandra cluster."""

    cluster_name: Annotated[Name, about("The cluster's name. Datacenters that share it are one cluster.")]
    server_version: Annotated[Version, about("The server's version, as three numbers.")]
    size: Annotated[Size, about("The number of nodes, spread over the racks in order.")]
    server_type: Annotated[ServerType, about("The kind of server.")] = "cassandra"
    datacenter_name: Annotated[Text, about("The datacenter's name in Cassandra. Defaults to `metadata.name`.")] = ""
    racks: Annotated[list[Rack], about("The racks. None means one, named `default`.")] = []
    config: Annotated[FreeValue, about("Settings by file, such as `cassandra-yaml` and `jvm-server-options`.")] = None
    networking: Annotated[Networking | None, about("How nodes are reached from outside the pod network.")] = None
    dse_workloads: Annotated[DseWorkloads | None, about("DSE workloads, whose ports the CQL Service gains.")] = None
    additional_seeds: Annotated[list[Text], about("Addresses or host names of seeds outside this stack.")] = []
    additional_labels: Annotated[dict[LabelKey, Text], about("Labels for Services, slices and pods.")] = {}
    additional_annotations: Annotated[Annotations, about("Annotations for Services, slices and pods.")] = {}
    additional_service_config: Annotated[
        AdditionalServiceConfig | None, about("Labels and annotations for single Services.")
    ] = None
    pod_template_spec: Annotated[PodTemplate | None, about("Additions to the pods.")] = None

    server_image: Annotated[Text, NODES, about("The image. Defaults to the official `cassandra:<version>`.")] = ""
    storage_config: Annotated[StorageConfig | None, NODES, about("The volumes. Required with `runNodes`.")] = None
    resources: Annotated[FreeForm, NODES, about("Requests and limits of Cassandra's container.")] = {}
    allow_multiple_nodes_per_worker: Annotated[Boolean, NODES, about("Lets pods share a Kubernetes node.")] = False
    node_affinity_labels: Annotated[Labels, NODES, about("Labels that the Kubernetes nodes must have.")] = {}
    node_selector: Annotated[Labels, NODES, about("The pods' node selector.")] = {}
    tolerations: Annotated[list[FreeForm], NODES, about("The pods' tolerations.")] = []
    superuser_secret_name: Annotated[Text, NODES, about("The superuser's Secret. Defaults to a generated one.")] = ""
    users: Annotated[list[User], NODES, about("Further roles to create.")] = []
    service_account_name: Annotated[Text, NODES, about("The pods' ServiceAccount. Defaults to a new one.")] = ""
    service_account: Annotated[Text, NODES, about("The old spelling of `serviceAccountName`.")] = ""
    min_ready_seconds: Annotated[Count, NODES, about("Seconds that a pod must be ready to count as available.")] = 5
    read_only_root_filesystem: Annotated[Boolean, NODES, about("Whether the root file system is read-only.")] = True
    stopped: Annotated[Boolean, NODES, about("Stops every node and keeps the volumes.")] = False
    rebuild: Annotated[Rebuild | None, NODES, about("What a datacenter streams when it joins a ring with data.")] = None

    cdc: Annotated[FreeForm, UNSAFE] = {}
    config_secret: Annotated[Text, UNSAFE] = ""

    max_unavailable: Annotated[
        NumberOrText | None, NODES, about("How many pods the disruption budget lets a node drain take. `up` takes one.")
    ] = None
    canary_upgrade: Annotated[Boolean, NONE] = False
    canary_upgrade_count: Annotated[Count, NONE] = 0
    config_builder_image: Annotated[Text, NONE] = ""
    config_builder_resources: Annotated[FreeForm, NONE] = {}
    disable_system_logger_sidecar: Annotated[Boolean, NONE] = False
    docker_image_runs_as_cassandra: Annotated[Boolean, NONE] = False
    force_upgrade_racks: Annotated[list[Text], NONE] = []
    management_api_auth: Annotated[FreeForm, NONE] = {}
    rolling_restart_requested: Annotated[Boolean, NONE] = False
    system_logger_image: Annotated[Text, NONE] = ""
    system_logger_resources: Annotated[FreeForm, NONE] = {}

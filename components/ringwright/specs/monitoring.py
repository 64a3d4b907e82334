"""The spec of Verrazzano's `VerrazzanoMonitoringInstance`."""

from typing import Annotated, Literal

from ringwright.specs.base import Effect, Model, Spec, about
from ringwright.specs.types import Boolean, Count, FreeForm, Text

NONE = Effect.NONE

Role = Literal["master", "data", "ingest"]


class Storage(Model):
    availability_domain: Text = ""
    pvc_names: list[Text] = []
    size: Text = ""


class NodeGroup(Model):
    replicas: Annotated[Count, about("The number of nodes. One master in all makes a single-node cluster.")] = 0
    roles: Annotated[list[Role], about("The nodes' roles. In the three named groups, defaults to the name's.")] = []
    name: Annotated[Text, NONE] = ""
    java_opts: Annotated[Text, NONE] = ""
    resources: Annotated[FreeForm, NONE] = {}
    storage: Annotated[Storage | None, NONE] = None


class OpenSearch(Model):
    enabled: Annotated[Boolean, about("Adds the four OpenSearch Services.")] = False
    master_node: Annotated[NodeGroup | None, about("The master nodes.")] = None
    data_node: Annotated[NodeGroup | None, about("The data nodes.")] = None
    ingest_node: Annotated[NodeGroup | None, about("The ingest nodes.")] = None
    nodes: Annotated[list[NodeGroup], about("Further groups of nodes.")] = []
    disable_default_policy: Annotated[Boolean, NONE] = False
    plugins: Annotated[FreeForm, NONE] = {}
    policies: Annotated[list[FreeForm], NONE] = []
    storage: Annotated[Storage | None, NONE] = None


class Dashboards(Model):
    enabled: Annotated[Boolean, about("Adds the Dashboards Service.")] = False
    plugins: Annotated[FreeForm, NONE] = {}
    replicas: Annotated[Count, NONE] = 0
    resources: Annotated[FreeForm, NONE] = {}


class Grafana(Model):
    enabled: Annotated[Boolean, about("Adds the Grafana Service.")] = False
    dashboards_config_map: Annotated[Text, NONE] = ""
    datasources_config_map: Annotated[Text, NONE] = ""
    database: Annotated[FreeForm, NONE] = {}
    replicas: Annotated[Count, NONE] = 0
    resources: Annotated[FreeForm, NONE] = {}
    smtp: Annotated[FreeForm, NONE] = {}
    storage: Annotated[Storage | None, NONE] = None


class Api(Model):
    enabled: Annotated[Boolean, about("Adds the API Service. The operator has no such field.")] = False
    replicas: Annotated[Count, NONE] = 0


class Versioning(Model):
    current_version: Text = ""
    desired_version: Text = ""


class MonitoringSpec(Spec):
    """A Verrazzano monitoring instance, of which Ringwright makes the Services."""

    service_type: Annotated[
        Literal["ClusterIP", "NodePort", "LoadBalancer", ""], about("The type of every Service but the headless one.")
    ] = "ClusterIP"
    selectors: Annotated[
        Literal["auto", "role", "app"], about("How OpenSearch pods are selected. `auto` looks at the live pods.")
    ] = "auto"
    lock: Annotated[Boolean, about("Refuses any change to this instance's Services.")] = False
    grafana: Annotated[Grafana | None, about("Grafana.")] = None
    opensearch: Annotated[OpenSearch | None, about("OpenSearch.")] = None
    elasticsearch: Annotated[OpenSearch | None, about("The old spelling of `opensearch`.")] = None
    opensearch_dashboards: Annotated[Dashboards | None, about("OpenSearch Dashboards.")] = None
    kibana: Annotated[Dashboards | None, about("The old spelling of `opensearchDashboards`.")] = None
    api: Annotated[Api | None, about("The API server.")] = None

    alertmanager: Annotated[FreeForm, NONE] = {}
    auto_secret: Annotated[Boolean, NONE] = False
    cascading_delete: Annotated[Boolean, NONE] = False
    contactemail: Annotated[Text, NONE] = ""
    ingress_class_name: Annotated[Text, NONE, about("", "IngressClassName")] = ""
    ingress_target_dns_name: Annotated[Text, NONE, about("", "ingressTargetDNSName")] = ""
    nat_gateway_ips: Annotated[list[Text], NONE, about("", "natGatewayIPs")] = []
    prometheus: Annotated[FreeForm, NONE] = {}
    secrets_name: Annotated[Text, NONE] = ""
    storage_class: Annotated[Text, NONE] = ""
    uri: Annotated[Text, NONE] = ""
    versioning: Annotated[Versioning | None, NONE] = None

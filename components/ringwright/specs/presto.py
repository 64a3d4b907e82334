"""The spec of the Presto operator's `Presto`."""

import ipaddress
import re
from collections.abc import Callable
from typing import Annotated, Literal

from ringwright.specs.base import Effect, Model, Spec, about
from ringwright.specs.types import Boolean, Count, FreeForm, Port, PortRange, Positive, Text, must

NONE = Effect.NONE


def _parses(parse: Callable[[str], object], text: str) -> bool:
    try:
        parse(text)
    except ValueError:
        return False
    return "%" not in text


def _is_address(text: str) -> bool:
    return _parses(ipaddress.ip_address, text)


def _is_range(text: str) -> bool:
    # Python also takes a netmask after the slash, or nothing at all.
    has_length = re.fullmatch(r"[^/]+/(0|[1-9][0-9]*)", text.strip())
    return bool(has_length) and _parses(lambda cidr: ipaddress.ip_network(cidr, strict=False), text.strip())


def _is_external(text: str) -> bool:
    address = ipaddress.ip_address(text)
    address = getattr(address, "ipv4_mapped", None) or address
    return not (address.is_loopback or address.is_link_local or address.is_unspecified or address.is_multicast)


_NO_ADDRESS = ("is not an IP address", "write one such as 192.0.2.10")
ExternalAddress = Annotated[
    Text,
    must(_is_address, *_NO_ADDRESS),
    must(_is_external, "cannot be reached from outside", "use no loopback, link-local or multicast address"),
]
Cidr = Annotated[Text, must(_is_range, "is not an address range", "write one such as 192.0.2.0/24")]


class ClientIp(Model):
    timeout_seconds: Annotated[
        Annotated[Positive, must(lambda seconds: seconds <= 86400, "is over a day", "use at most 86400")] | None,
        about("How long a client sticks to a pod. Kubernetes' default is 10800."),
    ] = None


class SessionAffinityConfig(Model):
    client_ip: Annotated[ClientIp | None, about("For `sessionAffinity: ClientIP`.", "clientIP")] = None


class PrestoService(Model):
    type: Annotated[Literal["ClusterIP", "NodePort", "LoadBalancer", ""], about("The Service's type.")] = ""
    port: Annotated[
        Port, must(bool, "is not a port", "use 1 to 65535"), about("The port that the coordinator listens on.")
    ] = 8080
    node_port: Annotated[Port, about("The node port. Defaults to one that Kubernetes picks.")] = 0
    cluster_ip: Annotated[
        Text,
        must(lambda text: text in ("", "None") or _is_address(text), "is not an IP address", "write one, or None"),
        about("A fixed address, or `None` for a headless Service.", "clusterIP"),
    ] = ""
    external_ips: Annotated[list[ExternalAddress], about("Further addresses to answer on.", "externalIPs")] = []
    load_balancer_ip: Annotated[
        Text,
        must(lambda text: not text or _is_address(text), *_NO_ADDRESS),
        about("The address to ask the load balancer for.", "loadBalancerIP"),
    ] = ""
    load_balancer_source_ranges: Annotated[list[Cidr], about("Who may reach the load balancer.")] = []
    external_traffic_policy: Annotated[Literal["Cluster", "Local", ""], about("As on a Service.")] = ""
    health_check_node_port: Annotated[Port, about("For a load balancer with the policy `Local`.")] = 0
    session_affinity: Annotated[Literal["None", "ClientIP", ""], about("As on a Service.")] = ""
    session_affinity_config: Annotated[SessionAffinityConfig | None, about("As on a Service.")] = None
    publish_not_ready_addresses: Annotated[Boolean, about("As on a Service.")] = False
    external_name: Annotated[Text, about("Copied to the Service, where Kubernetes ignores it.")] = ""
    ip_family: Annotated[Literal["IPv4", "IPv6", ""], about("Becomes the Service's `ipFamilies`.")] = ""


class Server(Model):
    additional_jvm_config: Annotated[Text, about("", "additionalJVMConfig")] = ""
    additional_props: FreeForm = {}
    cpu_limit: Text = ""
    cpu_request: Text = ""
    memory_limit: Text = ""


class Coordinator(Server):
    https_enabled: Annotated[Boolean, about("Makes the `url` output start with https.")] = False
    https_key_pair_password: Text = ""
    https_key_pair_secret_key: Text = ""
    https_key_pair_secret_name: Text = ""


class Autoscaling(Model):
    enabled: Boolean = False
    max_replicas: Count = 0
    min_replicas: Count = 0
    target_cpu_utilization_percentage: Annotated[Count, about("", "targetCPUUtilizationPercentage")] = 0


class Worker(Server):
    autoscaling: Autoscaling | None = None
    count: Count = 0
    termination_grace_period_seconds: Count = 0


class ImageDetails(Model):
    name: Text = ""
    presto_path: Text = ""


class PrestoSpec(Spec):
    """A Presto cluster, of which Ringwright makes the discovery and external Services."""

    service: Annotated[PrestoService | None, about("The external Service.")] = None
    node_port_range: Annotated[PortRange, about("The API server's range of node ports.")] = "30000-32767"
    coordinator: Annotated[Coordinator | None, NONE] = None
    worker: Annotated[Worker | None, NONE] = None
    additional_presto_prop_files: Annotated[FreeForm, NONE] = {}
    catalogs: Annotated[FreeForm, NONE] = {}
    image_details: Annotated[ImageDetails | None, NONE] = None
    internal_hive_meta_store: Annotated[FreeForm, NONE] = {}
    volumes: Annotated[list[FreeForm], NONE] = []

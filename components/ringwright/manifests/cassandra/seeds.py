"""Additional seeds: their syntax, and the EndpointSlices that publish them."""

import ipaddress
import re
from collections.abc import Iterator

from ringwright.manifests.cassandra import names
from ringwright.manifests.objects import manifest
from ringwright.model import syntax
from ringwright.model.errors import Problem
from ringwright.model.objects import Manifest
from ringwright.specs.cassandra.resolved import Datacenter
from ringwright.specs.validation import show

MAX_ENDPOINTS = 1000


def _address(seed: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(seed)
    except ValueError:
        return None


def address_type(seed: str) -> str:
    address = _address(seed)
    return f"IPv{address.version}" if address else "FQDN"


def endpoint_slices(dc: Datacenter) -> list[Manifest]:
    service = names.service(dc, "additional_seed")
    labels = {
        **names.datacenter_selector(dc),
        **names.common_labels(dc),
        "kubernetes.io/service-name": service,
        "endpointslice.kubernetes.io/managed-by": "cass-operator",
    }
    return [
        manifest(
            dc.key("EndpointSlice", f"{service}-{kind.lower()}"),
            labels,
            dc.spec.additional_annotations,
            addressType=kind,
            # An endpoint is one backend, and its consumers need only read the first address.
            endpoints=[{"addresses": [seed]} for seed in seeds],
        )
        for kind in ("IPv4", "IPv6", "FQDN")
        if (seeds := [seed for seed in dc.spec.additional_seeds if address_type(seed) == kind])
    ]


def seed_problems(dc: Datacenter) -> Iterator[Problem]:
    for index, seed in enumerate(dc.spec.additional_seeds):
        if verdict := _fault(seed):
            yield dc.problem("seed", ("additionalSeeds", index), f"is {show(seed)}, which {verdict[0]}", verdict[1])
    if len(dc.spec.additional_seeds) > MAX_ENDPOINTS:
        yield dc.problem("limit", ("additionalSeeds",), f"has over {MAX_ENDPOINTS} entries", "a few seeds are enough")


def _fault(seed: str) -> tuple[str, str] | None:
    """Why the API server would refuse a seed, and the way out."""
    address = _address(seed)
    if address is None:
        return _host_name_fault(seed)
    if "%" in seed:
        return "has a zone", "use a routable address"
    if mapped := getattr(address, "ipv4_mapped", None):
        return "is an IPv4 address written as IPv6", f"write {mapped}"
    if address.is_loopback or address.is_unspecified or address.is_link_local or address.is_multicast:
        return "no other node could reach", "use a routable address"
    if seed != str(address):
        return "is not in canonical form", f"write {address}"
    return None


def _host_name_fault(seed: str) -> tuple[str, str] | None:
    if re.fullmatch(r"(\[.*\]|[^:]+):[0-9]+|\[.*\]", seed):
        return "has a port or brackets", "give the bare address or host name"
    labels = seed.removesuffix(".").split(".")
    if labels[-1].isdigit() or ":" in seed:
        return "is not a valid IP address", "check it, and write no leading zeros"
    if len(labels) < 2 or len(seed) > 253 or not all(map(syntax.is_dns_label, labels)):
        return "is neither an IP address nor a full host name", "write one such as seed.example.com, in lower case"
    return None

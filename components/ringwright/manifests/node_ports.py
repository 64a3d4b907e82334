"""Node ports: their range, and who holds which."""

from collections.abc import Iterator

from ringwright.model.errors import FieldPath, Problem
from ringwright.model.objects import Manifest, dig
from ringwright.model.origin import Origin


def outside_range(origin: Origin, path: FieldPath, port: int, port_range: str) -> Iterator[Problem]:
    low, high = map(int, port_range.split("-"))
    if port and not low <= port <= high:
        remedy = "choose one inside it, or set nodePortRange to the range that your API server allows"
        yield origin.problem("node-port", path, f"is {port}, outside the node port range {port_range}", remedy)


def node_ports(service: Manifest) -> list[int]:
    ports = [port.get("nodePort") for port in dig(service, "spec", "ports") or ()]
    return [port for port in (*ports, dig(service, "spec", "healthCheckNodePort")) if port]

"""Addresses, names and ports."""

import ipaddress
import socket
import threading
import time
from collections.abc import Iterable

_DNS_PATIENCE = 3.0


def address(ip: str, port: int) -> str:
    """One spelling for each address: Java writes IPv6 in full, and Kubernetes shortens it."""
    parsed = ipaddress.ip_address(ip.partition("%")[0])
    return f"[{parsed}]:{port}" if parsed.version == 6 else f"{parsed}:{port}"


def split(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    return host.strip("[]"), int(port)


def listens(ip: str, port: int, timeout: float = 1) -> bool:
    try:
        socket.create_connection((ip, port), timeout).close()
    except OSError:
        return False
    return True


def resolve(hosts: Iterable[str]) -> dict[str, list[str]]:
    """The addresses of each host that resolves in time. getaddrinfo has no time limit, and DNS may be down."""
    found: dict[str, list[str]] = {}

    def look_up(host: str) -> None:
        try:
            found[host] = sorted({str(each[4][0]) for each in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)})
        except (OSError, UnicodeError):
            return

    threads = [threading.Thread(target=look_up, args=(host,), daemon=True) for host in hosts]
    for thread in threads:
        thread.start()
    deadline = time.monotonic() + _DNS_PATIENCE
    for thread in threads:
        thread.join(max(0, deadline - time.monotonic()))
    return dict(found)

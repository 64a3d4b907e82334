"""The node's network: one bridge that holds the node's address and all pods, with no way out."""

from pathlib import Path

from . import namespaces
from .host import run

# Every node has a network namespace to itself, so all can use the same addresses.
NODE_IP = "10.244.0.1"
POD_RANGE = "10.244.0.0/22"
SERVICE_RANGE = "10.96.0.0/16"
DOMAIN = "cluster.local"
_BRIDGE = "pods"


def isolate() -> None:
    """Moves this process out of the machine's network, and gives it a private view of the machine's mounts."""
    namespaces.unshare(namespaces.NETWORK | namespaces.MOUNT)
    run("mount", "--make-rprivate", "/")
    run("ip", "link", "set", "lo", "up")
    # Without an address of its own a bridge borrows a port's, and changes it as pods come and go.
    run("ip", "link", "add", _BRIDGE, "address", "02:00:00:00:00:01", "type", "bridge")
    run("ip", "address", "add", f"{NODE_IP}/{POD_RANGE.partition('/')[2]}", "dev", _BRIDGE)
    run("ip", "link", "set", _BRIDGE, "up")
    # A packet for a ClusterIP needs some route before iptables gets to rewrite it.
    run("ip", "route", "add", "default", "dev", _BRIDGE)


def use_cluster_dns(folder: Path) -> None:
    """Replaces the machine's resolver, which is out of reach now, so that the command can look up Services."""
    if Path("/etc/resolv.conf").exists():
        (folder / "resolv.conf").write_text(f"nameserver {NODE_IP}\n")
        run("mount", "--bind", folder / "resolv.conf", "/etc/resolv.conf")


def cni_config() -> dict[str, object]:
    bridge = {
        "type": "bridge",
        "bridge": _BRIDGE,
        "isDefaultGateway": True,
        "hairpinMode": True,
        "ipam": {"type": "host-local", "ranges": [[{"subnet": POD_RANGE, "gateway": NODE_IP}]]},
    }
    host_ports = {"type": "portmap", "capabilities": {"portMappings": True}}
    return {"cniVersion": "0.4.0", "name": "pods", "plugins": [bridge, host_ports]}

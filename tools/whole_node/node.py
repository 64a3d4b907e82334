"""Puts the node together around a sandbox, and takes it apart."""

import json
import socket
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path

from ringwright.sandbox import Cluster, Sandbox, SandboxError, fetch
from ringwright.sandbox.cache import cache_folder, say
from ringwright.sandbox.control_plane import Profile
from ringwright.sandbox.packages import CONTROL_PLANE
from ringwright.sandbox.supervisor import Server, ServerExited, wait_until

from . import cgroups, images, network, settings, volumes
from .host import SYSTEM_PATH, find
from .init import HIDDEN

_PROFILE = Profile(
    address=network.NODE_IP,
    service_ranges=(network.SERVICE_RANGE,),
    controllers=("*",),
    api_server_flags=("--kubelet-preferred-address-types=InternalIP", "--allow-privileged"),
)


@dataclass(frozen=True)
class Programs:
    kubernetes: Path
    """A folder. conda-forge's `kubernetes-server` brings the node's programs with it."""
    coredns: Path


def fetch_programs() -> Programs:
    return Programs(fetch(*CONTROL_PLANE), fetch("coredns==1.8.4") / "coredns")


@contextmanager
def running_node(programs: Programs, archives: list[Path]) -> Iterator[Sandbox]:
    """Yields a sandbox whose node is ready. This process stays in the node's network for good."""
    _require_visible([Path(tempfile.gettempdir()), cache_folder(), *archives])
    say("Starting a Kubernetes node")
    network.isolate()
    with ExitStack() as stack:
        box = stack.enter_context(Sandbox(profile=_PROFILE))
        [cluster] = box.clusters.values()
        folder = box.supervisor.folder / "node"
        folder.mkdir()
        settings.write(folder, cluster)
        network.use_cluster_dns(folder)
        servers = _start_services(box, programs, folder)
        cgroup = stack.enter_context(cgroups.reserved())
        init = _start_init(box, programs, folder, cgroup, [images.pause_archive(folder), *archives])
        stack.callback(init.kill)
        servers.append(init)
        stack.enter_context(volumes.provisioning(cluster, folder / "volumes"))
        _wait_until_ready(cluster, servers)
        yield box
        for server in servers:
            if server.process.poll() is not None:
                say(f"tools/node: while the command ran, {ServerExited(server)}")


def _require_visible(paths: list[Path]) -> None:
    for path in paths:
        for hidden in HIDDEN:
            if path.resolve().is_relative_to(hidden):
                raise SandboxError(
                    f"The node cannot see {path}, as it has a {hidden} of its own. "
                    "Keep TMPDIR, RINGWRIGHT_CACHE and image archives elsewhere."
                )


def _start_services(box: Sandbox, programs: Programs, folder: Path) -> list[Server]:
    scheduler_flags = (f"--kubeconfig={settings.KUBECONFIG}", "--leader-elect=false", "--secure-port=0")
    return [
        box.supervisor.start("kube-scheduler", [programs.kubernetes / "kube-scheduler", *scheduler_flags], folder),
        box.supervisor.start("coredns", [programs.coredns, "-conf", settings.COREDNS], folder),
    ]


def _start_init(box: Sandbox, programs: Programs, folder: Path, cgroup: str, archives: list[Path]) -> Server:
    unshare = (find("unshare") or "unshare", "--mount", "--pid", "--uts", "--fork", "--kill-child", "--mount-proc")
    init = (sys.executable, "-B", "-m", f"{__package__}.init")
    env = {"PATH": SYSTEM_PATH, "PYTHONPATH": str(Path(__file__).parent.parent)}
    return box.supervisor.start("node", [*unshare, *init, folder, programs.kubernetes, cgroup, *archives], folder, env)


def _wait_until_ready(cluster: Cluster, servers: list[Server]) -> None:
    wait_until(lambda: _takes_pods(cluster), "the node to be Ready", servers, seconds=300)
    wait_until(_services_work, "cluster DNS and kube-proxy", servers)


def _takes_pods(cluster: Cluster) -> bool:
    status, body = cluster.request("GET", f"/api/v1/nodes/{settings.NODE_NAME}")
    if status != HTTPStatus.OK:
        return False
    node = json.loads(body)
    conditions = {condition["type"]: condition["status"] for condition in node["status"].get("conditions", [])}
    return conditions.get("Ready") == "True" and not node["spec"].get("taints")


def _services_work() -> bool:
    try:
        socket.create_connection((f"kubernetes.default.svc.{network.DOMAIN}", 443), timeout=1).close()
    except OSError:
        return False
    return True

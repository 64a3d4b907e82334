"""Process 1 of the node's PID namespace. When it ends, the kernel ends every container and drops every mount.

Usage: python -m whole_node.init FOLDER PROGRAMS CGROUP ARCHIVE...
"""

import os
import socket
import subprocess
import sys
from pathlib import Path

from ringwright.sandbox import SandboxError
from ringwright.sandbox.supervisor import Server, ServerExited, wait_until

from . import cgroups, settings
from .host import run

HIDDEN = ("/run", "/var/lib", "/var/log")
"""The node's programs insist on writing here, so they see empty folders instead of the machine's."""

# kubelet sets these, and they belong to the whole machine. It is content to find them already set.
_WANTED_SYSCTLS = {"vm/overcommit_memory": 1, "kernel/panic": 10, "kernel/panic_on_oops": 1}


def main(folder: Path, programs: Path, cgroup: str, archives: list[str]) -> None:
    socket.sethostname(settings.NODE_NAME)
    cgroups.enter(cgroup)
    _mount(folder)
    servers = [_start(folder, "containerd", f"--config={folder / settings.CONTAINERD}")]
    wait_until(Path(settings.CONTAINERD_SOCKET).exists, "containerd", servers)
    servers.append(_start(folder, programs / "kube-proxy", f"--config={folder / settings.KUBE_PROXY}"))
    # Images come before kubelet, so that a Ready node has them all.
    for archive in archives:
        run("ctr", "--namespace=k8s.io", "images", "import", archive)
    kubelet_flags = (f"--config={folder / settings.KUBELET}", *settings.kubelet_flags(folder))
    servers.append(_start(folder, programs / "kubelet", *kubelet_flags))
    _reap(servers)


def _mount(folder: Path) -> None:
    for path in HIDDEN:
        run("mount", "-t", "tmpfs", "-o", "mode=755", "tmpfs", path)
    # On tmpfs, what a pod writes to an emptyDir or its log would count against its memory limit.
    for name, path in {"kubelet": "/var/lib/kubelet", "pod-logs": "/var/log/pods"}.items():
        (folder / name).mkdir()
        Path(path).mkdir()
        run("mount", "--bind", folder / name, path)
    for path in ("/proc/sys/vm", "/proc/sys/kernel"):
        run("mount", "--bind", "-o", "ro", path, path)
    for name, value in _WANTED_SYSCTLS.items():
        decoy = Path("/run", name.replace("/", "."))
        decoy.write_text(f"{value}\n")
        run("mount", "--bind", decoy, f"/proc/sys/{name}")
    # kubelet wants shared mounts. These were private until now, so they are shared with nothing outside.
    run("mount", "--make-rshared", "/")


def _start(folder: Path, program: str | Path, *flags: str) -> Server:
    name = Path(program).name
    log = folder / f"{name}.log"
    with log.open("wb") as output:
        return Server(name, subprocess.Popen([program, *flags], stdout=output, stderr=subprocess.STDOUT), log)


def _reap(servers: list[Server]) -> None:
    """Collects the orphans that containerd's shims become, until one of the node's own servers exits."""
    by_pid = {server.process.pid: server for server in servers}
    while True:
        pid, status = os.wait()
        if server := by_pid.get(pid):
            server.process.returncode = os.waitstatus_to_exitcode(status)
            raise ServerExited(server)


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3], sys.argv[4:])
    except SandboxError as error:
        sys.exit(str(error))

"""What a node needs from the machine, and running the machine's programs."""

import os
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from ringwright.sandbox import SandboxError
from ringwright.sandbox.cache import cache_folder, locked, say

SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
CNI_PLUGINS = "/usr/lib/cni"

NODE_PACKAGES = {
    "busybox-static": "/usr/share/doc/busybox-static",
    "conntrack": "conntrack",
    "containerd": "containerd",
    "containernetworking-plugins": f"{CNI_PLUGINS}/bridge",
    "iproute2": "ip",
    "iptables": "iptables",
    "runc": "runc",
}
"""Debian packages, each with the program or path that shows it to be present."""


def require_capable() -> None:
    if sys.platform != "linux":
        raise SandboxError(f"A whole node needs Linux, and this is {sys.platform}.")
    if os.geteuid() != 0:
        raise SandboxError("A whole node needs root, to make namespaces, mounts and cgroups. Run it with sudo.")
    try:
        run("unshare", "--net", "--mount", "--pid", "--uts", "--cgroup", "--fork", "true")
    except SandboxError as error:
        raise SandboxError(
            f"A whole node needs namespaces, which root may not make here. A container must be privileged.\n{error}"
        ) from error


def install(packages: Mapping[str, str]) -> None:
    """Installs those of these Debian packages that are missing."""
    missing = [package for package, sign in packages.items() if not (find(sign) or _is_path(sign))]
    if not missing:
        return
    if not find("apt-get"):
        raise SandboxError(f"There is no apt-get here. Install the equivalents of Debian's {', '.join(missing)}.")
    say(f"Installing {', '.join(missing)} with apt-get")
    cache_folder().mkdir(parents=True, exist_ok=True)
    with locked(cache_folder() / "apt"):
        apt_get = ("env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-o", "DPkg::Lock::Timeout=300")
        run(*apt_get, "update")
        run(*apt_get, "install", "--yes", "--no-install-recommends", *missing)


def _is_path(sign: str) -> bool:
    return sign.startswith("/") and Path(sign).exists()


def _search_path() -> str:
    return os.pathsep.join(filter(None, [os.environ.get("PATH"), SYSTEM_PATH]))


def find(program: str) -> str | None:
    return shutil.which(program, path=_search_path())


def run(*command: str | Path, cwd: Path | None = None, env: Mapping[str, str] | None = None) -> str:
    """Runs a program and returns its output. A failure shows the end of what it printed."""
    name = Path(command[0]).name
    try:
        process = subprocess.Popen(
            command,
            cwd=cwd,
            env={**(env or os.environ), "PATH": _search_path()},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
    except OSError as error:
        raise SandboxError(f"Cannot start {name}: {error}") from error
    try:
        output = process.communicate()[0]
    except BaseException:
        # `subprocess.run` would kill it, and mmdebstrap and apt-get must be allowed to tidy up.
        process.terminate()
        process.communicate()
        raise
    if process.returncode != 0:
        ending = "\n".join(f"  {line}" for line in output.splitlines()[-20:])
        raise SandboxError(f"`{' '.join(map(str, command))}` exited with status {process.returncode}:\n{ending}")
    return output

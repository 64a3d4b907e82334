"""Programs from conda-forge, fetched on first use."""

import hashlib
import platform
import re
import sys
from importlib.util import find_spec
from pathlib import Path

from ringwright.sandbox.cache import cache_folder, cached, say
from ringwright.sandbox.errors import SandboxError

KUBERNETES_VERSION = "1.34.3"

CONTROL_PLANE = (
    f"kubernetes-server=={KUBERNETES_VERSION}",
    f"kubernetes-client=={KUBERNETES_VERSION}",
    "etcd==3.4.16",
    # The standard library cannot make certificates, and the system's openssl may be missing or a LibreSSL.
    "openssl==4.0.1",
)


def fetch(package: str, *others: str) -> Path:
    """Returns the `bin` folder of these conda-forge packages, installing them in the cache on first use.

    Each is a conda match spec: `fetch("go-yq==4.53.2") / "yq"`. Once they are cached, no network is used.
    """
    specs = (package, *others)
    # One home folder can be mounted on machines of different kinds.
    identity = "\n".join([sys.platform, platform.machine(), *sorted(specs)])
    title = re.sub(r"[^\w.]+", "-", package).strip("-.")
    name = f"{title}-{hashlib.sha256(identity.encode()).hexdigest()[:8]}"
    return cached(f"conda/{name}", lambda prefix: _install(specs, prefix)) / "bin"


def _install(specs: tuple[str, ...], prefix: Path) -> None:
    wanted = ", ".join(specs)
    if find_spec("rattler") is None:
        raise SandboxError(
            f"Fetching {wanted} needs py-rattler, which comes with Ringwright's `sandbox` extra. "
            "In a clone of Ringwright, run: pip install '.[sandbox]'"
        )
    from ringwright.sandbox import conda

    say(f"Fetching {wanted} from conda-forge into {cache_folder()} (first use only)")
    try:
        conda.install(specs, prefix, downloads=cache_folder() / "conda" / "downloads")
    except Exception as error:  # py-rattler's exceptions have no common base.
        raise SandboxError(f"Cannot fetch {wanted} from conda-forge: {str(error).strip()}") from error

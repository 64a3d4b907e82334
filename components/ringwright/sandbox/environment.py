"""The environment of commands in the sandbox."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path

from ringwright.sandbox.cache import cache_folder
from ringwright.sandbox.janitor import MARK
from ringwright.sandbox.pulumi_cli import PulumiCli

# Any of these could point a command at a real cluster, stack or account.
_USERS_OWN = ("PULUMI_", "KUBE", "HELM_KUBE", "K8S_AUTH_", "POD_NAMESPACE")


def kubernetes_environment(inherited: Mapping[str, str], folder: Path, address: str) -> dict[str, str]:
    """`inherited` without the user's Pulumi and Kubernetes settings, and with the sandbox's kubeconfig."""
    env = {name: value for name, value in inherited.items() if not name.startswith(_USERS_OWN)}
    exempt = env.get("no_proxy") or env.get("NO_PROXY")
    no_proxy = exempt if exempt == "*" else ",".join(filter(None, [exempt, address]))
    return env | {
        MARK: str(folder),
        "KUBECONFIG": str(folder / "kubeconfig"),
        "KUBECACHEDIR": str(folder / "kubectl-cache"),
        "KUBERC": "off",
        "NO_PROXY": no_proxy,
        "no_proxy": no_proxy,
    }


def prepare_pulumi(pulumi: PulumiCli, folder: Path) -> dict[str, str]:
    """Makes a Pulumi home and a state backend in `folder`, and returns the settings that select them."""
    home, state = folder / "pulumi-home", folder / "pulumi-state"
    home.mkdir(exist_ok=True)
    state.mkdir(exist_ok=True)
    env = {
        "PULUMI_HOME": str(home),
        # The file of metadata beside each state is not written atomically, and an empty one makes the state unreadable.
        "PULUMI_BACKEND_URL": f"file://{state}?metadata=skip",
        # It is fixed because `stack init` leaves a salt in the stack file, which the next sandbox must match.
        "PULUMI_CONFIG_PASSPHRASE": "sandbox",
        "PULUMI_SKIP_UPDATE_CHECK": "true",
    }
    if pulumi.offline:
        return env | {"PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION": "true"}
    # Plugins are large and hold no state, so sandboxes share them.
    plugins = cache_folder() / "pulumi-plugins"
    plugins.mkdir(parents=True, exist_ok=True)
    _link(home / "plugins", plugins)
    return env


def prepare_path(inherited: str, folder: Path, kubectl: Path, pulumi: PulumiCli) -> str:
    """Returns a PATH that starts with `kubectl`, `pulumi`, this interpreter and Pulumi's plugins.

    The two programs are linked from a folder of their own, so that their neighbours shadow nothing of the user's.
    """
    links = folder / "bin"
    links.mkdir(exist_ok=True)
    _link(links / "kubectl", kubectl)
    _link(links / "pulumi", pulumi.program)
    first = [str(links), str(Path(sys.executable).parent)]
    rest = inherited.split(os.pathsep)
    if str(pulumi.program.parent) not in rest:
        first.append(str(pulumi.program.parent))
    return os.pathsep.join([*first, *rest])


def _link(link: Path, target: Path) -> None:
    link.unlink(missing_ok=True)
    link.symlink_to(target)

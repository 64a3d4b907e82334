"""Kubernetes providers: making ours, and reading the settings of a caller's."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pulumi
import pulumi_kubernetes as k8s

from ringwright.cluster.kubeconfig import Target
from ringwright.model.errors import Problem

_REQUIRED = {
    "enableServerSideApply": (
        "false",
        "enable_server_side_apply=False",
        "under server-side apply, an update deletes other people's labels and annotations",
    ),
    "enableConfigMapMutable": (
        "true",
        "enable_config_map_mutable=True",
        "otherwise each edit of a ConfigMap deletes it and makes it again",
    ),
}


def kubernetes_provider(
    name: str,
    kubeconfig: pulumi.Input[str] | None = None,
    context: pulumi.Input[str] | None = None,
    opts: pulumi.ResourceOptions | None = None,
    **settings: Any,
) -> k8s.Provider:
    """A provider with the settings that Ringwright's promises rest on.

    `kubeconfig` is a path or the text itself; without it the provider uses KUBECONFIG or ~/.kube/config. Further
    keyword arguments go to `pulumi_kubernetes.Provider`.
    """
    # With a fixed identifier, new credentials or a new server address update the provider and replace nothing.
    # An object that moves to another context or provider gets another name instead.
    settings.setdefault("cluster_identifier", "ringwright")
    return k8s.Provider(
        name,
        # Given None, the SDK would store this machine's KUBECONFIG in the state, and misread a list of files.
        kubeconfig="" if kubeconfig is None else kubeconfig,
        context=context,
        enable_server_side_apply=False,
        enable_config_map_mutable=True,
        opts=opts,
        **settings,
    )


@dataclass(frozen=True)
class Settings:
    """A provider's settings. `target` is None while a preview does not know which cluster it is for."""

    target: Target | None
    namespace: str | None
    problems: tuple[Problem, ...] = ()


async def settings_of(provider: pulumi.ProviderResource) -> Settings:
    # The provider's own attributes leave out the settings that matter here; the engine has them all.
    reply = await pulumi.runtime.invoke_async("pulumi:pulumi:getResource", {"urn": await provider.urn.future()})
    state = await _opened(reply["state"])
    where = [state.get(key) or "" for key in ("kubeconfig", "context", "cluster")]
    target = Target(*where) if all(isinstance(value, str) for value in where) else None
    namespace = state.get("namespace")
    problems = tuple(_missing_settings(provider.pulumi_resource_name, state))
    return Settings(target, namespace if isinstance(namespace, str) else None, problems)


async def _opened(state: Mapping[str, Any]) -> dict[str, Any]:
    return {key: await pulumi.Output.from_input(value).future(with_unknowns=True) for key, value in state.items()}


def _missing_settings(name: str, state: Mapping[str, Any]) -> Iterator[Problem]:
    for key, (value, spelling, why) in _REQUIRED.items():
        if str(state.get(key)).lower() != value:
            remedy = "set that, or make the provider with ringwright.kubernetes_provider()"
            yield Problem("provider", f"lacks {spelling}: {why}", remedy, file=f'provider "{name}"')

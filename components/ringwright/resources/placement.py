"""Works out, for each component, its namespace and the provider and cluster behind each of its contexts."""

import asyncio
import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import pulumi
import pulumi_kubernetes as k8s

from ringwright.cluster.failures import ClusterError
from ringwright.cluster.kubeconfig import Kubeconfig, Target, load_kubeconfig
from ringwright.model import syntax
from ringwright.model.errors import FieldPath, Problem
from ringwright.model.objects import BY_PROVIDER, KNOWN_SECRET
from ringwright.resources.outputs import as_output
from ringwright.resources.providers import Settings, kubernetes_provider, settings_of
from ringwright.specs.base import Spec
from ringwright.specs.cassandra.cluster import CassandraClusterSpec
from ringwright.specs.documents import Document
from ringwright.specs.validation import nearest, show


@dataclass(frozen=True, eq=False)
class Request:
    """What a component's constructor was given."""

    document: Document[Spec]
    namespace: pulumi.Input[str] | None
    provider: pulumi.ProviderResource | None
    providers: Mapping[str, pulumi.ProviderResource]
    depends_on: Sequence[Any]


@dataclass(frozen=True)
class Destination:
    """A provider and its cluster. `target` is None while a preview does not know the cluster."""

    provider: pulumi.ProviderResource
    target: Target | None


@dataclass
class Placed:
    """A request whose inputs have arrived."""

    document: Document[Spec]
    destinations: dict[str, Destination] = field(default_factory=dict)
    # The name that stands for the namespace while a preview does not know it.
    stand_in: str | None = None
    problems: list[Problem] = field(default_factory=list)


def written_contexts(spec: Spec) -> dict[str, FieldPath]:
    """Each `k8sContext` that a spec uses, with where it is written. The empty one is the default."""
    shared = getattr(spec, "k8s_context", "")
    if not isinstance(spec, CassandraClusterSpec):
        return {shared: ("spec", "k8sContext")}
    return {
        dc.k8s_context or shared: (
            ("spec", "cassandra", "datacenters", index, "k8sContext") if dc.k8s_context else ("spec", "k8sContext")
        )
        for index, dc in enumerate(spec.cassandra.datacenters)
    }


class Placer:
    """One for each stack, so that components share providers."""

    def __init__(self) -> None:
        self._config = pulumi.Config("kubernetes")
        self._ours: dict[str, Destination] = {}
        self._settings: dict[pulumi.ProviderResource, asyncio.Future[Settings]] = {}
        self._named_contexts: set[str] = set()

    def expect(self, request: Request) -> None:
        if not (request.provider or request.providers):
            self._named_contexts.update(written_contexts(request.document.spec))

    async def place(self, request: Request) -> Placed:
        placed = Placed(request.document)
        contexts = {}
        for written, path in written_contexts(request.document.spec).items():
            contexts[written] = await self._bind(request, written, path, placed)
        namespace = await self._namespace(request, placed)
        known_maps = await _config_maps(request.depends_on)
        placed.document = replace(request.document, namespace=namespace, contexts=contexts, known_maps=known_maps)
        return placed

    async def _bind(self, request: Request, written: str, path: FieldPath, placed: Placed) -> str:
        """Finds the destination of one `k8sContext`, and returns the context that its objects are keyed by."""

        def refuse(fault: str, remedy: str) -> str:
            placed.problems.append(
                request.document.origin.problem("context", path, f"is {show(written)}, {fault}", remedy)
            )
            return written

        provider = request.providers.get(written) or request.provider
        if written and request.providers and written not in request.providers:
            return refuse("which has no entry in `providers`", nearest(written, request.providers))
        if provider is None:
            context = written or self._default_context()
            known = self._kubeconfig.contexts
            if context and known and context not in known:
                if written:
                    return refuse("which is not in the kubeconfig", nearest(written, known))
                message = f"is {show(context)}, which is not in the kubeconfig"
                placed.problems.append(Problem("context", message, nearest(context, known), file="kubernetes:context"))
            else:
                placed.destinations[context] = self._our_destination(context)
            return context
        settings = await self._settings_of(provider)
        placed.problems += settings.problems
        if settings.target:
            theirs = _readable(settings.target.kubeconfig)
            context = settings.target.context or theirs.current_context
            if written and written not in request.providers and written != context:
                return refuse(
                    f"but the given provider is for {show(context)}", "drop one, or give a provider for each context"
                )
            if context and theirs.contexts and context not in theirs.contexts:
                message = f"uses the context {show(context)}, which is not in its kubeconfig"
                name = f'provider "{provider.pulumi_resource_name}"'
                placed.problems.append(Problem("context", message, nearest(context, theirs.contexts), file=name))
        key = f"{BY_PROVIDER}{provider.pulumi_resource_name}"
        placed.destinations[key] = Destination(provider, settings.target)
        return key

    def _settings_of(self, provider: pulumi.ProviderResource) -> asyncio.Future[Settings]:
        if provider not in self._settings:
            self._settings[provider] = asyncio.ensure_future(settings_of(provider))
        return self._settings[provider]

    @cached_property
    def _source(self) -> str:
        return pulumi.runtime.get_config("kubernetes:kubeconfig") or ""

    @cached_property
    def _kubeconfig(self) -> Kubeconfig:
        return _readable(self._source)

    def _default_context(self) -> str:
        # One cluster must have one name, or two documents could want one object unnoticed.
        current = self._kubeconfig.current_context
        return self._config.get("context") or (current if current in self._named_contexts else "")

    def _our_destination(self, context: str) -> Destination:
        if context not in self._ours:
            cluster = self._config.get("cluster") if context == self._default_context() else None
            provider = kubernetes_provider(
                f"ringwright-{context}" if context else "ringwright",
                kubeconfig=pulumi.Output.secret(self._source) if self._source else None,
                context=context or None,
                cluster=cluster,
            )
            self._ours[context] = Destination(provider, Target(self._source, context, cluster or ""))
        return self._ours[context]

    async def _namespace(self, request: Request, placed: Placed) -> str:
        origin = request.document.origin
        if request.namespace is None:
            theirs = (await self._settings_of(request.provider)).namespace if request.provider else None
            return theirs or request.document.namespace
        given = request.namespace
        namespace = given if isinstance(given, str) else await as_output(given).future()
        if namespace is None and pulumi.runtime.is_dry_run():
            placed.stand_in = f"unknown-{hashlib.sha256(origin.file.encode()).hexdigest()[:8]}"
            return placed.stand_in
        if isinstance(namespace, str) and syntax.is_dns_label(namespace):
            return namespace
        message = f"is {show(namespace)}, which is not a namespace name"
        placed.problems.append(
            origin.problem("value", ("namespace",), message, "use lower-case letters, digits and '-'")
        )
        return request.document.namespace


def _readable(source: str) -> Kubeconfig:
    """A kubeconfig that cannot be read is reported by the survey, as a cluster that cannot be reached."""
    try:
        return load_kubeconfig(source)
    except ClusterError:
        return Kubeconfig()


async def _config_maps(depends_on: Sequence[Any]) -> dict[str, Mapping[str, str] | None]:
    """The ConfigMaps and Secrets that the program makes itself. In a preview they may not exist yet."""
    maps: dict[str, Mapping[str, str] | None] = {}
    for resource in depends_on:
        is_secret = isinstance(resource, k8s.core.v1.Secret)
        if (is_secret or isinstance(resource, k8s.core.v1.ConfigMap)) and (
            name := await resource.metadata["name"].future()
        ):
            name = f"{KNOWN_SECRET}{name}" if is_secret else name
            maps[name] = (await resource.data.future() or {}) if await resource.data.is_known() else None
    return maps

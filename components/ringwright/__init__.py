"""A database's Kubernetes objects under `pulumi up`, with no operator."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ringwright import fields
    from ringwright.model.errors import Problem, Refused, RingwrightError
    from ringwright.program import deploy_documents
    from ringwright.resources.args import (
        CassandraClusterArgs,
        CassandraDatacenterArgs,
        MonitoringServicesArgs,
        NdbServicesArgs,
        PrestoServicesArgs,
    )
    from ringwright.resources.cassandra import (
        AdditionalSeedService,
        AllPodsService,
        CassandraCluster,
        CassandraDatacenter,
        DatacenterOutputs,
        HeadlessService,
        NodePortService,
        PerNodeConfig,
        SeedService,
    )
    from ringwright.resources.providers import kubernetes_provider
    from ringwright.resources.services import MonitoringServices, NdbServices, PrestoServices

__all__ = [
    "AdditionalSeedService",
    "AllPodsService",
    "CassandraCluster",
    "CassandraClusterArgs",
    "CassandraDatacenter",
    "CassandraDatacenterArgs",
    "DatacenterOutputs",
    "HeadlessService",
    "MonitoringServices",
    "MonitoringServicesArgs",
    "NdbServices",
    "NdbServicesArgs",
    "NodePortService",
    "PerNodeConfig",
    "PrestoServices",
    "PrestoServicesArgs",
    "Problem",
    "Refused",
    "RingwrightError",
    "SeedService",
    "deploy_documents",
    "fields",
    "kubernetes_provider",
]

_HOMES = (
    "model.errors",
    "resources.args",
    "resources.cassandra",
    "resources.services",
    "resources.providers",
    "program",
)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Loads a public name on first use, so that `ringwright render` never imports Pulumi."""
        if name == "fields":
            return import_module("ringwright.fields")
        if name in __all__:
            for home in _HOMES:
                if hasattr(module := import_module(f"ringwright.{home}"), name):
                    return getattr(module, name)
        raise AttributeError(f"module 'ringwright' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__

"""The components' typed arguments: a document's spec, and what else of a document a program may need to say."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any

import pulumi
from pydantic import InstanceOf, ValidationError

from ringwright.model.origin import Origin
from ringwright.resources.refusal import RefusedRun
from ringwright.specs.base import Model, about
from ringwright.specs.cassandra.cluster import CassandraClusterSpec
from ringwright.specs.cassandra.datacenter import CassandraDatacenterSpec
from ringwright.specs.monitoring import MonitoringSpec
from ringwright.specs.ndb import NdbSpec
from ringwright.specs.presto import PrestoSpec
from ringwright.specs.types import FreeForm, Text
from ringwright.specs.validation import problems_in

if TYPE_CHECKING:
    NamespaceInput = pulumi.Input[str] | None
    Providers = Mapping[str, pulumi.ProviderResource]
else:
    NamespaceInput = Any
    Providers = dict[str, InstanceOf[pulumi.ProviderResource]]


class Placement(Model):
    name: Annotated[Text, about("The document's `metadata.name`. Defaults to the component's name.")] = ""
    namespace: Annotated[NamespaceInput, about("Text or an Output. Defaults to the provider's, or `default`.")] = None
    annotations: Annotated[dict[Text, Text], about("The document's `metadata.annotations`.")] = {}
    status: Annotated[FreeForm, about("The operator's status, where it decides names.")] = {}
    providers: Annotated[Providers, about("A provider for each `k8sContext`.")] = {}


class Args(Placement):
    if not TYPE_CHECKING:

        def __init__(self, **fields: Any) -> None:
            try:
                super().__init__(**fields)
            except ValidationError as error:
                raise RefusedRun(problems_in(error, type(self), Origin(type(self).__name__), ())) from None


class CassandraDatacenterArgs(Args, CassandraDatacenterSpec):
    """For `CassandraDatacenter`, and for each of the smaller components that it is made of."""


class CassandraClusterArgs(Args, CassandraClusterSpec):
    """For `CassandraCluster`."""


class NdbServicesArgs(Args, NdbSpec):
    """For `NdbServices`."""


class MonitoringServicesArgs(Args, MonitoringSpec):
    """For `MonitoringServices`."""


class PrestoServicesArgs(Args, PrestoSpec):
    """For `PrestoServices`."""

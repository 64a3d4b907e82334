"""The components that make only Services."""

from collections.abc import Mapping

from ringwright.resources.args import MonitoringServicesArgs, NdbServicesArgs, PrestoServicesArgs
from ringwright.resources.component import Component
from ringwright.resources.outputs import Out, ServiceOutputs


class NdbServices(Component[NdbServicesArgs], ServiceOutputs):
    """The governing Services of an `NdbCluster`, with the roles `mgmd`, `ndbmtd` and `mysqld`."""

    _TYPE, _KIND = "NdbServices", "NdbCluster"

    connect_string = Out[str]()
    """The management nodes, as `--ndb-connectstring` takes them."""
    mysql_address = Out[str]()
    """The MySQL servers' host and port."""


class MonitoringServices(Component[MonitoringServicesArgs], ServiceOutputs):
    """The Services of a `VerrazzanoMonitoringInstance`. Each one's role is the end of its name, such as `grafana`."""

    _TYPE, _KIND = "MonitoringServices", "VerrazzanoMonitoringInstance"

    addresses = Out[Mapping[str, str]]()
    """Each Service's host and port, by its role."""
    selectors = Out[str | None]()
    """How OpenSearch pods are selected, `role` or `app`; None without OpenSearch."""


class PrestoServices(Component[PrestoServicesArgs], ServiceOutputs):
    """The Services of a `Presto`, with the roles `discovery` and `external`."""

    _TYPE, _KIND = "PrestoServices", "Presto"

    uuid = Out[str]()
    """The cluster's identity, which its Services' names and selectors hold."""
    url = Out[str]()
    """The coordinator's URL."""

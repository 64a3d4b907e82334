"""`status`: how each datacenter's nodes are."""

from dataclasses import dataclass

from ringwright.automation.stacks import Stack
from ringwright.automation.state import stack_objects
from ringwright.cluster.surveyor import Surveyor
from ringwright.manifests.cassandra.facts import facts_on
from ringwright.operations.actions import Actions
from ringwright.operations.status import DatacenterStatus, datacenter_status


@dataclass(frozen=True)
class Status:
    datacenters: tuple[DatacenterStatus, ...]

    @property
    def healthy(self) -> bool:
        return all(datacenter.healthy for datacenter in self.datacenters)


def status(stack: Stack) -> Status:
    """Reads the stack's state and its clusters. It runs no program, and changes nothing."""
    surveyor, objects = Surveyor(), [each for each in stack_objects(stack) if each.key.kind == "Service"]
    services = {each.key for each in objects}
    return Status(
        tuple(
            datacenter_status(each.key, facts, services, Actions(surveyor.connection(each.target), each.key.namespace))
            for each in objects
            if (facts := facts_on(each.inputs))
        )
    )

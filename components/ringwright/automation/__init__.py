"""`plan`, `up`, `drift` and `destroy` for scripts, with typed results and exceptions. See docs/automation.md."""

from ringwright.automation.drifting import drift
from ringwright.automation.errors import DriftUnknown, PlanRefused, PlanUnchecked, PulumiFailed
from ringwright.automation.parallel import Outcome, fleet
from ringwright.automation.planning import plan
from ringwright.automation.results import (
    Change,
    Consequence,
    DatacenterEvent,
    Drift,
    DriftedObject,
    Event,
    FieldChange,
    FieldDrift,
    ObjectEvent,
    Plan,
    Update,
)
from ringwright.automation.stacks import DocumentStack, ProjectStack, Stack
from ringwright.automation.updating import destroy, up
from ringwright.cluster.failures import ClusterError

__all__ = [
    "Change",
    "ClusterError",
    "Consequence",
    "DatacenterEvent",
    "DocumentStack",
    "Drift",
    "DriftUnknown",
    "DriftedObject",
    "Event",
    "FieldChange",
    "FieldDrift",
    "ObjectEvent",
    "Outcome",
    "Plan",
    "PlanRefused",
    "PlanUnchecked",
    "ProjectStack",
    "PulumiFailed",
    "Stack",
    "Update",
    "destroy",
    "drift",
    "fleet",
    "plan",
    "up",
]

"""What the operations return, and what they tell a callback."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from ringwright.model.errors import Problem
from ringwright.model.objects import Key
from ringwright.model.report import DatacenterReport

Action = Literal["delete", "replace", "adopt", "take-back", "release", "update", "create"]
Hazard = Literal["delete", "replace", "restart"]

# Each action's past tense, the worst action first.
DONE: dict[Action, str] = {
    "delete": "deleted",
    "replace": "replaced",
    "adopt": "adopted",
    "take-back": "took back",
    "release": "released",
    "update": "updated",
    "create": "created",
}


def title(key: Key) -> str:
    """`Service orders/seeds in west`, less the parts that the object does not have."""
    name = f"{key.namespace}/{key.name}" if key.namespace else key.name
    return f"{key.kind} {name}" + (f" in {key.context}" if key.context else "")


@dataclass(frozen=True)
class FieldChange:
    """A value is None where the field is absent. `drifted` says that `old` was put there behind Pulumi's back."""

    path: str
    old: Any
    new: Any
    drifted: bool = False


@dataclass(frozen=True)
class Change:
    """What `up` will do, or did, to one object."""

    action: Action
    key: Key
    fields: tuple[FieldChange, ...] = ()
    # Whether it undoes someone's edit or deletion.
    repairs: bool = False
    # Whether nothing changes but Ringwright's own annotations.
    bookkeeping_only: bool = False
    # Whether Pulumi stops protecting it from deletion. That alone is an update too, with no fields.
    unprotects: bool = False
    # The Cassandra datacenter that the object is labelled with, if any.
    datacenter: str = ""
    urn: str = field(default="", repr=False)

    def __str__(self) -> str:
        return f"{DONE[self.action]} {title(self.key)}"


@dataclass(frozen=True)
class Consequence:
    """One thing that a change means. `text` is one line, with names between backticks."""

    text: str
    hazard: Hazard | None = None


@dataclass(frozen=True)
class Plan:
    project: str
    stack: str
    # The worst first.
    consequences: tuple[Consequence, ...] = ()
    changes: tuple[Change, ...] = ()
    datacenters: tuple[DatacenterReport, ...] = ()
    # For each `Key.context`, words that name its Kubernetes cluster.
    clusters: Mapping[str, str] = field(default_factory=dict)
    problems: tuple[Problem, ...] = ()
    warnings: tuple[str, ...] = ()
    notices: tuple[str, ...] = ()
    # Why live checks did not run; empty when they all did.
    unchecked: tuple[str, ...] = ()

    @property
    def hazards(self) -> frozenset[Hazard]:
        return frozenset(each.hazard for each in self.consequences if each.hazard)

    @property
    def is_empty(self) -> bool:
        """Whether `up` has nothing to do. Nodes may have work left although no object changes."""
        return not (self.changes or any(datacenter.work for datacenter in self.datacenters))


@dataclass(frozen=True)
class Update:
    """What `up` or `destroy` did. A secret among the stack's outputs reads `[secret]`."""

    project: str
    stack: str
    changes: tuple[Change, ...] = ()
    outputs: Mapping[str, Any] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    notices: tuple[str, ...] = ()


@dataclass(frozen=True)
class FieldDrift:
    """`wanted` is None for something that was added, and `live` for something that was removed."""

    path: str
    wanted: Any
    live: Any


@dataclass(frozen=True)
class DriftedObject:
    key: Key
    missing: bool = False
    fields: tuple[FieldDrift, ...] = ()


@dataclass(frozen=True)
class Drift:
    project: str
    stack: str
    drifted: tuple[DriftedObject, ...]
    # How many objects were compared, and what with.
    checked: int
    compared_with: Literal["state", "program"]
    clusters: Mapping[str, str]
    notices: tuple[str, ...] = ()


@dataclass(frozen=True)
class ObjectEvent:
    """The engine has finished a step on an object."""

    stack: str
    change: Change

    def __str__(self) -> str:
        return str(self.change)


@dataclass(frozen=True)
class DatacenterEvent:
    """A datacenter that runs its nodes has made progress."""

    stack: str
    namespace: str
    datacenter: str
    state: Literal["Updating", "Ready", "Stopped", "Failed"]
    message: str = ""

    def __str__(self) -> str:
        detail = f": {self.message}" if self.message else ""
        return f"datacenter {self.namespace}/{self.datacenter} is {self.state}{detail}"


Event = ObjectEvent | DatacenterEvent

"""How an operation on a stack can fail."""

from collections.abc import Iterable

from ringwright.automation.results import Change, Plan
from ringwright.model.errors import Refused, RingwrightError


class PulumiFailed(RingwrightError):
    """Pulumi stopped with errors. `changes` holds what it had done by then."""

    def __init__(self, command: str, errors: Iterable[str], changes: Iterable[Change] = ()) -> None:
        self.errors = tuple(dict.fromkeys(errors))
        self.changes = tuple(changes)
        lines = [f"  {line}" for error in self.errors for line in error.splitlines()]
        super().__init__("\n".join([f"`pulumi {command}` failed:", *lines]))


class PlanRefused(Refused):
    """`up` would be refused. `plan` is the report, with the problems and no changes."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan.problems)
        self.plan = plan


class PlanUnchecked(RingwrightError):
    """The live checks did not all run, so `plan` may say less than `up` would do."""

    def __init__(self, plan: Plan) -> None:
        super().__init__("\n  ".join(["The live checks did not run, so this plan is incomplete:", *plan.unchecked]))
        self.plan = plan


class DriftUnknown(RingwrightError):
    """Nothing trustworthy says what the objects should be, so they can be called neither drifted nor clean."""

    def __init__(self, reason: str, causes: Iterable[str] = ()) -> None:
        self.causes = tuple(causes)
        super().__init__("\n  ".join([f"Cannot check for drift: {reason}{':' if self.causes else ''}", *self.causes]))

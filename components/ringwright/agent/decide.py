"""From facts to the next action. This module and those that it imports are pure."""

from dataclasses import replace

from . import founding, joining, leaving, member, turns
from .facts import Decision, Facts, Mode
from .status import DiskState, Status, Step


def decide(f: Facts) -> Decision:
    disk = f.disk
    if disk.state == DiskState.UNREADABLE:
        return Decision(Step.BLOCKED, f"cannot tell what the data volume holds: {disk.problem}")
    if disk.cluster not in ("", f.plan.cluster):
        return Decision(Step.BLOCKED, f"the data volume is of the cluster {disk.cluster!r}, not {f.plan.cluster!r}")
    if disk.state == DiskState.MEMBER:
        return member.decide(f)
    if disk.state == DiskState.LEFT:
        return leaving.finish(f)
    if f.node and f.node.launch.mode == Mode.JOIN:
        return joining.in_progress(f, f.node)
    if f.record is None:
        return Decision(Step.FOUNDING if f.node else Step.WAITING, f.record_problem)
    decision = founding.decide(f, f.record) or joining.decide(f, f.record)
    if decision.action is None and (freed := turns.without_orphan(f, f.record)):
        return replace(decision, action=freed)
    return decision


def report(f: Facts, decision: Decision) -> Status:
    return Status(
        step=decision.step,
        waiting=decision.waiting,
        pending=decision.pending,
        acknowledged=decision.acknowledged,
        disk=f.disk.state,
        host_id=f.disk.host_id,
        address=f.address,
        plan=f.plan.digest,
        run=f.node.run if f.node else "",
        view=f.node.view if f.node else None,
    )


def is_ready(f: Facts) -> bool:
    return f.disk.state == DiskState.MEMBER and f.node is not None and f.node.cql


def is_seed(f: Facts) -> bool:
    rack = f.plan.rack_of(f.pod)
    return rack is not None and is_ready(f) and f.pod in rack.pods[: rack.seed_quota]

"""The datacenter's queue of nodetool work. One node works at a time, besides one that repairs system_auth."""

from collections.abc import Iterable
from dataclasses import replace

from .facts import Decision, DoChore, Facts, Write
from .record import Chore, ChoreKind, Record
from .status import DiskState, Step

_DOING: dict[str, str] = {
    ChoreKind.REPAIR_AUTH: "repairing system_auth",
    ChoreKind.REPAIR: "repairing after its replacement",
    ChoreKind.CLEANUP: "cleaning up data that it no longer owns",
    ChoreKind.REBUILD: "rebuilding",
    ChoreKind.REMOVE: "removing the node",
}


def queue(f: Facts, record: Record) -> tuple[Chore, ...]:
    return record.datacenter(f.plan.datacenter).chores


def with_queue(f: Facts, record: Record, chores: Iterable[Chore]) -> Record:
    state = replace(record.datacenter(f.plan.datacenter), chores=tuple(chores))
    return record.with_datacenter(f.plan.datacenter, state)


def after_growth(f: Facts, record: Record) -> Record:
    """The older nodes have given up ranges. A cleanup that began before this join does not count."""
    kept = [chore for chore in queue(f, record) if chore.kind != ChoreKind.CLEANUP]
    older = [pod for pod in record.members_of(f.plan.datacenter) if pod != f.pod]
    return with_queue(f, record, kept + [Chore(id=f.fresh, pod=pod, kind=ChoreKind.CLEANUP) for pod in older])


def after_replacement(f: Facts, record: Record) -> Record:
    """A replacement streams each range from one replica, which may have missed writes."""
    return with_queue(f, record, [*queue(f, record), Chore(id=f.fresh, pod=f.pod, kind=ChoreKind.REPAIR)])


def removal(f: Facts, record: Record, pod: str, host_id: str) -> Write | None:
    """Ask a member to finish, from the other replicas, the leaving of a node that cannot."""
    if any(chore.subject == host_id for chore in queue(f, record)):
        return None
    chore = Chore(id=f.fresh, pod=pod, kind=ChoreKind.REMOVE, subject=host_id)
    return Write(with_queue(f, record, [chore, *queue(f, record)]))


def decide(f: Facts, record: Record) -> Decision | None:
    due = [chore for chore in queue(f, record) if _is_due(f, record, chore)]
    auth = [chore for chore in due if chore.kind == ChoreKind.REPAIR_AUTH]
    others = [chore for chore in due if chore.kind != ChoreKind.REPAIR_AUTH]
    chore = next((each for each in auth[:1] + others[:1] if each.pod == f.pod), None)
    if chore is None:
        return None
    job = DoChore(chore.id, chore.kind, chore.subject, chore.source)
    if not f.done(job):
        return f.working(Step.SERVING, f"{_DOING[chore.kind]} {chore.subject}".strip(), job)
    rest = [each for each in queue(f, record) if each != chore]
    return Decision(Step.SERVING, action=Write(with_queue(f, record, rest), consumes=job))


def _is_due(f: Facts, record: Record, chore: Chore) -> bool:
    if chore.kind == ChoreKind.REMOVE:
        return True
    if record.turn or chore.kind not in _DOING:
        return False
    # Each join would make a cleanup needed again.
    return chore.kind != ChoreKind.CLEANUP or not any(
        status and status.disk in (DiskState.EMPTY, DiskState.JOINING) and pod not in record.members
        for pod, status in f.peers.items()
    )

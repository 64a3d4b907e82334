"""A node leaves the ring at Pulumi's request.

Killed while leaving, Cassandra comes back as a normal node with no trace of it, so only the request remembers.
"""

from dataclasses import replace

from . import chores, turns
from .facts import SIMPLE, Decision, Decommission, Describe, Facts, Measure, Replication, Running, Stop, Write, names
from .record import Record, Request, RequestKind, RequestState, TurnKind
from .status import NodeState, Status, Step

SYSTEM_KEYSPACES = ("system_auth", "system_distributed", "system_traces")
_HEADROOM = 2  # streamed files are written once more when they are compacted


def request(f: Facts, record: Record) -> Request | None:
    mine = (RequestKind.DECOMMISSION, f.pod, f.disk.host_id)
    return next((each for each in record.requests if each.open and (each.kind, each.pod, each.host_id) == mine), None)


def in_progress(f: Facts) -> Decision | None:
    if isinstance(f.busy, Decommission):
        return Decision(Step.LEAVING, "streaming its data to the others", acknowledged=turns.claim(f.busy.turn))
    return None


def decide(f: Facts, node: Running, record: Record, asked: Request) -> Decision:
    members = turns.witnesses(f, record)
    if not members or asked.size < 1:
        return _refuse(f, record, asked, "a datacenter's last node cannot leave")
    if _stranded(f, node):
        return Decision(Step.LEAVING, "restarting, because a member went down while this one was leaving", Stop())
    # A cleanup that overlaps a decommission can delete what has just been streamed.
    if queue := chores.queue(f, record):
        doing = chores.decide(f, record)
        if write := turns.release(f, record):
            return Decision(Step.SERVING, action=write)
        return doing or Decision(Step.SERVING, f"waiting to leave until {queue[0].pod} has done its {queue[0].kind}")
    views = turns.seek(f, record, TurnKind.LEAVE, Step.SERVING, members)
    if isinstance(views, Decision):
        return views
    if asked.state == RequestState.REQUESTED:
        elsewhere = sum(each.datacenter != f.plan.datacenter for each in views[0].nodes)
        return _check(f, record, asked, members, elsewhere)
    word = turns.claim(f.attempt)
    if not turns.has_claimed(f):
        return Decision(Step.LEAVING, "starting to leave", acknowledged=word)
    return f.working(Step.LEAVING, "starting to leave", Decommission(f.attempt, len(members)), word)


def _stranded(f: Facts, node: Running) -> bool:
    """After a failed decommission the node stays "leaving", and Cassandra would refuse to replace the dead one."""
    itself = node.view.node(f.disk.host_id) if node.view else None
    if node.view is None or itself is None or itself.state != NodeState.LEAVING:
        return False
    return not all(each.up for each in node.view.nodes)


def _check(f: Facts, record: Record, asked: Request, members: dict[str, Status | None], elsewhere: int) -> Decision:
    keyspaces, stored = f.done(Describe(f.attempt)), f.done(Measure(f.attempt))
    if keyspaces is None:
        return f.working(Step.SERVING, "checking replication before leaving", Describe(f.attempt))
    if stored is None:
        return f.working(Step.SERVING, "checking free space before leaving", Measure(f.attempt))
    size = min(asked.size, len(members))
    why = _too_few(f, keyspaces.value, size, elsewhere) or _too_full(f, members, stored.value, size)
    if why:
        return _refuse(f, record, asked, why)
    running = record.with_request(replace(asked, state=RequestState.RUNNING))
    return Decision(Step.LEAVING, "starting to leave", Write(running))


def _too_few(f: Facts, keyspaces: dict[str, Replication], size: int, elsewhere: int) -> str:
    needs = {
        name: replication[SIMPLE] - elsewhere if SIMPLE in replication else replication.get(f.plan.datacenter, 0)
        for name, replication in keyspaces.items()
        if name not in SYSTEM_KEYSPACES
    }
    if short := [f"{name} needs {count}" for name, count in sorted(needs.items()) if count > size]:
        return f"{size} nodes are too few for the replicas: {names(short)}; lower that replication first"
    return ""


def _too_full(f: Facts, members: dict[str, Status | None], stored: int, size: int) -> str:
    """An estimate: replicas stay within their rack where they can, and all who leave hold as much as this node."""
    rack = f.plan.rack_of(f.pod)
    heirs = [pod for pod in members if rack and rack.holds(pod)] or list(members)
    need = _HEADROOM * max(stored // len(heirs), stored * (len(members) + 1 - size) // size)
    free = {pod: status.view.free_bytes for pod in heirs if (status := members[pod]) and status.view}
    if full := [f"{pod} has {space >> 20} MiB" for pod, space in free.items() if space < need]:
        return f"each node that takes over data needs {need >> 20} MiB free, but {names(full)}; grow the volumes first"
    return ""


def _refuse(f: Facts, record: Record, asked: Request, why: str) -> Decision:
    refused = record.with_request(replace(asked, state=RequestState.REFUSED, message=why))
    if turns.holds(f, record):
        refused = replace(refused, turn=None)
    return Decision(Step.SERVING, f"not leaving: {why}", Write(refused))


def finish(f: Facts) -> Decision:
    """The disk says that it has left. Started again, it would rejoin without streaming."""
    record, host_id = f.record, f.disk.host_id
    if record is None:
        return Decision(Step.LEAVING if f.node else Step.LEFT, f.record_problem)
    if (forgotten := _forgotten(f, record)) == record:
        why = "this node has left the ring; to use the pod again, delete its claim and then the pod"
        return Decision(Step.LEFT, why, Stop() if f.node and f.busy is None else None)
    members = turns.witnesses(f, record)
    views = {pod: each.view for pod, each in members.items() if each and each.view and each.step == Step.SERVING}
    sightings = {pod: node for pod, view in views.items() if (node := view.node(host_id))}
    if views and not sightings:
        return Decision(Step.LEAVING, "the peers have dropped this node", Write(forgotten))
    # Cassandra writes "left" to its disk before it tells its peers. Killed in between, it never tells them.
    silent = [pod for pod, node in sightings.items() if not node.up]
    removal = chores.removal(f, record, silent[0], host_id) if silent and f.node is None else None
    return Decision(Step.LEAVING, f"waiting for {names(list(sightings)) or 'a peer'} to drop this node", removal)


def _forgotten(f: Facts, record: Record) -> Record:
    host_id = f.disk.host_id
    if asked := request(f, record):
        record = record.with_request(replace(asked, state=RequestState.DONE))
    if turns.holds(f, record):
        record = replace(record, turn=None)
    members = {pod: each for pod, each in record.members.items() if each.host_id != host_id}
    if members != record.members:
        state = record.datacenter(f.plan.datacenter)
        state = replace(
            state,
            chores=tuple(chore for chore in state.chores if chore.pod != f.pod and chore.subject != host_id),
            auth_replicas=min(state.auth_replicas, len(record.members_of(f.plan.datacenter)) - 1),
            secured="",
        )
        record = record.with_datacenter(f.plan.datacenter, state)
    return replace(record, members=members, retired=record.retired | {host_id: "removed"})

"""One change of membership at a time, and only with all members up.

Cassandra checks neither reliably. The turn in the record excludes others; each member answers a new turn with a new
view of the ring; and the holder publishes a claim before it acts, which still excludes others if the record is lost.
"""

from collections.abc import Callable, Collection
from dataclasses import replace

from .facts import AskSeeds, Decision, Facts, Write, names
from .record import Record, Turn, TurnKind
from .status import DiskState, NodeState, Status, Step, View

_CLAIM = "turn/"


def claim(turn: str) -> str:
    return _CLAIM + turn


def has_claimed(f: Facts) -> bool:
    """Whether the API server has this attempt's claim."""
    status = f.peers.get(f.pod)
    return status is not None and status.acknowledged == claim(f.attempt)


def holds(f: Facts, record: Record) -> bool:
    return record.turn is not None and record.turn.pod == f.pod


def release(f: Facts, record: Record) -> Write | None:
    return Write(replace(record, turn=None)) if holds(f, record) else None


def without_orphan(f: Facts, record: Record) -> Write | None:
    """Free the turn of a pod that is gone and will not come back, as when growth is reverted."""
    turn = record.turn
    if turn and turn.datacenter == f.plan.datacenter and turn.pod not in f.plan.pods and turn.pod not in f.peers:
        return Write(replace(record, turn=None))
    return None


def witnesses(f: Facts, record: Record, excused: Collection[str] = ()) -> dict[str, Status | None]:
    """This datacenter's other members, by the record or by their own disks."""
    recorded = [pod for pod in f.plan.pods if pod in record.members]
    reported = [pod for pod, status in f.peers.items() if status and status.disk == DiskState.MEMBER]
    return {pod: f.peers.get(pod) for pod in recorded + reported if pod != f.pod and pod not in excused}


def seek(
    f: Facts,
    record: Record,
    kind: TurnKind,
    step: Step,
    members: dict[str, Status | None],
    may_be_down: Callable[[View], set[str]] = lambda view: set(),
) -> Decision | list[View]:
    """The views that allow the change, once this node holds the turn; until then, the way there."""
    if record.turn and not holds(f, record):
        return Decision(step, f"waiting for {record.turn.pod} to {record.turn.kind}")
    turn = f.attempt if record.turn and record.turn.id == f.attempt else ""
    views = _views(f, record, step, members, turn)
    if isinstance(views, Decision):
        return views
    for view in views:
        if down := _down(view, members, may_be_down(view)):
            # Mending the ring may need the turn.
            return Decision(step, f"waiting for every member to be up, but not up: {names(down)}", release(f, record))
    if moving := _moving(f, views, kind):
        return Decision(step, f"waiting for {names(moving)} to finish joining or leaving, or to be forgotten")
    if not turn:
        taken = Turn(id=f.fresh, pod=f.pod, datacenter=f.plan.datacenter, kind=kind)
        return Decision(step, f"taking the turn to {kind}", Write(replace(record, turn=taken)))
    return views


def _views(f: Facts, record: Record, step: Step, members: dict[str, Status | None], turn: str) -> Decision | list[View]:
    if not members:
        if not f.plan.seeds:
            return Decision(step, "waiting for a member of the ring to start", release(f, record))
        answer = f.done(AskSeeds(turn))
        if answer is None:
            return f.working(step, "asking the seeds about the ring", AskSeeds(turn))
        hosts = names([source.host for source in f.plan.seeds])
        return [answer.value] if answer.value else Decision(step, f"waiting for a seed to answer: {hosts}")
    if away := [pod for pod, status in members.items() if status is None or status.step != Step.SERVING]:
        return Decision(step, f"waiting for every member to serve, but not serving: {names(away)}", release(f, record))
    views = {pod: status.view for pod, status in members.items() if status and status.view}
    if late := [pod for pod in members if pod not in views or turn not in ("", views[pod].turn)]:
        return Decision(step, f"waiting for {names(late)} to look at the ring")
    return list(views.values())


def _down(view: View, members: dict[str, Status | None], allowed: set[str]) -> list[str]:
    pods = {status.host_id: pod for pod, status in members.items() if status}
    down = [
        pods.get(node.host_id, f"{node.host_id} at {node.address}")
        for node in view.nodes
        if not node.up and node.state != NodeState.JOINING and node.host_id not in allowed
    ]
    return down + [pod for host_id, pod in pods.items() if view.node(host_id) is None]


def _moving(f: Facts, views: list[View], kind: TurnKind) -> list[str]:
    """Others' claims, and nodes on the move. What is left of this node's interrupted join counts too."""
    rivals = [pod for pod, each in f.peers.items() if pod != f.pod and each and each.acknowledged.startswith(_CLAIM)]
    itself = f.disk.host_id if kind == TurnKind.LEAVE else None
    nodes = {n.address for view in views for n in view.nodes if n.state != NodeState.NORMAL and n.host_id != itself}
    return rivals + sorted(nodes)

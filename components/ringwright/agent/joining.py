"""An empty node enters a ring: as a new member, or in the place of one whose disk is lost."""

from dataclasses import replace

from . import chores, seeds, turns
from .facts import AskSeeds, Decision, Facts, Launch, Mark, Mode, Note, Relocate, Running, Start, Write
from .record import Member, Record, RequestState, Turn, TurnKind
from .status import DiskState, Node, NodeState, Step, View


def decide(f: Facts, record: Record) -> Decision:
    entry = record.members.get(f.pod)
    replacing = bool(f.disk.note.replaces) or _is_named(f, record, f.pod)
    if entry and not replacing:
        return _await_replacement(f, record, entry)
    if f.pod not in f.plan.pods:
        return Decision(Step.WAITING, "this pod is not in the plan", turns.release(f, record))
    lost = _lost_pods(f, record) if replacing else []
    members = turns.witnesses(f, record, excused=lost)
    present = {status.host_id for status in members.values() if status}
    blank = [pod for pod, status in f.peers.items() if status and status.disk == DiskState.EMPTY]

    def target(view: View) -> Node | None:
        return _target(f, record, view, present, {f.pod, *members, *lost, *blank})

    def may_be_down(view: View) -> set[str]:
        unclaimed = {node.host_id for node in _dead(f, view)} - present
        return unclaimed if len(unclaimed) <= len(lost) and target(view) else set()

    seen = [(pod, status.view) for pod, status in members.items() if status and status.view]
    former = target(seen[0][1]) if seen else None
    if replacing and former and former.state == NodeState.LEAVING:
        # Cassandra replaces nothing while a node is leaving, not even that node.
        removal = chores.removal(f, record, seen[0][0], former.host_id)
        return Decision(Step.WAITING, f"waiting for {former.host_id}, lost while it left, to be removed", removal)
    views = turns.seek(f, record, TurnKind.REPLACE if replacing else TurnKind.JOIN, Step.WAITING, members, may_be_down)
    if not isinstance(views, Decision):
        return _enter(f, record, views[0], target(views[0]) if replacing else None)
    if former and not replacing:  # the record was lost too, and only the peers remember
        return replace(views, waiting=f"{views.waiting}. If this pod was {former.host_id}, name it in replaceNodes")
    return views


def in_progress(f: Facts, node: Running) -> Decision:
    launch, record = node.launch, f.record
    kind, step = (TurnKind.REPLACE, Step.REPLACING) if launch.replace_address else (TurnKind.JOIN, Step.JOINING)
    action = None
    if record and record.turn is None:  # the record was lost
        turn = Turn(id=launch.turn, pod=f.pod, datacenter=f.plan.datacenter, kind=kind)
        action = Write(replace(record, turn=turn, founding=None))
    return Decision(step, "streaming its share of the data", action, turns.claim(launch.turn))


def lingers_in_gossip(f: Facts) -> bool:
    """Whether the ring still shows a joiner at this address, though none runs here."""
    views = [status.view for status in f.peers.values() if status]
    views += [outcome.value for job, outcome in f.outcomes.items() if isinstance(job, AskSeeds)]
    return f.node is None and any(
        node.address == f.address and node.state == NodeState.JOINING for view in views if view for node in view.nodes
    )


def _enter(f: Facts, record: Record, view: View, target: Node | None) -> Decision:
    step = Step.REPLACING if target else Step.JOINING
    if any(node.address == f.address and node != target for node in view.nodes):
        return Decision(Step.WAITING, f"another member last had the address {f.address}", Relocate())
    if (edited := _retiring(f, record, target)) != record:
        return Decision(step, "retiring this pod's former host ID", Write(edited))
    note = Note(joining=True, replaces=target.host_id if target else "")
    if f.disk.note != note:
        return Decision(step, "preparing the disk", Mark(note), turns.claim(f.attempt))
    # A node that finds itself among its seeds takes its tokens and streams nothing.
    up = [node for node in view.nodes if node.up and node.address != f.address]
    up.sort(key=lambda node: node.datacenter != f.plan.datacenter)
    addresses = tuple(node.address for node in up[: seeds.LIMIT])
    launch = Launch(Mode.JOIN, addresses, replace_address=target.address if target else "", turn=f.attempt)
    return Decision(step, "starting", Start(launch) if turns.has_claimed(f) else None, turns.claim(f.attempt))


def _retiring(f: Facts, record: Record, target: Node | None) -> Record:
    """From here on the old disk must not start: it would take its tokens back."""
    if target:
        return replace(record, retired=record.retired | {target.host_id: "replaced"})
    if entry := record.members.get(f.pod):  # it has already been removed from the ring
        members = {pod: each for pod, each in record.members.items() if pod != f.pod}
        state = record.datacenter(f.plan.datacenter)
        warning = f"{f.pod} was removed after its disk was lost, so its rows in keyspaces with one replica are lost"
        record = record.with_datacenter(f.plan.datacenter, replace(state, warnings=state.warnings | {f.pod: warning}))
        return replace(record, members=members, retired=record.retired | {entry.host_id: "removed"})
    return record


def _await_replacement(f: Facts, record: Record, entry: Member) -> Decision:
    why = f"this pod was the member {entry.host_id}, but its disk is empty; restore the volume, or "
    if entry.replaced and f.pod in f.plan.replace_nodes:
        why += f"take {f.pod} out of replaceNodes, where it has acted once, and then name it again"
    else:
        why += f"name {f.pod} in replaceNodes"
    if all(status and status.disk == DiskState.EMPTY for status in f.peers.values()):
        why += f". If all data is gone, delete the ConfigMap {f.plan.record} and run `pulumi up` for a new ring"
    edited = replace(record, turn=None) if turns.holds(f, record) else record
    if f.pod not in f.plan.replace_nodes:
        edited = replace(edited, members=record.members | {f.pod: replace(entry, replaced=False)})
    for request in record.requests:
        if request.open and request.pod == f.pod:
            edited = edited.with_request(replace(request, state=RequestState.REFUSED, message=why))
    return Decision(Step.BLOCKED, why, Write(edited) if edited != record else None)


def _is_named(f: Facts, record: Record, pod: str) -> bool:
    entry = record.members.get(pod)
    return pod in f.plan.replace_nodes and not (entry and entry.replaced)


def _lost_pods(f: Facts, record: Record) -> list[str]:
    """This pod and the others that are due for replacement. None of them can wait for the rest."""
    others = [
        pod
        for pod in f.plan.pods
        if pod != f.pod
        and _is_named(f, record, pod)
        and not ((status := f.peers.get(pod)) and status.disk == DiskState.MEMBER)
    ]
    return [f.pod, *others]


def _dead(f: Facts, view: View) -> list[Node]:
    return [n for n in view.nodes if not n.up and n.state != NodeState.JOINING and n.datacenter == f.plan.datacenter]


def _target(f: Facts, record: Record, view: View, present: set[str], accounted: set[str]) -> Node | None:
    """The dead member that this pod was: the recorded one, or else one of its rack that no other pod can be."""
    dead = [node for node in _dead(f, view) if node.host_id not in present]
    entry = record.members.get(f.pod)
    known = (f.disk.note.replaces, entry.host_id if entry else "")
    if found := [node for node in dead if node.host_id in known]:
        return found[0]
    rack = f.plan.rack_of(f.pod)
    if rack is None or not accounted.issuperset(rack.pods):
        return None
    recorded = {member.host_id for member in record.members.values()}
    return next((node for node in dead if node.rack == rack.name and node.host_id not in recorded), None)

"""A node whose disk has joined: it starts at once, keeps its entry in the record, and does what the ring owes."""

from dataclasses import replace

from . import chores, leaving, rebuilding, security, seeds, turns
from .facts import Decision, Describe, Facts, Launch, Mark, Mode, Note, OpenCql, Running, Start, Stop, Write, names
from .record import Member, Record
from .status import Step


def decide(f: Facts) -> Decision:
    if f.record and (why := _barred(f, f.record)):
        return Decision(Step.BLOCKED, why, Stop() if f.node else None)
    if f.node is None:
        return Decision(Step.STARTING, "starting", Start(Launch(Mode.MEMBER, seeds.own_and_peers(f))))
    decision = _running(f, f.node)
    return replace(decision, pending=decision.pending or security.pending(f))


def _barred(f: Facts, record: Record) -> str:
    host_id, note = f.disk.host_id, f.disk.note
    # A replacement at the dead node's own address takes over its host ID.
    if host_id in record.retired and note.replaces != host_id:
        return f"this disk is of {host_id}, which was {record.retired[host_id]}; it must never start again"
    entry = record.members.get(f.pod)
    if entry and entry.host_id != host_id and not note.replaces:
        return f"this disk is of {host_id}, but the ConfigMap {f.plan.record} has this pod as {entry.host_id}"
    return ""


def _running(f: Facts, node: Running) -> Decision:
    record = f.record
    if not node.launch.cql:
        return f.working(Step.STARTING, "opening CQL", OpenCql(node.run))
    if leaving_now := leaving.in_progress(f):
        return leaving_now
    step, waiting = (Step.SERVING, "") if node.cql else (Step.STARTING, "waiting for Cassandra to serve CQL")
    if record is None:
        return Decision(step, waiting or f.record_problem)
    if (entered := _entered(f, record)) != record:
        return Decision(Step.STARTING if f.disk.note != Note() else step, waiting, Write(entered))
    if not node.cql:
        return Decision(step, waiting)
    if f.disk.note != Note():
        return _arrive(f, node, record)
    if request := leaving.request(f, record):
        return leaving.decide(f, node, record, request)
    if write := turns.release(f, record) or turns.without_orphan(f, record):
        return Decision(step, action=write)
    work = chores.decide(f, record) or security.decide(f, node, record) or rebuilding.decide(f, node, record)
    return work or Decision(step)


def _entered(f: Facts, record: Record) -> Record:
    """The record with this member in it. A member's disk proves that the ring exists, so it ends any founding."""
    host_id, note, named = f.disk.host_id, f.disk.note, f.pod in f.plan.replace_nodes
    entry = record.members.get(f.pod)
    if entry and entry.host_id == host_id and host_id not in record.retired:
        return _rearmed(f, record, entry) if entry.replaced and not named else record
    # If the record was lost, so was whether replaceNodes has acted; assume that it has.
    entry = Member(host_id=host_id, datacenter=f.plan.datacenter, replaced=named)
    retired = record.retired | ({note.replaces: "replaced"} if note.replaces else {})
    retired.pop(host_id, None)
    record = replace(record, members=record.members | {f.pod: entry}, retired=retired, founding=None)
    if note.replaces:
        return chores.after_replacement(f, record)
    return chores.after_growth(f, record) if note.joining else record


def _rearmed(f: Facts, record: Record, entry: Member) -> Record:
    """The pod's name has gone from replaceNodes, so it may act again, and its warning has been seen."""
    state = record.datacenter(f.plan.datacenter)
    state = replace(state, warnings={subject: text for subject, text in state.warnings.items() if subject != f.pod})
    members = record.members | {f.pod: replace(entry, replaced=False)}
    return replace(record, members=members).with_datacenter(f.plan.datacenter, state)


def _arrive(f: Facts, node: Running, record: Record) -> Decision:
    """Finish what the note on the disk began."""
    if f.disk.note.replaces:
        job = Describe(node.run)
        if (outcome := f.done(job)) is None:
            return f.working(Step.REPLACING, "looking for keyspaces with one replica", job)
        single = [name for name, replication in outcome.value.items() if sum(replication.values()) == 1]
        state = record.datacenter(f.plan.datacenter)
        warning = f"{f.pod} was replaced, and its rows in keyspaces with one replica are lost: {names(single)}"
        if single and state.warnings.get(f.pod) != warning:
            warned = replace(state, warnings=state.warnings | {f.pod: warning})
            return Decision(Step.REPLACING, warning, Write(record.with_datacenter(f.plan.datacenter, warned)))
    return Decision(Step.STARTING, "joined", Mark(Note()))

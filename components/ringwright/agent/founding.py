"""Founding a ring: all its first nodes together, once.

A report can be stale, so no founder acts on one that does not name this founding's ID and phase. No client is served
before the record has members; until then an attempt can be dropped and begun again.
"""

from dataclasses import replace

from . import security, seeds, tokens
from .facts import (
    AskSeeds,
    Decision,
    Facts,
    Launch,
    Mark,
    Mode,
    Note,
    OpenCql,
    Running,
    SecureFounding,
    Start,
    Stop,
    Write,
    names,
)
from .record import Founding, Member, Phase, Record
from .status import DiskState, Step

_BLANK = (DiskState.EMPTY, DiskState.FOUNDER)
_TASKS: dict[str, str] = {Phase.PROPOSED: "confirm an empty disk", Phase.CLEARING: "prepare the disk"}


def decide(f: Facts, record: Record) -> Decision | None:
    """None if this node should join a ring instead."""
    if record.members or record.turn or f.disk.state == DiskState.JOINING:
        return _after_opening(f, record) if f.disk.state == DiskState.FOUNDER else None
    founding = record.founding
    if f.node and (founding is None or founding.id != f.disk.note.founding):
        return Decision(Step.FOUNDING, "the founding begins again", Stop())
    if founding is None:
        return _propose(f, record)
    if founding.datacenter != f.plan.datacenter:
        return Decision(Step.WAITING, f"waiting for datacenter {founding.datacenter} to found the ring")
    if set(founding.tokens) != set(f.plan.pods):
        if extra := [pod for pod in founding.tokens if pod in f.peers and pod not in f.plan.pods]:
            return Decision(Step.WAITING, f"waiting for {names(extra)} to go, to found the ring at its new size")
        return _drop(record, "the size has changed")
    if f.pod not in founding.tokens:
        return Decision(Step.WAITING, "this pod is not in the plan")
    return _take_part(f, record, founding)


def _propose(f: Facts, record: Record) -> Decision | None:
    if not f.plan.may_found:
        return None if f.disk.state == DiskState.EMPTY else Decision(Step.WAITING, "waiting for the ring's members")
    if f.plan.seeds:
        if (answer := f.done(AskSeeds())) is None:
            return f.working(Step.WAITING, "checking that no other datacenter runs this ring", AskSeeds())
        if answer.value is not None:
            if f.disk.state == DiskState.EMPTY:
                return None
            return Decision(Step.BLOCKED, "another datacenter runs this ring, but this node began founding its own")
    if late := [pod for pod in f.plan.pods if not _is_blank(f, pod)]:
        return Decision(Step.WAITING, f"waiting for {names(late)} to start and report an empty disk")
    founding = Founding(id=f.fresh, datacenter=f.plan.datacenter, tokens=tokens.for_founders(f.plan, f.config))
    return Decision(Step.FOUNDING, "proposing to found the ring", Write(replace(record, founding=founding)))


def _take_part(f: Facts, record: Record, founding: Founding) -> Decision:
    marked = f.disk.note.founding == founding.id
    if founding.phase == Phase.PROPOSED:
        return _acknowledge(f, founding, _in_phase(record, founding, Phase.CLEARING))
    if founding.phase == Phase.CLEARING:
        if not marked:
            mark = Mark(Note(founding=founding.id), discard=f.disk.state == DiskState.FOUNDER)
            return Decision(Step.FOUNDING, "preparing the disk", mark)
        return _acknowledge(f, founding, _in_phase(record, founding, Phase.FORMING))
    if not marked:
        return _drop(record, "this founder's disk was wiped")
    if f.node is None:
        return Decision(Step.FOUNDING, "starting with CQL off", Start(_launch(f, founding)))
    if problem := _unformed(f, f.node, founding):
        return Decision(Step.FOUNDING, problem)
    if not f.plan.authentication:
        return _acknowledge(f, founding, _opened(f, record, founding))
    if founding.phase == Phase.FORMING:
        return _acknowledge(f, founding, _in_phase(record, founding, Phase.SECURING))
    return _secure(f, f.node, record, founding)


def _launch(f: Facts, founding: Founding) -> Launch:
    return Launch(
        Mode.FOUND,
        seeds.own_and_peers(f),
        cql=False,
        tokens=founding.tokens[f.pod],
        founders=len(founding.tokens),
        default_role=f.pod == min(founding.tokens),
    )


def _unformed(f: Facts, node: Running, founding: Founding) -> str:
    """Why this node does not yet see exactly the founders up."""
    if node.view is None:
        return "starting with CQL off"
    up = {each.host_id for each in node.view.nodes if each.serves}
    host_ids = {pod: status.host_id if (status := f.peers.get(pod)) else "" for pod in founding.tokens}
    if late := [pod for pod, host_id in host_ids.items() if host_id not in up]:
        return f"waiting to see {names(late)} up"
    if strangers := [each.address for each in node.view.nodes if each.host_id not in host_ids.values()]:
        return f"the ring holds {names(strangers)}, which no founder is; delete the founders' volumes to begin again"
    return ""


def _secure(f: Facts, node: Running, record: Record, founding: Founding) -> Decision:
    if f.pod != (first := min(founding.tokens)):
        return Decision(Step.FOUNDING, f"waiting for {first} to replace the default login")
    if not node.launch.cql:
        return f.working(Step.FOUNDING, "opening CQL to replace the default login", OpenCql(node.run))
    job = SecureFounding(founding.id, security.target(f.plan))
    if not f.done(job):
        return f.working(Step.FOUNDING, "replacing the default login", job)
    state = replace(record.datacenter(founding.datacenter), auth_replicas=job.replicas, secured="")
    opened = _opened(f, record, founding).with_datacenter(founding.datacenter, state)
    return Decision(Step.FOUNDING, "opening the ring", Write(opened, consumes=job))


def _acknowledge(f: Facts, founding: Founding, then: Record) -> Decision:
    """Say that this phase is done here, and move on once every founder has."""
    word = f"{founding.id}/{founding.phase}"
    late = [pod for pod in founding.tokens if not ((status := f.peers.get(pod)) and status.acknowledged == word)]
    if late:
        task = _TASKS.get(founding.phase, "see every founder up")
        return Decision(Step.FOUNDING, f"waiting for {names(late)} to {task}", acknowledged=word)
    return Decision(Step.FOUNDING, "every founder is ready for the next step", Write(then), word)


def _in_phase(record: Record, founding: Founding, phase: Phase) -> Record:
    return replace(record, founding=replace(founding, phase=phase))


def _opened(f: Facts, record: Record, founding: Founding) -> Record:
    members = {
        pod: Member(host_id=status.host_id, datacenter=founding.datacenter, replaced=pod in f.plan.replace_nodes)
        for pod in founding.tokens
        if (status := f.peers.get(pod))
    }
    return replace(record, founding=None, members=members)


def _drop(record: Record, why: str) -> Decision:
    return Decision(Step.FOUNDING, f"the founding begins again: {why}", Write(replace(record, founding=None)))


def _is_blank(f: Facts, pod: str) -> bool:
    status = f.peers.get(pod)
    return status is not None and status.disk in _BLANK


def _after_opening(f: Facts, record: Record) -> Decision:
    """A ring is open. It opened with this founder exactly if its members know this host ID."""
    host_id = f.disk.host_id
    views = [status.view for status in f.peers.values() if status and status.view and status.disk == DiskState.MEMBER]
    if any(each.host_id == host_id for each in record.members.values()) or any(view.node(host_id) for view in views):
        return Decision(Step.FOUNDING, "the ring is open", Mark(Note()))
    if host_id and not views:
        return Decision(Step.WAITING, "waiting for a member to tell whether the ring opened with this founder")
    return Decision(Step.WAITING, "the ring opened without this founder", Stop() if f.node else Mark(Note(), True))

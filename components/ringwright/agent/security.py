"""The replicas of system_auth and the users, which the datacenter's first pod looks after.

A new replica is empty, and a quorum of empty ones locks everybody out. So replicas are added one at a time, with a
repair on every node in between.
"""

from dataclasses import replace

from . import chores
from .facts import Decision, Facts, Running, TendAuth, Write, names
from .plan import Plan
from .record import Chore, ChoreKind, Record, RequestKind
from .status import Step
from .wire import digest

REPLICAS = 3
WARNING = "authentication"  # the subject in Datacenter.warnings


def target(plan: Plan) -> int:
    return min(REPLICAS, len(plan.pods))


def wanted(plan: Plan) -> str:
    return digest([target(plan), sorted((user.secret, user.superuser) for user in plan.users)])


def pending(f: Facts) -> str:
    if not f.plan.authentication:
        return ""
    if f.record is None:
        return f.record_problem
    if f.record.datacenter(f.plan.datacenter).secured == wanted(f.plan):
        return ""
    if repairs := [chore.pod for chore in chores.queue(f, f.record) if chore.kind == ChoreKind.REPAIR_AUTH]:
        return f"waiting for {names(repairs)} to repair system_auth"
    if absent := [pod for pod in f.plan.pods if pod not in f.record.members]:
        return f"waiting for {names(absent)} to join, before system_auth and the users are set up"
    if f.plan.pods[:1] == [f.pod]:
        return "about to set up system_auth and the users, which needs every node up"
    return f"waiting for {names(f.plan.pods[:1])} to set up system_auth and the users, which needs every node up"


def leads_a_calm_ring(f: Facts, node: Running, record: Record) -> bool:
    """Whether this pod may alter replication now. Cassandra refuses that while any node is on the move."""
    return (
        f.plan.pods[:1] == [f.pod]
        and all(pod in record.members for pod in f.plan.pods)
        and record.turn is None
        and not any(request.open and request.kind == RequestKind.DECOMMISSION for request in record.requests)
        and node.view is not None
        and all(each.serves for each in node.view.nodes)
    )


def decide(f: Facts, node: Running, record: Record) -> Decision | None:
    state = record.datacenter(f.plan.datacenter)
    repairing = any(chore.kind == ChoreKind.REPAIR_AUTH for chore in state.chores)
    if not pending(f) or repairing or not leads_a_calm_ring(f, node, record):
        return None
    job = TendAuth(state.auth_replicas, target(f.plan), wanted(f.plan))
    if (outcome := f.done(job)) is None:
        working = f.working(Step.SERVING, "setting up system_auth and the users", job)
        return replace(working, pending=working.waiting)
    replicas, warning = outcome.value
    if replicas != state.auth_replicas:
        repairs = [Chore(id=f.fresh, pod=pod, kind=ChoreKind.REPAIR_AUTH) for pod in f.plan.pods]
        state = replace(state, auth_replicas=replicas, chores=(*state.chores, *repairs))
    else:
        warnings = {subject: text for subject, text in (state.warnings | {WARNING: warning}).items() if text}
        state = replace(state, secured=job.wanted, warnings=warnings)
    return Decision(Step.SERVING, action=Write(record.with_datacenter(f.plan.datacenter, state), consumes=job))

"""The next step towards a datacenter's plan, from its state alone. So a run that was killed resumes by asking again."""

from dataclasses import dataclass, replace
from datetime import datetime

from ringwright.agent.record import Request, RequestKind, RequestState
from ringwright.agent.status import DiskState, Step
from ringwright.checks.ring.state import Pod, RingState, ordinal_of, stateful_set_of
from ringwright.checks.ring.volumes import Growth
from ringwright.model.objects import Manifest, dig

# A node may exit once or twice for a passing reason, such as a peer that still holds its old address.
CRASHES_TO_GIVE_UP = 3
IMAGE_PATIENCE_SECONDS = 120

_IMAGE_TROUBLE = (
    "ImagePullBackOff",
    "ErrImagePull",
    "ErrImageNeverPull",
    "InvalidImageName",
    "CreateContainerConfigError",
)


@dataclass(frozen=True)
class Wait:
    what: str


@dataclass(frozen=True)
class Fail:
    why: str
    # The pod and container whose log says more, if the report holds none of it.
    log_of: tuple[str, str] | None = None
    # A refused request, which is cleared so that the next run asks anew.
    clear: str = ""


@dataclass(frozen=True)
class Evict:
    pod: Pod


@dataclass(frozen=True)
class Ask:
    request: Request


@dataclass(frozen=True)
class Clear:
    request: str


@dataclass(frozen=True)
class Scale:
    stateful_set: Manifest
    replicas: int


@dataclass(frozen=True)
class DeleteClaim:
    claim: Manifest


Next = Wait | Fail | Evict | Ask | Clear | Scale | DeleteClaim | Growth


def shrink_step(state: RingState, now: datetime) -> Next | None:
    """Takes out the pods beyond the plan, one at a time. None when there are none.

    A request stays in the record until its claims have gone: it is the only proof that those hold no data.
    """
    for request in state.departures:
        return _remove(state, request) if request.state == RequestState.DONE else _follow(state, request, now)
    if not state.surplus:
        return None
    name = state.surplus[0]
    pod, member = state.pods.get(name), state.record.members.get(name)
    leaving = Request(
        id=f"decommission-{name}", kind=RequestKind.DECOMMISSION, datacenter=state.plan.datacenter, pod=name
    )
    if member:
        return Ask(replace(leaving, host_id=member.host_id, size=len(state.plan.pods)))
    if _holds_no_data(state, name):
        return Ask(replace(leaving, state=RequestState.DONE))
    return Wait(
        f"{name} must join, or report an empty disk, before it can go ({pod.activity if pod else 'it has no pod'})"
    )


def _follow(state: RingState, request: Request, now: datetime) -> Next:
    """A node that has not begun to leave is let off when the ring is in trouble, or when size has been restored.

    Every other edit waits for the shrink, so a request that stayed would keep the cure from landing.
    """
    pod, is_under_way = state.pods.get(request.pod), state.is_under_way(request)
    if not is_under_way and request.pod not in state.surplus:
        return Clear(request.id)
    if request.state == RequestState.REFUSED:
        return Fail(f"{request.pod} cannot leave: {request.message}. Restore size, or mend that", clear=request.id)
    if trouble := _trouble(state, now, outdated_too=True):
        why = f"{request.pod} cannot leave until another problem is mended, with size as it was: {trouble.why}"
        return replace(trouble, why=why, clear="" if is_under_way else request.id)
    return Wait(f"{request.pod} is leaving ({pod.activity if pod else 'its pod is gone'})")


def _holds_no_data(state: RingState, name: str) -> bool:
    pod = state.pods.get(name)
    if state.record.turn and state.record.turn.pod == name:
        return False
    if pod and pod.report:
        return pod.report.disk in (DiskState.EMPTY, DiskState.LEFT) and pod.report.step in (Step.WAITING, Step.LEFT)
    return any(dig(claim, "status", "phase") != "Bound" for claim in state.claims_of(name).values())


def _remove(state: RingState, request: Request) -> Next:
    name, ordinal = request.pod, ordinal_of(request.pod)
    if state.replicas(stateful_set_of(name)) > ordinal + 1:
        return Fail(
            f"{name} has left the ring, but is not its rack's last pod; delete its claims and then the pod",
            clear=request.id,
        )
    if state.replicas(stateful_set_of(name)) > ordinal:
        return Scale(state.stateful_sets[stateful_set_of(name)], ordinal)
    if name in state.pods:
        return Wait(f"{name} has left, and its pod is ending")
    if name in state.record.members:
        return Fail(
            f"{name} joined the ring just as it was being removed; restore size, and then shrink again",
            clear=request.id,
        )
    for claim in state.claims_of(name).values():
        is_ending = claim["metadata"].get("deletionTimestamp")
        return Wait(f"the claim {claim['metadata']['name']} is being deleted") if is_ending else DeleteClaim(claim)
    return Clear(request.id)


def settle_step(state: RingState, stopped: bool, rebuild: Request | None, now: datetime) -> Next | None:
    """Restarts outdated pods, one at a time, and waits until every node serves. None when all is done."""
    if stopped:
        return Wait(_first(list(state.pods.values()))) if state.pods else None
    for name, live in state.stateful_sets.items():
        if dig(live, "status", "observedGeneration") != live["metadata"]["generation"]:
            return Wait(f"Kubernetes has yet to look at StatefulSet {name}")
    # These serve nobody, so nothing is lost by restarting them at once, and a fix must be able to land.
    for pod in state.pods.values():
        if pod.is_outdated and not pod.is_ready and not pod.is_ending:
            return Evict(pod)
    if trouble := _trouble(state, now):
        return trouble
    if missing := [name for name in state.plan.pods if name not in state.pods]:
        return Wait(f"{missing[0]}: waiting for its StatefulSet to make the pod")
    if unready := [pod for pod in state.pods.values() if not pod.is_ready]:
        return Wait(_first(unready))
    if outdated := [pod for pod in state.pods.values() if pod.is_outdated]:
        return _unseen(state) or Evict(max(outdated, key=lambda pod: (stateful_set_of(pod.name), ordinal_of(pod.name))))
    if unsettled := [pod for pod in state.pods.values() if not (pod.report and pod.report.settled(state.plan))]:
        return Wait(_first(unsettled))
    return _unseen(state) or (_rebuild_step(state, rebuild) if rebuild else None)


def _first(pods: list[Pod]) -> str:
    """A pod that has not started, or is at work, says more than those that wait for it."""
    pod = min(pods, key=lambda pod: (pod.report is not None, bool(pod.report and pod.report.step == Step.WAITING)))
    return f"{pod.name}: {pod.activity}" + (f" (and {len(pods) - 1} more)" if len(pods) > 1 else "")


def _unseen(state: RingState) -> Wait | None:
    """A pod is Ready before its peers send it requests. Taking the next one down then would cost the quorum."""
    reports = {name: pod.report for name, pod in state.pods.items() if pod.report}
    for name, report in reports.items():
        for other, theirs in reports.items():
            if other != name and not state.pods[name].is_outdated and not theirs.sees_up(report):
                return Wait(f"{other} has yet to see {name} up")
    return None


def _trouble(state: RingState, now: datetime, outdated_too: bool = False) -> Fail | None:
    for pod in state.pods.values():
        if pod.is_ready or pod.is_ending or (pod.is_outdated and not outdated_too):
            continue
        report = pod.report
        if report and report.step == Step.BLOCKED and (outdated_too or report.plan == state.plan.digest):
            return Fail(f"{pod.name} cannot start: {report.waiting}")
        if report and report.step == Step.CRASHED and report.crashes >= CRASHES_TO_GIVE_UP:
            lines = "".join(f"\n    {line}" for line in report.last_lines)
            return Fail(f"Cassandra keeps exiting on {pod.name}. Its last lines:{lines}")
        if failure := _container_trouble(pod, now):
            return failure
    return None


def _container_trouble(pod: Pod, now: datetime) -> Fail | None:
    age = now - datetime.fromisoformat(pod.live["metadata"]["creationTimestamp"])
    for container in pod.containers:
        reason = dig(container, "state", "waiting", "reason")
        if reason == "CrashLoopBackOff" and container["restartCount"] >= CRASHES_TO_GIVE_UP - 1:
            cause = dig(container, "lastState", "terminated", "reason")
            return Fail(
                f"the container {container['name']} of {pod.name} keeps exiting ({cause})",
                (pod.name, container["name"]),
            )
        if reason in _IMAGE_TROUBLE and age.total_seconds() > IMAGE_PATIENCE_SECONDS:
            return Fail(f"{pod.name} cannot start: {pod.activity}")
    return None


def _rebuild_step(state: RingState, wanted: Request) -> Next | None:
    request = state.record.request(wanted.id)
    if request is None:
        return Ask(wanted)
    if request.state == RequestState.REFUSED:
        return Fail(f"the rebuild was refused: {request.message}", clear=request.id)
    return Wait(_first([state.pods[state.plan.pods[0]]])) if request.open else None

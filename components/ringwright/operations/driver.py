"""Carries out a datacenter's steps until none is left, saying what it waits for."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import UTC, datetime

from ringwright.agent.plan import Plan
from ringwright.checks.ring import steps
from ringwright.checks.ring.state import NodeError, RingState
from ringwright.checks.ring.steps import Next
from ringwright.checks.ring.volumes import Growth, early_claims, growths
from ringwright.cluster.failures import Answered, ClusterError
from ringwright.manifests.ring.ring import Ring
from ringwright.manifests.ring.workload import claim_specs
from ringwright.model.objects import dig
from ringwright.operations.actions import Actions

POLL_SECONDS = 1.0
# A control plane that is being upgraded is away for a while, and the nodes carry on meanwhile.
OUTAGE_SECONDS = 120


@dataclass
class Driver:
    ring: Ring
    actions: Actions
    # Gets each new thing that is being waited for or done.
    tell: Callable[[str], None]
    # Awaited before each write, and raises if the run that asked for the work has ended.
    still_wanted: Callable[[], Awaitable[object]]

    async def prepare(self) -> None:
        """What must come before the StatefulSets change: nodes leave, and new pods get claims of today's size."""
        state = await self._drive(self.ring.plan, steps.shrink_step)
        for claim in () if self.ring.site.dc.spec.stopped else early_claims(state, claim_specs(self.ring.site.dc)):
            await self.still_wanted()
            await asyncio.to_thread(self.actions.create_claim, claim)

    async def settle(self, plan: Plan) -> RingState:
        """What comes after: volumes grow, outdated pods restart, and every node serves."""
        spec, claims = self.ring.site.dc.spec, claim_specs(self.ring.site.dc)

        def step(state: RingState, now: datetime) -> Next | None:
            # Kubernetes lets a claim grow only once it is bound.
            bound = (each for each in growths(state, claims) if dig(each.claim, "status", "phase") == "Bound")
            return next(bound, None) or steps.settle_step(state, spec.stopped, self.ring.rebuild, now)

        return await self._drive(plan, step)

    async def _drive(self, plan: Plan, decide: Callable[[RingState, datetime], Next | None]) -> RingState:
        limit = self.ring.site.dc.spec.wait_seconds
        reached: set[object] = set()
        progressed = answered = time.monotonic()
        told = ""
        while True:
            try:
                state = await asyncio.to_thread(self.actions.state, plan)
                step = decide(state, datetime.now(UTC))
                if step is None:
                    return state
                words = await self._take(step, state)
                answered = time.monotonic()
            except ClusterError as error:
                is_lasting = isinstance(error, Answered) and error.status < 500 and error.status != 429
                if is_lasting or time.monotonic() - answered > OUTAGE_SECONDS:
                    raise
                words = f"waiting for the cluster: {error}"
            else:
                if not reached >= (milestones := _milestones(state)):
                    reached |= milestones
                    progressed = time.monotonic()
            if words != told:
                self.tell(told := words)
            if time.monotonic() - progressed > limit:
                raise NodeError(f"no progress for {limit} s (waitSeconds), at: {words}. The nodes carry on")
            await asyncio.sleep(POLL_SECONDS)

    async def _take(self, step: Next, state: RingState) -> str:
        if isinstance(step, steps.Wait):
            return step.what
        await self.still_wanted()
        return await asyncio.to_thread(self._write, step, state)

    def _write(self, step: Next, state: RingState) -> str:
        actions = self.actions
        match step:
            case steps.Evict(pod):
                return f"{pod.name}: {'restarting' if actions.evict(pod) else 'waiting for the disruption budget'}"
            case steps.Ask(request):
                asked = actions.edit_record(state, lambda record: record.with_request(request))
                return f"{'asked' if asked else 'asking'} for the {request.kind} of {request.pod or request.datacenter}"
            case steps.Clear(identity):
                actions.edit_record(state, lambda record: record.without_request(identity))
                return f"closing the request {identity}"
            case steps.Scale(stateful_set, replicas):
                actions.scale(stateful_set, replicas)
                return f"removing the pod {stateful_set['metadata']['name']}-{replicas}"
            case steps.DeleteClaim(claim):
                actions.delete_claim(claim)
                return f"deleting the claim {claim['metadata']['name']}"
            case Growth(pod, claim, size):
                actions.grow_claim(claim, size)
                return f"{pod}: growing {claim['metadata']['name']} to {size}"
            case steps.Fail(why, log_of, clear):
                if clear and not actions.edit_record(state, lambda record: record.without_request(clear)):
                    return why
                lines = actions.last_lines(*log_of) if log_of else []
                raise NodeError(why + "".join(f"\n    {line}" for line in lines))
            case steps.Wait(what):
                return what


def _milestones(state: RingState) -> set[object]:
    """What counts as progress the first time that it is seen. A node that crashes and starts again makes none."""
    chores = state.record.datacenter(state.plan.datacenter).chores
    pods = {(pod.live["metadata"]["uid"], pod.report and pod.report.step, pod.is_ready) for pod in state.pods.values()}
    return {*pods, chores[:1] and (chores[0].id, chores[0].pod, chores[0].subject), len(state.pods)}

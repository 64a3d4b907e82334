"""Fits the work on a datacenter's nodes around the registration of its StatefulSets.

It is done by the program itself, not by resource hooks. A hook fires only when its resource changes, so it would not
resume after a run that was killed.
"""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from typing import Literal

import pulumi

from ringwright.agent import layout
from ringwright.agent.plan import Plan
from ringwright.checks.ring.state import NodeError, RingState
from ringwright.cluster.failures import ClusterError
from ringwright.manifests.cassandra.facts import facts_on
from ringwright.manifests.ring import keys
from ringwright.manifests.ring.ring import Ring
from ringwright.model import report
from ringwright.model.objects import Claim, Wanted, dig
from ringwright.operations.actions import Actions
from ringwright.operations.driver import Driver

Claims = Sequence[tuple[Wanted, Claim]]


class Rollout:
    """One datacenter's turn. `actions` is None where no node is touched: in a preview, and under mocks."""

    def __init__(self, ring: Ring, actions: Actions | None, component: pulumi.Resource) -> None:
        self._ring = ring
        self._actions = actions
        self._component = component
        self.state: RingState | None = None

    async def run(
        self, claims: Claims, remote: RingState | None, register: Callable[[Claims], Awaitable[None]]
    ) -> None:
        """`register` returns once the engine has applied the objects."""
        if self._actions is None:
            return await register(claims)
        ring, driver = self._ring, Driver(self._ring, self._actions, self._tell, self._engine_is_there)
        plan = ring.plan_with(pod.live for pod in remote.pods.values()) if remote else None
        claims = [(wanted, self._with_plan(wanted, claim, plan)) for wanted, claim in claims]
        data = next(claim.manifest["data"] for wanted, claim in claims if wanted.key == keys.plan(ring.site.dc))
        try:
            await self._require_applied_size(self._actions)
            await driver.prepare()
            await register(claims)
            if await self._is_applied(self._actions, data):
                self.state = await driver.settle(Plan.from_json(data[layout.PLAN_KEY]))
                self._conclude(self.state)
        except (NodeError, ClusterError) as error:
            self._report("Failed", str(error))
            remedy = "No other node was touched. Once it is mended, or the edit is reverted, `pulumi up` resumes."
            raise pulumi.RunError(f"Datacenter {ring.site.dc.name}: {error}\n{remedy}") from None

    def _with_plan(self, wanted: Wanted, claim: Claim, plan: Plan | None) -> Claim:
        """Seeds in another Kubernetes cluster have addresses only now that their datacenter has had its turn."""
        if plan is None or wanted.key != keys.plan(self._ring.site.dc):
            return claim
        return replace(claim, manifest=claim.manifest | {"data": self._ring.data(plan)})

    async def _require_applied_size(self, actions: Actions) -> None:
        """The program also runs under `--target` and `refresh --run-program`, where no node should leave."""
        dc = self._ring.site.dc
        live = await asyncio.to_thread(actions.get, "Service", self._ring.plan.all_pods_service)
        facts = facts_on(live) if live else None
        if (not facts or facts.size != dc.spec.size) and (
            await asyncio.to_thread(actions.state, self._ring.plan)
        ).surplus:
            raise NodeError("it is due to shrink, which only a whole `pulumi up` does")

    async def _is_applied(self, actions: Actions, data: Mapping[str, str]) -> bool:
        live = await asyncio.to_thread(actions.get, "ConfigMap", keys.plan(self._ring.site.dc).name)
        state = await asyncio.to_thread(actions.state, self._ring.plan)
        replicas = {name: wanted["spec"]["replicas"] for name, wanted in self._ring.stateful_sets.items()}
        if dig(live, "data") == data and {name: state.replicas(name) for name in state.stateful_sets} == replicas:
            return True
        pulumi.log.warn(
            "Its objects are not as the spec has them, so the nodes were left alone; run a whole `pulumi up --refresh`",
            self._component,
        )
        return False

    async def _engine_is_there(self) -> None:
        """A program outlives an engine that was killed, and must not go on restarting nodes by itself."""
        urn = await self._component.urn.future()
        await pulumi.runtime.invoke_async("pulumi:pulumi:getResource", {"urn": urn})

    def _tell(self, words: str) -> None:
        pulumi.log.info(f"{self._ring.site.dc.name}: {words}", self._component, ephemeral=True)
        self._report("Updating", words)

    def _conclude(self, state: RingState) -> None:
        own = state.record.datacenter(state.plan.datacenter)
        for warning in own.warnings.values():
            pulumi.log.warn(warning, self._component)
        if own.chores:
            kinds = " and ".join(dict.fromkeys(chore.kind for chore in own.chores))
            pulumi.log.info(
                f"The nodes go on with {kinds} by themselves; `ringwright status` shows it", self._component
            )
        self._report("Stopped" if self._ring.site.dc.spec.stopped else "Ready")

    def _report(self, state: Literal["Updating", "Ready", "Stopped", "Failed"], message: str = "") -> None:
        report.append(report.Progress(self._ring.site.dc.namespace, self._ring.site.dc.name, state, message))

"""Registers one component's children, once the gate has admitted it."""

from collections.abc import Callable, Mapping
from typing import Any

import pulumi

from ringwright.checks.ring.work import not_replicated
from ringwright.manifests.ring.ring import PART, Ring
from ringwright.model.objects import Key, Wanted
from ringwright.operations.actions import Actions
from ringwright.resources.children import register_child
from ringwright.resources.gate import Admission, Gate, is_mocked
from ringwright.resources.nodes import Claims, Rollout
from ringwright.resources.outputs import as_inputs


class Deployment:
    def __init__(
        self,
        component: pulumi.Resource,
        admission: Admission,
        namespace: pulumi.Input[str] | None,
        parent_of: Callable[[Wanted], pulumi.Resource],
    ) -> None:
        self._component = component
        self._admission = admission
        self._namespace = namespace
        self._parent_of = parent_of
        self.children: dict[Key, pulumi.CustomResource] = {}

    async def run(self) -> Mapping[str, Any]:
        """Returns the component's outputs."""
        admission, placed = self._admission, self._admission.placed
        await self._register([entry for entry in admission.claims if entry[0].part != PART])
        for ring in admission.blueprint.rings:
            if ring.site.dc.document is placed.document:
                await self._take_turn(ring)
        outputs: Mapping[str, Any] = as_inputs(admission.blueprint.outputs[placed.document], placed.stand_in)
        return outputs

    async def _register(self, claims: Claims) -> None:
        placed = self._admission.placed
        # A self-managed backend rewrites the whole state twice for each resource, so the small ones go first.
        parents = [self._parent_of(wanted) for wanted, _ in claims]
        urns = [await parent.urn.future() or "" for parent in parents]
        for (wanted, claim), parent, urn in zip(claims, parents, urns, strict=True):
            # The namespace as it was given may be an Output, which carries a dependency.
            given = self._namespace if wanted.key.namespace == placed.document.namespace else None
            self.children[wanted.key] = register_child(
                wanted,
                claim,
                parent=parent,
                parent_urn=urn,
                provider=placed.destinations[wanted.key.context].provider,
                after=[self.children[key] for key in wanted.after if key in self.children],
                namespace=wanted.key.namespace if given is None else given,
                stand_in=placed.stand_in,
            )

    async def _apply(self, claims: Claims) -> None:
        await self._register(claims)
        is_real = not pulumi.runtime.is_dry_run()
        for key, child in self.children.items():
            # The engine has reported why. A child that it was told to leave out has no ID either.
            if not await child.id.future() and is_real:
                raise pulumi.RunError(f"{key} was not made, so the nodes were left alone")

    async def _take_turn(self, ring: Ring) -> None:
        """The datacenters of a cluster change one at a time, also across components."""
        gate, dc = Gate.of_stack(), ring.site.dc
        target = self._admission.placed.destinations[dc.context].target
        is_real = not (pulumi.runtime.is_dry_run() or is_mocked())
        actions = Actions(gate.surveyor.connection(target), dc.namespace) if target and is_real else None
        rollout = Rollout(ring, actions, self._component)
        claims = [entry for entry in self._admission.claims if (entry[0].part, entry[0].datacenter) == (PART, dc.name)]
        try:
            await self._apply([])
            if ring.previous:
                await gate.turn_of(ring.previous)
            await rollout.run(claims, await gate.turn_of(ring.remote) if ring.remote else None, self._apply)
        except Exception as error:
            gate.turn_of(ring).set_exception(error)
            raise
        if rollout.state:
            self._admission.blueprint.outputs_of(dc)["not_replicated"] = not_replicated(ring, rollout.state)
        gate.turn_of(ring).set_result(rollout.state)

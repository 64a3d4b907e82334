"""Claims that differ from the spec. A StatefulSet's claim templates are fixed, so the claims themselves are grown."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ringwright.checks.ring.state import RingState, stateful_set_of
from ringwright.model import syntax
from ringwright.model.objects import Manifest, dig

_SIZE = ("resources", "requests", "storage")


class Growth(NamedTuple):
    pod: str
    claim: Manifest
    size: str


def size_of(spec: Any) -> Any:
    return dig(spec, *_SIZE)


def is_smaller(size: Any, than: Any) -> bool:
    return (syntax.quantity(size) or 0) < (syntax.quantity(than) or 0)


def growths(state: RingState, specs: Mapping[str, Manifest]) -> Iterator[Growth]:
    for pod in state.plan.pods:
        for volume, claim in state.claims_of(pod).items():
            if volume in specs and is_smaller(size_of(claim["spec"]), size_of(specs[volume])):
                yield Growth(pod, claim, size_of(specs[volume]))


def early_claims(state: RingState, specs: Mapping[str, Manifest]) -> Iterator[Manifest]:
    """Claims for pods that are about to be added, where the StatefulSet would make them at an earlier, smaller size."""
    for pod in state.plan.pods:
        live = state.stateful_sets.get(stateful_set_of(pod))
        for template in dig(live, "spec", "volumeClaimTemplates") or ():
            volume = template["metadata"]["name"]
            size = size_of(specs.get(volume))
            if live and volume not in state.claims_of(pod) and is_smaller(size_of(template["spec"]), size):
                labels = template["metadata"].get("labels", {}) | live["spec"]["selector"]["matchLabels"]
                yield {
                    "apiVersion": "v1",
                    "kind": "PersistentVolumeClaim",
                    "metadata": {"name": f"{volume}-{pod}", "labels": labels},
                    "spec": template["spec"] | {"resources": {"requests": {"storage": size}}},
                }

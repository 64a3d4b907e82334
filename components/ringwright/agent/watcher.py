"""Keeps a node's view of the ring current with few calls to nodetool, each of which costs a JVM."""

import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from .nodetool import NodetoolError
from .pod import log
from .status import Node, Status, Step, View

_GAP = 2  # seconds between two looks, at least
_OPENING_GAP = 30  # the same while peers open CQL, since each of them will call for another look
_FIRST_RETRY, _LONGEST_RETRY = 6.0, 60.0
_ROUTINE = 300


@dataclass(frozen=True)
class Occasion:
    """All that calls for a new look when it changes. It is taken before the look, which makes the view newer."""

    turn: str
    serving: frozenset[tuple[str, str, str]]  # each serving peer's host ID, address and run
    ring_changes: int
    founders: int = 0
    replicas: int = 0  # of system_auth, which the ownership figures go by
    newcomers: frozenset[str] = field(default=frozenset(), compare=False)  # addresses that should soon be in the view
    opening: bool = field(default=False, compare=False)


def serving(peers: Mapping[str, Status | None]) -> frozenset[tuple[str, str, str]]:
    return frozenset((s.host_id, s.address, s.run) for s in peers.values() if s and s.step == Step.SERVING)


def are_opening(peers: Mapping[str, Status | None]) -> bool:
    """Whether a node is up in the ring, and about to serve."""
    return any(s and s.view and s.step in (Step.FOUNDING, Step.STARTING) for s in peers.values())


class Watcher:
    def __init__(
        self,
        status: Callable[[], tuple[Node, ...]],
        free_bytes: Callable[[], int],
        wake: Callable[[], None],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.view: View | None = None
        self.calm = False  # it shows nothing that another look would soon change
        self.current = False  # it was taken for the latest occasion
        self._status, self._free_bytes, self._wake, self._clock = status, free_bytes, wake, clock
        self._occasion: Occasion | None = None
        self._looking = False
        self._looked = -float(_ROUTINE)
        self._retry = _FIRST_RETRY

    def consider(self, occasion: Occasion) -> None:
        changed = occasion != self._occasion
        gap = _OPENING_GAP if occasion.opening else _GAP
        pause = gap if changed else _ROUTINE if self.calm else self._retry
        self.current = not changed and not self._looking
        if changed:
            self.calm = False
        if self._looking or self._clock() - self._looked < pause:
            return
        self._retry = _FIRST_RETRY if changed else min(2 * self._retry, _LONGEST_RETRY)
        self._occasion, self._looking = occasion, True
        threading.Thread(target=self._look, args=(occasion,), daemon=True).start()

    def _look(self, occasion: Occasion) -> None:
        try:
            view = View(
                nodes=with_runs(self._status(), occasion),
                turn=occasion.turn,
                free_bytes=self._free_bytes() if occasion.turn else 0,
            )
            self.view, self.calm = view, _is_calm(view, occasion)
        except (NodetoolError, OSError, ValueError) as error:
            log.warning("cannot see the ring: %s", error)
            self.view, self.calm = None, False  # an old view would let others go ahead
        finally:
            self._looked, self._looking = self._clock(), False
            self._wake()


def with_runs(nodes: tuple[Node, ...], occasion: Occasion) -> tuple[Node, ...]:
    runs = {(host_id, address): run for host_id, address, run in occasion.serving}
    return tuple(replace(node, run=runs.get((node.host_id, node.address), "")) for node in nodes)


def _is_calm(view: View, occasion: Occasion) -> bool:
    # Cassandra logs nothing when a peer begins to leave, so a turn is watched until it ends.
    return (
        not occasion.turn
        and all(node.serves for node in view.nodes)
        and occasion.newcomers <= {node.address for node in view.nodes}
        and len(view.nodes) >= occasion.founders
        and sum(bool(node.run) for node in view.nodes) == len(occasion.serving)
    )

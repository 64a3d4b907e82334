"""Initial tokens: k8ssandra's even spread, planned around the tokens that are already deployed."""

import heapq
import itertools
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, NamedTuple

# From this many tokens a node, Cassandra's own allocator spreads them well enough.
TOO_MANY_TO_PLAN = 16

TokensByPod = dict[str, list[int]]


class Partitioner(NamedTuple):
    name: str
    lowest: int
    span: int

    def wrapped(self, token: int) -> int:
        return (token - self.lowest) % self.span + self.lowest


MURMUR3 = Partitioner("Murmur3Partitioner", -(2**63), 2**64)
RANDOM = Partitioner("RandomPartitioner", 0, 2**127)


class Skip(Enum):
    """Why a datacenter's tokens cannot be planned."""

    TOO_MANY = f"num_tokens is {TOO_MANY_TO_PLAN} or more"
    BAD_NUM_TOKENS = "num_tokens is not a whole number above 0"
    BAD_REPLICATION = "allocate_tokens_for_local_replication_factor is not a whole number above 0"
    BAD_PARTITIONER = "the partitioner is neither Murmur3Partitioner nor RandomPartitioner"


class Settings(NamedTuple):
    num_tokens: int
    # Only as many pods as the replication factor get tokens; Cassandra's allocator places the rest around them.
    holders: int
    partitioner: Partitioner


@dataclass(frozen=True)
class Request:
    """One datacenter's needs."""

    settings: Settings
    # The pods that could be given tokens, in order: none that may already have joined with tokens of its own.
    pods: Sequence[str]
    deployed: TokensByPod = field(default_factory=dict)


def whole_number(value: Any) -> int | None:
    """`4`, `4.0` and `"4"` are 4, as they are for k8ssandra. `True` is not 1."""
    text = str(int(value) if isinstance(value, float) and value.is_integer() else value)
    return int(text) if re.fullmatch(r"[-+]?[0-9]{1,18}", text) else None


def partitioner_of(cassandra_yaml: Mapping[str, Any]) -> Partitioner | None:
    written = str(cassandra_yaml.get("partitioner") or MURMUR3.name)
    return next((known for known in (MURMUR3, RANDOM) if known.name in written), None)


def settings_of(size: int, cassandra_yaml: Mapping[str, Any], default_num_tokens: int) -> Settings | Skip:
    given = {key: value for key, value in cassandra_yaml.items() if value is not None}
    num_tokens = whole_number(given.get("num_tokens", default_num_tokens))
    replication = whole_number(given.get("allocate_tokens_for_local_replication_factor", 3))
    partitioner = partitioner_of(given)
    if num_tokens is None or num_tokens < 1:
        return Skip.BAD_NUM_TOKENS
    if num_tokens >= TOO_MANY_TO_PLAN:
        return Skip.TOO_MANY
    if replication is None or replication < 1:
        return Skip.BAD_REPLICATION
    return Settings(num_tokens, min(replication, size), partitioner) if partitioner else Skip.BAD_PARTITIONER


def spread(partitioner: Partitioner, counts: Sequence[int], index: int, slot: int | None = None) -> list[int]:
    """The sorted tokens of datacenter `index`, given every datacenter's count. Each slot has its own small offset."""
    # Both divisions round down before they are multiplied, and the first rounds a negative number.
    shift = -partitioner.span // max(235, 2 * len(counts) * max(counts))
    step = partitioner.span // counts[index]
    start = partitioner.lowest + (index if slot is None else slot) * shift
    return sorted(partitioner.wrapped(start + position * step) for position in range(counts[index]))


def deal(tokens: Sequence[int], pods: Sequence[str]) -> TokensByPod:
    return {pod: list(tokens[position :: len(pods)]) for position, pod in enumerate(pods)}


def shares(partitioner: Partitioner, by_pod: TokensByPod) -> dict[str, float]:
    """The part of the token range that ends at each pod's tokens."""
    ring = sorted((token, pod) for pod, tokens in by_pod.items() for token in tokens)
    owned = dict.fromkeys(by_pod, 0)
    for (start, _), (end, pod) in itertools.pairwise([(ring[-1][0] - partitioner.span, ""), *ring]):
        owned[pod] += end - start
    return {pod: width / partitioner.span for pod, width in owned.items()}


def plan(requests: Sequence[Request], taken: Iterable[int] = ()) -> list[TokensByPod]:
    """Tokens for each datacenter of one cluster. Deployed ones stay as they are, and no token is given twice."""
    used = {*taken, *(token for request in requests for tokens in request.deployed.values() for token in tokens)}
    counts = [request.settings.num_tokens * request.settings.holders for request in requests]
    planned = []
    for index, request in enumerate(requests):
        free_pods = [pod for pod in request.pods if pod not in request.deployed]
        pods = free_pods[: max(0, request.settings.holders - len(request.deployed))]
        if request.deployed:
            tokens = _between_deployed(request, len(pods) * request.settings.num_tokens, used)
        else:
            slots = (spread(request.settings.partitioner, counts, index, slot) for slot in itertools.count(index))
            tokens = next(candidate for candidate in slots if used.isdisjoint(candidate))
        used.update(tokens)
        planned.append(request.deployed | deal(tokens, pods))
    return planned


def _between_deployed(request: Request, count: int, used: set[int]) -> list[int]:
    """New tokens that cut the datacenter's widest ranges into even pieces."""
    partitioner = request.settings.partitioner
    starts = sorted({token for tokens in request.deployed.values() for token in tokens})
    widths = [end - start for start, end in itertools.pairwise([*starts, starts[0] + partitioner.span])]
    widest_first = [(-width, index, 1) for index, width in enumerate(widths)]
    heapq.heapify(widest_first)
    for _ in range(count):
        _, index, pieces = heapq.heappop(widest_first)
        heapq.heappush(widest_first, (-(widths[index] // (pieces + 1)), index, pieces + 1))
    tokens: set[int] = set()
    for _, index, pieces in sorted(widest_first):
        for cut in range(1, pieces):
            nearby = map(partitioner.wrapped, itertools.count(starts[index] + widths[index] * cut // pieces))
            tokens.add(next(token for token in nearby if token not in used and token not in tokens))
    return sorted(tokens)

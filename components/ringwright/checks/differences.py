"""Where a live object differs from its manifest, additions included."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ringwright.model.errors import FieldPath
from ringwright.model.objects import Manifest

# Elsewhere an extra key is the API server's default or another tool's note. In these it changes behaviour.
_CLOSED: tuple[FieldPath, ...] = (("spec", "selector"), ("data",))
_IDENTITY = ("apiVersion", "kind")


class Difference(NamedTuple):
    """`wanted` is None for an addition, and `live` for something that is missing."""

    path: FieldPath
    wanted: Any
    live: Any


def differences(wanted: Manifest, live: Manifest) -> list[Difference]:
    # The items of a list reply carry no kind of their own.
    content = {key: value for key, value in wanted.items() if key not in _IDENTITY}
    if wanted["kind"] == "Service":
        content["spec"] = {"selector": {}, "ports": [], **content["spec"]}
    return list(_compare((), content, live))


def _compare(path: FieldPath, wanted: Any, live: Any) -> Iterator[Difference]:
    if isinstance(wanted, Mapping) and isinstance(live, Mapping):
        for key, value in wanted.items():
            yield from _compare((*path, key), value, live.get(key))
        if path in _CLOSED:
            yield from (Difference((*path, key), None, live[key]) for key in live if key not in wanted)
    elif isinstance(wanted, list) and isinstance(live, list):
        yield from _compare_lists(path, wanted, live)
    elif wanted != live and (live or wanted not in (None, "", [], {})):
        yield Difference(path, wanted or None if isinstance(wanted, Mapping | list) else wanted, live)


def _compare_lists(path: FieldPath, wanted: list[Any], live: list[Any]) -> Iterator[Difference]:
    ours, theirs = _by_name(wanted), _by_name(live)
    if ours is not None and theirs is not None:
        for name, item in ours.items():
            yield from _compare((*path, name), item, theirs.get(name))
        yield from (Difference((*path, name), None, item) for name, item in theirs.items() if name not in ours)
    elif len(wanted) == len(live):
        for index, item in enumerate(wanted):
            yield from _compare((*path, index), item, live[index])
    elif path != ("spec", "ipFamilies") or wanted != live[: len(wanted)]:
        # The API server adds the second family of a dual-stack Service by itself.
        yield Difference(path, wanted, live)


def _by_name(items: list[Any]) -> dict[str, Any] | None:
    named = {item["name"]: item for item in items if isinstance(item, Mapping) and "name" in item}
    return named if len(named) == len(items) else None

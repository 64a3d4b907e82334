"""Laying settings over one another."""

from collections.abc import Mapping
from functools import reduce
from typing import Any


def merged(*layers: Any, by_name: bool = True) -> Any:
    """Mappings merge by key and the later layer wins. With `by_name`, so do lists whose items all have a `name`."""
    return reduce(lambda base, top: _merge(base, top, by_name), layers)


def _merge(base: Any, top: Any, by_name: bool) -> Any:
    if isinstance(base, Mapping) and isinstance(top, Mapping):
        return {**base, **{key: _merge(base.get(key), value, by_name) for key, value in top.items()}}
    if by_name and _is_named_list(base) and _is_named_list(top):
        return list(_merge({item["name"]: item for item in base}, {item["name"]: item for item in top}, True).values())
    return top


def _is_named_list(value: Any) -> bool:
    """Repeated names, as on two mounts of one volume, identify nothing; such a list is replaced whole."""
    if not isinstance(value, list):
        return False
    names = [item.get("name") if isinstance(item, Mapping) else None for item in value]
    return all(isinstance(name, str) for name in names) and len(set(names)) == len(names)

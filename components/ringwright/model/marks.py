"""The annotations that Ringwright keeps on live objects. Their formats are in docs/stored-formats.md."""

import json
from collections.abc import Mapping
from typing import Any

from ringwright.model.objects import Manifest, annotations_of

PREFIX = "ringwright/"
OWNER = "ringwright/owner"
URN = "ringwright/urn"
FIELDS = "ringwright/fields"
FACTS = "ringwright/facts"
ALL = (OWNER, URN, FIELDS, FACTS)
FORMAT = 1


def owner_of(live: Manifest) -> str | None:
    return annotations_of(live).get(OWNER)


def encode(content: Mapping[str, Any]) -> str:
    """Writes a mark. Empty entries are left out, so that a later release can add one without causing a diff."""
    kept = {key: value for key, value in content.items() if value}
    return json.dumps({"format": FORMAT, **kept}, separators=(",", ":"), sort_keys=True)


def decode(live: Manifest, mark: str) -> dict[str, Any]:
    """Reads a mark; an absent or unreadable one is empty. `fault` tells the two apart."""
    content = _parse(live, mark)
    return content if content.get("format") == FORMAT else {}


def fault(live: Manifest, mark: str) -> str | None:
    """Why a mark that is present cannot be read."""
    if mark not in annotations_of(live):
        return None
    version = _parse(live, mark).get("format")
    if version == FORMAT:
        return None
    return f"has format {version}, from a newer Ringwright" if isinstance(version, int) else "is damaged"


def _parse(live: Manifest, mark: str) -> dict[str, Any]:
    try:
        content = json.loads(annotations_of(live).get(mark, "{}"))
    except ValueError:
        return {}
    return content if isinstance(content, dict) else {}

"""Writes objects as YAML in which text stays text, for kubectl and for YAML 1.1 and 1.2 parsers alike."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import yaml

from ringwright.model.objects import Manifest
from ringwright.specs.scalars import resolve

if TYPE_CHECKING:
    _Base = yaml.SafeDumper
else:
    _Base = getattr(yaml, "CSafeDumper", yaml.SafeDumper)


class _Dumper(_Base):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _text(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style=_style(text))


def _style(text: str) -> str | None:
    # Parsers disagree on tabs and on Unicode's line breaks unless they are escaped.
    if "\n" in text.strip("\n") and text.replace("\n", "").isprintable():
        return "|"
    # PyYAML quotes what it would misread itself, but `y` and `1e3` are not text to kubectl either.
    return None if text.isprintable() and resolve(text) == text else '"'


_Dumper.add_representer(str, _text)


def yaml_stream(objects: Iterable[Manifest]) -> str:
    return yaml.dump_all(objects, Dumper=_Dumper, explicit_start=True, sort_keys=False, allow_unicode=True, width=2**30)

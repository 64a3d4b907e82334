"""YAML and JSON text to plain data that remembers its lines.

The data is composed here, from libyaml's events, because a stock loader hides duplicate keys, loses the spelling of
numbers, and has no limit on nesting or aliases.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

import yaml

from ringwright.model.errors import Problem, Refused
from ringwright.model.origin import LinedDict, LinedList
from ringwright.specs.scalars import Plain, resolve

MAX_DEPTH = 100
MAX_ALIASED_NODES = 1_000_000
# Long text counts as several nodes, or a few aliases of it could stand for gigabytes.
CHARACTERS_A_NODE = 100

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_STANDARD_TAG = "tag:yaml.org,2002:"
_TEXT_TAGS = {"!", f"{_STANDARD_TAG}str", f"{_STANDARD_TAG}timestamp"}
_RESOLVED_TAGS = {f"{_STANDARD_TAG}{name}" for name in ("int", "float", "bool", "null", "map", "seq", "merge")}
_ESCAPED_PAIR = re.compile(r"\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}", re.IGNORECASE)
_JSON_START = re.compile(r'[\s\[]*\{\s*"')
# YAML takes these for line breaks, or refuses them.
_RAW_ONLY_IN_JSON = re.compile("[\x7f-\x9f\u2028\u2029\ufffe\uffff]")
_TOO_DEEP = (f"is nested more than {MAX_DEPTH} deep", "flatten it")
_CAUSES = (
    (r"^[ -]*\t", "is indented with a tab", "indent with spaces"),
    (r"\{\{", "looks like a template, not YAML", "render it first, for example with `helm template`"),
    (r"^```", "holds a Markdown fence", "remove the lines with ```"),
    (r"^(<{7}|={7}|>{7})", "holds a merge conflict", "resolve it"),
)


def read_yaml(text: str, file: str) -> list[Any]:
    """The documents in a stream, without the empty ones. Raises `Refused`."""
    if _JSON_START.match(text):
        text = _json_as_yaml(text)
    composer = _Composer(yaml.parse(text, Loader=_LOADER), file)
    try:
        documents = list(composer.documents())
    except yaml.YAMLError as error:
        raise Refused([*composer.problems, _syntax_problem(error, text, file)]) from None
    if composer.problems:
        raise Refused(composer.problems)
    return [document for document in documents if document is not None]


def _json_as_yaml(text: str) -> str:
    """Rewrites the little of JSON that YAML reads otherwise, moving nothing to another line."""
    # JSON writes a character beyond 16 bits as two escapes, which YAML does not allow.
    text = _ESCAPED_PAIR.sub(lambda m: m[0] if m[0] == "\\\\" else json.loads(f'"{m[0]}"'), text)
    text = _RAW_ONLY_IN_JSON.sub(lambda m: f"\\u{ord(m[0]):04x}", text)
    # `jq` prints one object after another, and kubectl takes that.
    return re.sub(r"(?<=\}\n)(?=\{)", "--- ", text)


def _syntax_problem(error: yaml.YAMLError, text: str, file: str) -> Problem:
    if isinstance(error, yaml.reader.ReaderError):
        line = text.encode()[: error.position].count(b"\n") + 1
        return Problem("yaml", "holds a control character", "remove it", file=file, line=line)
    if "maximum nesting depth" in str(error):
        # libyaml looks ahead, and has a limit of its own.
        line = getattr(getattr(error, "problem_mark", None), "line", 0) + 1
        return Problem("limit", *_TOO_DEEP, file=file, line=line)
    marks = [mark for mark in (getattr(error, "problem_mark", None), getattr(error, "context_mark", None)) if mark]
    lines = text.splitlines()
    for mark in marks:
        source = lines[mark.line] if mark.line < len(lines) else ""
        for sign, message, remedy in _CAUSES:
            if re.search(sign, source):
                return Problem("yaml", message, remedy, file=file, line=mark.line + 1)
    # Such a line is read as text, and the parser stumbles only further down.
    if marks and (pasted := re.search(r"(?m)^ *(?:- )?(?:[-\w./]+:)?\xa0", "\n".join(lines[: marks[0].line + 1]))):
        line = pasted.string.count("\n", 0, pasted.start()) + 1
        return Problem("yaml", "holds a no-break space", "type an ordinary one", file=file, line=line)
    cause = " ".join(filter(None, (getattr(error, "problem", None), getattr(error, "context", None))))
    remedy = "check the indentation, quotes and brackets here and just above"
    return Problem("yaml", f"is not valid YAML: {cause}", remedy, file=file, line=marks[0].line + 1 if marks else None)


class _Composer:
    def __init__(self, events: Iterator[Any], file: str) -> None:
        self._events = events
        self._file = file
        # An anchor's value, with its size and height once expanded. Values are shared, never copied.
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        self._nodes = 0
        self._aliased_nodes = 0
        self._deepest = 0
        self.problems: list[Problem] = []

    def documents(self) -> Iterator[Any]:
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                self._anchors.clear()
                yield self._node(next(self._events), 0)

    def _note(self, event: Any, rule: str, message: str, remedy: str) -> None:
        self.problems.append(Problem(rule, message, remedy, file=self._file, line=event.start_mark.line + 1))

    def _stop(self, event: Any, rule: str, message: str, remedy: str) -> Refused:
        self._note(event, rule, message, remedy)
        return Refused(self.problems)

    def _reach(self, event: Any, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise self._stop(event, "limit", *_TOO_DEEP)
        self._deepest = max(self._deepest, depth)

    def _node(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, depth)
        if not event.anchor:
            return self._value(event, depth)
        nodes, deepest, self._deepest = self._nodes, self._deepest, depth
        self._anchors.pop(event.anchor, None)
        value = self._value(event, depth)
        self._anchors[event.anchor] = (value, self._nodes - nodes, self._deepest - depth)
        self._deepest = max(deepest, self._deepest)
        return value

    def _alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self._anchors:
            message = f"the alias *{event.anchor} names no finished anchor in this document"
            raise self._stop(event, "yaml", message, f"define &{event.anchor} above it, or quote the value")
        value, nodes, height = self._anchors[event.anchor]
        self._reach(event, depth + height)
        self._nodes += nodes
        self._aliased_nodes += nodes
        if self._aliased_nodes > MAX_ALIASED_NODES:
            raise self._stop(event, "limit", f"aliases expand to over {MAX_ALIASED_NODES:,} nodes", "use fewer")
        return value

    def _value(self, event: Any, depth: int) -> Any:
        self._nodes += 1
        if event.tag and event.tag not in _TEXT_TAGS and event.tag not in _RESOLVED_TAGS:
            self._note(event, "yaml", f"the tag {event.tag} is not supported", "write the value itself, or quote it")
        if isinstance(event, yaml.ScalarEvent):
            self._nodes += len(event.value) // CHARACTERS_A_NODE
            is_text = event.tag in _TEXT_TAGS if event.tag else bool(event.style)
            return event.value if is_text else resolve(event.value)
        self._reach(event, depth + 1)
        if isinstance(event, yaml.SequenceStartEvent):
            return self._list(event, depth + 1)
        return self._mapping(event, depth + 1)

    def _list(self, start: Any, depth: int) -> LinedList:
        items = LinedList(start.start_mark.line + 1)
        while not isinstance(event := next(self._events), yaml.SequenceEndEvent):
            items.lines[len(items)] = event.start_mark.line + 1
            items.append(self._node(event, depth))
        return items

    def _mapping(self, start: Any, depth: int) -> LinedDict:
        mapping = LinedDict(start.start_mark.line + 1)
        written: dict[str, int] = {}
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            key, line = self._key(event, depth), event.start_mark.line + 1
            value = self._node(next(self._events), depth)
            if key in written:
                remedy = "keep one, or put `---` between two documents"
                self._note(event, "duplicate-key", f"the key {key!r} is also on line {written[key]}", remedy)
            written[key] = line
            if key == "<<" and not getattr(event, "style", None):
                self._merge(event, mapping, value)
            else:
                mapping[key], mapping.lines[key] = value, line
        return mapping

    def _key(self, event: Any, depth: int) -> str:
        key = self._node(event, depth)
        if isinstance(event, yaml.ScalarEvent):
            return str(event.value)
        if isinstance(key, Plain | str):
            return key if isinstance(key, str) else key.text
        remedy = "render a template first, for example with `helm template`, or quote the value"
        raise self._stop(event, "yaml", "has a mapping or a list as a key, as `{{ ... }}` would", remedy)

    def _merge(self, event: Any, mapping: LinedDict, value: Any) -> None:
        sources = value if isinstance(value, list) else [value]
        if not all(isinstance(source, LinedDict) for source in sources):
            self._note(
                event, "yaml", "`<<` merges something that is not a mapping", "merge a mapping, or a list of them"
            )
            return
        # YAML lets the written key win wherever `<<` stands, while kubectl lets a later `<<` win.
        for key in mapping:
            if any(key in source and source[key] != mapping[key] for source in sources):
                self._note(
                    event, "duplicate-key", f"`<<` sets {key!r} again", "move `<<` above the keys that override it"
                )
        for source in sources:
            for key in source:
                if key not in mapping:
                    mapping[key], mapping.lines[key] = source[key], source.lines[key]

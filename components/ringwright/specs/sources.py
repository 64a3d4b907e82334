"""Files, folders and globs to the raw documents in them."""

import codecs
import glob
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

from ringwright.model.errors import Problem, Refused
from ringwright.model.findings import Findings
from ringwright.model.origin import Origin
from ringwright.specs.yaml_reader import read_yaml

MAX_BYTES = 20_000_000
SUFFIXES = (".yaml", ".yml", ".json")

# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)

RawDocument = tuple[Any, Origin]


def read_files(patterns: Iterable[str], findings: Findings) -> list[RawDocument]:
    """The documents in the named files, folders and globs. A file that is named twice is read once."""
    paths: dict[str, Path] = {}
    for pattern in patterns:
        try:
            matches = list(_expand(pattern))
        except OSError as error:
            findings.problems.append(_unreadable(pattern, error))
            continue
        if not matches:
            message = f"matches no file, seen from {Path.cwd()}"
            remedy = "correct the path; going on without it would delete the objects that it describes"
            findings.problems.append(Problem("no-file", message, remedy, file=pattern or '""'))
        for path in matches:
            # Unlike Path.resolve, this leaves a loop of links for `open` to report.
            paths.setdefault(os.path.realpath(path), path)
    documents = []
    for path in paths.values():
        try:
            with path.open("rb") as stream:
                documents += read_stream(stream, str(path), findings)
        except OSError as error:
            findings.problems.append(_unreadable(str(path), error))
    return documents


def read_stream(stream: BinaryIO, name: str, findings: Findings) -> list[RawDocument]:
    try:
        documents = read_yaml(_decode(stream.read(MAX_BYTES + 1), name), name)
    except Refused as refusal:
        findings.problems += refusal.problems
        return []
    except OSError as error:
        findings.problems.append(_unreadable(name, error))
        return []
    if not documents:
        findings.notices.append(f"{name}: holds no documents")
    return [(document, Origin(name, document)) for document in documents]


def _unreadable(file: str, error: OSError) -> Problem:
    return Problem(
        "no-file", f"cannot be read: {error.strerror or error}", "check the path and its permissions", file=file
    )


def _expand(pattern: str) -> Iterator[Path]:
    if not pattern:
        return
    # Path.expanduser raises when `~name` is no user's.
    literal = Path(os.path.expanduser(pattern))  # noqa: PTH111
    # Path.glob takes no absolute pattern.
    matches = [literal] if literal.exists() else map(Path, sorted(glob.glob(str(literal), recursive=True)))  # noqa: PTH207
    for match in matches:
        if match.is_dir():
            entries = (entry for entry in match.iterdir() if not entry.name.startswith(".") and not entry.is_dir())
            yield from sorted(entry for entry in entries if entry.suffix.lower() in SUFFIXES)
        else:
            yield match


def _decode(content: bytes, name: str) -> str:
    if len(content) > MAX_BYTES:
        raise Refused([Problem("limit", f"is larger than {MAX_BYTES // 10**6} MB", "split it", file=name)])
    encoding = _encoding(content)
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        problem = Problem("encoding", f"is not valid {encoding.upper()}", "save it as UTF-8", file=name, line=line)
        raise Refused([problem]) from None
    # Files joined with `cat` keep their marks, and a file that went through Windows twice has doubled returns.
    return re.sub("(?m)^\ufeff+", "", re.sub("\r\r?\n|\r", "\n", text))


def _encoding(content: bytes) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if content.startswith(mark):
            return encoding
    # With no mark, a YAML stream starts with an ASCII character, whose zero byte gives UTF-16 away.
    if b"\0" in content[:2]:
        return "utf-16-be" if content[0] == 0 else "utf-16-le"
    return "utf-8"

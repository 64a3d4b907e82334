"""Unquoted YAML scalars, read by kubectl's rules."""

import re
from dataclasses import dataclass

_NULLS = {"", "~", "null", "Null", "NULL"}
_BOOLEANS = {
    spelling: value
    for value, words in ((True, ("y", "yes", "true", "on")), (False, ("n", "no", "false", "off")))
    for word in words
    for spelling in (word, word.title(), word.upper())
}
_INTEGER = re.compile(r"[-+]?(?:0[xX][0-9a-fA-F]+|0[oO][0-7]+|0[bB][01]+|[1-9][0-9]*|0)")
_OCTAL = re.compile(r"[-+]?0[0-7]+")
_FLOAT = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")
_NOT_FINITE = re.compile(r"[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)")
_LONGEST_NUMBER = 400


@dataclass(frozen=True, slots=True)
class Plain:
    """An unquoted number or boolean. A text field takes its spelling, so `1.10` does not become `1.1`."""

    value: bool | int | float
    text: str


def resolve(text: str) -> Plain | str | None:
    """What an unquoted scalar means. Dates and `12:30` stay text, as they do for kubectl."""
    if text in _NULLS:
        return None
    if text in _BOOLEANS:
        return Plain(_BOOLEANS[text], text)
    if text[0] not in "+-.0123456789" or len(text) > _LONGEST_NUMBER:
        return text
    digits = text.replace("_", "")
    if _INTEGER.fullmatch(digits):
        return Plain(int(digits, 0), text)
    if _OCTAL.fullmatch(digits):
        return Plain(int(digits, 8), text)
    if _FLOAT.fullmatch(digits):
        return Plain(float(digits), text)
    if _NOT_FINITE.fullmatch(text):
        return Plain(float(text.replace(".", "")), text)
    return text

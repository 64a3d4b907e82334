"""Kubernetes' rules for names, labels and quantities."""

import re
from decimal import Decimal

_LABEL = r"[a-z0-9](?:[-a-z0-9]*[a-z0-9])?"
_DNS_LABEL = re.compile(_LABEL)
_SUBDOMAIN = re.compile(rf"{_LABEL}(?:\.{_LABEL})*")
_LABEL_TEXT = re.compile(r"[A-Za-z0-9](?:[-A-Za-z0-9_.]*[A-Za-z0-9])?")
_QUANTITY = re.compile(r"([+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+))(?:([KMGTPE]i|[numkMGTPE])|[eE]([+-]?[0-9]{1,2}))?")
_POWERS_OF_TEN = {"n": -9, "u": -6, "m": -3, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}


def is_dns_label(text: str) -> bool:
    """A namespace's name."""
    return len(text) <= 63 and bool(_DNS_LABEL.fullmatch(text))


def is_service_name(text: str) -> bool:
    return is_dns_label(text) and text[0].isalpha()


def is_subdomain(text: str) -> bool:
    """The name of most other objects."""
    return len(text) <= 253 and bool(_SUBDOMAIN.fullmatch(text))


def is_label_value(text: str) -> bool:
    return text == "" or (len(text) <= 63 and bool(_LABEL_TEXT.fullmatch(text)))


def is_label_key(text: str) -> bool:
    prefix, slash, name = text.rpartition("/")
    return name != "" and is_label_value(name) and (not slash or is_subdomain(prefix))


def is_annotation_key(text: str) -> bool:
    return text.isascii() and is_label_key(text.lower())


def quantity(value: object) -> Decimal | None:
    """The amount in `500m`, `1.5Gi` or `2`; None for anything that is no quantity."""
    match = _QUANTITY.fullmatch(str(value))
    if not match:
        return None
    number, suffix, exponent = match.groups()
    if suffix and suffix.endswith("i"):
        return Decimal(number) * Decimal(1024) ** ("KMGTPE".index(suffix[0]) + 1)
    return Decimal(number).scaleb(_POWERS_OF_TEN[suffix] if suffix else int(exponent or 0))

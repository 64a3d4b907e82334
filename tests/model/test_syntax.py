from decimal import Decimal

import pytest

from ringwright.model import syntax


@pytest.mark.parametrize(
    ("check", "legal", "illegal"),
    [
        (syntax.is_dns_label, ["a", "1", "a-1", "a" * 63], ["", "A", "-a", "a-", "a.b", "a\n", "é", "a" * 64]),
        (syntax.is_service_name, ["a", "a-1"], ["", "1a", "a.b"]),
        (syntax.is_subdomain, ["a.b", "1.a-b", "a" * 253], ["", "a..b", ".a", "a.", "a-.b", "a_b", "a" * 254]),
        (syntax.is_label_value, ["", "A", "a_b.c-d", "a" * 63], ["_a", "a.", "a b", "a\n", "\u0663", "a" * 64]),
        (syntax.is_label_key, ["a", "a.b/C", f"{'a' * 253}/{'b' * 63}"], ["", "/a", "a/", "A/b", "a/b/c", "a" * 64]),
        (syntax.is_annotation_key, ["Example.com/Key"], ["", "a b", "\u212a"]),
    ],
)
def test_names(check, legal, illegal):
    assert [text for text in legal + illegal if check(text)] == legal


@pytest.mark.parametrize(
    ("written", "amount"),
    [("500m", "0.5"), ("1.5Gi", 3 * 2**29), ("1G", 10**9), ("1E", 10**18), ("1e3", 1000), (".5", "0.5"), (2, 2)],
)
def test_quantities(written, amount):
    assert syntax.quantity(written) == Decimal(amount)


@pytest.mark.parametrize("written", ["", "Gi", "1GB", "1K", "1 Gi", "1e999999999", None, True])
def test_what_is_no_quantity(written):
    assert syntax.quantity(written) is None

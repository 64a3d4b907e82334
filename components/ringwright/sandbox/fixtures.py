"""The sandbox as a pytest fixture. In a `conftest.py`:

from ringwright.sandbox.fixtures import ringwright_sandbox  # noqa: F401
"""

from collections.abc import Iterator

import pytest

from ringwright.sandbox.box import Sandbox


@pytest.fixture(scope="session")
def ringwright_sandbox() -> Iterator[Sandbox]:
    """One running sandbox for the whole test session. Give each test a namespace and a stack of its own."""
    with Sandbox() as box:
        yield box

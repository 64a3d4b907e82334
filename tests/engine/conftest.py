import pytest

from ringwright.sandbox.fixtures import ringwright_sandbox  # noqa: F401
from tests.project import Project


@pytest.fixture
def box(request):
    return request.getfixturevalue("ringwright_sandbox")


@pytest.fixture
def project(box, tmp_path):
    return Project(box.env, tmp_path / "project")


@pytest.fixture
def second_cluster(box):
    """The name of a context on an API server of its own."""
    if "west" not in box.clusters:
        box.add_cluster("west")
    return "west"

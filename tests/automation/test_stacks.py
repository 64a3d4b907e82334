"""What can go wrong before Pulumi's engine runs, and the fleet's bookkeeping."""

import datetime
import threading

import pytest

from ringwright import Refused, RingwrightError, automation
from ringwright.automation import DocumentStack, ProjectStack
from tests.documents import datacenter


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "Pulumi.yaml").write_text("name: shop\n")
    return tmp_path


@pytest.mark.parametrize(
    ("stack", "message"),
    [
        (DocumentStack("dev"), "was given no documents"),
        (DocumentStack("a b", [datacenter()]), "'a b' is not a stack name"),
        (ProjectStack(""), "'' is not a stack name"),
        (DocumentStack("dev", datacenter()), "documents is a dict; pass a list"),
        (DocumentStack("dev", [datacenter(restartedAt=datetime.date.min)]), "a date is not plain data"),
        (DocumentStack("dev", [datacenter()], kubeconfig="token: hunter2"), "kubeconfig names no file"),
    ],
)
def test_a_bad_stack_is_refused(stack, message):
    with pytest.raises(Refused, match=message) as refusal:
        automation.up(stack)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("content", "message"), [(None, "no Pulumi.yaml"), ("[", "not a readable"), ("a: b", "`name`")]
)
def test_a_bad_project_is_named(tmp_path, content, message):
    if content:
        (tmp_path / "Pulumi.yaml").write_text(content)
    with pytest.raises(RingwrightError, match=message):
        automation.plan(ProjectStack("dev", tmp_path))


def test_a_missing_pulumi_is_named(folder):
    with pytest.raises(RingwrightError, match="Cannot run `pulumi`"):
        automation.plan(ProjectStack("dev", folder, env={"PATH": str(folder)}))


@pytest.mark.parametrize(("script", "message"), [("exit 0", "event log is incomplete"), ("exit 9", "status 9")])
def test_a_silent_pulumi_is_not_taken_for_an_empty_plan(folder, script, message):
    (folder / "pulumi").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "pulumi").chmod(0o700)
    with pytest.raises(automation.PulumiFailed, match=message):
        automation.plan(ProjectStack("dev", folder, env={"PATH": str(folder)}))


def test_a_fleet_runs_side_by_side_keeps_its_order_and_outlives_a_failure():
    pairs, running, counts = threading.Barrier(2, timeout=10), set(), []

    def operation(stack):
        running.add(stack.name)
        pairs.wait()
        counts.append(len(running))
        pairs.wait()
        running.remove(stack.name)
        return 12 // int(stack.name)

    outcomes = automation.fleet(operation, (ProjectStack(name) for name in "0123"), parallel=2)

    assert [(each.stack.name, each.result) for each in outcomes] == [("0", None), ("1", 12), ("2", 6), ("3", 4)]
    assert [type(each.error) for each in outcomes[:2]] == [ZeroDivisionError, type(None)]
    assert counts == [2] * 4

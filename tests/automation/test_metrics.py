import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from prometheus_client.parser import text_string_to_metric_families

from ringwright import RingwrightError, automation
from ringwright.automation.metrics import Measurement, record
from tests.automation.builders import change


@pytest.fixture
def file(tmp_path):
    return tmp_path / "metrics.prom"


def run(operation="up", stack="dev", **rest):
    return Measurement(operation, "shop", stack, **{"succeeded": True} | rest)


def read(file, stack="dev"):
    return {
        (sample.name.removeprefix("ringwright_"), sample.labels.get("operation") or sample.labels.get("kind")): (
            sample.value
        )
        for family in text_string_to_metric_families(file.read_text())
        for sample in family.samples
        if sample.labels["stack"] == stack
    }


def test_the_documented_form(file, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 1000.5)
    record(file, run(changes=[change("replace"), change("create"), change("adopt")], seconds=1.5))
    record(file, run("drift", drifted=2, seconds=0.25))

    assert [line for line in file.read_text().splitlines() if not line.startswith("# HELP")] == [
        "# TYPE ringwright_drifted_objects gauge",
        'ringwright_drifted_objects{project="shop",stack="dev"} 2.0',
        "# TYPE ringwright_failures_total counter",
        'ringwright_failures_total{operation="drift",project="shop",stack="dev"} 0.0',
        'ringwright_failures_total{operation="up",project="shop",stack="dev"} 0.0',
        "# TYPE ringwright_last_success_timestamp_seconds gauge",
        'ringwright_last_success_timestamp_seconds{operation="drift",project="shop",stack="dev"} 1000.0',
        'ringwright_last_success_timestamp_seconds{operation="up",project="shop",stack="dev"} 1000.0',
        "# TYPE ringwright_objects_created_total counter",
        'ringwright_objects_created_total{kind="Service",project="shop",stack="dev"} 2.0',
        "# TYPE ringwright_objects_deleted_total counter",
        'ringwright_objects_deleted_total{kind="Service",project="shop",stack="dev"} 1.0',
        "# TYPE ringwright_objects_updated_total counter",
        'ringwright_objects_updated_total{kind="Service",project="shop",stack="dev"} 1.0',
        "# TYPE ringwright_run_duration_seconds gauge",
        'ringwright_run_duration_seconds{operation="drift",project="shop",stack="dev"} 0.25',
        'ringwright_run_duration_seconds{operation="up",project="shop",stack="dev"} 1.5',
        "# TYPE ringwright_runs_total counter",
        'ringwright_runs_total{operation="drift",project="shop",stack="dev"} 1.0',
        'ringwright_runs_total{operation="up",project="shop",stack="dev"} 1.0',
    ]


def test_counters_carry_on_under_contention_and_series_do_not_grow(file):
    record(file, run(changes=[change("create")]))
    series = read(file).keys()

    with ThreadPoolExecutor(8) as pool:
        list(
            pool.map(lambda n: record(file, run(changes=[change("delete", name=f"s{n}")], succeeded=n % 2)), range(24))
        )

    after = read(file)
    assert after.keys() == series
    assert (after["runs_total", "up"], after["failures_total", "up"]) == (25, 12)
    assert after["objects_deleted_total", "Service"] == 24


def test_a_failure_keeps_the_last_success_and_the_last_known_drift(file):
    record(file, run("drift", drifted=3))
    success = read(file)["last_success_timestamp_seconds", "drift"]
    record(file, run("drift", succeeded=False))

    assert read(file)["last_success_timestamp_seconds", "drift"] == success > 0
    assert read(file)["drifted_objects", None] == 3


def test_a_removed_stack_takes_only_its_own_series(file):
    for each in (run(), run(stack="pr-1", changes=[change()]), run("destroy", "pr-1", is_removed=True)):
        record(file, each)
    assert read(file) and not read(file, "pr-1")


def test_a_run_that_cannot_start_counts_as_a_failure(file, tmp_path):
    with pytest.raises(RingwrightError, match="is not a folder"):
        automation.drift(automation.ProjectStack("dev", tmp_path / "absent"), metrics_file=file)
    assert read(file)["failures_total", "drift"] == 1


@pytest.mark.parametrize("content", [b"node_load1 0.5\n", b"config:\n  a: b\n", b"# notes\n", b"\xff"])
def test_someone_elses_file_stops_the_run_and_is_left_alone(file, content):
    file.write_bytes(content)
    with pytest.raises(RingwrightError, match="something other than Ringwright's metrics"):
        automation.up(automation.DocumentStack("dev"), metrics_file=file)
    assert file.read_bytes() == content


@pytest.mark.parametrize(("name", "message"), [("absent/m.prom", "No such file"), (".", "not a regular file")])
def test_a_bad_path_stops_the_run(tmp_path, name, message):
    with pytest.raises(RingwrightError, match=message):
        automation.up(automation.DocumentStack("dev"), metrics_file=tmp_path / name)

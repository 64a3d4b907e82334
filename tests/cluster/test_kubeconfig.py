import json

import pytest

from ringwright.cluster.failures import ClusterError, answer_seconds
from ringwright.cluster.kubeconfig import Target, describe, load_kubeconfig
from tests.engine.proxy import kubeconfig


def test_the_first_file_wins_and_anchors_its_own_paths(tmp_path, monkeypatch):
    files = {
        "empty": {},
        "a": kubeconfig("https://a.invalid", ca_file="ca.crt"),
        "b": kubeconfig("https://b.invalid") | {"current-context": "other"},
    }
    for name, content in files.items():
        (tmp_path / name).write_text(json.dumps(content))
    monkeypatch.setenv("KUBECONFIG", ":".join(str(tmp_path / name) for name in files))

    merged = load_kubeconfig()

    assert merged.current_context == "test"
    assert merged.clusters["test"] == {"server": "https://a.invalid", "certificate-authority": str(tmp_path / "ca.crt")}


def test_credentials_appear_in_no_message():
    with pytest.raises(ClusterError) as refusal:
        load_kubeconfig("users: [token: s3cret")
    target = Target(json.dumps(kubeconfig("https://me:s3cret@a.invalid:6443")))

    assert "s3cret" not in f"{refusal.value} {target!r}"
    assert describe(target) == "test (a.invalid:6443)"


@pytest.mark.parametrize("text", ["soon", "0", "-1"])
def test_a_time_limit_must_be_a_number_of_seconds(monkeypatch, text):
    monkeypatch.setenv("RINGWRIGHT_CLUSTER_TIMEOUT", text)

    with pytest.raises(ClusterError, match="not a number of seconds"):
        answer_seconds()

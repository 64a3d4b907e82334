"""The sandbox on the real etcd, Kubernetes and Pulumi."""

import json
import os
import signal
import socket
import ssl
import subprocess
import sys
import tempfile
from http.client import HTTPSConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from ringwright.sandbox import SandboxError, control_plane, fetch
from ringwright.sandbox.fixtures import ringwright_sandbox  # noqa: F401
from ringwright.sandbox.packages import CONTROL_PLANE
from tests.sandbox.watch import eventually, living_in, needs_proc, session, terminal

RINGWRIGHT = str(Path(sys.executable).with_name("ringwright"))
SERVERS = {"etcd", "kube-apiserver", "kube-controller"}

# Like Pulumi, it needs the API server after it has been told to stop.
GRACEFUL = """
trap 'kubectl get namespace default -o name; exit 7' INT TERM HUP
echo ready
while :; do sleep 0.1; done
"""


@pytest.fixture
def box(ringwright_sandbox):  # noqa: F811
    return ringwright_sandbox


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """The temporary folder of the sandboxes that a test starts. It must be empty again afterwards."""
    folder = tmp_path / "tmp"
    folder.mkdir()
    fetch(*CONTROL_PLANE)
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    yield folder
    assert not list(folder.iterdir())


def sandbox_running(script: str, *flags: str, **options):
    return session([RINGWRIGHT, "sandbox", *flags, "--", "sh", "-c", script], **options)


def test_a_service_can_be_created_and_is_garbage_collected(box):
    owner = json.loads(box.kubectl("create", "configmap", "owner", "-o", "json"))["metadata"]
    reference = {"apiVersion": "v1", "kind": "ConfigMap", "name": "owner", "uid": owner["uid"]}
    service = {
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": {"name": "owned", "ownerReferences": [reference]},
        "spec": {"selector": {"app": "a"}, "ports": [{"port": 9042}], "ipFamilyPolicy": "RequireDualStack"},
    }
    box.kubectl("create", "-f", "-", input=json.dumps(service))
    eventually(lambda: "owned" in box.kubectl("get", "endpointslices", "-o", "name"))

    box.kubectl("delete", "configmap", "owner", "--cascade=foreground", "--timeout=30s")

    eventually(lambda: "owned" not in box.kubectl("get", "services,endpointslices", "-o", "name"))


def test_rbac_is_enforced_and_roles_are_aggregated(box):
    with pytest.raises(SandboxError, match=r"`kubectl get` exited with status 1.*Forbidden"):
        box.kubectl("get", "services", "--as=visitor")
    box.kubectl("create", "rolebinding", "visitor", "--clusterrole=view", "--user=visitor")
    question = ["kubectl", "auth", "can-i", "list", "services", "--as=visitor"]
    eventually(lambda: subprocess.run(question, env=box.env, capture_output=True).returncode == 0)


def test_tls_verifies_strictly_and_strangers_are_turned_away(box):
    cluster = box.clusters["sandbox"]
    trust = ssl.create_default_context(cafile=cluster.ca_file)
    trust.verify_flags |= ssl.VERIFY_X509_STRICT

    def status(**headers: str) -> int:
        link = HTTPSConnection(urlsplit(cluster.server).netloc, context=trust)
        link.request("GET", "/api/v1/secrets", headers=headers)
        with link.getresponse() as response:
            link.close()
            return response.status

    assert status(Authorization=f"Bearer {cluster.token}") == 200
    assert status() == 403
    assert "insecure" not in box.kubeconfig.read_text()


def test_an_added_cluster_is_separate_and_starts_though_its_port_was_taken(box, monkeypatch):
    with socket.socket() as squatter:
        squatter.bind(("127.0.0.1", 0))
        choices = [control_plane.free_ports(3), [*control_plane.free_ports(2), squatter.getsockname()[1]]]
        monkeypatch.setattr(control_plane, "free_ports", lambda count: choices.pop())
        box.add_cluster("west")
    assert not choices

    box.kubectl("create", "configmap", "in-the-west", context="west")
    assert "in-the-west" in box.kubectl("get", "configmaps", context="west")
    assert "in-the-west" not in box.kubectl("get", "configmaps")
    with pytest.raises(SandboxError, match="named twice"):
        box.add_cluster("west")


@needs_proc
def test_a_failed_start_shows_the_log_and_leaves_nothing(scratch):
    script = """
from ringwright.sandbox import Sandbox, SandboxError
from ringwright.sandbox.control_plane import Profile
try:
    Sandbox(profile=Profile(api_server_flags=("--no-such-flag",))).__enter__()
except SandboxError as error:
    print(repr(str(error)), flush=True)
    input()
"""
    with session([sys.executable, "-c", script], stdin=subprocess.PIPE) as owner:
        message = owner.stdout.readline()
        assert "kube-apiserver exited" in message
        assert "unknown flag: --no-such-flag" in message
        assert len(living_in(owner.pid)) == 1
        assert not list(scratch.iterdir())


@needs_proc
def test_the_command_gets_pulumi_and_kubectl_and_the_users_files_stay_untouched(scratch, tmp_path, box):
    home, project = tmp_path / "home", tmp_path / "project"
    own = {home / ".kube/config": "not for the sandbox", home / ".pulumi/credentials.json": "nor this"}
    for file, text in {**own, project / "Pulumi.yaml": "{name: trial, runtime: python}"}.items():
        file.parent.mkdir(parents=True)
        file.write_text(text)
    # The enclosing sandbox stands for the user's real cluster and backend.
    env = {**box.env, "HOME": str(home), "RINGWRIGHT_CACHE": str(fetch(*CONTROL_PLANE).parents[2])}
    script = "kubectl config current-context && kubectl get services -o name && pulumi stack init dev >&2 && exit 42"

    with sandbox_running(script, "--context", "y", env=env, cwd=project) as process:
        assert process.communicate(timeout=120)[0].split() == ["y", "service/kubernetes"]

    assert process.returncode == 42
    assert not living_in(process.pid)
    assert {file: file.read_text() for file in home.rglob("*") if file.is_file()} == own
    assert not list(Path(env["PULUMI_BACKEND_URL"].removeprefix("file://").partition("?")[0]).iterdir())


@needs_proc
def test_ctrl_c_during_start_up(scratch):
    with terminal() as (keyboard, device), sandbox_running("echo ran", stdin=device, stderr=subprocess.PIPE) as process:
        eventually(lambda: "kube-apiserver" in living_in(process.pid))
        os.write(keyboard, b"\x03")
        assert process.communicate(timeout=30) == ("", "")
    assert process.returncode == 130
    assert not living_in(process.pid)


@needs_proc
@pytest.mark.parametrize("how", ["Ctrl-C", "SIGTERM", "SIGHUP"])
def test_a_stopped_command_still_has_the_api_server(scratch, how):
    with terminal() as (keyboard, device), sandbox_running(GRACEFUL, stdin=device) as process:
        assert process.stdout.readline() == "ready\n"
        assert set(living_in(process.pid)) >= SERVERS
        if how == "Ctrl-C":
            os.write(keyboard, b"\x03")
        else:
            process.send_signal(signal.Signals[how])
        assert process.communicate(timeout=30)[0] == "namespace/default\n"
    assert process.returncode == 7
    assert not living_in(process.pid)


@needs_proc
def test_nothing_outlasts_sigkill(scratch):
    with sandbox_running("sleep 600 & echo ready; wait") as process:
        assert process.stdout.readline() == "ready\n"
        assert set(living_in(process.pid)) >= SERVERS
        process.kill()
    eventually(lambda: not living_in(process.pid))

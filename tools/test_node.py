"""Checks the node and its images from the inside. `make test-node` runs it."""

import json
import os
import socket
import subprocess
from pathlib import Path

import pytest

from tests.sandbox.watch import eventually

COLLECTORS = {"5.0.9": "+UseG1GC", "4.1.10": "+UseConcMarkSweepGC"}
QUICK_START = "-Dcassandra.ring_delay_ms=3000 -Dcassandra.skip_wait_for_gossip_to_settle=0"

# It does what the image's entrypoint would, on a copy of the configuration because the root is read-only.
START = """
cp -r /etc/cassandra/. /conf
sed -i "s/localhost/$POD_IP/; s/127.0.0.1/$POD_IP/" /conf/cassandra.yaml
CASSANDRA_CONF=/conf MAX_HEAP_SIZE=512M HEAP_NEWSIZE=128M exec cassandra -f
"""


def kubectl(*args: str, manifest: dict | None = None) -> str:
    result = subprocess.run(["kubectl", *args], input=json.dumps(manifest), capture_output=True, text=True)
    if result.returncode != 0:
        raise RuntimeError(result.stdout + result.stderr)
    return result.stdout


def create(kind: str, name: str, spec: dict) -> None:
    metadata = {"name": name, "labels": {"app": name}}
    kubectl("create", "-f", "-", manifest={"apiVersion": "v1", "kind": kind, "metadata": metadata, "spec": spec})


def get(kind: str, name: str) -> dict:
    return json.loads(kubectl("get", kind, name, "-o", "json"))


def claim(name: str, **spec: str) -> Path:
    """Makes a claim and returns its volume's folder."""
    size = {"requests": {"storage": "1Gi"}}
    create("PersistentVolumeClaim", name, {"accessModes": ["ReadWriteOnce"], "resources": size, **spec})
    kubectl("wait", f"pvc/{name}", "--for=jsonpath={.status.phase}=Bound")
    return Path(get("pv", get("pvc", name)["spec"]["volumeName"])["spec"]["hostPath"]["path"])


def resize(name: str, size: str) -> None:
    kubectl("patch", "pvc", name, "-p", json.dumps({"spec": {"resources": {"requests": {"storage": size}}}}))


def cassandra_pod(name: str, version: str) -> dict:
    mounts = {"data": "/var/lib/cassandra", "logs": "/var/log/cassandra", "conf": "/conf", "tmp": "/tmp"}
    container = {
        "name": "cassandra",
        "image": f"cassandra:{version}",
        "command": ["bash", "-ec", START],
        "env": [
            {"name": "POD_IP", "valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}},
            {"name": "JVM_EXTRA_OPTS", "value": QUICK_START},
        ],
        "resources": {"limits": {"memory": "2Gi"}},
        "readinessProbe": {"tcpSocket": {"port": 9042}, "periodSeconds": 1},
        "securityContext": {"readOnlyRootFilesystem": True, "capabilities": {"drop": ["ALL"]}},
        "volumeMounts": [{"name": volume, "mountPath": path} for volume, path in mounts.items()],
    }
    return {
        "restartPolicy": "Never",
        "securityContext": {"runAsUser": 999, "runAsGroup": 999},
        "containers": [container],
        "volumes": [
            {"name": "data", "persistentVolumeClaim": {"claimName": name}},
            *({"name": volume, "emptyDir": {}} for volume in ("logs", "conf", "tmp")),
        ],
    }


class Cassandra:
    """One running pod behind a NodePort Service."""

    def __init__(self, version: str) -> None:
        self.version = version
        self.name = f"cassandra-{version.replace('.', '-')}"
        self.folder = claim(self.name)
        create("Service", self.name, {"type": "NodePort", "selector": {"app": self.name}, "ports": [{"port": 9042}]})
        create("Pod", self.name, cassandra_pod(self.name, version))
        eventually(self._ready, seconds=240)
        self.address = get("pod", self.name)["status"]["podIP"]

    def _ready(self) -> bool:
        status = get("pod", self.name)["status"]
        assert status["phase"] != "Failed", kubectl("logs", self.name)
        return any(container["ready"] for container in status.get("containerStatuses", []))

    def run(self, *command: str) -> str:
        return kubectl("exec", self.name, "--", *command)


@pytest.fixture(scope="module", autouse=True)
def inside_the_node():
    # Anywhere else, kubectl would reach somebody's real cluster.
    assert "RINGWRIGHT_NODE_IP" in os.environ, "run these tests through tools/node"


@pytest.fixture(scope="module", params=COLLECTORS)
def cassandra(request):
    return Cassandra(request.param)


def test_cassandra_runs_unprivileged_on_a_read_only_root(cassandra):
    assert cassandra.run("id").startswith("uid=999(cassandra) gid=999(cassandra)")
    with pytest.raises(RuntimeError, match="Read-only file system"):
        cassandra.run("touch", "/etc/cassandra/file")
    assert f"UN  {cassandra.address} " in cassandra.run("nodetool", "status")
    assert cassandra.version in cassandra.run("nodetool", "version")
    assert COLLECTORS[cassandra.version] in cassandra.run("cat", "/proc/1/cmdline")
    assert "Starting listening for CQL" in cassandra.run("cat", "/var/log/cassandra/system.log")


def test_a_row_written_through_a_services_name_lands_in_the_volume(cassandra):
    statements = """
        CREATE KEYSPACE shop WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
        CREATE TABLE shop.orders (id int PRIMARY KEY, item text);
        INSERT INTO shop.orders (id, item) VALUES (1, 'anvil');
        SELECT item FROM shop.orders;
    """
    assert "anvil" in cassandra.run("cqlsh", cassandra.name, "--request-timeout=60", "-e", statements.strip())
    cassandra.run("nodetool", "flush")
    assert list(cassandra.folder.glob("data/shop/orders-*/*-Data.db"))


def test_the_command_reaches_pods_and_services(cassandra):
    service = get("service", cassandra.name)["spec"]
    assert socket.gethostbyname(f"{cassandra.name}.default.svc.cluster.local") == service["clusterIP"]
    node_port = (os.environ["RINGWRIGHT_NODE_IP"], service["ports"][0]["nodePort"])
    for address in [(cassandra.address, 9042), (service["clusterIP"], 9042), node_port]:
        socket.create_connection(address, timeout=5).close()


def test_a_pod_reaches_the_api_server_as_its_service_account(cassandra):
    script = """
import os, ssl, urllib.request
os.chdir("/var/run/secrets/kubernetes.io/serviceaccount")
url = "https://{KUBERNETES_SERVICE_HOST}:{KUBERNETES_SERVICE_PORT}/api".format(**os.environ)
request = urllib.request.Request(url, headers={"Authorization": "Bearer " + open("token").read()})
print(urllib.request.urlopen(request, context=ssl.create_default_context(cafile="ca.crt")).status)
"""
    assert cassandra.run("python3", "-c", script) == "200\n"


def test_the_image_lacks_what_the_official_one_lacks(cassandra):
    assert cassandra.run("bash", "-c", "command -v curl jq yq kubectl jcmd javac; true") == ""
    for module in ("yaml", "cassandra"):
        with pytest.raises(RuntimeError, match="ModuleNotFoundError"):
            cassandra.run("python3", "-c", f"import {module}")


def test_a_volume_grows_and_goes_with_its_claim():
    folder = claim("growing")
    resize("growing", "2Gi")
    eventually(lambda: get("pvc", "growing")["status"]["capacity"] == {"storage": "2Gi"})
    (folder / "data").touch()
    kubectl("delete", "pvc", "growing")
    eventually(lambda: folder.name not in kubectl("get", "pv"))
    assert not folder.exists()


def test_a_fixed_volume_cannot_grow():
    claim("stuck", storageClassName="fixed")
    with pytest.raises(RuntimeError, match="must support resize"):
        resize("stuck", "2Gi")

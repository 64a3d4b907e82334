"""Brings up three racks with `pulumi up`, then writes and reads a row. `make demo-ring` runs it on a whole node."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from cassandra import ConsistencyLevel
from cassandra.auth import PlainTextAuthProvider
from cassandra.cluster import EXEC_PROFILE_DEFAULT, Cluster, ExecutionProfile
from cassandra.policies import DCAwareRoundRobinPolicy

ROOT = Path(__file__).resolve().parents[1]
STACK = """\
config:
  ringwright:resources:
    - kind: CassandraDatacenter
      metadata: {name: dc1}
      spec:
        clusterName: orders
        serverVersion: 5.0.9
        size: 3
        runNodes: true
        racks: [{name: r1}, {name: r2}, {name: r3}]
        allowMultipleNodesPerWorker: true # there is only one Kubernetes node
        resources:
          requests: {cpu: 100m, memory: 1Gi}
          limits: {cpu: 2, memory: 1Gi}
        storageConfig:
          cassandraDataVolumeClaimSpec:
            resources: {requests: {storage: 1Gi}}
"""


def step(folder: Path, *command: str) -> None:
    print(f"\n$ {' '.join(command)}", flush=True)
    if code := subprocess.run(command, cwd=folder).returncode:
        sys.exit(code)


def write_and_read(outputs: dict[str, str]) -> None:
    login = PlainTextAuthProvider(outputs["superuser_username"], outputs["superuser_password"])
    policy = DCAwareRoundRobinPolicy(outputs["local_datacenter"])
    profiles = {
        EXEC_PROFILE_DEFAULT: ExecutionProfile(policy, consistency_level=ConsistencyLevel.QUORUM, request_timeout=60)
    }
    hosts, port = outputs["contact_points"], outputs["cql_port"]
    with Cluster(hosts, port, auth_provider=login, execution_profiles=profiles, protocol_version=5) as cluster:
        session = cluster.connect()
        for statement in (
            "CREATE KEYSPACE shop WITH replication = {'class': 'NetworkTopologyStrategy', 'dc1': 3}",
            "CREATE TABLE shop.orders (id int PRIMARY KEY, item text)",
            "INSERT INTO shop.orders (id, item) VALUES (1, 'a ring')",
            "SELECT * FROM shop.orders",
        ):
            print(f"cql> {statement}", *session.execute(statement), sep="\n")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file in ("Pulumi.yaml", "__main__.py"):
            shutil.copy(ROOT / file, folder)
        (folder / ".venv").symlink_to(sys.prefix)
        (folder / "Pulumi.ring.yaml").write_text(STACK)
        print(STACK)
        step(folder, "pulumi", "stack", "init", "ring")
        step(folder, "pulumi", "up", "--yes", "--skip-preview", "--suppress-outputs")
        step(folder, "ringwright", "status")
        outputs = subprocess.check_output(["pulumi", "stack", "output", "--json", "--show-secrets"], cwd=folder)
        print()
        write_and_read(json.loads(outputs)["datacenters"]["default/dc1"])


if __name__ == "__main__":
    main()

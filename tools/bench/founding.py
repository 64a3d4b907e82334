"""A new ring of six nodes with Cassandra's default delays. It runs inside `tools/node`."""

import json
import os
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

from cassandra.auth import PlainTextAuthProvider
from cassandra.cluster import Cluster

from tools.bench.measure import Cost, medians, report
from tools.bench.stacks import Stack


def _ring(size: int) -> list[dict[str, Any]]:
    spec = {
        "clusterName": "bench",
        "serverVersion": "5.0.9",
        "size": size,
        "runNodes": True,
        "allowMultipleNodesPerWorker": True,
        "resources": {"requests": {"cpu": "10m", "memory": "1Gi"}, "limits": {"cpu": 2, "memory": "1Gi"}},
        # Six servers share this machine, and their optimising compilers would take much of it.
        "config": {"jvm-server-options": {"additional-jvm-opts": ["-XX:TieredStopAtLevel=1"]}},
        "storageConfig": {"cassandraDataVolumeClaimSpec": {"resources": {"requests": {"storage": "1Gi"}}}},
    }
    return [{"kind": "CassandraDatacenter", "metadata": {"name": "dc1"}, "spec": spec}]


def _to_a_login(scratch: Path, *sizes: int) -> Cost:
    stack = Stack(os.environ, scratch, [])
    started = time.perf_counter()
    for size in sizes:
        stack.write(_ring(size))
        stack.up()
    text = subprocess.check_output(["pulumi", "stack", "output", "--json", "--show-secrets"], cwd=stack.folder)
    (outputs,) = json.loads(text)["datacenters"].values()
    login = PlainTextAuthProvider(outputs["superuser_username"], outputs["superuser_password"])
    with Cluster(outputs["contact_points"], auth_provider=login, protocol_version=5) as cluster:
        peers = len(list(cluster.connect().execute("SELECT peer FROM system.peers_v2")))
    seconds = time.perf_counter() - started
    if peers != sizes[-1] - 1:
        raise SystemExit(f"The ring has {peers + 1} nodes")
    stack.run("kubectl", "delete", "namespace", stack.name)
    return Cost(seconds)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        together, in_turn = medians(
            1, partial(_to_a_login, Path(scratch), 6), partial(_to_a_login, Path(scratch), 1, 6)
        )
    report("A new ring of 6 nodes, to a login", together.seconds, "one node, then five joins", in_turn.seconds, 1 / 3)


if __name__ == "__main__":
    main()

"""Storage classes whose volumes are folders, and the loop that makes, grows and deletes them."""

import http.client
import json
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path
from typing import Any

from ringwright.sandbox import Cluster, SandboxError
from ringwright.sandbox.cache import say

from .images import CASSANDRA_ID

PROVISIONER = "ringwright/folders"
_PROVISIONED_BY = "pv.kubernetes.io/provisioned-by"
_CLASSES = "/apis/storage.k8s.io/v1/storageclasses"
_VOLUMES = "/api/v1/persistentvolumes"

Object = dict[str, Any]


@contextmanager
def provisioning(cluster: Cluster, root: Path) -> Iterator[None]:
    """Serves the claims of `standard`, `fixed` and any other class that names our provisioner."""
    provisioner = _Provisioner(cluster, root)
    provisioner.call("POST", _CLASSES, _storage_class("standard", default=True, expands=True))
    provisioner.call("POST", _CLASSES, _storage_class("fixed", default=False, expands=False))
    stop = threading.Event()
    thread = threading.Thread(target=provisioner.run, args=[stop], daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def _storage_class(name: str, default: bool, expands: bool) -> Object:
    return {
        "metadata": {"name": name, "annotations": {"storageclass.kubernetes.io/is-default-class": json.dumps(default)}},
        "provisioner": PROVISIONER,
        "allowVolumeExpansion": expands,
        "reclaimPolicy": "Delete",
    }


def _volume(claim: Object, storage_class: Object, folder: Path) -> Object:
    return {
        # With this annotation, the controller manager leaves deletion to us.
        "metadata": {"name": folder.name, "annotations": {_PROVISIONED_BY: PROVISIONER}},
        "spec": {
            "claimRef": {key: claim["metadata"][key] for key in ("namespace", "name", "uid")},
            "accessModes": claim["spec"]["accessModes"],
            "capacity": _wanted_capacity(claim),
            "storageClassName": storage_class["metadata"]["name"],
            "persistentVolumeReclaimPolicy": storage_class["reclaimPolicy"],
            "hostPath": {"path": str(folder), "type": "Directory"},
        },
    }


def _wanted_capacity(claim: Object) -> Object:
    return {"storage": claim["spec"]["resources"]["requests"]["storage"]}


class _Provisioner:
    def __init__(self, cluster: Cluster, root: Path) -> None:
        self._cluster = cluster
        self._root = root

    def run(self, stop: threading.Event) -> None:
        reported = set()
        while not stop.wait(0.5):
            try:
                self._reconcile()
            except (SandboxError, OSError, http.client.HTTPException) as error:
                if str(error) not in reported:
                    reported.add(str(error))
                    say(f"tools/node: the volume provisioner will try again after: {error}")

    def call(self, method: str, path: str, body: Object | None = None) -> Object:
        status, answer = self._cluster.request(method, path, body)
        # Objects come and go under us; the next round sees what became of them.
        if status >= HTTPStatus.BAD_REQUEST and status not in (HTTPStatus.NOT_FOUND, HTTPStatus.CONFLICT):
            raise SandboxError(f"{method} {path} answered {status}: {answer.decode(errors='replace')}")
        result: Object = json.loads(answer)
        return result

    def _by_name(self, path: str) -> dict[str, Object]:
        return {item["metadata"]["name"]: item for item in self.call("GET", path)["items"]}

    def _reconcile(self) -> None:
        volumes = {
            name: volume
            for name, volume in self._by_name(_VOLUMES).items()
            if volume["metadata"].get("annotations", {}).get(_PROVISIONED_BY) == PROVISIONER
        }
        for name, volume in volumes.items():
            if (volume["status"].get("phase"), volume["spec"]["persistentVolumeReclaimPolicy"]) == (
                "Released",
                "Delete",
            ):
                self._delete(name)
        for claim in self.call("GET", "/api/v1/persistentvolumeclaims")["items"]:
            if not claim["spec"].get("volumeName"):
                self._provide(claim)
            elif claim["spec"]["volumeName"] in volumes and claim["status"].get("phase") == "Bound":
                self._grow(claim)

    def _provide(self, claim: Object) -> None:
        storage_class = self._by_name(_CLASSES).get(claim["spec"].get("storageClassName"))
        if storage_class is None or storage_class["provisioner"] != PROVISIONER:
            return
        folder = self._root / f"pvc-{claim['metadata']['uid']}"
        folder.mkdir(parents=True, exist_ok=True)
        # kubelet applies no fsGroup to a hostPath volume.
        shutil.chown(folder, CASSANDRA_ID, CASSANDRA_ID)
        folder.chmod(0o777)
        self.call("POST", _VOLUMES, _volume(claim, storage_class, folder))

    def _grow(self, claim: Object) -> None:
        # Admission has already refused the edit if the claim's class cannot expand.
        capacity = _wanted_capacity(claim)
        if claim["status"].get("capacity") != capacity:
            path = "/api/v1/namespaces/{namespace}/persistentvolumeclaims/{name}/status".format(**claim["metadata"])
            self.call("PATCH", f"{_VOLUMES}/{claim['spec']['volumeName']}", {"spec": {"capacity": capacity}})
            self.call("PATCH", path, {"status": {"capacity": capacity}})

    def _delete(self, name: str) -> None:
        if (self._root / name).exists():
            shutil.rmtree(self._root / name)
        self.call("DELETE", f"{_VOLUMES}/{name}")

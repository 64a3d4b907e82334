"""One Kubernetes control plane: etcd, the API server and the controller manager."""

import ipaddress
import socket
import tempfile
import uuid
from contextlib import ExitStack
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path

from ringwright.sandbox.cluster import Cluster
from ringwright.sandbox.credentials import Credentials, grant_admin, issue
from ringwright.sandbox.supervisor import Server, ServerExited, Supervisor, wait_until

LOOPBACK = "127.0.0.1"
_ATTEMPTS = 3

_CONTROLLERS_WITHOUT_NODES = (
    "clusterrole-aggregation-controller",
    "endpoints-controller",
    "endpointslice-controller",
    "endpointslice-mirroring-controller",
    "garbage-collector-controller",
    "namespace-controller",
    # These two lift the finalizers that admission puts on volumes and claims, which could otherwise never be deleted.
    "persistentvolume-protection-controller",
    "persistentvolumeclaim-protection-controller",
    "resourcequota-controller",
    "serviceaccount-controller",
    "serviceaccount-token-controller",
)


@dataclass(frozen=True)
class Profile:
    """What differs between a control plane on its own, the default, and one that serves a node."""

    address: str = LOOPBACK
    service_ranges: tuple[str, ...] = ("10.96.0.0/16", "fd00:10:96::/112")
    controllers: tuple[str, ...] = _CONTROLLERS_WITHOUT_NODES
    # Kubernetes refuses a loopback address as an endpoint of the `kubernetes` Service.
    api_server_flags: tuple[str, ...] = ("--endpoint-reconciler-type=none",)


def start_control_plane(supervisor: Supervisor, programs: Path, profile: Profile, context: str) -> Cluster:
    """Returns once a Service can be created and the garbage collector runs."""
    attempts_left = _ATTEMPTS
    while True:
        folder = Path(tempfile.mkdtemp(prefix="cluster-", dir=supervisor.folder))
        try:
            return _start(supervisor, programs, profile, context, folder)
        except ServerExited as error:
            # Another process can take a port between our finding it free and the server's binding it.
            attempts_left -= 1
            if not attempts_left or b"address already in use" not in error.server.log.read_bytes():
                raise


def _start(supervisor: Supervisor, programs: Path, profile: Profile, context: str, folder: Path) -> Cluster:
    in_cluster_address = str(ipaddress.ip_network(profile.service_ranges[0])[1])
    credentials = issue(programs / "openssl", folder, [LOOPBACK, profile.address, in_cluster_address])
    etcd_port, peer_port, port = free_ports(3)
    cluster = Cluster(context, f"https://{profile.address}:{port}", grant_admin(credentials), credentials.ca)
    kubeconfig = folder / "kubeconfig"
    cluster.add_to(kubeconfig)
    servers: list[Server] = []

    def launch(name: str, flags: list[str], **env: str) -> None:
        servers.append(supervisor.start(name, [programs / name, *flags], folder, env))

    try:
        # etcd 3.4 starts on Arm only when told to. Elsewhere it ignores the variable.
        launch("etcd", _etcd_flags(credentials, etcd_port, peer_port), ETCD_UNSUPPORTED_ARCH="arm64")
        wait_until(lambda: _listens(etcd_port), "etcd", servers)
        launch("kube-apiserver", _api_server_flags(credentials, profile, etcd_port, port))
        wait_until(lambda: cluster.status_of("GET", "/readyz") == HTTPStatus.OK, "the API server", servers)
        launch("kube-controller-manager", _controller_flags(credentials, profile, kubeconfig))
        _wait_for_controllers(cluster, servers)
    except BaseException:
        for server in servers:
            server.kill()
        raise
    return cluster


def _etcd_flags(credentials: Credentials, port: int, peer_port: int) -> list[str]:
    # Loopback is open to every user of the machine, so both ports demand a certificate.
    tls = [
        f"cert-file={credentials.certificate}",
        f"key-file={credentials.key}",
        f"trusted-ca-file={credentials.ca}",
        "client-cert-auth",
    ]
    return [
        "--data-dir=etcd",
        f"--listen-client-urls=https://{LOOPBACK}:{port}",
        f"--advertise-client-urls=https://{LOOPBACK}:{port}",
        f"--listen-peer-urls=https://{LOOPBACK}:{peer_port}",
        f"--initial-advertise-peer-urls=https://{LOOPBACK}:{peer_port}",
        f"--initial-cluster=default=https://{LOOPBACK}:{peer_port}",
        *(f"--{flag}" for flag in tls),
        *(f"--peer-{flag}" for flag in tls),
        "--unsafe-no-fsync",
    ]


def _api_server_flags(credentials: Credentials, profile: Profile, etcd_port: int, port: int) -> list[str]:
    return [
        f"--bind-address={profile.address}",
        f"--advertise-address={profile.address}",
        f"--secure-port={port}",
        f"--tls-cert-file={credentials.certificate}",
        f"--tls-private-key-file={credentials.key}",
        f"--etcd-servers=https://{LOOPBACK}:{etcd_port}",
        f"--etcd-cafile={credentials.ca}",
        f"--etcd-certfile={credentials.certificate}",
        f"--etcd-keyfile={credentials.key}",
        "--authorization-mode=RBAC",
        f"--token-auth-file={credentials.token_file}",
        "--service-account-issuer=https://kubernetes.default.svc.cluster.local",
        f"--service-account-key-file={credentials.service_account_key}",
        f"--service-account-signing-key-file={credentials.service_account_key}",
        f"--service-cluster-ip-range={','.join(profile.service_ranges)}",
        *profile.api_server_flags,
    ]


def _controller_flags(credentials: Credentials, profile: Profile, kubeconfig: Path) -> list[str]:
    return [
        f"--kubeconfig={kubeconfig}",
        f"--controllers={','.join(profile.controllers)}",
        f"--root-ca-file={credentials.ca}",
        f"--service-account-private-key-file={credentials.service_account_key}",
        "--leader-elect=false",
        "--secure-port=0",
        # The default of 20 calls a second would make the garbage collector the slowest part of a `destroy`.
        "--kube-api-qps=200",
        "--kube-api-burst=400",
        # The default is a system folder, which the volume controllers would create.
        "--flex-volume-plugin-dir=volume-plugins",
    ]


def _wait_for_controllers(cluster: Cluster, servers: list[Server]) -> None:
    """Creates a Service whose owner does not exist, and waits for the garbage collector to delete it."""
    default = "/api/v1/namespaces/default"
    name = "sandbox-probe"
    owner = {"apiVersion": "v1", "kind": "ConfigMap", "name": name, "uid": str(uuid.uuid4())}
    orphan = {"metadata": {"name": name, "ownerReferences": [owner]}, "spec": {"ports": [{"port": 1}]}}
    exists = (HTTPStatus.CREATED, HTTPStatus.CONFLICT)

    def answers(path: str, status: HTTPStatus) -> bool:
        return cluster.status_of("GET", f"{default}/{path}") == status

    wait_until(lambda: cluster.status_of("POST", f"{default}/services", orphan) in exists, "a Service", servers[:-1])
    wait_until(lambda: answers(f"services/{name}", HTTPStatus.NOT_FOUND), "the garbage collector", servers)
    wait_until(lambda: answers("serviceaccounts/default", HTTPStatus.OK), "the default service account", servers)


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        listeners = [stack.enter_context(socket.create_server((LOOPBACK, 0))) for _ in range(count)]
        return [listener.getsockname()[1] for listener in listeners]


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0

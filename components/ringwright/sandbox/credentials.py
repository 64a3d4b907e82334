"""The keys, certificates and token of one control plane."""

import secrets
import subprocess
from dataclasses import dataclass
from pathlib import Path

from ringwright.sandbox.errors import SandboxError

_NEW_KEY = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc")

# Python 3.13 verifies strictly: it wants the key identifiers, and key usage on the authority.
_EXTENSIONS = """\
[authority]
basicConstraints = critical, CA:TRUE
keyUsage = critical, keyCertSign
subjectKeyIdentifier = hash

[server]
basicConstraints = critical, CA:FALSE
keyUsage = critical, digitalSignature
extendedKeyUsage = serverAuth, clientAuth
authorityKeyIdentifier = keyid
subjectAltName = {names}
"""


@dataclass(frozen=True)
class Credentials:
    ca: Path
    certificate: Path
    """Serves etcd and the API server, and identifies the API server to etcd."""
    key: Path
    service_account_key: Path
    token_file: Path


def issue(openssl: Path, folder: Path, addresses: list[str]) -> Credentials:
    """Makes a new authority in `folder`, and a certificate for these IP addresses and the in-cluster names."""
    hosts = ["localhost", "kubernetes.default", "kubernetes.default.svc", "kubernetes.default.svc.cluster.local"]
    names = [*(f"IP:{address}" for address in dict.fromkeys(addresses)), *(f"DNS:{host}" for host in hosts)]
    (folder / "openssl.cnf").write_text(_EXTENSIONS.format(names=", ".join(names)))

    def run(*arguments: str) -> None:
        try:
            subprocess.run([openssl, *arguments], cwd=folder, env={}, capture_output=True, text=True, check=True)
        except subprocess.CalledProcessError as error:
            raise SandboxError(f"Cannot make the sandbox's certificates: {error.stderr.strip()}") from error
        except OSError as error:
            raise SandboxError(f"Cannot start openssl: {error}") from error

    def certify(name: str, *signer: str) -> None:
        profile = ("-config", "openssl.cnf", "-extensions", name, "-subj", f"/CN=ringwright-{name}", "-days", "365")
        run("req", "-x509", *_NEW_KEY, *profile, *signer, "-keyout", f"{name}.key", "-out", f"{name}.crt")

    certify("authority")
    certify("server", "-CA", "authority.crt", "-CAkey", "authority.key")
    run("ecparam", "-genkey", "-name", "prime256v1", "-noout", "-out", "service-accounts.key")
    return Credentials(
        ca=folder / "authority.crt",
        certificate=folder / "server.crt",
        key=folder / "server.key",
        service_account_key=folder / "service-accounts.key",
        token_file=folder / "tokens.csv",
    )


def grant_admin(credentials: Credentials) -> str:
    """Returns a new token that may do anything, once the API server has read the token file."""
    token = secrets.token_hex(24)
    credentials.token_file.write_text(f"{token},admin,admin,system:masters\n")
    return token

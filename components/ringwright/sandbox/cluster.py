"""How to reach one of the sandbox's API servers."""

import base64
import http.client
import json
import ssl
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import yaml


@dataclass(frozen=True)
class Cluster:
    context: str
    server: str
    """The API server's URL."""
    token: str = field(repr=False)
    """A bearer token that may do anything."""
    ca_file: Path

    def request(self, method: str, path: str, body: object = None) -> tuple[int, bytes]:
        """Makes one call, past any proxy, and returns the status and body. PATCH means a JSON merge patch."""
        media = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": media}
        trust = ssl.create_default_context(cafile=self.ca_file)
        with closing(http.client.HTTPSConnection(urlsplit(self.server).netloc, context=trust, timeout=10)) as link:
            link.request(method, path, None if body is None else json.dumps(body), headers)
            response = link.getresponse()
            return response.status, response.read()

    def status_of(self, method: str, path: str, body: object = None) -> int | None:
        """The HTTP status of a call, or None while the server does not answer."""
        try:
            return self.request(method, path, body)[0]
        except (OSError, http.client.HTTPException):
            return None

    def add_to(self, kubeconfig: Path) -> None:
        """Adds this cluster's context to a kubeconfig file. The first one added is the current one."""
        config: dict[str, Any] = {"apiVersion": "v1", "kind": "Config", "current-context": self.context}
        if kubeconfig.exists():
            config = yaml.safe_load(kubeconfig.read_text())
        # With the authority embedded, the file's text is enough for a Pulumi provider.
        authority = base64.b64encode(self.ca_file.read_bytes()).decode()
        entries = {
            "cluster": {"server": self.server, "certificate-authority-data": authority},
            "user": {"token": self.token},
            "context": {"cluster": self.context, "user": self.context},
        }
        for kind, entry in entries.items():
            config[f"{kind}s"] = [*(config.get(f"{kind}s") or []), {"name": self.context, kind: entry}]
        draft = kubeconfig.with_suffix(".new")
        draft.touch(mode=0o600)
        # JSON is YAML, and its quoting keeps kubectl from reading a context named `y` as a Boolean.
        draft.write_text(json.dumps(config, indent=2))
        draft.replace(kubeconfig)

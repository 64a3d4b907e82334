"""For engine tests that call `ringwright.automation` and the CLI in their own process."""

import json
import os

import pytest

from ringwright import automation
from ringwright.cli import main


@pytest.fixture(autouse=True)
def sandboxed(box, monkeypatch):
    """Gives this process the sandbox's environment, and none of the developer's."""
    for name in os.environ.keys() - box.env.keys() - {"PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    for name, value in box.env.items():
        monkeypatch.setenv(name, value)


def stack_of(project, *documents, **options):
    project.write(*documents)
    return automation.ProjectStack(project.stack, project.folder, **options)


def ringwright(capsys, project, *arguments):
    """The exit status, standard output and standard error of a command on the project's selected stack."""
    capsys.readouterr()
    return main([*arguments, "--cwd", str(project.folder)]), *capsys.readouterr()


def kubeconfig_with(project, server=None, token=None):
    config = json.loads(project.kubectl("config", "view", "--raw", "--minify", "--flatten", "-o", "json"))
    if server:
        config["clusters"][0]["cluster"]["server"] = server
    if token:
        config["users"][0]["user"] = {"token": token}
    path = project.folder / "kubeconfig"
    path.write_text(json.dumps(config))
    return str(path)


def read_only_kubeconfig(project):
    name = project.namespace
    rules = [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list"]}]
    role = {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role", "metadata": {"name": name}, "rules": rules}
    project.create(role, {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": name}})
    project.kubectl("create", "rolebinding", name, f"--role={name}", f"--serviceaccount={name}:{name}")
    return kubeconfig_with(project, token=project.kubectl("create", "token", name).strip())

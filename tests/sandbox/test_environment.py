import shutil
import sys
from pathlib import Path

import pytest
import yaml

from ringwright.sandbox import Cluster, Sandbox, SandboxError
from ringwright.sandbox.environment import kubernetes_environment, prepare_path, prepare_pulumi
from ringwright.sandbox.pulumi_cli import PulumiCli


def program(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(mode=0o755)
    return path


def test_the_users_clusters_and_accounts_are_out_of_reach(tmp_path):
    names = [
        "KUBECONFIG",
        "KUBE_CTX",
        "KUBERNETES_SERVICE_HOST",
        "PULUMI_ACCESS_TOKEN",
        "PULUMI_STACK",
        "HELM_KUBETOKEN",
    ]
    env = kubernetes_environment({**dict.fromkeys(names, "production"), "EDITOR": "ed"}, tmp_path, "127.0.0.1")
    assert "production" not in env.values()
    assert env["EDITOR"] == "ed"
    assert Path(env["KUBECONFIG"]).parent == Path(env["KUBECACHEDIR"]).parent == tmp_path


@pytest.mark.parametrize(
    ("inherited", "expected"),
    [({}, "127.0.0.1"), ({"NO_PROXY": ".corp"}, ".corp,127.0.0.1"), ({"no_proxy": "*"}, "*")],
)
def test_no_proxy_stands_before_the_api_server(tmp_path, inherited, expected):
    env = kubernetes_environment(inherited, tmp_path, "127.0.0.1")
    assert env["NO_PROXY"] == env["no_proxy"] == expected


def test_downloaded_plugins_outlast_the_sandbox(tmp_path):
    def plugins_in(name: str) -> Path:
        (tmp_path / name).mkdir()
        env = prepare_pulumi(PulumiCli(Path("/opt/pulumi"), offline=False), tmp_path / name)
        assert "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION" not in env
        return Path(env["PULUMI_HOME"], "plugins")

    (plugins_in("first") / "resource-kubernetes").mkdir()
    shutil.rmtree(tmp_path / "first")
    assert (plugins_in("second") / "resource-kubernetes").is_dir()


def test_a_source_build_downloads_no_plugins(tmp_path):
    env = prepare_pulumi(PulumiCli(Path("/opt/pulumi"), offline=True), tmp_path)
    assert env["PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION"] == "true"


def test_our_programs_come_first_and_their_neighbours_shadow_nothing(tmp_path):
    theirs = {name: program(tmp_path / "usr" / name) for name in ("kubectl", "pulumi", "openssl", "python3")}
    ours = {name: program(tmp_path / "conda" / name) for name in ("kubectl", "openssl")}
    built = {name: program(tmp_path / "built" / name) for name in ("pulumi", "pulumi-language-python")}

    path = prepare_path(str(tmp_path / "usr"), tmp_path, ours["kubectl"], PulumiCli(built["pulumi"], offline=True))

    def found(name: str) -> Path:
        return Path(shutil.which(name, path=path))

    assert found("kubectl").resolve() == ours["kubectl"]
    assert found("pulumi").resolve() == built["pulumi"]
    assert found("pulumi-language-python") == built["pulumi-language-python"]
    assert found("python3").parent == Path(sys.executable).parent
    assert found("openssl") != ours["openssl"]
    assert theirs["openssl"].parent == Path(path.split(":")[-1])


def test_adding_a_cluster_keeps_what_kubectl_wrote(tmp_path):
    kubeconfig, authority = tmp_path / "kubeconfig", program(tmp_path / "ca.crt")
    Cluster("east", "https://127.0.0.1:1", "a", authority).add_to(kubeconfig)
    edited = yaml.safe_load(kubeconfig.read_text())
    edited["contexts"][0]["context"]["namespace"] = "orders"
    kubeconfig.write_text(yaml.safe_dump(edited))

    Cluster("west", "https://127.0.0.1:2", "b", authority).add_to(kubeconfig)

    config = yaml.safe_load(kubeconfig.read_text())
    assert config["current-context"] == "east"
    assert [entry["context"].get("namespace") for entry in config["contexts"]] == ["orders", None]
    assert kubeconfig.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("contexts", "message"),
    [("east", "pass a list"), ([], "at least one"), (["a", "b", "a"], "'a' is named twice"), ([" "], "empty")],
)
def test_bad_contexts_are_refused_before_anything_starts(contexts, message):
    with pytest.raises(SandboxError, match=message):
        Sandbox(contexts)


@pytest.mark.parametrize("use", [lambda box: box.env, lambda box: box.kubectl("get"), lambda box: box.add_cluster("b")])
def test_a_sandbox_that_is_not_running_says_so(use):
    with pytest.raises(SandboxError, match="not running"):
        use(Sandbox())

import re
from pathlib import Path

import pytest

from ringwright.sandbox import SandboxError, ensure_pulumi
from ringwright.sandbox.pulumi_cli import SOURCE_BUILD, PulumiCli


def fake_pulumi(folder: Path, version: str) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    program = folder / "pulumi"
    program.write_text(f'#!/bin/sh\n: >"${{PULUMI_HOME:-$HOME}}/touched"\necho "{version}"\n')
    program.chmod(0o755)
    return program


@pytest.fixture(autouse=True)
def on_path(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("PULUMI_HOME", raising=False)
    return tmp_path / "bin"


@pytest.fixture(autouse=True)
def downloads(monkeypatch):
    roots = []

    def install(root):
        roots.append(Path(root))
        fake_pulumi(Path(root, "bin"), "v3.272.0")

    monkeypatch.setattr("pulumi.automation.PulumiCommand.install", install)
    return roots


@pytest.mark.parametrize("version", ["v3.249.0", "3.1000.2-alpha", "v4.0.0"])
def test_a_recent_pulumi_on_path_comes_first(on_path, cache, version):
    fake_pulumi(cache / SOURCE_BUILD / "bin", "v3.277.0")
    own = fake_pulumi(on_path, version)
    assert ensure_pulumi() == PulumiCli(own, offline=False)


@pytest.mark.parametrize("version", ["v3.248.9", "v3.99.0", "not a version"])
def test_the_source_build_beats_an_unusable_pulumi(on_path, cache, version):
    built = fake_pulumi(cache / SOURCE_BUILD / "bin", "v3.277.0")
    fake_pulumi(on_path, version)
    assert ensure_pulumi() == PulumiCli(built, offline=True)


def test_the_source_build_stays_offline_when_it_is_on_path(on_path, cache):
    built = fake_pulumi(cache / SOURCE_BUILD / "bin", "v3.277.0")
    on_path.mkdir()
    (on_path / "pulumi").symlink_to(built)
    assert ensure_pulumi().offline


def test_asking_for_the_version_leaves_the_users_home_alone(on_path, tmp_path):
    fake_pulumi(on_path, "v3.249.0")
    ensure_pulumi()
    assert not (tmp_path / "touched").exists()


def test_pulumi_is_downloaded_into_the_cache_once(cache, downloads):
    first, second = ensure_pulumi(), ensure_pulumi()
    [root] = downloads
    assert root.parent == cache
    assert first == second == PulumiCli(root / "bin/pulumi", offline=False)


def test_a_failed_download_gives_the_reason_and_the_ways_out(on_path, monkeypatch):
    def install(root):
        raise OSError("name not known")

    monkeypatch.setattr("pulumi.automation.PulumiCommand.install", install)
    old = fake_pulumi(on_path, "v3.100.0")
    with pytest.raises(SandboxError) as caught:
        ensure_pulumi()
    for part in (f"{old} is not Pulumi 3.249 or later", "name not known", "tools/build-pulumi"):
        assert part in str(caught.value)


def test_the_build_script_fills_the_folder_that_we_look_in():
    script = (Path(__file__).parents[2] / "tools/build-pulumi").read_text()
    version = re.search(r"^CLI=(.+)$", script, re.MULTILINE)[1]
    assert f"pulumi-{version}" == SOURCE_BUILD

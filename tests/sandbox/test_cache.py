import sys
from pathlib import Path
from subprocess import PIPE

import pytest

from ringwright.sandbox import SandboxError, fetch, packages
from ringwright.sandbox.cache import cache_folder, cached
from tests.sandbox.watch import session

FILL_SLOWLY = """
import sys
from ringwright.sandbox.cache import cached

def fill(folder):
    (folder / "half").touch()
    print("filling", flush=True)
    sys.stdin.readline()

cached("entry", fill)
"""


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({"RINGWRIGHT_CACHE": "/own", "XDG_CACHE_HOME": "/xdg"}, "/own"),
        ({"RINGWRIGHT_CACHE": "", "XDG_CACHE_HOME": "/xdg"}, "/xdg/ringwright"),
        ({"RINGWRIGHT_CACHE": "", "XDG_CACHE_HOME": "", "HOME": "/home/ada"}, "/home/ada/.cache/ringwright"),
    ],
)
def test_where_the_cache_is(monkeypatch, variables, expected):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert cache_folder() == Path(expected)


def test_a_second_process_waits_for_the_first_and_reuses_its_work():
    command = [sys.executable, "-c", FILL_SLOWLY]
    with session(command, stdin=PIPE) as first:
        assert first.stdout.readline() == "filling\n"
        with session(command, stderr=PIPE) as second:
            assert second.stderr.readline().startswith("Waiting for another process")
            first.communicate("go on\n")
            assert second.communicate()[0] == ""
            assert second.returncode == 0


def test_what_a_killed_process_left_is_thrown_away(cache):
    with session([sys.executable, "-c", FILL_SLOWLY], stdin=PIPE) as first:
        first.stdout.readline()
        first.kill()
    assert (cache / "entry/half").exists()

    folder = cached("entry", lambda folder: (folder / "whole").touch())

    assert (folder / "whole").exists()
    assert not (folder / "half").exists()


def test_an_unusable_cache_folder_is_explained(cache):
    cache.write_text("a file")
    with pytest.raises(SandboxError, match="set RINGWRIGHT_CACHE"):
        cached("entry", lambda _: None)


def test_each_set_of_packages_is_installed_once(monkeypatch):
    installed = []
    monkeypatch.setattr(packages, "_install", lambda specs, prefix: installed.append(specs))

    folders = [fetch("go-yq==4.53.2"), fetch("go-yq==4.53.2"), fetch("go-yq>=4.53.2")]

    assert installed == [("go-yq==4.53.2",), ("go-yq>=4.53.2",)]
    assert folders[0] == folders[1] != folders[2]
    assert folders[0].name == "bin"


def test_without_py_rattler_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "rattler", None)
    with pytest.raises(SandboxError, match="needs py-rattler, which comes with Ringwright's `sandbox` extra"):
        fetch("go-yq")


def test_a_failed_fetch_is_explained_and_tried_again(monkeypatch, capsys):
    rattler = pytest.importorskip("rattler")

    async def offline(*_, **__):
        raise RuntimeError("no route to host")

    monkeypatch.setattr(rattler, "solve", offline)
    for _ in range(2):
        with pytest.raises(SandboxError, match="Cannot fetch go-yq from conda-forge: no route to host"):
            fetch("go-yq")
    output = capsys.readouterr()
    assert output.out == ""
    assert "Fetching go-yq" in output.err

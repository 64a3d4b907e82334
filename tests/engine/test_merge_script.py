"""The init container's script, run by `sh` with the real yq."""

import os
import subprocess

import pytest
import yaml

from ringwright.manifests.cassandra.merge_script import merge_container
from ringwright.sandbox import fetch

POD = "orders-dc1-r1-sts-1"


@pytest.fixture
def merge(tmp_path):
    """Runs the container's command on files and entries, and returns the process and the files afterwards."""

    def run(files, entries):
        for folder, contents in (("config", files), ("entries", entries)):
            (tmp_path / folder).mkdir()
            for name, text in contents.items():
                (tmp_path / folder / name).write_text(text)
        env = {
            "PATH": f"{fetch('go-yq==4.53.2')}{os.pathsep}{os.defpath}",
            "POD_NAME": POD,
            "CONFIG_DIR": str(tmp_path / "config"),
            "PER_NODE_CONFIG_DIR": str(tmp_path / "entries"),
            "TMPDIR": str(tmp_path),
        }
        process = subprocess.run(merge_container("")["command"], env=env, capture_output=True, text=True, timeout=60)
        return process, {path.name: path.read_text() for path in (tmp_path / "config").iterdir()}

    return run


@pytest.fixture
def merge_one(merge):
    def run(target, entry):
        process, files = merge({"cassandra.yaml": target}, {f"{POD}_cassandra.yaml": entry})
        assert process.returncode == 0, process.stderr
        return files["cassandra.yaml"]

    return run


def test_every_key_of_the_pod_is_merged_into_the_file_that_it_names(merge):
    process, files = merge(
        {"cassandra.yaml": "a: 1\n", "my_own_file.yaml": "b: 1\n", "my": "c: 1\n"},
        {f"{POD}_cassandra.yaml": "a: 2", f"{POD}_my_own_file.yaml": "b: 2"},
    )
    assert process.returncode == 0, process.stderr
    assert files == {"cassandra.yaml": "a: 2\n", "my_own_file.yaml": "b: 2\n", "my": "c: 1\n"}


@pytest.mark.parametrize("pods", [[], [f"{POD}0"], [f"x{POD}", POD[:-1]]])
def test_a_pod_with_no_key_of_its_own_changes_nothing(merge, pods):
    process, files = merge({"cassandra.yaml": "a:    1\n"}, {f"{pod}_cassandra.yaml": "a: 2" for pod in pods})
    assert (process.returncode, files) == (0, {"cassandra.yaml": "a:    1\n"})


def test_mappings_merge_and_all_else_is_replaced(merge_one):
    target = "tls:\n  enabled: false\n  store: a\ndirs: [a, b]\ngone: 1\nkept: 1\n"
    result = yaml.safe_load(merge_one(target, "tls:\n  enabled: true\ndirs: [c]\ngone: null\nnew: 2"))
    assert result == {"tls": {"enabled": True, "store": "a"}, "dirs": ["c"], "gone": None, "kept": 1, "new": 2}


def test_comments_stay(merge_one):
    target = "# Heading\n\n# About a\na: 1 # beside a\nb: 1\n"
    assert merge_one(target, "b: 2") == target.replace("b: 1", "b: 2")


@pytest.mark.parametrize("tokens", [str(-(2**63)), str(2**127 - 1), f"{-(2**63)},-2,{2**63 - 1}", f"0,{2**126}"])
def test_tokens_keep_every_digit(merge_one, tokens):
    assert merge_one("num_tokens: 4\n", f"\ninitial_token: {tokens}") == f"num_tokens: 4\ninitial_token: {tokens}\n"


@pytest.mark.parametrize("empty", ["", "\n", "# nothing yet\n", "---\n"])
def test_an_empty_target_takes_the_entry(merge_one, empty):
    assert yaml.safe_load(merge_one(empty, "a: 1")) == {"a": 1}


@pytest.mark.parametrize("empty", ["", "\n", "# nothing yet\n"])
def test_an_empty_entry_changes_nothing(merge_one, empty):
    assert yaml.safe_load(merge_one("a: 1\n", empty)) == {"a": 1}


@pytest.mark.parametrize(
    ("files", "entry"),
    [
        ({}, "a: 1"),
        ({"file": "-Xms1G\n-Xmx1G\n"}, "a: 1"),
        ({"file": "dc=dc1\nrack=r1\n"}, "a: 1"),
        ({"file": "a: [\n"}, "a: 1"),
        ({"file": "a: 1\n"}, "-Xmx2G"),
        ({"file": "a: 1\n"}, "a: ["),
        ({"file": "a: 1\n"}, "- a"),
        ({"file": "a: 1\n"}, "a: 2\n---\nb: 3\n"),
        ({"file": "a: 1\n---\nb: 1\n"}, "a: 2"),
    ],
)
def test_what_cannot_be_merged_fails_the_container_and_is_left_alone(merge, files, entry):
    process, after = merge(files, {f"{POD}_file": entry})
    assert (process.returncode, after) == (1, files)
    assert "Cannot merge" in process.stderr

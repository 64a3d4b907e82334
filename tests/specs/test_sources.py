"""Files, folders and globs."""

from pathlib import Path

import pytest

from ringwright.model.findings import Findings
from ringwright.specs.sources import read_files


@pytest.fixture(autouse=True)
def tree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("d/b.yml", "d/a.yaml", "d/c.JSON", "d/.hidden.yaml", "d/notes.txt", "d/sub/e.yaml", "x[1].yaml"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(f'{{"is": "{Path(name).stem}"}}')
    Path("empty").mkdir()
    Path("link.yaml").symlink_to("d/a.yaml")
    Path("loop.yaml").symlink_to("loop.yaml")


@pytest.mark.parametrize(
    ("patterns", "found"),
    [
        (["d"], ["a", "b", "c"]),
        (["d/*.y*ml"], ["a", "b"]),
        (["d/**/*.yaml"], ["a", "e"]),
        (["d/notes.txt"], ["notes"]),
        (["x[1].yaml"], ["x[1]"]),
        (["~/d/a.yaml"], ["a"]),
        (["d/b.yml", "d", "link.yaml"], ["b", "a", "c"]),
    ],
)
def test_each_file_is_read_once_in_a_fixed_order(patterns, found):
    findings = Findings()
    assert [data["is"] for data, _ in read_files(patterns, findings)] == found
    assert findings == Findings()


@pytest.mark.parametrize(
    "pattern", ["d/*.yamll", "absent", "empty", "", "~no-such-user/a", "loop.yaml", "a" * 300, "a\0"]
)
def test_a_pattern_that_gives_no_file_is_refused_even_beside_one_that_does(pattern):
    findings = Findings()
    assert len(read_files([pattern, "d/a.yaml"], findings)) == 1
    assert [problem.rule for problem in findings.problems] == ["no-file"]

from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def cache(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    """An empty cache, so that no test here sees or spoils the real one."""
    monkeypatch.setenv("RINGWRIGHT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"

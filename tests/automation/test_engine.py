import pytest

from ringwright.automation.engine import Workspace


@pytest.mark.parametrize(("command", "skipped"), [("preview", "true"), ("up", ""), ("destroy", "")])
def test_only_a_preview_goes_without_checkpoints(tmp_path, monkeypatch, command, skipped):
    monkeypatch.delenv("PULUMI_SKIP_CHECKPOINTS", raising=False)
    (tmp_path / "pulumi").write_text('#!/bin/sh\nprintf %s "$PULUMI_SKIP_CHECKPOINTS" >seen\n')
    (tmp_path / "pulumi").chmod(0o755)

    Workspace(tmp_path, "shop", "dev", {"PATH": str(tmp_path)}).run([command])

    assert (tmp_path / "seen").read_text() == skipped

"""`ringwright plan` and `ringwright drift`. They import what they need when they run, to keep `--help` quick."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal, get_args

from cyclopts import Parameter

from ringwright.model.errors import Problem, Refused

FAILED, REFUSED, FLAGGED = 1, 2, 3

StackName = Annotated[str | None, Parameter(name=["--stack", "-s"], help="Defaults to the selected stack.")]
Folder = Annotated[Path, Parameter(name=["--cwd", "-C"], help="The Pulumi project's folder.")]
MetricsFile = Annotated[Path | None, Parameter(help="Add this run to a file of Prometheus metrics.")]


def plan(
    *,
    stack: StackName = None,
    cwd: Folder = Path(),
    output: Annotated[
        Literal["text", "markdown", "json"], Parameter(name=["--output", "-o"], help="Markdown fits a GitHub comment.")
    ] = "text",
    fail_on: Annotated[
        list[str] | None,
        Parameter(help="Exit 3 if the plan does any of these: `replace,delete,restart`.", negative=()),
    ] = None,
    offline: Annotated[bool, Parameter(help="Skip the live checks and the refresh.", negative=())] = False,
    metrics_file: MetricsFile = None,
) -> int:
    """Preview a stack, and say what the change means for the database.

    Exits 2 when `up` would be refused, and 1 when the live checks could not run.
    """
    from ringwright import automation
    from ringwright.cli.json_output import plan_json
    from ringwright.cli.markdown import plan_markdown
    from ringwright.cli.text import plan_text

    forbidden = _hazards(fail_on or [], offline)
    try:
        report = automation.plan(automation.ProjectStack(stack, cwd), offline=offline, metrics_file=metrics_file)
        found = sorted(report.hazards & forbidden)
        status, complaint = (FLAGGED, f"--fail-on: this plan would {' and '.join(found)}") if found else (0, "")
    except automation.PlanRefused as refusal:
        report, status = refusal.plan, REFUSED
        complaint = "`up` would be refused" if output == "text" else str(refusal)
    except automation.PlanUnchecked as error:
        report, status, complaint = error.plan, FAILED, str(error)
    _remark("notice", report.notices)
    _remark("warning", report.warnings)
    _write({"text": plan_text, "markdown": plan_markdown, "json": plan_json}[output](report))
    if complaint:
        print(complaint, file=sys.stderr)
    return status


def drift(
    *,
    stack: StackName = None,
    cwd: Folder = Path(),
    output: Annotated[Literal["text", "json"], Parameter(name=["--output", "-o"], help="The format.")] = "text",
    metrics_file: MetricsFile = None,
) -> int:
    """Compare a stack with its clusters, field by field, and change nothing.

    Exits 3 when something has drifted.
    """
    from ringwright import automation
    from ringwright.cli.json_output import drift_json
    from ringwright.cli.text import drift_text

    report = automation.drift(automation.ProjectStack(stack, cwd), metrics_file=metrics_file)
    _remark("notice", report.notices)
    _write(drift_json(report) if output == "json" else drift_text(report))
    return FLAGGED if report.drifted else 0


def _hazards(values: list[str], offline: bool) -> set[str]:
    from ringwright.automation.results import Hazard

    given = {word.strip() for value in values for word in value.split(",")}
    if unknown := sorted(given - set(get_args(Hazard))):
        raise Refused([Problem("usage", f"--fail-on names {unknown[0]!r}", f"use {', '.join(get_args(Hazard))}")])
    if given and offline:
        message = "--fail-on needs the live checks, which find replacements and restarts"
        raise Refused([Problem("usage", message, "drop --offline")])
    return given


def _remark(label: str, texts: Iterable[str]) -> None:
    from ringwright.cli.wording import printable

    for text in texts:
        print(f"{label}: {printable(text)}", file=sys.stderr)


def _write(text: str) -> None:
    sys.stdout.buffer.write(text.encode())
    sys.stdout.flush()

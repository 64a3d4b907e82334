"""The `ringwright` command."""

import os
import sys
from collections.abc import Sequence
from importlib.metadata import version

from cyclopts import App, CycloptsError

from ringwright.cli.documents import render, schema
from ringwright.cli.sandbox import sandbox
from ringwright.cli.stacks import FAILED, REFUSED, drift, plan
from ringwright.cli.status import status
from ringwright.model.errors import Refused, RingwrightError

INTERRUPTED = 130

app = App(
    name="ringwright",
    help="A database's Kubernetes objects under `pulumi up`, with no operator.",
    version=lambda: version("ringwright"),
    result_action="return_value",
)
for command in (plan, drift, status, render, schema, sandbox):
    app.command(command)


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        code = app(sys.argv[1:] if arguments is None else arguments, exit_on_error=False)
        sys.stdout.flush()
    except CycloptsError:
        return REFUSED
    except RingwrightError as error:
        print(error, file=sys.stderr)
        return REFUSED if isinstance(error, Refused) else FAILED
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # The reader, such as `head`, has all it wants. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED
    return code if isinstance(code, int) else 0

"""`python -m tools.bench [--runs N] [ROW...]`"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from ringwright.sandbox import Sandbox
from tools.bench import rows
from tools.bench.stacks import ROOT

IN_THE_SANDBOX = {"1": rows.one, "50": rows.fifty, "500": rows.five_hundred}

parser = argparse.ArgumentParser(description="Print each benchmark's median beside its peer's, as a Markdown table.")
parser.add_argument("rows", nargs="*", metavar="ROW", help="1, 50, 500 or ring, which needs root; all by default")
parser.add_argument("--runs", type=int, default=3)
arguments = parser.parse_args()
if unknown := set(arguments.rows) - {*IN_THE_SANDBOX, "ring"}:
    parser.error(f"unknown rows: {', '.join(sorted(unknown))}")

print("| Work | Ringwright | Against | That took | Ratio | At most | |\n|---|---|---|---|---|---|---|", flush=True)
for row in arguments.rows or [*IN_THE_SANDBOX, "ring"]:
    if row == "ring":
        if code := subprocess.run(
            [ROOT / "tools" / "node", "--", sys.executable, "-m", "tools.bench.founding"]
        ).returncode:
            sys.exit(code)
    else:
        with Sandbox() as box, tempfile.TemporaryDirectory() as scratch:
            IN_THE_SANDBOX[row](box.env, Path(scratch), arguments.runs)

"""A stack for each pull request: `python environment.py open 42` on each push, and `close 42` at the end."""

import argparse
import sys
from pathlib import Path

from ringwright import RingwrightError, automation


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["open", "close"])
    parser.add_argument("number", type=int)
    arguments = parser.parse_args()
    stack = automation.ProjectStack(f"pr-{arguments.number}", Path(__file__).parent, create=True)
    try:
        if arguments.action == "open":
            update = automation.up(stack, on_event=print)
            print(f"Deployed to the namespace {update.outputs['namespace']}")
        else:
            automation.destroy(stack, remove=True, on_event=print)
    except RingwrightError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()

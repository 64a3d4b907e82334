"""The exception that stops a Pulumi program."""

import pulumi

from ringwright.model.errors import Refused


class RefusedRun(Refused, pulumi.RunError):
    """Pulumi prints a `RunError` with no traceback, and deletes nothing after one.

    Merely logging an error would not do: the run would go on, and delete the children that were never registered.
    """

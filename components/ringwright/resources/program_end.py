"""Tells when the program has declared all its components, and whether it got that far."""

import asyncio
import contextlib
import sys
from typing import Any

import pulumi

# An async program may wait for one of our outputs before it ends, so the wait for its end is limited.
PATIENCE_SECONDS = 10


class ProgramEnd:
    """The event loop runs during a synchronous invoke, so being scheduled does not mean that the program has ended.

    The SDK has no hook for the end. But the last thing that it does for a program, failed or not, is to register the
    stack's outputs.
    """

    def __init__(self, stack: pulumi.Resource) -> None:
        self.failure: Exception | None = None
        self._ended = asyncio.Event()
        if getattr(stack, "_outputs_registered", True):
            self._ended.set()
            return
        register_outputs = stack.register_outputs  # type: ignore[attr-defined]

        def register_and_tell(outputs: Any) -> None:
            in_flight = sys.exception()
            self.failure = in_flight if isinstance(in_flight, Exception) else None
            self._ended.set()
            register_outputs(outputs)

        stack.register_outputs = register_and_tell  # type: ignore[attr-defined]

    async def wait(self) -> None:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._ended.wait(), PATIENCE_SECONDS)

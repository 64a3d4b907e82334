"""How the sandbox fails."""

from ringwright.model.errors import RingwrightError


class SandboxError(RingwrightError):
    """A program could not be fetched, started or run. The message says which, and why."""

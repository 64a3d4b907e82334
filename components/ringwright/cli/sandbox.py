"""`ringwright sandbox`."""

from typing import Annotated

from cyclopts import Parameter


def sandbox(
    *command: Annotated[str, Parameter(help="The command and its arguments, after `--`.")],
    context: Annotated[
        list[str] | None,
        Parameter(
            help="Start a control plane under this context name. Repeat it for several; the first is the current "
            "one. Without it there is one, named `sandbox`.",
            negative=(),
        ),
    ] = None,
) -> int:
    """Run a command against a throwaway local Kubernetes and Pulumi backend.

    The command finds `pulumi` and `kubectl` on PATH, set up for a real API server that has no nodes. Your own
    kubeconfig and Pulumi login are left alone. When the command ends, everything is removed and its exit status is
    returned. For example: `ringwright sandbox -- kubectl get namespaces`.
    """
    from ringwright.sandbox import Sandbox, SandboxError
    from ringwright.sandbox.box import DEFAULT_CONTEXTS
    from ringwright.sandbox.command import exiting_on_signals, run_command

    if not command:
        raise SandboxError("No command was given. Try: ringwright sandbox -- kubectl get namespaces")
    with exiting_on_signals(), Sandbox(context or DEFAULT_CONTEXTS) as box:
        return run_command(command, box.env)

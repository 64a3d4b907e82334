"""Components' outputs, as typed attributes."""

from collections.abc import Awaitable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, cast

import pulumi

from ringwright.model.objects import Hidden

T = TypeVar("T")


def as_output(value: Awaitable[T] | pulumi.Output[T]) -> pulumi.Output[T]:
    return cast(pulumi.Output[T], pulumi.Output.from_input(cast(Any, value)))


def as_inputs(value: Any, stand_in: str | None) -> Any:
    """Makes credentials secret, and marks as unknown all text that holds the stand-in for a namespace."""
    if isinstance(value, Hidden):
        return pulumi.Output.secret(value.text)
    if isinstance(value, Mapping):
        return {key: as_inputs(item, stand_in) for key, item in value.items()}
    if isinstance(value, list):
        return [as_inputs(item, stand_in) for item in value]
    return pulumi.UNKNOWN if stand_in and isinstance(value, str) and stand_in in value else value


@dataclass(frozen=True)
class Values:
    """Hides the outputs from Pulumi's search for unknowns, so that one unknown output leaves the others known."""

    by_name: Mapping[str, Any]


class HasOutputs:
    _values: pulumi.Output[Values]

    def _within(self, *path: str) -> pulumi.Output[Values]:
        def descend(values: Values) -> Values:
            for step in path:
                values = Values(values.by_name[step])
            return values

        return self._values.apply(descend)


class Out(Generic[T]):
    """An output, made when it is first used. It resolves once the component's children exist, and depends on them."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: HasOutputs | None, owner: type) -> pulumi.Output[T]:
        if instance is None:
            return self  # type: ignore[return-value]
        return instance._values.apply(lambda values: as_output(cast(Any, values.by_name.get(self._name))))


class ServiceOutputs(HasOutputs):
    service_names = Out[Mapping[str, str]]()
    """Each Service's name, by its role."""
    dns_names = Out[Mapping[str, str]]()
    """Each Service's name in cluster DNS, by its role."""
    pod_labels = Out[Mapping[str, Mapping[str, str]]]()
    """The labels that a pod must carry for a Service to select it, by the Service's role."""

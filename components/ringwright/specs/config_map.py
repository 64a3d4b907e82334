"""A ConfigMap among the documents, which is deployed when a `perNodeConfigMapRef` names it."""

import re
from typing import Annotated

from ringwright.specs.base import Spec
from ringwright.specs.types import Boolean, Text, must

DataKey = Annotated[
    Text,
    must(
        re.compile(r"(?!\.\.|\.$)[-._a-zA-Z0-9]{1,253}").fullmatch,
        "is not a ConfigMap key",
        "use letters, digits, '-', '_' and '.'",
    ),
]


class ConfigMapSpec(Spec):
    data: dict[DataKey, Text] = {}
    binary_data: Annotated[dict[DataKey, Text], must(lambda data: not data, "cannot be merged", "use `data`")] = {}
    immutable: Annotated[Boolean, must(lambda on: not on, "forbids updates in place", "remove it")] = False

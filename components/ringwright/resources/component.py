"""What all components share: they wait at the gate, then register their children and outputs.

Children are registered after the verdict, not in the constructor. Which ones exist, and under which names, depends on
the other components and on the survey: a seed Service is shared, tokens are remembered, a namespace may be an Output.
"""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Generic, TypeVar

import pulumi

from ringwright.model.findings import Findings
from ringwright.model.objects import Wanted
from ringwright.model.origin import Origin
from ringwright.resources.args import Args, Placement
from ringwright.resources.deployment import Deployment
from ringwright.resources.gate import Admission, Gate
from ringwright.resources.outputs import HasOutputs, Values, as_output
from ringwright.resources.placement import Request
from ringwright.specs.base import Spec
from ringwright.specs.documents import SPECS, Document
from ringwright.specs.validation import validate

A = TypeVar("A", bound=Args)


def component_type(name: str) -> str:
    return f"ringwright:index:{name}"


class _AllChildren(pulumi.Resource):
    """Stands in for children that are not registered yet.

    For `depends_on=[component]` the SDK awaits the URN of each child that the component has at that moment. This URN
    is the component's own, held back until all children exist; the engine extends that dependency to them.
    """

    def __init__(self, urn: Callable[[], pulumi.Output[str]]) -> None:
        super().__init__("", "", custom=False, dependency=True)
        self._urn = urn

    @property
    def urn(self) -> pulumi.Output[str]:
        return self._urn()


class Component(pulumi.ComponentResource, HasOutputs, Generic[A]):
    _TYPE: ClassVar[str]
    _KIND: ClassVar[str]
    _IS_PART: ClassVar[bool] = False

    def __init__(self, name: str, args: A | Mapping[str, Any], opts: pulumi.ResourceOptions | None = None) -> None:
        """`args` may also be a document's `spec` as a dict, with `namespace` and `name` added if need be."""
        super().__init__(component_type(self._TYPE), name, None, opts)
        gate, findings = Gate.of_stack(), Findings()
        document, placement = self._document(name, args, findings)
        gate.report(findings)
        self._document_spec = document.spec if document else None
        self._namespace = placement.namespace
        self._parents: dict[tuple[str, str], pulumi.ComponentResource] = {}
        depends_on = opts.depends_on if opts else None
        given = depends_on if isinstance(depends_on, Sequence) else [depends_on]
        provider = self.get_provider("kubernetes:core/v1:Service")
        request = Request(document, placement.namespace, provider, placement.providers, given) if document else None
        admission = gate.wait(request)
        self._values = as_output(self._deploy(admission)).apply(lambda deployed: deployed())
        self._childResources.add(_AllChildren(lambda: self._values.apply(lambda _: self.urn)))

    @property
    def outputs(self) -> pulumi.Output[Mapping[str, Any]]:
        """All outputs by name, to export in one go."""
        return self._values.apply(lambda values: dict(values.by_name))

    def _document(self, name: str, args: Any, findings: Findings) -> tuple[Document[Spec] | None, Placement]:
        if isinstance(args, Document):
            return args, Placement(namespace=args.namespace)
        origin, model = Origin(f'{self._TYPE} "{name}"'), SPECS[self._KIND]
        spec: Spec | None
        refused: frozenset[str | int] = frozenset()
        if isinstance(args, model):
            spec, placement = args, args if isinstance(args, Placement) else None
        elif isinstance(args, Mapping):
            ours = {key: value for key, value in args.items() if key in Placement.model_fields}
            placement, problems = validate(Placement, ours, origin, snake_case=True)
            spec, faults = validate(model, {key: args[key] for key in args if key not in ours}, origin, ("spec",), True)
            findings.problems += problems + faults
            refused = frozenset(step for fault in faults for step in fault.path)
        else:
            message = f"was given a value of type {type(args).__name__}"
            findings.problems.append(origin.problem("value", (), message, "pass its own Args, or the spec as a dict"))
            spec, placement = None, None
        placement = placement or Placement()
        if spec is None:
            return None, placement
        document = Document(self._KIND, placement.name or name, "default", spec, origin, refused_fields=refused)
        part = self._TYPE if self._IS_PART else ""
        return replace(document, annotations=placement.annotations, status=placement.status, only_part=part), placement

    async def _deploy(self, pending: asyncio.Future[Admission]) -> Callable[[], pulumi.Output[Values]]:
        deployment = Deployment(self, await pending, self._namespace, self._parent_of)
        outputs = await deployment.run()
        self.register_outputs(outputs)
        urns = [child.urn for child in deployment.children.values()]
        return lambda: pulumi.Output.all(*urns).apply(lambda _: Values(outputs))

    def _parent_of(self, wanted: Wanted) -> pulumi.Resource:
        """Files a child under its datacenter and its smaller component, where this component is more than those.

        These parents register no outputs: they have none, and each call would cost a write of the whole state.
        """
        parent: pulumi.Resource = self
        name = self.pulumi_resource_name
        levels = [] if self._IS_PART or not wanted.part else [wanted.part]
        if self._KIND == "K8ssandraCluster":
            name, levels = f"{name}/{wanted.datacenter}", ["CassandraDatacenter", *levels]
        for level in levels:
            if (name, level) not in self._parents:
                opts = pulumi.ResourceOptions(parent=parent)
                self._parents[name, level] = pulumi.ComponentResource(component_type(level), name, None, opts)
            parent = self._parents[name, level]
        return parent

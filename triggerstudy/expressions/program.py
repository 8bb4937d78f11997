"""From the nodes that a study asks for to the program that computes them."""

from dataclasses import replace

from triggerstudy.base.errors import Place
from triggerstudy.expressions.graph import Node
from triggerstudy.expressions.guards import guarded
from triggerstudy.expressions.sharing.positions import with_shared_positions
from triggerstudy.expressions.sharing.rewrite import with_shared_work
from triggerstudy.expressions.sharing.scales import with_late_scales
from triggerstudy.expressions.steps import Output, Program, Slot, Spare, Values, constant_value, program_of

__all__ = ["Program", "ProgramBuilder", "Slot", "Values", "constant_value"]


class ProgramBuilder:
    """Collects the nodes whose values are wanted. What they share is computed once."""

    def __init__(self) -> None:
        self._slots: dict[Node, Slot] = {}
        self._outputs: list[Output] = []

    def add(self, root: Node, place: Place | None = None) -> Slot:
        """Asks for a node's values. Errors in its evaluation are reported at `place`."""
        root = guarded(root)
        if root not in self._slots:
            self._slots[root] = len(self._outputs)
            self._outputs.append(Output(root, place))
        return self._slots[root]

    def build(self) -> Program:
        roots = with_late_scales(with_shared_positions(list(self._slots)))
        as_written = program_of([Output(root, output.place) for root, output in zip(roots, self._outputs)])
        new_roots = with_shared_work(roots)
        if new_roots == roots:
            return as_written
        shared = program_of([Output(root, output.place) for root, output in zip(new_roots, self._outputs)])
        return replace(shared, inputs=as_written.inputs, unshared=Spare(as_written))

"""Values event by event: of an expression, and the events on which two selections disagree."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from triggerstudy.base.errors import Place, Text
from triggerstudy.config.lumi_mask import BLOCK_NAMES, EVENT_NAMES, RUN_NAMES
from triggerstudy.expressions import graph
from triggerstudy.expressions.graph import Node
from triggerstudy.expressions.program import Slot, Values
from triggerstudy.expressions.terms import Misuse
from triggerstudy.measurements.events.result import EventList
from triggerstudy.measurements.menus.spec import full_menu, prescales_of
from triggerstudy.run.booking import PlanBuilder
from triggerstudy.run.entries import Entries, Tally
from triggerstudy.run.event_loop import SampleTally


@dataclass(frozen=True)
class _ValueCounter:
    fields: dict[str, tuple[Slot, Slot | None]]  # values, and presence if they may be missing; "" if not objects
    owner: Slot | None

    def count(self, values: Values, events: Entries) -> Tally:
        import awkward as ak

        columns = {}
        for name, (slot, present) in self.fields.items():
            columns[name] = ak.Array(values[slot])
            if present is not None:
                columns[name] = ak.mask(columns[name], values[present])
        array = columns[""] if "" in columns else ak.zip(columns)
        if self.owner is not None:
            array = ak.unflatten(array, np.bincount(values[self.owner], minlength=events.size))
        entries = events.pick(np.arange(events.size)) + events.first_entry
        return {("values",): [(entries, ak.to_packed(array[entries - events.first_entry]))]}


def add_expression(text: Text, builder: PlanBuilder) -> None:
    term = builder.compiler.term(text)
    nodes: dict[str, Node] = {} if term.fields else {"": term.number}
    for name in sorted(term.fields.names) if term.fields else ():
        try:
            nodes[name] = term.objects.get(name)
        except Misuse:
            continue  # a field of a type that expressions cannot use

    def slots(node: Node) -> tuple[Slot, Slot | None]:
        node = graph.spread(node, term.size)
        stored = graph.is_stored(node)
        present = graph.TRUE if stored else graph.is_present(node)
        values = builder.program.add(graph.unwrap(node)[0], text.place)
        return values, None if present is graph.TRUE else builder.program.add(present, text.place)

    owner = builder.program.add(term.axis.owner, text.place) if term.axis else None
    builder.counters.append(_ValueCounter({name: slots(node) for name, node in nodes.items()}, owner))


def values_of(sample: SampleTally) -> Any:
    import awkward as ak

    # A labelled sample was read in two parts, whose events are put back in their stored order.
    pieces = list(zip(*(sample.tally[role, "values"] for role in sample.inputs.compiled.plan.roles)))
    arrays = [
        parts[0][1]
        if len(parts) == 1
        else ak.concatenate([p[1] for p in parts])[np.concatenate([p[0] for p in parts]).argsort()]
        for parts in pieces[len(pieces) > 1 :]
    ]
    return ak.concatenate(arrays)


@dataclass(frozen=True)
class _DisagreementCounter:
    selections: tuple[Slot, Slot]
    numbers: tuple[Slot | None, ...]

    def count(self, values: Values, events: Entries) -> Tally:
        first, second = (values[slot] for slot in self.selections)
        rows = events.where(first != second).pick(np.arange(events.size))
        numbers = [[None] * len(rows) if slot is None else values[slot][rows].tolist() for slot in self.numbers]
        entries = (rows + events.first_entry).tolist()
        return {("events",): list(zip([events.identity] * len(rows), entries, *numbers, first[rows].tolist()))}


def _selection(name: str, builder: PlanBuilder) -> Node:
    study = builder.study
    if name in study.cuts:
        return builder.compiler.condition(study.cuts[Text(name)])
    for key in study.menus:
        menu = full_menu(study, key)
        switched_on = [path for path, chance in zip(menu.paths.values(), prescales_of(menu).effective) if chance]
        paths = {key: switched_on} | {f"{key}/{path_name}": [path] for path_name, path in menu.paths.items()}
        if name in paths:
            compiler = builder.compiler_for(menu)
            return graph.spread(graph.any_of(builder.path(menu, path, compiler) for path in paths[name]), graph.EVENTS)
    return builder.compiler.condition(Text(name, Place("selection")))


def add_disagreement(first: str, second: str, builder: PlanBuilder) -> None:
    add = builder.program.add
    numbers = (builder.stored_number(names) for names in (RUN_NAMES, BLOCK_NAMES, EVENT_NAMES))
    selections = add(_selection(first, builder), Place(first)), add(_selection(second, builder), Place(second))
    builder.counters.append(
        _DisagreementCounter(selections, tuple(add(graph.unwrap(n)[0]) if n else None for n in numbers))
    )


def event_list(first: str, second: str, samples: list[SampleTally]) -> EventList:
    rows = []
    for sample in samples:
        files = {file.header.identity: file.source.name for file in sample.inputs.files}
        for role in sample.inputs.compiled.plan.roles:
            for identity, entry, run, block, event, is_first in sample.tally[role, "events"]:
                rows.append(
                    (str(sample.inputs.name), run, block, event, first if is_first else second, files[identity], entry)
                )
    names = ("sample", "run", "lumi block", "event", "passes only", "file", "entry")
    return EventList(first, second, {name: [row[i] for row in rows] for i, name in enumerate(names)})

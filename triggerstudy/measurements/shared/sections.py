"""What every report of a study has: its expressions, its inputs, its notes and the study itself."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from triggerstudy.config.writing import as_text
from triggerstudy.display.section import Answer, Expression, Layout, Section, long_parts_of
from triggerstudy.display.table import Table
from triggerstudy.measurements.shared.input_tables import method_note, sample_tables
from triggerstudy.measurements.shared.record import Record
from triggerstudy.run.sample_records import Samples

_KINDS_OF_NAMES = ("parameter", "define", "correction")
_PRESCALES = ("prescale", "seed prescale")
_LONGEST_PART_IN_A_ROW = 60


def expressions_of(
    definitions: Mapping[str, Mapping[str, str]], moved: Collection[str] = (), with_prescales: bool = True
) -> dict[str, Expression]:
    """Those of cuts or paths, by name. The values of the parameters in `moved` are left out, since they vary."""
    left_out = {"cut", "group", *(f"parameter {name}" for name in moved)}
    if not with_prescales:
        left_out.add("prescale")
    return {name: _expression(definition, left_out) for name, definition in definitions.items()}


def _expression(definition: Mapping[str, str], left_out: Collection[str]) -> Expression:
    expression = Expression(definition["cut"])
    for label, text in definition.items():
        if label in left_out or (label in _PRESCALES and text == "1"):
            continue
        kind, _, name = label.partition(" ")
        if kind not in _KINDS_OF_NAMES:
            expression.parts.append(f"{label}: {text}")
        elif len(text) <= _LONGEST_PART_IN_A_ROW:
            expression.parts.append(f"{name} = {text}")
        else:
            expression.long_parts.append(f"{name} = {text}")
    return expression


def expressions_table(name: str, title: str, heading: str, expressions: Mapping[str, Expression]) -> Table:
    """For a report that has no line of figures for each cut or path."""
    rows = [{heading: own, "Expression": each.text, "With": "; ".join(each.parts)} for own, each in expressions.items()]
    return Table.of(name, title, rows, long_parts_of(expressions))


def study_layout(
    record: Record, title: str, answers: list[Answer], sections: list[Section], verdict: str = ""
) -> Layout:
    """A report of these answers and sections, followed by where they came from."""
    layout = Layout(title, answers, sections, verdict=verdict, notices=record.notes)
    return with_inputs(layout, {"": record})


def with_inputs(layout: Layout, runs: Mapping[str, Record]) -> Layout:
    """The report with each run's samples, kind of intervals, files and study. A single run has the label ""."""
    tables = []
    appendices = {}
    for label, record in runs.items():
        of_run = f" of {label}" if label else ""
        for table in sample_tables(record.samples):
            tables.append(replace(table, name=f"{table.name}{of_run}", title=f"{table.title}{of_run}"))
        appendices[f"Files{of_run}"] = _file_list(record.samples)
        appendices[f"The study{of_run}"] = as_text(record.definition)
    methods = {label: method_note(record) for label, record in runs.items()}
    origins = {label: f"triggerstudy {record.version}, {record.created}" for label, record in runs.items()}
    return replace(
        layout,
        sections=[*layout.sections, Section("Inputs", tables)],
        method=f"{_said_once(methods, ' ')} εB is the background's efficiency.".lstrip(),
        appendices=appendices,
        footer=_said_once(origins, "; "),
    )


def _said_once(texts: Mapping[str, str], separator: str) -> str:
    """The text that all runs have, or else each run's after its label."""
    if len(set(texts.values())) == 1:
        return next(iter(texts.values()))
    return separator.join(f"{label}: {text}" for label, text in texts.items())


def _file_list(samples: Samples) -> str:
    lines = []
    for name, sample in samples.items():
        lines.append(name)
        for file in sample.files:
            location = f"{file.path}:{file.tree}" if file.tree else file.path
            lines.append(f"  {location}  ({file.entries:,} entries)")
    return "\n".join(lines)

"""Makes docs/api.md from the signatures and docstrings. Run it after changing one: python tests/api_page.py"""

import dataclasses
import inspect
import re
import textwrap
import types
import typing
from pathlib import Path

import numpy as np

import triggerstudy
from triggerstudy.display.shown import Named, Shown
from triggerstudy.display.table import Table
from triggerstudy.measurements.curves.result import Curves
from triggerstudy.measurements.cuts.result import Cuts
from triggerstudy.measurements.events.result import EventList
from triggerstudy.measurements.histograms.result import Histograms
from triggerstudy.measurements.menus.result import Menus
from triggerstudy.measurements.shared.performance import Performance
from triggerstudy.measurements.shared.record import Record
from triggerstudy.measurements.turn_ons.result import TurnOns
from triggerstudy.stats.estimate import Band, Estimate
from triggerstudy.study.checked import Checked, SampleSize
from triggerstudy.study.contents import Contents
from triggerstudy.study.slices import Categories, Measured, Variations
from triggerstudy.study.sliders import Sliders
from triggerstudy.study.translation import WrittenMenu

PAGE = Path(__file__).parent.parent / "docs/api.md"
OPENING = """\
# Python reference

<!-- Made by `python tests/api_page.py`. To change this page, change the docstrings and run that. -->

This page lists every public name, with the text that `help()` gives for it. For examples, see the
[tutorial](tutorial.md#8-the-same-from-python) and [Commands and Python](usage.md#python).

`triggerstudy` holds the functions, and the classes {classes}.
The other classes are parts of results, which you never make yourself. For example, `results.cuts` is a [Cuts](#cuts),
its `selection` is a [Performance](#performance), and the `efficiency` of that is an [Estimate](#estimate).
"""

# Each section also gets the classes that its own classes hold.
SECTIONS = {
    "Studies": [triggerstudy.Study, Sliders, Checked, SampleSize, Contents, triggerstudy.StudyError],
    "What every result can do": [Shown, Named, Record, Table],
    "Figures": [Estimate, Band, Performance],
    "Runs": [triggerstudy.Results, Measured, Cuts, Curves, Histograms, Categories, Variations],
    "Menus and comparisons": [Menus, triggerstudy.Comparison, EventList, WrittenMenu],
    "Turn-on curves": [TurnOns],
    "Optimisations and scans": [triggerstudy.Optimization, triggerstudy.GridScan],
}

# What the package's folders need of each other, and users do not.
INTERNAL = {
    "PlotStyle",
    "Interval",
    "Marked",
    "Priorities",
    "Quantity",
    "Band.of",
    "Comparison.plot_style",
    "Record.plot_style",
    "SampleRecord.remarks",
    "Samples.caveats_of_inputs",
    "ScannedSelection.of",
    "Table.of",
    "Table.with_notes",
    "Table.with_priorities",
    "Table.with_users_names",
    "TurnOn.histogram",
}
PLAIN_TYPES = {str: "text", float: "number", int: "integer", bool: "bool", np.ndarray: "array", Path: "path"}
WIDTH = 120


@dataclasses.dataclass
class Docstring:
    prose: str
    arguments: dict
    attributes: dict


def docstring_of(thing):
    """Takes the lists under "Args:" and "Attributes:" out of the prose."""
    prose = inspect.cleandoc(thing.__doc__ or "") + "\n"
    lists = {"Args": {}, "Attributes": {}}
    for heading, entries in lists.items():
        found = re.search(rf"^{heading}:\n((?: .*\n)*)", prose, re.MULTILINE)
        if found:
            prose = prose.replace(found[0], "")
            for name, text in re.findall(r"^ {4}(\w+): (.*(?:\n {8}.*)*)", found[1], re.MULTILINE):
                entries[name] = " ".join(text.split())
    return Docstring(prose.strip(), lists["Args"], lists["Attributes"])


def is_shown_here(kind):
    is_ours = inspect.isclass(kind) and kind.__module__.startswith("triggerstudy")
    return is_ours and kind.__name__ not in INTERNAL


def fields_of(cls):
    """The types of the public fields that it does not inherit."""
    if not dataclasses.is_dataclass(cls) and not issubclass(cls, tuple):
        return {}
    hints = typing.get_type_hints(cls)
    fields = {}
    for name in inspect.get_annotations(cls):
        if not name.startswith("_") and f"{cls.__name__}.{name}" not in INTERNAL:
            fields[name] = hints[name]
    return fields


def members_of(cls):
    """The type of the values, if it is a dict."""
    for base in vars(cls).get("__orig_bases__", ()):
        if typing.get_origin(base) is Named:
            return typing.get_args(base)[0]
    return None


def classes_in(hint):
    if is_shown_here(hint):
        return [hint]
    found = []
    for argument in typing.get_args(hint):
        found += classes_in(argument)
    return found


def with_parts(classes, placed):
    """Each class, followed by those of its bases and parts that have no place yet."""
    ordered = []
    for cls in classes:
        ordered.append(cls)
        related = [base for base in cls.__bases__ if issubclass(base, Shown)]
        for hint in [members_of(cls), *fields_of(cls).values()]:
            related += classes_in(hint)
        new = [part for part in dict.fromkeys(related) if part not in placed]
        placed.update(new)
        ordered += with_parts(new, placed)
    return ordered


def link(cls):
    return f"[{cls.__name__}](#{cls.__name__.lower()})"


def in_words(hint):
    container = typing.get_origin(hint)
    arguments = typing.get_args(hint)
    if container in (typing.Union, types.UnionType):
        return " or ".join(dict.fromkeys(in_words(argument) for argument in arguments))
    if container is dict:
        return f"dict of {in_words(arguments[1])}"
    if container is list:
        return f"list of {in_words(arguments[0])}"
    if hint is type(None):
        return "None"
    if is_shown_here(hint):
        return link(hint)
    return PLAIN_TYPES.get(container or hint, "values")


def table(headings, rows):
    if not rows:
        return ""
    lines = [f"| {' | '.join(headings)} |", "|---" * len(headings) + "|"]
    for row in rows:
        cells = [escaped(cell).replace("|", r"\|") for cell in row]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def escaped(text):
    """Markdown would set what lies between two dollar signs as mathematics."""
    return text.replace("$", r"\$")


def call_of(name, function, left_out=()):
    """Its signature without the annotations, as a block of code."""
    parameters = []
    for parameter in inspect.signature(function).parameters.values():
        if parameter.name not in ("self", "cls", *left_out):
            parameters.append(parameter.replace(annotation=inspect.Parameter.empty))
    call = f"{name}{inspect.Signature(parameters)}"
    return "```text\n" + textwrap.fill(call, WIDTH, subsequent_indent="    ") + "\n```"


def argument_table(arguments):
    return table(["Argument", "Is"], [[f"`{name}`", text] for name, text in arguments.items()])


def function_blocks(name, function, heading):
    docstring = docstring_of(function)
    reading = docstring_of(triggerstudy.Study.run).arguments
    takes_reading_options = name != "Study.run" and reading.items() <= docstring.arguments.items()
    left_out = reading if takes_reading_options else {}
    arguments = {key: text for key, text in docstring.arguments.items() if key not in left_out}
    blocks = [f"{heading} {name}", call_of(name, function, left_out), escaped(docstring.prose)]
    blocks.append(argument_table(arguments))
    if takes_reading_options:
        blocks.append("It also takes the arguments of [`run`](#studyrun).")
    return blocks


def class_blocks(cls):
    docstring = docstring_of(cls)
    blocks = [f"### {cls.__name__}"]
    if docstring.arguments and not issubclass(cls, Exception):
        blocks += [call_of(cls.__name__, cls.__init__), escaped(docstring.prose), argument_table(docstring.arguments)]
    else:
        blocks.append(escaped(docstring.prose))

    bases = [link(base) for base in cls.__bases__ if issubclass(base, Shown)]
    if members_of(cls):
        blocks.append(f"It is a {bases[0]} dict of {in_words(members_of(cls))}.")
    elif bases:
        blocks.append(f"It also has all of {' and '.join(bases)}.")

    fields = fields_of(cls)
    meanings = dict.fromkeys(fields, "") | docstring.attributes
    methods = []
    for name, member in vars(cls).items():
        if name.startswith("_") or f"{cls.__name__}.{name}" in INTERNAL:
            continue
        if isinstance(member, property):
            meanings[name] = " ".join(docstring_of(member).prose.split())
            fields[name] = member.fget.__annotations__.get("return")
        elif isinstance(member, types.FunctionType | classmethod | staticmethod):
            methods += function_blocks(f"{cls.__name__}.{name}", getattr(cls, name), "####")
    return [*blocks, *attribute_blocks(cls, fields, meanings), *methods]


def attribute_blocks(cls, fields, meanings):
    """A table of the attributes that the docstring describes one by one, and a sentence with those that it omits."""
    for base in cls.__mro__[1:]:
        fields = fields_of(base) | fields
    rows = []
    others = []
    for name, meaning in meanings.items():
        kind = in_words(fields.get(name))
        if f"{cls.__name__}.{name}" in INTERNAL:
            continue
        if meaning:
            rows.append([f"`{name}`", "" if kind == "values" else kind, meaning])
        elif f"`{name}`" not in cls.__doc__:
            others.append(f"`{name}` ({kind})")
    sentence = f"{'Further attributes' if rows else 'Attributes'}: {', '.join(others)}." if others else ""
    return [table(["Attribute", "Type", "Holds"], rows), sentence]


def page_text():
    public = {name: getattr(triggerstudy, name) for name in triggerstudy.__all__}
    classes = [link(thing) for thing in public.values() if inspect.isclass(thing)]
    contents = [f"- [{heading}](#{heading.lower().replace(' ', '-')})" for heading in ["Functions", *SECTIONS]]
    blocks = [OPENING.format(classes=", ".join(classes)).strip(), "\n".join(contents), "## Functions"]
    for name, thing in public.items():
        if not inspect.isclass(thing):
            blocks += function_blocks(f"triggerstudy.{name}", thing, "###")
    placed = set().union(*SECTIONS.values())
    for heading, own_classes in SECTIONS.items():
        blocks.append(f"## {heading}")
        for cls in with_parts(own_classes, placed):
            blocks += class_blocks(cls)
    return "\n\n".join(block for block in blocks if block) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page_text(), encoding="utf-8")

"""The numbers that results are made of, and what every result can do."""

from collections.abc import Callable
from dataclasses import fields, is_dataclass
from functools import singledispatch
from typing import TYPE_CHECKING, Any, TypeVar, get_args

from pydantic_core import core_schema

from triggerstudy.base.errors import suggest
from triggerstudy.display.drawing import Kinds, draw
from triggerstudy.display.style import PlotStyle
from triggerstudy.display.table import Table, notebook_html
from triggerstudy.stats.estimate import Band, Estimate

if TYPE_CHECKING:
    from matplotlib.axes import Axes


T = TypeVar("T")


@singledispatch
def tables_of(result: Any) -> list[Table]:
    """The tables that a result shows of itself. Each kind of result registers its own."""
    raise NotImplementedError(type(result))


@singledispatch
def plots_of(result: Any) -> Kinds:
    """A result's drawings, by their kind. Each kind of result registers its own."""
    return {}


class Shown:
    """A result that shows as tables, and draws itself."""

    style: PlotStyle = PlotStyle()

    def tables(self) -> list["Table"]:
        return tables_of(self)

    def to_pandas(self) -> Any:
        """Its first table, with three columns for each estimate."""
        return self.tables()[0].to_pandas()

    def plot(self, kind: str | None = None, ax: "Axes | None" = None) -> "Axes":
        """Draws on `ax`, or on a new figure. An unknown `kind` lists those that this result has."""
        return draw(self, plots_of(self), kind, ax)

    def __repr__(self) -> str:
        return "\n\n".join(table.text() for table in self.tables())

    def _repr_html_(self) -> str:
        return notebook_html(self.tables())


class Named(Shown, dict[str, T]):
    """Results by name, which show as one table."""

    def __missing__(self, name: str) -> T:

        raise KeyError(f"there is no {name}.{suggest(str(name), self)}")

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Callable[[Any], Any]) -> Any:
        (member,) = get_args(cls.__orig_bases__[0])  # type: ignore[attr-defined]
        return core_schema.no_info_after_validator_function(cls, handler(dict[str, member]))  # type: ignore[valid-type]


def hand_down_style(style: PlotStyle, value: Any) -> Any:
    """Tells every part of a result the study's style, so that each can be drawn by itself."""
    if isinstance(value, Shown):
        object.__setattr__(value, "style", style)
    if isinstance(value, dict):
        for item in value.values():
            hand_down_style(style, item)
    elif is_dataclass(value) and not isinstance(value, Estimate | Band):
        for each in fields(value):
            hand_down_style(style, getattr(value, each.name))
    return value

"""What every result can do: show itself as tables, and draw itself."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, is_dataclass
from functools import singledispatch
from typing import TYPE_CHECKING, Any, TypeVar, get_args

from pydantic_core import core_schema

from triggerstudy.base.equality import ComparedByContent
from triggerstudy.base.errors import StudyError, suggest
from triggerstudy.config.labels import Ends
from triggerstudy.display.data_tables import DataTables, ready_made
from triggerstudy.display.drawing import Kinds, draw, plot_options
from triggerstudy.display.style import PlotStyle
from triggerstudy.display.summary import Summary
from triggerstudy.display.table import Table
from triggerstudy.stats.estimate import Band, Estimate

if TYPE_CHECKING:
    from matplotlib.axes import Axes

T = TypeVar("T")

# Nearly all that a result holds is of these types, so passing over them saves time.
_HOLDS_NO_RESULT = (Estimate, Band, int, float, str, type(None))


@singledispatch
def tables_of(result: Any) -> list[Table]:
    """The tables that a result shows of itself. Each kind of result registers its own."""
    raise NotImplementedError(type(result))


def first_table_of(result: Any) -> Table:
    """It is empty if the result has none."""
    tables = tables_of(result)
    return tables[0] if tables else Table("empty", "", {})


@singledispatch
def data_table_of(result: Any) -> Table:
    """The table that `to_pandas` gives. It is the result's first, unless its kind registers another."""
    return first_table_of(result)


@singledispatch
def data_tables_of(result: Any) -> DataTables:
    """The tables that `to_pandas` gives by name. They are those that it shows, unless its kind registers others."""
    return ready_made(tables_of(result))


@singledispatch
def summary_of(result: Any) -> Summary:
    """What a result prints. It is its tables in their order, unless its kind registers a summary."""
    return Summary(tables_of(result))


@singledispatch
def plots_of(result: Any) -> Kinds:
    """A result's drawings, by their kind. Each kind of result registers its own."""
    return {}


@singledispatch
def context_within(result: Any, outer: Any) -> Any:
    """What a result and its parts know of the study, given what the result that holds it knows."""
    return outer


class Shown(ComparedByContent):
    """A result. It prints as tables, which are HTML in a notebook, and equals another with the same numbers."""

    # A part of a result gets these from the whole, through `hand_down`.
    style: PlotStyle = PlotStyle()
    _caveats: Sequence[str] = ()
    context: Any = None  # from `context_within`

    @property
    def caveats(self) -> list[str]:
        """Sentences that say which files were skipped and which samples were read in part. Usually there are none."""
        return list(self._caveats)

    def tables(self) -> list[Table]:
        """The tables that it shows. Each has `.text()`, `.html()`, `.csv()`, `.latex()` and `.to_pandas()`."""
        caveats = self.caveats
        return [table.with_notes(caveats) for table in tables_of(self)]

    def to_pandas(self, table: str | None = None) -> Any:
        """Its figures as a pandas DataFrame. `attrs["notes"]` holds the table's notes and the caveats.

        An estimate takes three columns, such as `efficiency`, `efficiency_low` and `efficiency_high`, as a fraction
        or in Hz.

        Args:
            table: Which table, such as "n_minus_one", "cuts_by_sample" or "paths". It then has a row for each cut,
                view, sample, category and so on, which its first columns name. The error for an unknown name lists
                those that this result has. By default it is the main table, indexed by its first column.
        """
        if table is None:
            return data_table_of(self).with_notes(self.caveats).to_pandas()
        tables = data_tables_of(self)
        if table not in tables:
            raise StudyError(f"this result has no table {table}. It has: {', '.join(tables) or 'none'}.")
        frame = tables[table]().with_notes(self.caveats).to_pandas()
        return frame if frame.index.name is None else frame.reset_index()

    def plot(
        self,
        kind: str | None = None,
        ax: "Axes | None" = None,
        *,
        label: str | None = None,
        colour: Any = None,
        labels: Mapping[str, str | Mapping[str, Any]] | None = None,
        text: str | None = None,
        x_label: str | None = None,
        y_label: str | None = None,
        x_range: Ends | None = None,
        y_range: Ends | None = None,
        x_log: bool | None = None,
        y_log: bool | None = None,
    ) -> "Axes":
        """Draws one plot, and returns its matplotlib axes.

        In every text, $...$ is set as mathematics. An argument that would have no effect on this plot is an error.

        Args:
            kind: Which plot, such as "roc". By default it is the first that has anything to show. The error for an
                unknown kind lists those that this result has.
            ax: The axes to draw on. By default a new figure is made.
            label: What the legend calls the curve or point, in a plot that has only one.
            colour: Its colour, as matplotlib takes it.
            labels: For any names in the plot, what the study's `labels` would hold: a label, or a dict with any of
                "label", "colour", "unit", "range" and "log". These go before the study's.
            text: A line about the selection, in place of the study's.
            x_label: The whole label of the x axis.
            y_label: That of the y axis.
            x_range: The two ends of the x axis. One that is None is chosen as usual.
            y_range: Those of the y axis.
            x_log: Whether the x axis is logarithmic. By default that depends on the values.
            y_log: Whether the y axis is.
        """
        options = plot_options(
            label=label,
            colour=colour,
            labels=labels,
            text=text,
            x_label=x_label,
            y_label=y_label,
            x_range=x_range,
            y_range=y_range,
            x_log=x_log,
            y_log=y_log,
        )
        return draw(self, plots_of(self), kind, ax, options)

    def text(self) -> str:
        """Its tables as plain text, with every row and column. `print(result)` gives what fits two screens."""
        return summary_with_caveats(self).text()

    def __repr__(self) -> str:
        return summary_with_caveats(self).short_text()

    def _repr_html_(self) -> str:
        return summary_with_caveats(self).html()


def summary_with_caveats(result: Shown) -> Summary:
    """All that a result prints."""
    return summary_of(result).with_caveats(result.caveats)


class Named(Shown, dict[str, T]):
    """A dict of results by their names, which shows them all in one table."""

    def __missing__(self, name: str) -> T:
        raise KeyError(f"there is no {name}.{suggest(str(name), self)}")

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Callable[[Any], Any]) -> Any:
        """Has pydantic load `class Cuts(Named[Cut])` as a dict[str, Cut], and then make Cuts of that."""
        (member,) = get_args(cls.__orig_bases__[0])  # type: ignore[attr-defined]
        return core_schema.no_info_after_validator_function(cls, handler(dict[str, member]))  # type: ignore[valid-type]


ShownT = TypeVar("ShownT", bound=Shown)


def hand_down(result: T, *, style: PlotStyle, caveats: Sequence[str], context: Any = None) -> T:
    """Gives a result and all of its parts the study's style and caveats, so that each can be shown alone."""
    _hand_down_through(result, style, caveats, context)
    return result


def set_context(result: ShownT, *, style: PlotStyle, caveats: Sequence[str], context: Any = None) -> ShownT:
    """As `hand_down`, for a result whose parts belong to another and must stay as they are."""
    # Results are frozen, and these are not among their fields, since they are saved only once.
    object.__setattr__(result, "style", style)
    object.__setattr__(result, "_caveats", caveats)
    object.__setattr__(result, "context", context)
    return result


def excerpt_of(whole: Shown, excerpt: ShownT) -> ShownT:
    """Gives the style and caveats of a result to one that was put together from some of its parts."""
    return set_context(excerpt, style=whole.style, caveats=whole.caveats, context=whole.context)


def _hand_down_through(value: Any, style: PlotStyle, caveats: Sequence[str], context: Any) -> None:
    if isinstance(value, Shown):
        context = context_within(value, context)
        set_context(value, style=style, caveats=caveats, context=context)
    if isinstance(value, dict):
        parts = list(value.values())
    elif isinstance(value, list):
        parts = value
    elif is_dataclass(value):
        parts = [getattr(value, field.name) for field in fields(value)]
    else:
        return
    for part in parts:
        if not isinstance(part, _HOLDS_NO_RESULT):
            _hand_down_through(part, style, caveats, context)

"""The axes that one plot is drawn on, with its labels, looks, ranges and legend."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from triggerstudy.base.errors import StudyError
from triggerstudy.config.labels import PlotOptions
from triggerstudy.display.arrows import draw_off_panel_arrows
from triggerstudy.display.heading import draw_heading
from triggerstudy.display.labels import Labels, wrapped
from triggerstudy.display.legend import MOST_INSIDE, LegendRequest, Room, place_legend
from triggerstudy.display.marks import BLACK_LOOK, KEY_ENTRY, OUTER_LABEL, Look, look_of, unused_look
from triggerstudy.display.panels import add_ratio_panel, ratio_panels
from triggerstudy.display.style import PlotStyle, plain
from triggerstudy.display.views import View, label_ticks_in_full

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure

WIDTH = 6.4  # inches
HEIGHT = 5.2
_ROLE_LOOKS = {"signal": 0, "background": 1, "data": BLACK_LOOK}
# The figures in which a study's signal points are pooled.
_FIGURES_OF_SIGNAL = (
    "efficiency",
    "miss_rate",
    "purity",
    "f1",
    "signal_yield",
    "efficiency_purity",
    "significance",
    "asimov",
)
_LINE_LENGTHS = {"x": 52, "y": 42}  # of an axis's label, in characters
_TEXT_LENGTH = 52


class NothingToDraw(StudyError):
    """The result lacks what this plot shows. A drawing raises it before it touches the axes."""


@dataclass
class _Earlier:
    """What the results that were drawn on some axes leave for the next."""

    looks: list[Look] = field(default_factory=list)
    views: dict[str, View] = field(default_factory=dict)
    axis_labels: dict[str, str] = field(default_factory=dict)
    text: str | None = None
    room: Room = field(default_factory=Room)


_EARLIER: "WeakKeyDictionary[Axes, _Earlier]" = WeakKeyDictionary()


class Canvas:
    """What a drawing draws on.

    Args:
        own_figure: None on a user's axes, whose figure keeps its size.
        options: Those of `.plot()`.
        subject: The name of the result that is drawn, if it has one.
        only_series: The name that the options' `label` and `colour` are for.
    """

    def __init__(
        self,
        ax: "Axes",
        style: PlotStyle,
        own_figure: "Figure | None" = None,
        options: PlotOptions | None = None,
        subject: str | None = None,
        only_series: str | None = None,
    ) -> None:
        self.ax = ax
        self.style = style
        self.own_figure = own_figure
        self.labels = Labels(style, options)
        self.series: dict[str, Look] = {}  # the looks that this drawing has asked for
        self._options = options or PlotOptions()
        self.subject = subject
        self._only_series = only_series
        self._views: dict[str, View] = {}
        self._legend: LegendRequest | None = None
        if not ax.has_data():  # they may have been cleared
            _EARLIER.pop(ax, None)
        self._earlier = _EARLIER.setdefault(ax, _Earlier(room=Room(may_resize=own_figure is not None)))
        self._earlier.room.give_back(ax)

    def resize(self, width: float | None = None, height: float | None = None) -> None:
        """In inches."""
        if self.own_figure and width:
            self.own_figure.set_figwidth(width)
        if self.own_figure and height:
            self.own_figure.set_figheight(height)

    # Names

    def label(self, name: str, most: int = 36, usual: str | None = None) -> str:
        """A name's label, in lines of `most` characters. Without one, `usual` or else the name as plain text."""
        label = self.labels.get(name, "label")
        if name == self._only_series:
            label = self._options.label or label
        unit = self.labels.get(name, "unit") if name in self.style.units_in_legends else None
        text = wrapped(label, most) if label else usual or plain(name, most)
        return f"{text} {unit}" if unit else text

    def look(self, name: str, number: int = 0, variable: str | None = None) -> Look:
        """The look that a name has in all plots. One that the study does not list gets that of `number`.

        If it has no colour of its own, it takes any that was given to the `variable` which it is drawn against.
        """
        if name in self.series:
            return self.series[name]
        given_colour = self.labels.get(name, "colour") or self.labels.colour_of_variable(variable)
        if name == self._only_series:
            given_colour = self._options.colour or given_colour

        def in_given_colour(look: Look) -> Look:
            return look._replace(colour=given_colour) if given_colour else look

        usual_number = self.style.looks.get(name, _ROLE_LOOKS.get(name, number))
        look = in_given_colour(look_of(usual_number))
        taken = [*self._earlier.looks, *self.series.values()]
        if look in taken:  # as when one cut is overlaid from two studies
            look = in_given_colour(unused_look(taken))
        self.series[name] = look
        return look

    def unit_of(self, variable: str, name: str | None = None) -> str | None:
        """The unit of the cut, path or turn-on of this `name`, or else that of its variable."""
        _, unit = self.labels.of_variable(variable)
        own = self.labels.get(name, "unit") if name else None
        return own or unit

    def with_unit(self, number: str, variable: str, name: str | None = None) -> str:
        """A value of a variable, for a legend."""
        unit = self.unit_of(variable, name)
        return f"{number} {unit}" if unit else number

    def axis_label(self, name: str, usual: str | None = None, pooled: bool = True, variable: str | None = None) -> str:
        """The text that `x_shows` would give an axis, for other places such as a colour bar."""
        if usual is None:
            label, unit = self.labels.of_variable(variable or name, name)
            return f"{label} [{unit}]" if unit else label
        label = self.labels.get(name, "label") or usual
        if pooled and name in _FIGURES_OF_SIGNAL and self.style.signal_points > 1:
            label += f" ({self.style.signal_points} signal points pooled)"
        return label

    # Axes

    def x_shows(self, name: str, usual: str | None = None, template: str = "{}", variable: str | None = None) -> None:
        """Labels the x axis, which then also gets the range and scale that the user gave this name.

        Args:
            name: A variable, a parameter, or a figure such as "rate".
            usual: For a figure, our own text.
            template: A text in which {} stands for the label. A variable's unit follows it.
            variable: Where `name` may be the study's `x_label`, the expression that gives the range and scale.
        """
        self._shows("x", name, usual, template, pooled=True, variable=variable or name)

    def y_shows(
        self,
        name: str,
        usual: str | None = None,
        template: str = "{}",
        pooled: bool = True,
        variable: str | None = None,
    ) -> None:
        """As `x_shows`. `pooled` is False if a figure is drawn for each signal point by itself."""
        self._shows("y", name, usual, template, pooled, variable or name)

    def _shows(self, axis: str, name: str, usual: str | None, template: str, pooled: bool, variable: str) -> None:
        names = [self.labels.spelling_of(variable)]
        if usual is not None:
            label = self.axis_label(name, usual, pooled)
            unit = None
        else:
            label, unit = self.labels.of_variable(variable, name)
            if axis == "x" and self.subject is not None:  # a cut's unit and range are those of its variable
                names.append(self.subject)
                unit = self.labels.get(self.subject, "unit") or unit
        text = template.replace("{}", label, 1) + (f" [{unit}]" if unit else "")
        _set_label(self.ax, axis, text)
        view = View()
        for each in names:
            view = View(self.labels.get(each, "range"), self.labels.get(each, "log")).over(view)
        self._views[axis] = view

    def view(self, axis: str) -> View:
        """What the user wishes for the axis "x" or "y", once it has been told what it shows."""
        in_call = View(getattr(self._options, f"{axis}_range"), getattr(self._options, f"{axis}_log"))
        return in_call.over(self._earlier.views.get(axis, View())).over(self._views.get(axis, View()))

    def is_log(self, axis: str, usual: bool = False) -> bool:
        """Whether the axis "x" or "y" will be logarithmic. `usual` is the drawing's own choice."""
        return self.view(axis).is_log(usual)

    def set_views(self) -> None:
        """Gives the axes the user's ranges and scales. A drawing calls it only if it needs them before the end."""
        from matplotlib.ticker import FixedLocator

        for name in "xy":
            axis = self._axis(name)
            view = self.view(name)
            lists_names = name not in self._views and isinstance(axis.get_major_locator(), FixedLocator)
            if lists_names and view != View():
                raise StudyError(f"the {name} axis of this plot lists names, so it has no range or scale.")
            view.apply_to(axis, name)

    def _axis(self, name: str) -> "Axis":
        return self.ax.xaxis if name == "x" else self.ax.yaxis

    def ratio_panel(self) -> "Axes":
        """The lowest quarter of the axes' place, which takes their x label. Results on the same axes share it."""
        ax = self.ax
        panels = ratio_panels(ax)
        panel = panels[0] if panels else add_ratio_panel(ax)
        panel.set_xlabel(ax.get_xlabel())
        ax.set_xlabel("")
        ax.tick_params(which="both", labelbottom=False)
        self.resize(height=HEIGHT + 1)
        return panel

    # The legend, and the end

    def legend_entries(self) -> list[Any]:
        """The series come first. That of the systematic errors is last, since it speaks of all the others."""
        handles, _ = self.ax.get_legend_handles_labels()
        keys = [each for each in (*self.ax.lines, *self.ax.patches) if each.get_gid() == KEY_ENTRY]
        return sorted(handles, key=lambda handle: (handle.get_label() == OUTER_LABEL, handle in keys))

    def legend(self, location: str = "best", title: str | None = None, most_inside: int = MOST_INSIDE) -> None:
        """Asks for a legend. It is placed at the end, clear of all that is drawn, and at `location` if that is free."""
        self._legend = LegendRequest(location, title, most_inside)

    def finish(self) -> None:
        """What every plot gets once it is drawn."""
        earlier = self._earlier
        self.set_views()
        self._set_axis_labels()
        own_text = self.labels.get(self.subject, "text") if self.subject else None
        earlier.text = self._options.text or earlier.text or own_text or self.style.text
        earlier.looks += self.series.values()
        earlier.views = {name: self.view(name) for name in "xy"}

        text = wrapped(earlier.text, _TEXT_LENGTH) if earlier.text else None
        handles = self.legend_entries()
        if self._legend and handles:
            _, top = self.view("y").range or (None, None)
            place_legend(self.ax, handles, self._legend.under(text), earlier.room, may_raise_top=top is None)
            text = None  # the legend shows it, so the heading need not
        for ax in (self.ax, *ratio_panels(self.ax)):
            draw_off_panel_arrows(ax)
        label_ticks_in_full(self.ax.xaxis)
        label_ticks_in_full(self.ax.yaxis)
        draw_heading(self.ax, self.style, text)

    def _set_axis_labels(self) -> None:
        """Those from `.plot()`, which stay when another result is drawn on the axes."""
        panels = ratio_panels(self.ax)
        lowest = panels[0] if panels else self.ax
        for name, ax in (("x", lowest), ("y", self.ax)):
            label = getattr(self._options, f"{name}_label") or self._earlier.axis_labels.get(name)
            if label:
                self._earlier.axis_labels[name] = label
                _set_label(ax, name, label)


def _set_label(ax: "Axes", axis: str, text: str) -> None:
    set_label = ax.set_xlabel if axis == "x" else ax.set_ylabel
    set_label(wrapped(text, _LINE_LENGTHS[axis]))

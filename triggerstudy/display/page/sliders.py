"""Sliders as slider.js takes them. Every number is written here, so that the script only has to show it."""

import json
import math
from typing import Any

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.frozen import frozen
from triggerstudy.display.numbers import Quantity
from triggerstudy.display.slider import Slider

_AXIS_LENGTH = 1000  # places on a chart are whole numbers from 0 to this, as in slider.js
_FARTHEST_OUTSIDE = 20  # in lengths of the axis; a placeholder such as 1e38 is drawn no farther off
_MOST_TICKS = 5
_RATIO_FOR_LOG_SCALE = 300  # of the largest value to the smallest
_SMALL_SHARE = 0.1  # of the largest value; a log scale needs half of the values to lie below it
_HEADROOM = 1.1


@frozen
class _Axis:
    """Turns values into places on a chart."""

    low: float
    high: float
    is_log: bool = False

    def places(self, values: Array) -> list[int | None]:
        """None stands for an unknown value. On a log scale, zero lies at the bottom."""
        if self.is_log:
            shares = np.log(np.maximum(values, self.low) / self.low) / math.log(self.high / self.low)
        else:
            shares = (values - self.low) / (self.high - self.low)
        places = np.clip(shares, -_FARTHEST_OUTSIDE, _FARTHEST_OUTSIDE) * _AXIS_LENGTH
        return [None if math.isnan(place) else round(place) for place in places.tolist()]

    def ticks(self, factor: float = 1) -> list[dict[str, Any]]:
        """Round values, with their places. Their texts are those of the values times `factor`."""
        from matplotlib.ticker import MaxNLocator

        if self.is_log:
            powers = MaxNLocator(_MOST_TICKS, integer=True).tick_values(math.log10(self.low), math.log10(self.high))
            candidates = 10.0 ** np.array(powers)
        else:
            candidates = np.array(MaxNLocator(_MOST_TICKS, steps=[1, 2, 5, 10]).tick_values(self.low, self.high))
        ticks = []
        for value, place in zip(candidates, self.places(candidates)):
            is_below_log_scale = self.is_log and value < self.low
            if place is not None and 0 <= place <= _AXIS_LENGTH and not is_below_log_scale:
                ticks.append({"place": place, "text": f"{value * factor:g}".replace("-", "−")})
        return ticks


def slider_json(slider: Slider) -> str:
    """One slider, with its stops in rising order."""
    stops = sorted(slider.stops, key=lambda stop: stop.position)
    positions = np.array([stop.position for stop in stops])
    axis = _linear_axis(*(slider.view or (positions[0], positions[-1])))

    number_of = {stop.name: number for number, stop in enumerate(stops)}
    buttons = [{"name": stop.name, "stop": number_of[stop.name]} for stop in slider.stops if stop.name]
    panels = []
    for label in stops[0].figures:
        quantities = [stop.figures[label] for stop in stops]
        if any(quantity.known for quantity in quantities):
            panels.append(_panel(label, quantities))
    content = {
        "axisLabel": slider.axis_label,
        "ticks": axis.ticks(),
        "places": axis.places(positions),
        "texts": [stop.text for stop in stops],
        "remarks": [stop.remark for stop in stops],
        "buttons": buttons,
        "start": buttons[0]["stop"] if buttons else len(stops) // 2,
        "panels": panels,
    }
    return json.dumps(content, separators=(",", ":"))


def _panel(label: str, quantities: list[Quantity]) -> dict[str, Any]:
    """One figure at each stop: as text, and as places on its chart."""
    values, lows, highs = np.array([quantity.estimate.interval for quantity in quantities]).T
    unit = quantities[0].unit
    axis = _vertical_axis(values, highs, unit)
    return {
        "label": label,
        "unit": unit,
        "readings": [f"{quantity.digits().labelled()} {quantity.shown_unit}".rstrip() for quantity in quantities],
        "doubts": [quantity.estimate.note or "" for quantity in quantities],
        "ticks": axis.ticks(factor=100 if unit == "%" else 1),
        "values": axis.places(values),
        "lows": axis.places(lows),
        "highs": axis.places(highs),
    }


def _vertical_axis(values: Array, highs: Array, unit: str) -> _Axis:
    """It follows the values, since the error of a single point can be many times all of them."""
    positive = values[np.isfinite(values) & (values > 0)]  # a rejection is infinite where no background passes
    if not len(positive):
        return _linear_axis(0, highs[np.isfinite(highs)].max(initial=0))
    smallest = positive.min()
    largest = positive.max()
    is_mostly_small = np.median(positive) < _SMALL_SHARE * largest
    if is_mostly_small and largest > _RATIO_FOR_LOG_SCALE * smallest:
        return _Axis(smallest / 2, largest * 2, is_log=True)
    top = _HEADROOM * largest
    return _linear_axis(0, min(top, 1) if unit == "%" else top)


def _linear_axis(low: float, high: float) -> _Axis:
    if high > low:
        return _Axis(low, high)
    return _Axis(low, low + max(1, abs(low)))  # a single value still needs an axis of some length

"""The keys that say how a name looks in plots, in a study's `labels` and in `.plot()`."""

import re
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from triggerstudy.base import limits
from triggerstudy.config.keys import Keys, Label, Name, Number, short_form

_DOLLAR = re.compile(r"(?<!\\)\$")
_OPACITY = 3  # its place after red, green and blue


def _typesettable(text: str) -> str:
    """The text on one line, if its mathematics can be set."""
    text = " ".join(text.split())
    if not text:
        raise ValueError("this text is empty.")
    if len(text) > limits.LABEL_CHARACTERS:
        raise ValueError(f"this text has more characters than the limit of {limits.LABEL_CHARACTERS}.")
    dollars = len(_DOLLAR.findall(text))
    if dollars % 2:
        raise ValueError(rf"a $ in {text} opens mathematics that no other closes. For the sign itself, write \$.")
    fault = typesetting_fault(text) if dollars else None
    if fault:
        raise ValueError(f"cannot typeset {text}: {fault}.")
    return text


def typesetting_fault(text: str) -> str | None:
    """Why matplotlib cannot set the mathematics in this text, or None if it can."""
    from matplotlib.mathtext import MathTextParser

    try:
        MathTextParser("path").parse(text)
    except RecursionError:
        return "it is nested too deeply"
    except ValueError as error:
        last_line = str(error).strip().splitlines()[-1]
        return re.sub(r"^\w+Exception: |(, found .*?)?\s*\(at char.*", "", last_line)
    return None


def _as_hexadecimal(colour: Any) -> str:
    from matplotlib.colors import is_color_like, to_hex, to_rgba

    if colour is None:
        raise ValueError('the colour is missing. One that starts with # needs quotes, as in "#3f90da".')
    if not is_color_like(colour) or to_rgba(colour)[_OPACITY] == 0:
        raise ValueError(f'{colour} is no colour. Give a name such as crimson, or a code such as "#3f90da".')
    return to_hex(colour)


def _two_ends(ends: Any) -> Any:
    if not isinstance(ends, list | tuple) or len(ends) != 2 or all(end is None for end in ends):
        raise ValueError("a range is its two ends, as in [0, 200]. One of them may be null, or None in Python.")
    return ends


def _rising(ends: "Ends") -> "Ends":
    low, high = ends
    if low is not None and high is not None and low >= high:
        raise ValueError("a range is its lower and then its upper end, as in [0, 200].")
    return ends


Ends = tuple[Number | None, Number | None]
Range = Annotated[Ends, BeforeValidator(_two_ends), AfterValidator(_rising)]
Typeset = Annotated[Label, AfterValidator(_typesettable)]
Colour = Annotated[str | None, BeforeValidator(_as_hexadecimal)]


def reaches_zero(ends: Ends | None) -> bool:
    """Whether a logarithmic axis cannot have this range."""
    return any(end is not None and end <= 0 for end in ends or ())


def _check_scale(ends: Ends | None, is_log: bool | None) -> None:
    if is_log and reaches_zero(ends):
        raise ValueError("the range of a logarithmic axis must lie above 0.")


class LabelSpec(Keys):
    """How one name looks in every plot."""

    label: Typeset | None = Field(default=None, description="Shown in place of the name; $...$ is mathematics")
    colour: Colour = Field(default=None, description="One of matplotlib's names, or a code in quotes")
    unit: Typeset | None = Field(default=None, description="Follows the label: on an axis, in brackets")
    range: Range | None = Field(default=None, description="The ends of each axis that shows it")
    log: bool | None = Field(default=None, description="Whether each axis that shows it is logarithmic")
    text: Typeset | None = Field(default=None, description="A line on its own plots, in place of that of `style`")

    @classmethod
    def never_empty(cls) -> tuple[str, ...]:
        return ("colour",)  # YAML takes #ff0000 for a comment

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.model_fields_set:
            raise ValueError("give a label, colour, unit, range, log or text.")
        _check_scale(self.range, self.log)
        return self


LabelsSpec = dict[Name, Annotated[LabelSpec, short_form("labels", LabelSpec | str)]]


class PlotOptions(Keys):
    """The keyword arguments of `.plot()`, whose docstring describes them."""

    label: Typeset | None = None
    colour: Colour = None
    labels: LabelsSpec = {}
    text: Typeset | None = None
    x_label: Typeset | None = None
    y_label: Typeset | None = None
    x_range: Range | None = None
    y_range: Range | None = None
    x_log: bool | None = None
    y_log: bool | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        _check_scale(self.x_range, self.x_log)
        _check_scale(self.y_range, self.y_log)
        return self

"""The keys of a sample."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from triggerstudy.base.errors import Text
from triggerstudy.config import units
from triggerstudy.config.keys import ANY_CASE, Expression, Keys, Name, Names, Number, Positive, quantity

Role = Literal["signal", "background", "data"]

_FILE_NAME = re.compile(r"://|\.(root|txt|list)($|[.:])")


def names_a_file(friend: str) -> bool:
    """Whether a friend is given as a sample's files are, and not as a tree of the same file."""
    return _FILE_NAME.search(friend) is not None


class Sample(Keys):
    """Events of one kind, and what they count for."""

    role: Annotated[Role | None, ANY_CASE] = None
    is_signal: Expression | None = Field(
        default=None, description="In place of role: true for a labelled sample's signal"
    )
    files: Names = Field(
        default=(), repr=False, description="Paths, globs, URLs or .txt lists, each with an optional :tree"
    )
    events: Any = Field(default=None, description="In Python, an awkward array or a DataFrame in place of files")
    tree: Name | None = None
    weight: Expression | None = None
    only: Expression | None = Field(default=None, description="As if the files held only these events")
    where: Expression | None = Field(default=None, description="The events that count: every efficiency's denominator")
    cross_section: Annotated[float, quantity(units.cross_section)] | None = None
    sum_of_weights: Positive | None = Field(
        default=None, description="The generated sum, where the files cannot give it"
    )
    rate: Annotated[float, quantity(units.rate)] | None = Field(default=None, description="The rate of all its events")
    bunches: Positive | None = Field(default=None, description="In place of rate: colliding LHC bunch pairs")
    exposure: Annotated[units.Exposure, quantity(units.exposure)] | None = Field(
        default=None, description="The protons on target, or the live time, that its events stand for"
    )
    scale: Positive | None = Field(
        default=None, description="A further factor. Alone, it says that the weights times this are yields"
    )
    additive: bool = Field(
        default=False, description="This rate adds to the other backgrounds, and does not include them"
    )
    lumi_mask: Name | None = Field(default=None, description="A JSON file of certified runs and lumi blocks")
    defaults: dict[Name, Expression] = Field(default={}, description="The value of a branch in the files that lack it")
    friends: dict[Name, Names] = Field(
        default={},
        repr=False,
        description="Parallel trees, by the prefix that their branches get: a tree, or other files in the same order",
    )
    event_id: Names = Field(default=(), description="Neighbouring entries in which these are equal are one event")
    point: dict[Name, Number] = Field(default={}, description="Numbers such as a signal's mass, to plot it against")
    define: dict[Name, Expression] = {}

    @classmethod
    def never_empty(cls) -> tuple[str, ...]:
        return ("cross_section", "exposure", "lumi_mask", "only", "rate", "scale", "weight", "where")

    @model_validator(mode="before")
    @classmethod
    def _arrays_as_files(cls, data: Any) -> Any:
        """An array under `files` is taken as `events`."""
        if isinstance(data, dict) and not isinstance(data.get("files"), str | list | dict | None):
            return {"events" if key == "files" else key: value for key, value in data.items()}
        return data

    @model_validator(mode="after")
    def _check_events(self) -> Self:
        self.refuse_empty_keys()
        if self.role is not None and self.is_signal is not None:
            raise ValueError("a sample has either role or is_signal; remove one.")
        if self.role is None and self.is_signal is None:
            raise ValueError("a sample needs either role (signal, background or data) or is_signal.")
        has_files = bool(self.files)
        has_events = self.events is not None
        if has_files and has_events:
            raise ValueError("a sample has either files or events; remove one.")
        if not has_files and not has_events:
            raise ValueError("a sample needs files (or, in Python, events).")
        if not self.files and (self.tree or self.friends):
            raise ValueError("tree and friends have a meaning only beside files.")
        for prefix, names in self.friends.items():
            are_files = len(names) > 0 and all(map(names_a_file, names))
            if len(names) != 1 and not are_files:
                raise ValueError(f"the friend {prefix} must be one tree, or a list of files.")
        if self.point and "signal" not in self.roles:
            raise ValueError("point has a meaning only for a signal.")
        return self

    @model_validator(mode="after")
    def _check_normalisation(self) -> Self:
        if sum(key is not None for key in (self.cross_section, self.rate, self.bunches, self.exposure)) > 1:
            raise ValueError("give only one of cross_section, rate, bunches and exposure.")
        if self.sum_of_weights and not self.cross_section:
            raise ValueError("sum_of_weights has a meaning only beside cross_section.")
        if self.additive and not (self.input_rate and "background" in self.roles):
            raise ValueError("additive has a meaning only for a background with a rate or bunches.")
        return self

    @property
    def input_rate(self) -> float | None:
        """The rate that all its events stand for, in Hz."""
        return self.bunches * units.BUNCH_RATE if self.bunches else self.rate

    @property
    def normalised(self) -> bool:
        return bool(self.cross_section or self.input_rate or self.exposure or self.scale)

    @property
    def roles(self) -> tuple[Role, ...]:
        return (self.role,) if self.role else ("signal", "background")

    def counting_texts(self) -> dict[str, Text]:
        """The expressions that decide which events count, and for how much, by their keys."""
        texts = {"only": self.only, "where": self.where, "is_signal": self.is_signal, "weight": self.weight}
        return {key: text for key, text in texts.items() if text is not None}

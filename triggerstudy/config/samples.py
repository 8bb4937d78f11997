"""The keys of a sample."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    model_validator,
)

from triggerstudy.config import units
from triggerstudy.config.keys import Expression, Keys, Name, Names, Positive, _lower, _quantity

Role = Literal["signal", "background", "data"]


class Sample(Keys):
    role: Annotated[Role | None, BeforeValidator(_lower)] = None
    is_signal: Expression | None = Field(
        default=None, description="In place of role: true for a labelled sample's signal"
    )
    files: Names = Field(default=(), description="Paths, globs, URLs or .txt lists, each with an optional :tree")
    events: Any = Field(default=None, description="In Python, an awkward array in place of files")
    tree: Name | None = None
    weight: Expression | None = None
    where: Expression | None = Field(default=None, description="The events that count: every efficiency's denominator")
    cross_section: Annotated[float, _quantity(units.cross_section)] | None = None
    sum_of_weights: Positive | None = Field(
        default=None, description="The generated sum, where the files cannot give it"
    )
    rate: Annotated[float, _quantity(units.rate)] | None = Field(default=None, description="The rate of all its events")
    bunches: Positive | None = Field(default=None, description="In place of rate: colliding LHC bunch pairs")
    additive: bool = Field(
        default=False, description="This rate adds to the other backgrounds, and does not include them"
    )
    lumi_mask: Name | None = Field(default=None, description="A JSON file of certified runs and lumi blocks")
    defaults: dict[Name, Expression] = Field(default={}, description="The value of a branch in the files that lack it")
    friends: dict[Name, Name] = Field(default={}, description="Parallel trees, by the prefix that their branches get")
    define: dict[Name, Expression] = {}

    @classmethod
    def never_empty(cls) -> tuple[str, ...]:
        return ("weight", "where", "lumi_mask", "cross_section", "rate")

    @model_validator(mode="before")
    @classmethod
    def _arrays_as_files(cls, data: Any) -> Any:
        if isinstance(data, dict) and not isinstance(data.get("files"), str | list | None):
            return {"events" if key == "files" else key: value for key, value in data.items()}
        return data

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if empty := [key for key in self.model_fields_set & set(self.never_empty()) if getattr(self, key) is None]:
            raise ValueError(f"{min(empty)} has no value; give it one, or remove the key.")
        if (self.role is None) == (self.is_signal is None):
            raise ValueError("a sample needs either role (signal, background or data) or is_signal.")
        if bool(self.files) == (self.events is not None):
            raise ValueError("a sample needs files (or, in Python, events).")
        if sum(key is not None for key in (self.cross_section, self.rate, self.bunches)) > 1:
            raise ValueError("give only one of cross_section, rate and bunches.")
        if self.sum_of_weights and not self.cross_section:
            raise ValueError("sum_of_weights has a meaning only beside cross_section.")
        return self

    @property
    def input_rate(self) -> float | None:
        return self.bunches * units.BUNCH_RATE if self.bunches else self.rate

    @property
    def normalised(self) -> bool:
        return bool(self.cross_section or self.input_rate)

    @property
    def roles(self) -> tuple[Role, ...]:
        return (self.role,) if self.role else ("signal", "background")

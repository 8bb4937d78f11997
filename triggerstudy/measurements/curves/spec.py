"""The keys of a scan."""

from typing import Annotated, Literal

from pydantic import (
    BeforeValidator,
    Field,
)

from triggerstudy.config.keys import Expression, Keys, Names, _lower, _short_for


class ScanSpec(Keys):
    score: Expression
    keep: Annotated[Literal["above", "below"], BeforeValidator(_lower)] = "above"
    at: Names = Field(default=(), description="Working points to report, such as efficiency >= 0.9")


ScanOrScore = Annotated[ScanSpec, BeforeValidator(_short_for("scans"), json_schema_input_type=ScanSpec | str)]

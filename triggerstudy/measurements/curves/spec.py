"""The keys of a scan."""

from typing import Annotated, Literal

from pydantic import Field

from triggerstudy.config.keys import ANY_CASE, Expression, Keys, Names, short_form


class ScanSpec(Keys):
    """A curve along the threshold on one score."""

    score: Expression
    keep: Annotated[Literal["above", "below"], ANY_CASE] = "above"
    at: Names = Field(default=(), description="Working points to report, such as efficiency >= 0.9")


ScanOrScore = Annotated[ScanSpec, short_form("scans", ScanSpec | str)]

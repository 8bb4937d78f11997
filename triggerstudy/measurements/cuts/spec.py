"""The keys of a study's cuts."""

from typing import Annotated

from pydantic import Field

from triggerstudy.base import limits
from triggerstudy.config.keys import Expression, Keys, Name, Names, short_form


class CutSpec(Keys):
    """One condition of the selection."""

    cut: Expression
    at: Names = Field(default=(), description="Thresholds to report, alone and with the other cuts applied")


CutOrCondition = Annotated[CutSpec, short_form("cuts", CutSpec | str | float | bool)]
CutsSpec = Annotated[dict[Name, CutOrCondition], Field(max_length=limits.MENU_PATHS)]  # in order

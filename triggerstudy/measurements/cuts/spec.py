"""The keys of a study's cuts."""

from typing import Annotated

from pydantic import Field

from triggerstudy.base import limits
from triggerstudy.config.keys import Expression, Name

CutsSpec = Annotated[dict[Name, Expression], Field(max_length=limits.MENU_PATHS)]  # each cut's condition, in order

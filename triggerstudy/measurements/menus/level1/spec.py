"""The keys with which a menu imports a CMS level-1 menu."""

from pydantic import Field

from triggerstudy.config.keys import Expression, Keys, Name


class ImportKeys(Keys):
    """A menu inherits each of these from the one that it extends."""

    source: Name | None = Field(default=None, alias="from", description="The XML file of a CMS level-1 menu")
    stored: Expression | None = Field(
        default=None, description="The hardware's decisions: a list by index, or L1_* for a branch for each seed"
    )
    emulate: bool | None = Field(default=None, description="false: use the stored decisions alone")

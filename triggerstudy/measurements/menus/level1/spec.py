"""The keys with which a menu imports a CMS level-1 menu."""

from typing import Annotated, Any

from pydantic import Field, PlainValidator, TypeAdapter

from triggerstudy.base.errors import Text
from triggerstudy.config.keys import Expression, Keys, Name


def _true_or_false(value: Any) -> Text:
    """It stays text, since a bool would not know its place in the study."""
    is_true = TypeAdapter(bool).validate_python(value)
    return Text("true" if is_true else "false", value.place)


Switch = Annotated[Text, PlainValidator(_true_or_false, json_schema_input_type=bool)]


class ChecksSpec(Keys):
    """What `translate` writes, so that a menu file refuses the same files as the import that it came from."""

    objects: Switch | None = Field(default=None, description="true: check the files' sums, crossings and lowest pT")
    last_stored: Expression | None = Field(default=None, description="A stored decision that every event must have")


class ImportKeys(Keys):
    """A menu inherits each of these from the one that it extends."""

    source: Name | None = Field(default=None, alias="from", description="The XML file of a CMS level-1 menu")
    stored: Expression | None = Field(
        default=None, description="The hardware's decisions: a list by index, or L1_* for a branch for each seed"
    )
    emulate: Switch | None = Field(default=None, description="false: use the stored decisions alone")
    level1_checks: ChecksSpec | None = Field(default=None, description="Written by `translate`")

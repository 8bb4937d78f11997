"""The keys of a category."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from triggerstudy.config.keys import Bins, Expression, Keys, Label, short_form


class CategorySpec(Keys):
    """Some of the events, or a way to split them, in which everything is measured again."""

    where: Expression | None = Field(default=None, description="One category, of the events that meet this")
    x: Expression | None = Field(default=None, description="A category for each bin of this")
    bins: Bins | None = None
    by: Expression | None = Field(default=None, description="A category for each value of this")
    x_label: Label | None = Field(default=None, description="The axis's label, for x or by")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(key is not None for key in (self.where, self.x, self.by)) != 1:
            raise ValueError("a category is a condition, or has x with bins, or has by.")
        if (self.x is None) != (self.bins is None):
            raise ValueError("x and bins go together.")
        if self.x_label is not None and self.where is not None:
            raise ValueError("x_label has a meaning only beside x or by.")
        return self


CategoryOrCondition = Annotated[CategorySpec, short_form("categories", CategorySpec | str)]

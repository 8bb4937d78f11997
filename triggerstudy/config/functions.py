"""The keys of a study's function: a model, a correction, a histogram or a table."""

from typing import Protocol, Self

from pydantic import Field, model_validator

from triggerstudy.base.errors import Text, error_at
from triggerstudy.config.keys import Keys, Name, Names
from triggerstudy.expressions.calls import Function
from triggerstudy.expressions.functions import BUILT_IN_NAMES
from triggerstudy.expressions.tokens import KEYWORDS

# The keys that name a file, each with the keys that may stand beside it.
FILE_KEYS = {
    "onnx": ("output", "class", "softmax"),
    "correctionlib": ("name",),
    "histogram": (),
    "table": ("keys", "value"),
}


class FunctionSpec(Keys):
    """A function that is read from a file, and called like any other."""

    onnx: Name | None = Field(default=None, description="An ONNX model")
    output: Name | None = Field(default=None, description="Which of the model's outputs to take, if it has several")
    label: Name | None = Field(
        default=None, alias="class", description="The label of the model's class, or the number of its column, from 0"
    )
    softmax: bool = Field(default=False, description="Whether to turn the model's logits into chances")
    correctionlib: Name | None = Field(default=None, description="A correctionlib file, .json or .json.gz")
    name: Name | None = Field(default=None, description="The correction, if the file holds several")
    histogram: Name | None = Field(default=None, description="A TH1, TH2 or TH3, as maps.root:muons")
    table: Name | None = Field(default=None, description="A CSV file or an Excel workbook")
    keys: Names = Field(default=(), description="The table's columns that the inputs are looked up in")
    value: Name | None = Field(default=None, description="The table's column that is given")

    @model_validator(mode="after")
    def _check(self) -> Self:
        given = {type(self).model_fields[name].alias or name for name in self.model_fields_set}
        kinds = [kind for kind in FILE_KEYS if kind in given]
        if len(kinds) != 1:
            raise ValueError(f"a function needs exactly one of {', '.join(FILE_KEYS)}.")
        for kind, own_keys in FILE_KEYS.items():
            for key in own_keys:
                if key in given and kind not in given:
                    raise ValueError(f"{key} has a meaning only beside {kind}.")
        if self.table is not None and not (self.keys and self.value):
            raise ValueError("a table needs keys and value, as `keys: [run, ls], value: avgpu`.")
        if self.histogram is None and "://" in self.file:
            raise ValueError("this must be a file on this machine; download it first.")
        return self

    @property
    def file(self) -> Text:
        return next(getattr(self, kind) for kind in FILE_KEYS if getattr(self, kind) is not None)


class LoadedFunction(Function, Protocol):
    """A function that is ready to be called."""

    @property
    def description(self) -> str:
        """Its file and a digest of its content, for the definitions in results."""


def check_function_name(name: Text) -> None:
    """Raises an error unless expressions can call a function by this name."""
    if name in BUILT_IN_NAMES or name.lower() in KEYWORDS:
        raise error_at(name, f"{name} is built into the language; give this function another name.")
    if not name.isidentifier():
        raise error_at(name, f"a function's name is made of letters, digits and _, and so cannot be {name}.")

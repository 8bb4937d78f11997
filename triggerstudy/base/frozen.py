"""`@frozen`, which stands for `@dataclass(frozen=True)` on all classes but the results.

`dataclass` compiles six methods for each frozen class, which over all of ours is a fifth of a small run. This compiles
only `__init__`. So it is mypy, and not Python, that stops a field from being assigned to.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar, dataclass_transform, overload

T = TypeVar("T")


@overload
def frozen(cls: type[T], /) -> type[T]: ...


@overload
def frozen(*, eq: bool = True, kw_only: bool = False) -> Callable[[type[T]], type[T]]: ...


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: Any = None, /, *, eq: bool = True, kw_only: bool = False) -> Any:
    """`eq` and `kw_only` mean what they do for `dataclass`."""

    def as_dataclass(plain_class: Any) -> Any:
        plain_class.__doc__ = plain_class.__doc__ or plain_class.__name__  # `dataclass` is slow to make one up
        made: Any = dataclass(plain_class, repr=False, eq=False, kw_only=kw_only)
        if made.__repr__ is object.__repr__:
            made.__repr__ = _as_text
        if eq:
            _compare_by_fields(made)
        return made

    return as_dataclass if cls is None else as_dataclass(cls)


def _as_text(self: Any) -> str:
    shown = [f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr]
    return f"{type(self).__qualname__}({', '.join(shown)})"


def _compare_by_fields(cls: Any) -> None:
    names = [each.name for each in fields(cls) if each.compare]

    def values_of(self: Any) -> tuple[Any, ...]:
        return tuple([getattr(self, name) for name in names])

    def equals(self: Any, other: Any) -> Any:
        return values_of(self) == values_of(other) if type(other) is type(self) else NotImplemented

    def hash_of(self: Any) -> int:
        return hash(values_of(self))

    own = vars(cls)
    if "__eq__" not in own:
        cls.__eq__ = equals
    if own.get("__hash__") is None:
        cls.__hash__ = hash_of

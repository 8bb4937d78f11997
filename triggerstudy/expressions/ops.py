"""The operations that the graph is made of."""

import enum
from collections.abc import Callable
from dataclasses import field
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from triggerstudy.base import columns
from triggerstudy.base.columns import Chunk
from triggerstudy.base.frozen import frozen
from triggerstudy.expressions import kernels


class Shape(enum.Enum):
    """How the rows of an operation's result relate to those of its arguments. Rewrites of the graph go by this."""

    SOURCE = enum.auto()  # reads the chunk, which its kernel is given first
    ELEMENTWISE = enum.auto()  # each row from the same row of each argument
    GATHER = enum.auto()  # (values, rows): the values at those rows
    REDUCE = enum.auto()  # (values, owner, size): a result for each group, to which missing values add nothing
    STRUCTURE = enum.auto()  # row numbers, offsets and sizes


@frozen(eq=False)
class Op:
    """One operation. Its kernel is called with a node's arguments, and then with the node's data if it has any.

    Programs are pickled, so a kernel cannot be a lambda or a local function.
    """

    name: str
    kernel: Callable[..., Any] = field(repr=False)
    shape: Shape = Shape.ELEMENTWISE
    takes_dtype: bool = False  # whether the kernel is also told the node's type, as `dtype=`
    can_refuse: bool = False  # whether some values stop the run; its first argument then masks the rows to work on
    is_check: bool = False  # whether it is there to stop the run if the events do not fit the expression
    is_costly: bool = False  # whether it is too slow to be done on more rows than the expression asks for
    # If the two halves of its arguments change places: 1 if the result is exactly the same, and -1 if its sign flips.
    symmetry: int = 0
    picks_by_position: bool = False  # whether it picks from the lists of its first argument, an owner, as no mask can
    # Whether its first argument is an owner that is not evaluated, by which `scores` knows the lists that it works on.
    names_lists: bool = False
    repeats: bool = False  # whether it gives the indices of objects in combinations


def from_ufunc(ufunc: np.ufunc, symmetry: int = 0) -> Op:
    """A numpy function, computed in the type of the node."""
    return Op(ufunc.__name__, partial(kernels.in_dtype, ufunc), takes_dtype=True, symmetry=symmetry)


def from_formula(name: str, formula: Callable[..., Any], symmetry: int = 0) -> Op:
    """A function of each row that takes several passes over its arrays."""
    return Op(name, partial(columns.in_blocks, formula), symmetry=symmetry)


BRANCH = Op("branch", Chunk.values, Shape.SOURCE)
BRANCH_OFFSETS = Op("branch offsets", Chunk.offsets, Shape.SOURCE)
EVENTS = Op("events", len, Shape.SOURCE)
ENTRY = Op("entry", Chunk.entry_numbers, Shape.SOURCE)
CONSTANT = Op("constant", kernels.first_argument)
TEXT = Op("text", columns.text_code)
PARAMETER = Op("parameter", kernels.parameter_value)
OPTIONAL = Op("optional", kernels.first_argument)  # (values, present), which the graph's builders take apart
LISTS = Op("lists", kernels.not_flat, Shape.STRUCTURE)  # (which, owner, count, values), which `nesting` takes apart
STAND_IN = Op("stand-in", kernels.not_flat, Shape.STRUCTURE)  # which `search` replaces

ADD = from_ufunc(np.add, symmetry=1)
SUBTRACT = from_ufunc(np.subtract, symmetry=-1)
MULTIPLY = Op("multiply", kernels.multiply, takes_dtype=True, symmetry=1)
DIVIDE = from_ufunc(np.divide)
REMAINDER = from_ufunc(np.mod)
POWER = Op("power", kernels.power)
NEGATIVE = from_ufunc(np.negative)
ABS = from_ufunc(np.abs)
LOWER = from_ufunc(np.minimum)
HIGHER = from_ufunc(np.maximum)
HIGHER_PRESENT = from_ufunc(np.fmax)
BIT_AND = from_ufunc(np.bitwise_and)
BIT_OR = from_ufunc(np.bitwise_or)
INVERT = from_ufunc(np.invert)
SHIFT_LEFT = from_ufunc(np.left_shift)
SHIFT_RIGHT = from_ufunc(np.right_shift)
ROUND = Op("round", kernels.rounded)
CAST = Op("cast", kernels.cast, takes_dtype=True)
WHERE = Op("where", kernels.where, takes_dtype=True)

LESS = Op("<", np.less)
LESS_EQUAL = Op("<=", np.less_equal)
GREATER = Op(">", np.greater)
GREATER_EQUAL = Op(">=", np.greater_equal)
EQUAL = Op("==", np.equal, symmetry=1)
NOT_EQUAL = Op("!=", np.not_equal, symmetry=1)
DIFFERS = Op("differs", kernels.differs, symmetry=1)
AND = Op("and", partial(kernels.junction, np.logical_and))
OR = Op("or", partial(kernels.junction, np.logical_or))
NOT = Op("not", np.logical_not)
CERTIFIED = Op("certified", kernels.certified)

# These hand on their first argument, or stop the run if the events do not fit the expression.
SIGNED = Op("signed", kernels.signed, is_check=True)
FLAG = Op("flag", kernels.flag, is_check=True)
ALIGNED = Op("aligned", kernels.aligned, is_check=True)
SAME_OFFSETS = Op("same offsets", kernels.same_offsets, Shape.STRUCTURE)
AFTER_CHECK = Op("after check", kernels.first_argument, is_check=True)

TAKE = Op("take", columns.take, Shape.GATHER)
LOOKUP = Op("lookup", kernels.lookup, Shape.GATHER)

ANY = Op("any", kernels.any_true, Shape.REDUCE)
COUNT = Op("count", kernels.count_true, Shape.REDUCE)
SUM = Op("sum", kernels.total, Shape.REDUCE, takes_dtype=True)
PRODUCT = Op("product", kernels.product, Shape.REDUCE)
MIN = Op("min", partial(kernels.extreme, np.minimum), Shape.REDUCE)
MAX = Op("max", partial(kernels.extreme, np.maximum), Shape.REDUCE)
RANKED = Op("ranked", kernels.ranked, Shape.REDUCE)

NTH = Op("nth", kernels.nth, Shape.STRUCTURE)
SPREAD = Op("spread", kernels.spread, Shape.STRUCTURE, takes_dtype=True)
LENGTH = Op("length", len, Shape.STRUCTURE)
POSITIONS = Op("positions", np.arange, Shape.STRUCTURE)
FILTER = Op("filter", kernels.rows_where, Shape.STRUCTURE)
GATHERED = Op("gathered", kernels.gathered, Shape.STRUCTURE)
DESCENDING = Op("descending", kernels.descending, Shape.STRUCTURE)
MERGING_ORDER = Op("merging order", kernels.merging_order, Shape.STRUCTURE)
ONLY_ROW = Op("only row", kernels.only_row, Shape.STRUCTURE, picks_by_position=True)
LOWEST_ROW = Op("lowest row", kernels.lowest_row, Shape.STRUCTURE, picks_by_position=True)
PLACE_IN_LIST = Op("place in list", kernels.place_in_list, Shape.STRUCTURE, picks_by_position=True)
JOINED = Op("joined", kernels.joined, Shape.STRUCTURE)
SIDE_BY_SIDE = Op("side by side", kernels.side_by_side, Shape.STRUCTURE, takes_dtype=True)
REPEATED = Op("repeated", np.repeat, Shape.STRUCTURE)
OFFSETS_FROM_LENGTHS = Op("offsets from lengths", columns.offsets_from_lengths, Shape.STRUCTURE)
OWNER = Op("owner", columns.owners, Shape.STRUCTURE)
OFFSETS = Op("offsets", kernels.offsets_of, Shape.STRUCTURE)
OUTER = Op("outer", itemgetter(0), Shape.STRUCTURE, repeats=True)  # the two halves of what COMBINE gives
INNER = Op("inner", itemgetter(1), Shape.STRUCTURE, repeats=True)
PICK = Op("pick", kernels.pick, Shape.STRUCTURE, picks_by_position=True, names_lists=True)
COMBINE = Op("combine", kernels.combine, Shape.STRUCTURE, names_lists=True)
LIST_LENGTHS = Op("list lengths", kernels.lengths, Shape.STRUCTURE, names_lists=True)


class Ordering(NamedTuple):
    """What `x < t` and its three relatives ask of x."""

    sign: int  # 1 if high values pass, and -1 if low ones do
    strict: bool


ORDERINGS = {
    LESS: Ordering(sign=-1, strict=True),
    LESS_EQUAL: Ordering(sign=-1, strict=False),
    GREATER: Ordering(sign=1, strict=True),
    GREATER_EQUAL: Ordering(sign=1, strict=False),
}

"""Which N−1 curves are worth showing."""

from triggerstudy.measurements.curves.result import Curve
from triggerstudy.measurements.shared.context import context_of

N_MINUS_ONE = "n_minus_one"  # in the names of plots and files in which the other cuts are applied


def with_other_cuts(curve: Curve) -> Curve | None:
    """The N−1 curve, unless there are no other cuts, and it is the same as the curve alone."""
    is_only_cut = context_of(curve).cut_names == (curve.name,)
    return None if is_only_cut else curve.n_minus_one

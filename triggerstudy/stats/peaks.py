"""The efficiency of a mass peak alone, without the background under it. docs/turn_ons.md has the formulas."""

from typing import Any, NamedTuple

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.stats import intervals
from triggerstudy.stats.cell_sums import CellSums
from triggerstudy.stats.intervals import Moments, quiet

MASS_CELLS = 60  # the window is the middle third
_SIDEBAND = MASS_CELLS // 3
_FROM_MIDDLE = np.abs(np.arange(MASS_CELLS) - (MASS_CELLS - 1) / 2)
IN_WINDOW = _FROM_MIDDLE < _SIDEBAND / 2
_IN_WIDER_WINDOW = _FROM_MIDDLE < 1.5 * _SIDEBAND / 2

FEWEST_IN_TEMPLATE = 30  # effective entries
_FEWEST_AT_A_CUT = 20  # entries in one cell, next to cells that have none
_FEWEST_MISSING = 10  # entries that a few empty cells would have had, were they like those beside them
_CELLS_BESIDE_A_CUT = 4
_NARROWEST_SIDEBAND = 8  # cells
_DEGREES = (3, 5, 7, 9)  # of the background; the last serves only to judge the one before
_ROUNDS = 5
_BORROWED_ENTRIES = 10
_SPREAD_OF_ONE_ENTRY = 2.5  # cells, over which a template's cell with one entry is smoothed; fuller ones get less
_TAIL_FACTOR = 1.25  # by which the failing template may be wrong outside the window


class PeakYield(NamedTuple):
    """The passing or the failing peak in each bin. The last three have a column for each cell of mass."""

    value: Array
    variance: Array
    factors: Array  # the yield is the sum of these times the histogram
    background: Array
    model: Array  # the peak and the background together; NaN where nothing is fitted


class Subtraction(NamedTuple):
    """The result in each bin. The variance of the `moments` is without the `shape_variance`."""

    moments: Moments
    shape_variance: Array
    passing: PeakYield
    failing: PeakYield


def mass_edges(window: tuple[float, float]) -> Array:
    low, high = window
    return np.linspace(low - (high - low), high + (high - low), MASS_CELLS + 1)


def uncut_cells(cells: CellSums) -> Array:
    """Which cells of mass to use: all, but for those that a selection has plainly emptied or cut into."""
    entries = cells.n.sum(axis=(0, 2))
    return _above_lower_cut(entries) & _above_lower_cut(entries[::-1])[::-1]


def _above_lower_cut(entries: Array) -> Array:
    first_filled = int(np.argmax(entries > 0))
    if not 0 < first_filled <= _SIDEBAND:
        return np.ones(MASS_CELLS, bool)
    beside = entries[first_filled + 1 :][:_CELLS_BESIDE_A_CUT]
    missing = beside.mean() * min(first_filled, _CELLS_BESIDE_A_CUT)
    # Less evidence will do where a mistake costs only some empty cells, and not the whole sideband.
    leaves_a_sideband = first_filled < _SIDEBAND - _NARROWEST_SIDEBAND
    nearer, further = np.split(beside, 2)
    fades_out = 2 * nearer.sum() < further.sum()  # as the tail of a peak does
    is_cut = beside[0] >= _FEWEST_AT_A_CUT or (leaves_a_sideband and missing >= _FEWEST_MISSING and not fades_out)
    first_used = first_filled + 1 if is_cut else 0
    return np.arange(MASS_CELLS) >= first_used


def has_sidebands(used: Array) -> bool:
    return bool(min(used[:_SIDEBAND].sum(), used[-_SIDEBAND:].sum()) >= _NARROWEST_SIDEBAND)


def cell_factors(of_passing: Array, of_failing: Array, passes: Array) -> Array:
    """Factors for each mass and outcome, from those for each mass. `passes` says which outcomes pass."""
    return np.where(passes, of_passing[..., np.newaxis], of_failing[..., np.newaxis])


@quiet
def slopes_of(passing: PeakYield, failing: PeakYield, passes: Array) -> Array:
    """Of each bin's efficiency, against the weight in each of its cells."""
    whole = passing.value + failing.value
    of_passing = passing.factors * (failing.value / whole**2)[:, np.newaxis]
    of_failing = -failing.factors * (passing.value / whole**2)[:, np.newaxis]
    return np.nan_to_num(cell_factors(of_passing, of_failing, passes), posinf=0, neginf=0)


def _polynomials(degree: int, used: Array) -> Array:
    """A column for each Legendre polynomial, which is zero in the cells that are not used."""
    columns = np.zeros((MASS_CELLS, degree + 1))
    columns[used] = np.polynomial.legendre.legvander(np.linspace(-1, 1, used.sum()), degree)
    return columns


def counted(cells: CellSums, passes: Array, used: Array) -> Subtraction:
    """For the template's own sample, which has no background."""
    return _weighted(cells, passes, used.astype(float), np.zeros((MASS_CELLS, MASS_CELLS)))


def _weighted(cells: CellSums, passes: Array, weights: Array, to_background: Array) -> Subtraction:
    """Each entry has a weight by its mass. The matrix `to_background` turns a histogram into its background."""
    of_all = weights[:, np.newaxis]

    def peak_of(outcomes: Array) -> PeakYield:
        sums = cells.sums(of_all * outcomes, of_all)
        histograms = cells.w @ outcomes
        factors = np.broadcast_to(weights, histograms.shape)
        return PeakYield(sums.w, sums.w2x2, factors, histograms @ to_background.T, np.full(histograms.shape, np.nan))

    moments = intervals.moments(cells.sums(of_all * passes, of_all), cells.sums(of_all, of_all))
    return Subtraction(moments, np.zeros(len(cells.w)), peak_of(passes), peak_of(~passes))


def by_mass_weights(cells: CellSums, passes: Array, used: Array) -> Subtraction:
    """With signed weights, under which any cubic background sums to zero. Both peaks must have one shape."""

    def subtracted(window: Array, degree: int) -> Subtraction:
        polynomials = _polynomials(degree, used)
        weights = window * used - polynomials @ np.linalg.pinv(polynomials) @ window
        through_sidebands = polynomials @ np.linalg.pinv(polynomials * ~window[:, np.newaxis])
        return _weighted(cells, passes, weights, through_sidebands)

    nominal = subtracted(IN_WINDOW, degree=3)
    nominal_slopes = slopes_of(nominal.passing, nominal.failing, passes)
    shape_variance = np.zeros(len(cells.w))
    for other in (subtracted(IN_WINDOW, degree=5), subtracted(_IN_WIDER_WINDOW, degree=3)):
        shift = other.moments.value - nominal.moments.value
        slopes = slopes_of(other.passing, other.failing, passes) - nominal_slopes
        shape_variance += np.fmax(shift**2 - cells.products(slopes, slopes), 0)
    return nominal._replace(shape_variance=shape_variance)


@quiet
def has_template(template: CellSums, used: Array) -> Array:
    """Whether each bin has enough simulated entries to give the peak's shape."""
    everything = used[:, np.newaxis]
    total = template.total(everything)
    return (total > 0) & (total**2 >= FEWEST_IN_TEMPLATE * template.products(everything, everything))


@quiet
def by_template(cells: CellSums, template: CellSums, passes: Array, used: Array) -> Subtraction:
    """Fits the passing and the failing entries with their simulated peaks. It means nothing without `has_template`."""
    passing, passing_shape_variance = _fitted(cells, passes, _shapes(template, passes, used), used)
    failing_shapes = _shapes(template, ~passes, used)
    failing, failing_shape_variance = _fitted(cells, ~passes, failing_shapes, used)
    with_more_tail, _ = _fitted(cells, ~passes, failing_shapes * np.where(IN_WINDOW, 1, _TAIL_FACTOR), used)
    # With few entries the refit may choose another degree, which is noise and no effect of the tail.
    tail_shift = np.minimum(np.abs(with_more_tail.value - failing.value), (_TAIL_FACTOR - 1) * np.abs(failing.value))
    failing_shape_variance += tail_shift**2

    whole = passing.value + failing.value
    whole = np.where((whole > 0) & (cells.entries(used[:, np.newaxis]) > 0), whole, np.nan)
    value = passing.value / whole

    def propagated(of_passing: Array, of_failing: Array, covariance: Any = 0) -> Array:
        return ((1 - value) ** 2 * of_passing + value**2 * of_failing - 2 * value * (1 - value) * covariance) / whole**2

    shared = cells.products(passing.factors[..., np.newaxis] * passes, failing.factors[..., np.newaxis] * ~passes)
    variance = np.maximum(propagated(passing.variance, failing.variance, shared), 0)
    moments = Moments(value, variance, whole**2 / (passing.variance + failing.variance))
    return Subtraction(moments, propagated(passing_shape_variance, failing_shape_variance), passing, failing)


def merged(condition: Array, first: Subtraction, second: Subtraction) -> Subtraction:
    """The first in the bins where the condition holds, and the second in the others."""

    def either(own: Any, other: Any) -> Any:
        """Of two arrays whose first axis is the bin, or of two named tuples of such."""
        if isinstance(own, np.ndarray):
            return np.where(condition, own.T, other.T).T
        fields = [either(own_field, other_field) for own_field, other_field in zip(own, other)]
        return type(own)(*fields)

    return either(first, second)


def _entry_weight(cells: CellSums, outcomes: Array, used: Array) -> Array:
    """In each bin, the weight in units of which these outcomes scatter as counts do."""
    everything = used[:, np.newaxis]
    own = everything * outcomes
    # One average entry is added, for the bins in which none has these outcomes.
    share = 1 / np.maximum(cells.entries(everything), 1)
    squares = cells.products(own, own) + share * cells.products(everything, everything)
    weight = squares / (np.abs(cells.total(own)) + share * np.abs(cells.total(everything)))
    return np.where(np.isfinite(weight) & (weight > 0), weight, 1)[:, np.newaxis]


def _shapes(template: CellSums, outcomes: Array, used: Array) -> Array:
    """Each bin's simulated peak, in entries. It borrows some from the bin's whole peak, since few may fail."""
    whole = np.where(has_template(template, used)[:, np.newaxis], template.w.sum(axis=2), IN_WINDOW) * used
    own = (template.w @ outcomes) * used / _entry_weight(template, outcomes, used)
    return _smoothed(np.maximum(own + _BORROWED_ENTRIES * whole / whole.sum(axis=1, keepdims=True), 0), used)


def _smoothed(shapes: Array, used: Array) -> Array:
    """Each cell is spread as a Gaussian, the wider the fewer entries are near it. A fit must not follow their noise."""
    distance = np.subtract.outer(np.arange(MASS_CELLS), np.arange(MASS_CELLS))

    def spread(width: Array | float) -> Array:
        """For each cell, the share of it that goes to each other one."""
        shares = np.exp(-0.5 * (distance / width) ** 2) * used
        return shares / np.maximum(shares.sum(axis=-1, keepdims=True), np.finfo(float).tiny)

    nearby = np.maximum(shapes @ spread(1.0), 0.1)
    widths = _SPREAD_OF_ONE_ENTRY / np.cbrt(nearby)
    return np.array([own @ spread(width[:, np.newaxis]) for own, width in zip(shapes, widths)])


def _fitted(cells: CellSums, outcomes: Array, shapes: Array, used: Array) -> tuple[PeakYield, Array]:
    """The fit with the best degree of background in each bin, and the variance that its shapes leave."""
    unit = _entry_weight(cells, outcomes, used)
    counts = (cells.w @ outcomes) * used / unit
    simulated = shapes.sum(axis=1)
    shapes = shapes / simulated[:, np.newaxis]
    fits = [_poisson_fit(counts, shapes, _polynomials(degree, used), used) for degree in _DEGREES]
    penalised = [_deviance(counts, fit.model, used) + 2 * degree for fit, degree in zip(fits[:-1], _DEGREES)]
    choice = np.argmin(penalised, axis=0)

    def picked(numbers: Array) -> PeakYield:
        """In each bin, the fit with that bin's number."""
        fields = {}
        for name in PeakYield._fields:
            of_all_fits = np.array([getattr(fit, name) for fit in fits])
            fields[name] = of_all_fits[numbers, np.arange(len(counts))]
        return PeakYield(**fields)

    best = picked(choice)
    higher = picked(choice + 1)
    shape_variance = np.maximum((higher.value - best.value) ** 2 - np.abs(higher.variance - best.variance), 0)
    # Had one simulated entry fallen elsewhere, the yield would differ by that cell's factor less the mean, which is 1.
    shape_variance += best.value**2 * (shapes * (best.factors - 1) ** 2).sum(axis=1) / simulated
    scale = unit.ravel()
    found = PeakYield(
        best.value * scale, best.variance * scale**2, best.factors, best.background * unit, best.model * unit
    )
    return found, shape_variance * scale**2


def _as_variance(model: Array, counts: Array) -> Array:
    """The model is linear and may dip below zero, which a variance must not."""
    return np.maximum(model, 0.05 + 0.01 * counts.mean(axis=1, keepdims=True))


def _poisson_fit(counts: Array, shapes: Array, polynomials: Array, used: Array) -> PeakYield:
    """By reweighted least squares. The template's derivatives take up a shift of the peak and a change of its width."""
    shift = np.zeros(shapes.shape)
    shift[:, used] = np.gradient(shapes[:, used], axis=1)
    widening = np.zeros(shapes.shape)
    widening[:, used] = np.gradient(shift[:, used], axis=1)
    peak_terms = np.stack([shapes, shift, widening], axis=2)
    terms = np.concatenate([peak_terms, np.broadcast_to(polynomials, (len(counts), *polynomials.shape))], axis=2)

    variances = np.maximum(counts, 1)
    for _ in range(_ROUNDS):
        weighted_terms = terms.transpose(0, 2, 1) / variances[:, np.newaxis]
        covariance = np.linalg.pinv(weighted_terms @ terms, hermitian=True)
        factors = covariance @ weighted_terms
        amounts = np.einsum("btm,bm->bt", factors, counts)
        model = np.einsum("bmt,bt->bm", terms, amounts)
        variances = _as_variance(model, counts)
    background = amounts[:, peak_terms.shape[2] :] @ polynomials.T
    return PeakYield(amounts[:, 0], covariance[:, 0, 0], factors[:, 0], background, model)


def _deviance(counts: Array, model: Array, used: Array) -> Array:
    from scipy.special import kl_div

    return 2 * kl_div(np.maximum(counts, 0), _as_variance(model, counts))[:, used].sum(axis=1)

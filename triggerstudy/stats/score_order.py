"""Quick ways to put scores in order, and to find the cell of each."""

import numpy as np

from triggerstudy.base.columns import Array, owners, ranges, take

_SMALL_NUMBERS = 256  # those that fit a byte
_FIRST_FEW = 64  # scores, which mostly show at once that the rest need no look

# A slot holds the scores that share their highest bits as a float32.
_BITS_WITHIN_A_SLOT = 10
_SLOTS = 1 << (32 - _BITS_WITHIN_A_SLOT)
_SLOTS_IN_A_BINADE = 1 << (np.finfo(np.float32).nmant - _BITS_WITHIN_A_SLOT)
_FEWEST_FOR_SLOTS = 4096  # scores
_NEAR_ONE = 0.9
_MOST_NEAR_ONE = 0.25  # as a share of the scores


def sorted_with_order(scores: Array) -> tuple[Array, Array]:
    """The scores in order, with the missing ones as −inf, and the positions that sort them.

    Each score's lowest bits make way for its position, and plain integers are sorted. That is several times faster than
    argsort, above all where many scores tie.
    """
    scores = missing_as_lowest(scores)
    positions = np.flatnonzero(scores > -np.inf)  # the missing ones, which may be most, need no sorting
    position_bits = (1 << len(scores).bit_length()) - 1
    packed = take(scores, positions).astype(float, copy=False).view(np.int64)
    if packed.min(initial=0) < 0:
        packed ^= (packed >> 63) & np.iinfo(np.int64).max  # the bits of negative numbers run backwards
    packed &= ~position_bits
    packed |= positions
    packed.sort()
    packed &= position_bits
    order = np.concatenate([np.flatnonzero(scores == -np.inf), packed])
    ordered = take(scores, order)
    if (ordered[1:] < ordered[:-1]).any():  # two differ only in the bits that made way
        correction = ordered.argsort(kind="stable")
        return take(ordered, correction), take(order, correction)
    return ordered, order


def missing_as_lowest(scores: Array) -> Array:
    """A copy in which the missing scores tie with the lowest that there can be."""
    return np.fmax(scores, -np.inf)


def as_small_numbers(scores: Array, most_cells: int) -> Array | None:
    """Scores that are all small whole numbers, as counts of objects are, need no sorting."""
    if most_cells < _SMALL_NUMBERS:
        return None
    with np.errstate(invalid="ignore"):
        for looked_at in (scores[:_FIRST_FEW], scores):
            numbers = looked_at.astype(np.uint8)
            if not np.array_equal(numbers, looked_at):
                return None
    return numbers.astype(np.intp)


def suits_slots(scores: Array) -> bool:
    """Whether slots are likely to be faster than a sort. They are not for a few scores, or for a classifier's.

    Those crowd near 1, where a slot holds many cells, and thin out towards 0, where a cell holds many slots.
    """
    if len(scores) < _FEWEST_FOR_SLOTS:
        return False
    sizes = np.abs(scores[:: len(scores) // _FIRST_FEW])
    sizes = sizes[(sizes > 0) & np.isfinite(sizes)]
    if not len(sizes):
        return True
    is_near_one = (sizes > _NEAR_ONE) & (sizes < 1)
    powers_of_two = np.log2(sizes.max()) - np.log2(sizes.min())
    slots = powers_of_two * _SLOTS_IN_A_BINADE
    return bool(is_near_one.mean() < _MOST_NEAR_ONE and slots < len(scores))


def _slots(scores: Array, strict: bool) -> Array:
    """The highest bits of each score, as a number that rises with it.

    A round score shares its slot with those below it if the threshold is strict, just as it shares its cell.
    """
    with np.errstate(over="ignore"):
        bits = scores.astype(np.float32).view(np.int32)
    # A float's bits are a sign and a size. These steps give the size that sign, and take 1 off if `strict`.
    signs = bits >> 31  # −1 for negative scores, and otherwise 0
    bits &= np.iinfo(np.int32).max
    bits ^= signs
    bits -= signs + strict
    bits >>= _BITS_WITHIN_A_SLOT
    bits += _SLOTS // 2
    return bits.astype(np.intp)


def looked_up(scores: Array, ordered: Array, offsets: Array, strict: bool) -> Array:
    """The cell of each score, given the same scores in order, and where each cell starts among those.

    A plain sort and a table by slot are faster than a search, or than a sort that carries the positions along.
    """
    lowest = take(ordered, offsets[:-1])
    first_slots = _slots(lowest, strict)
    last_slots = _slots(take(ordered, offsets[1:] - 1), strict)
    cell, slot = ranges(first_slots, last_slots + 1)
    unsure = len(lowest)  # stands for a slot whose scores lie in several cells
    cell_of_slot = np.empty(_SLOTS, np.min_scalar_type(unsure))  # only the slots in use are ever touched
    cell_of_slot[slot] = cell
    is_shared = first_slots[1:] == last_slots[:-1]
    cell_of_slot[first_slots[1:][is_shared]] = unsure

    cells = take(cell_of_slot, _slots(scores, strict))
    rows = np.flatnonzero(cells == unsure)
    if len(rows):
        rising, order = sorted_with_order(take(scores, rows))
        cells[take(rows, order)] = owners(np.append(rising.searchsorted(lowest), len(rows)))
    return cells.astype(np.intp)

"""Text that a class keeps in a fixed array of characters, which uproot reads as numbers."""

from itertools import pairwise
from typing import Any

from triggerstudy.base.schema import TEXT, Branch
from triggerstudy.files.decoded import Decoded
from triggerstudy.files.from_awkward import decoded_leaf, in_lists


def is_char_array(stored: Any) -> bool:
    """Whether it is a class's member such as `char name[20]`."""
    declared = {} if stored.streamer is None else stored.streamer.all_members
    return bool(declared.get("fTypeName") == "char" and declared["fArrayLength"])


def char_array_branches(name: str, path: str, typename: str, counter: str | None, depth: int) -> list[Branch]:
    """Its text, as ROOT reads it; and its bytes, since nothing tells it from an array of small numbers."""

    def branch(own_name: str, dtype: str, own_depth: int) -> Branch:
        leaders = [own_name] * own_depth
        if counter and leaders:
            leaders[0] = counter
        return in_lists(Branch(own_name, typename, dtype, path=path), leaders)

    # The innermost list of characters is one text.
    return [branch(name, TEXT, depth - 1), branch(f"{name}.bytes", "int8", depth)]


def texts_of_char_arrays(array: Any, branch: Branch) -> Decoded:
    """Each text ends at its first zero."""
    one_level_deeper = in_lists(branch._replace(dtype="int8"), [branch.name] * (branch.depth + 1))
    characters = decoded_leaf(array, one_level_deeper)
    *outer_offsets, offsets = characters.offsets
    content = characters.values.tobytes()
    texts = [content[start:stop].partition(b"\0")[0] for start, stop in pairwise(offsets.tolist())]
    return Decoded.of_texts([text.decode(errors="surrogateescape") for text in texts], tuple(outer_offsets))

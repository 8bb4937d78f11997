"""The keys of a histogram."""

from collections.abc import Sequence

from pydantic import Field

from triggerstudy.base.errors import Text, error_at, suggest
from triggerstudy.config.keys import Bins, Expression, Keys, Label, Name

ALL_CUTS = "all"
N_MINUS_ONE = "n_minus_one"


class HistogramSpec(Keys):
    """The distribution of one expression in each sample."""

    x: Expression = Field(description="A number, or a list, which gives one entry for each value")
    bins: Bins | None = Field(default=None, description="Chosen from the events if absent")
    where: Expression | None = Field(default=None, description="A condition on the events, beside the cuts of `after`")
    after: Name | None = Field(
        default=None,
        description="all, n_minus_one (all but the cut of this histogram's name), or the last cut to apply",
    )
    x_label: Label | None = Field(default=None, description="The axis's label")

    def cuts_applied(self, name: str, cuts: Sequence[str]) -> list[str]:
        """Those of the study's cuts that an entry must pass, for the histogram of this name."""
        after = self.after
        if after is None:
            return []
        if not cuts:
            raise error_at(after, "the study has no cuts to apply.")
        if after in (ALL_CUTS, N_MINUS_ONE) and after in cuts:
            raise error_at(after, f"{after} is also the name of a cut, so this has two meanings; rename the cut.")
        if after == ALL_CUTS:
            return list(cuts)
        if after == N_MINUS_ONE:
            return _all_but(name, cuts, after)
        if after not in cuts:
            message = f"after is {ALL_CUTS}, {N_MINUS_ONE} or a cut's name, and there is no cut {after}."
            raise error_at(after, message + suggest(after, [*cuts, ALL_CUTS, N_MINUS_ONE]))
        return list(cuts[: cuts.index(after) + 1])

    def selection_in_words(self, name: str) -> str:
        """What an entry has passed, for the histogram of this name."""
        parts = []
        if self.after is not None:
            keywords = {ALL_CUTS: "all cuts", N_MINUS_ONE: f"all cuts but {name}"}
            parts.append(keywords.get(self.after, f"cuts up to {self.after}"))
        if self.where is not None:
            parts.append(" ".join(self.where.split()))
        return ", ".join(parts)


def _all_but(name: str, cuts: Sequence[str], after: Text) -> list[str]:
    if name not in cuts:
        message = f"{N_MINUS_ONE} leaves out the cut that has the histogram's name, and there is no cut {name}."
        raise error_at(after, message + suggest(name, cuts))
    return [cut for cut in cuts if cut != name]

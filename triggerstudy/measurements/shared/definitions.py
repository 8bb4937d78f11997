"""What a selection was, in enough detail to say how two versions differ."""

from collections.abc import Iterable, Mapping

from triggerstudy.run.booking import Definition


def merged(definitions: Iterable[Definition]) -> Definition:
    """One definition from those of all samples, which differ where a sample has defines of its own."""
    return {label: text for definition in definitions for label, text in definition.items()}


def changes(before: Mapping[str, str], after: Mapping[str, str]) -> list[str]:
    """A line for each part that differs."""
    labels = [label for label in {**before, **after} if _squeezed(before.get(label)) != _squeezed(after.get(label))]
    # A name that only one side uses is told already, if a text that mentions it has changed.
    changed_texts = " ".join(side.get(label, "") for label in labels for side in (before, after))

    def is_told(label: str) -> bool:
        kind, _, name = label.partition(" ")
        on_one_side = (label in before) != (label in after)
        return kind in ("define", "parameter") and on_one_side and name in changed_texts

    untold = [label for label in labels if not is_told(label)] or labels
    return [f"{label}: {before.get(label, 'none')} → {after.get(label, 'none')}" for label in untold]


def _squeezed(text: str | None) -> str:
    return (text or "").replace(" ", "")

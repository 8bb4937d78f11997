"""What a selection was, in enough detail to say how two versions differ."""

from collections.abc import Iterable, Mapping

from triggerstudy.run.booking import Definition


def merged(definitions: Iterable[Definition]) -> Definition:
    """One definition from those of all samples, which differ where a sample has defines of its own."""
    return {label: text for definition in definitions for label, text in definition.items()}


def changes(before: Mapping[str, str], after: Mapping[str, str]) -> list[str]:
    """A line for each part that differs."""
    labels = []
    for label in {**before, **after}:
        if _without_spaces(before.get(label)) != _without_spaces(after.get(label)):
            labels.append(label)
    # A define or a parameter that only one side uses needs no line, if a changed text shows it come or go.
    changed_texts = " ".join(side.get(label, "") for label in labels for side in (before, after))

    def is_implied(label: str) -> bool:
        kind, _, name = label.partition(" ")
        on_one_side = (label in before) != (label in after)
        return kind in ("define", "parameter") and on_one_side and name in changed_texts

    shown = [label for label in labels if not is_implied(label)] or labels
    return [f"{label}: {before.get(label, 'none')} → {after.get(label, 'none')}" for label in shown]


def _without_spaces(text: str | None) -> str:
    return (text or "").replace(" ", "")

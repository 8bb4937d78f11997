"""What a selection was, in enough detail to say how two versions differ."""

from collections.abc import Mapping
from functools import lru_cache

from triggerstudy.base.errors import Text
from triggerstudy.expressions.syntax import parse


@lru_cache(maxsize=4096)
def _names_in(text: Text) -> tuple[str, ...]:
    return tuple(piece.value for piece in parse(text).walk() if piece.form == "name")


def definition(
    texts: Mapping[str, Text], defines: Mapping[Text, Text], parameters: Mapping[str, float]
) -> dict[str, str]:
    """The texts, with every define and parameter that they use."""
    found = {key: " ".join(text.split()) for key, text in texts.items()}
    pending, seen = list(texts.values()), set()
    while pending:
        for name in _names_in(pending.pop()):
            if name in parameters:
                found[f"parameter {name}"] = f"{parameters[name]:.12g}"
            elif name in defines and name not in seen:
                seen.add(name)
                pending.append(defines[Text(name)])
                found[f"define {name}"] = " ".join(pending[-1].split())
    return found


def changes(before: Mapping[str, str], after: Mapping[str, str]) -> list[str]:
    def squeezed(text: str | None) -> str:
        return (text or "").replace(" ", "")

    keys = [key for key in {**before, **after} if squeezed(before.get(key)) != squeezed(after.get(key))]
    # A name that only one side uses is already told by the text that changed.
    keys = [key for key in keys if (key in before and key in after) or not key.startswith(("define ", "parameter "))]
    return [f"{key}: {before.get(key, 'none')} → {after.get(key, 'none')}" for key in keys]

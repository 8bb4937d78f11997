"""Names for files, columns and exported objects, made from users' names so that no two are the same."""

import re
from collections.abc import Container, Sequence

_LONGEST_STEM = 80


def unused_label(label: str, taken: Container[str]) -> str:
    """The label, or if that is taken "label (2)", "label (3)" and so on."""
    candidate = label
    number = 1
    while candidate in taken:
        number += 1
        candidate = f"{label} ({number})"
    return candidate


def harmless(name: str) -> str:
    """The name with only such characters as every file system and shell takes literally."""
    stem = re.sub(r"[^A-Za-z0-9+-]+", "_", name).strip("_+-")
    return stem[:_LONGEST_STEM] or "unnamed"


class UniqueNames:
    """Hands out names that differ from each other, even where letter case is ignored."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def claim(self, name: str, suffixes: Sequence[str] = ()) -> str:
        """The name, or if that is taken name_2, name_3 and so on. It is claimed with each of the suffixes too."""
        candidate = name
        number = 1
        while self._taken & _spellings(candidate, suffixes):
            number += 1
            candidate = f"{name}_{number}"
        self._taken |= _spellings(candidate, suffixes)
        return candidate


def _spellings(name: str, suffixes: Sequence[str]) -> set[str]:
    return {f"{name}{suffix}".lower() for suffix in ("", *suffixes)}

"""Deciding when two spellings of a name are one class."""

import unicodedata
from collections import Counter
from collections.abc import Iterable


def tidy(name: str) -> str:
    """A name as it looks: accents composed, spaces of any kind single, and none at the ends."""
    return " ".join(unicodedata.normalize("NFC", name).split())


def class_key(name: str) -> str:
    """Equal for names that differ only in case, spacing, width, invisible marks, or how accents are stored.

    An accent itself tells names apart (pate, pâté), and so does punctuation (A+, A-), and the case of a
    single letter, as in alphabets and genotypes (A, a; AA, Aa).
    """
    visible = "".join(letter for letter in name if unicodedata.category(letter) != "Cf")
    cased = tidy(unicodedata.normalize("NFKD", visible))
    letters = {letter for letter in cased.casefold() if not unicodedata.combining(letter)}
    return cased if len(letters) == 1 else cased.casefold()


def merge_spellings(names: Iterable[str]) -> dict[str, str]:
    """Each name to the spelling that stands for its class: the commonest, then the first in order."""
    counts = Counter(names)
    chosen: dict[str, str] = {}
    for name in sorted(counts, key=lambda name: (-counts[name], tidy(name))):
        chosen.setdefault(class_key(name), tidy(name))
    return {name: chosen[class_key(name)] for name in counts}

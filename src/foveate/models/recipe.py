"""A recipe: the views of a model, and the kind of head that each gets."""

from typing import NamedTuple

from foveate.features.view import View
from foveate.heads.linear import Discriminant
from foveate.steps.head import Head


class Recipe(NamedTuple):
    """Each view gets a head of its own, and their scores are added."""

    views: tuple[View, ...]
    head: Head

    def __str__(self) -> str:
        head = "" if isinstance(self.head, Discriminant) else f" ({self.head.name})"
        return " + ".join(map(str, self.views)) + head

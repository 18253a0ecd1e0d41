"""A recipe, and the views that it is made of."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from foveate.arrays import Array
from foveate.data.examples import Examples
from foveate.data.images import describe
from foveate.data.photo import Photo
from foveate.data.run import Run
from foveate.encoders.base import Encoder
from foveate.errors import FoveateError
from foveate.filters.base import Filter
from foveate.heads.base import Head
from foveate.vision.attention import Attention


@dataclass(frozen=True)
class View:
    """One way to see a photo: where to look, and how to describe it."""

    filter: Filter
    encoder: Encoder

    def fit(self, examples: Examples, run: Run) -> "View":
        fitted = self.filter.fit(examples, run)
        return View(fitted, self.encoder.fit(examples, fitted.attend, run))

    def features(self, photo: Photo) -> Array:
        attention = self.filter.attend(photo)

        def encode() -> tuple[Array]:
            vector = np.asarray(self.encoder.encode(photo, attention), np.float32).ravel()
            if not np.isfinite(vector).all():
                raise FoveateError(f"the encoder {self.encoder.name} gave NaN for {describe(photo.source)}")
            return (vector,)

        key = f"features {self.encoder.key} {attention.digest}"
        return photo.remember(key, encode, keep=self.encoder.stores_features)[0]

    def used(self, photo: Photo, parts: Array | None = None) -> Attention:
        """The pixels that the features come from or, given some `parts` of the features, theirs."""
        attention = self.filter.attend(photo)
        if parts is None:
            return self.encoder.used(photo, attention)
        return self.encoder.painted(photo, attention, parts)

    def __str__(self) -> str:
        """Such as "glance-144/dinov2-176", where the numbers are tokens."""
        steps = (self.filter, "first_look"), (self.encoder, "tokens")
        return "/".join(
            f"{s.name}-{s.settings()[key]}" if key in s.settings() else s.name for s, key in steps
        )


class Recipe(NamedTuple):
    """Each view gets a head of its own, and their scores are added."""

    views: tuple[View, ...]
    head: Head

    def __str__(self) -> str:
        return " + ".join(map(str, self.views))


def features_of(views: list[View], examples: Examples, run: Run, title: str) -> list[Array]:
    """A matrix for each view, from one pass over the photos."""
    matrices: list[Array] = []
    rows = run.map(lambda photo: [view.features(photo) for view in views], examples.photos, title)
    for index, vectors in enumerate(rows):
        matrices = matrices or [np.empty((len(examples), len(vector)), np.float32) for vector in vectors]
        for matrix, vector in zip(matrices, vectors, strict=True):
            matrix[index] = vector
    return matrices

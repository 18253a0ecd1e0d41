"""A recipe, and the views that it is made of."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from foveate.arrays import Array
from foveate.data.examples import Examples
from foveate.data.images import describe
from foveate.data.photo import Photo
from foveate.data.run import Run
from foveate.data.splits import balanced_sample
from foveate.encoders.base import Encoder
from foveate.errors import FoveateError, warn
from foveate.filters.base import Filter
from foveate.heads.base import Head
from foveate.vision.attention import Attention

_FEATURE_BYTES, _ALWAYS_FIT = 512 * 2**20, 2_000
# Heads solve a square system over the photos or the features, whichever are fewer.
_LARGEST_SQUARE = 6_000


@dataclass(frozen=True)
class View:
    """One way to see a photo: where to look, and how to describe it."""

    filter: Filter
    encoder: Encoder

    def prepare(self) -> None:
        self.filter.prepare()
        self.encoder.prepare()

    def fit(self, examples: Examples, run: Run) -> "View":
        self.prepare()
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


def within_memory(views: Sequence[View], examples: Examples, run: Run) -> Examples:
    """The examples or, if a head could not hold all their features, a sample that favours small classes."""
    if len(examples) <= _ALWAYS_FIT:
        return examples
    width = sum(matrix.shape[1] for matrix in features_of(list(views), examples.take(np.arange(1)), run, ""))
    most = _FEATURE_BYTES // (4 * width)
    most = max(_ALWAYS_FIT, min(most, _LARGEST_SQUARE) if width > _LARGEST_SQUARE else most)
    if len(examples) <= most:
        return examples
    warn(f"to bound memory, this method learns from {most:,} of the {len(examples):,} photos")
    return examples.take(balanced_sample(examples.labels, most, 1, run.rng()))


def features_of(views: list[View], examples: Examples, run: Run, title: str) -> list[Array]:
    """A matrix for each view, from one pass over the photos."""
    matrices: list[Array] = []
    rows = run.map(lambda photo: [view.features(photo) for view in views], examples.photos, title)
    for index, vectors in enumerate(rows):
        matrices = matrices or [np.empty((len(examples), len(vector)), np.float32) for vector in vectors]
        for matrix, vector in zip(matrices, vectors, strict=True):
            matrix[index] = vector
    return matrices

"""A recipe, and the views that it is made of."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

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
from foveate.heads.linear import Discriminant
from foveate.steps import ViewStep
from foveate.vision.attention import Attention

AnyStep = TypeVar("AnyStep", bound=ViewStep)

_FEATURE_BYTES, _ALWAYS_FIT = 512 * 2**20, 2_000
# Heads solve a square system over the photos or the features, whichever are fewer.
_LARGEST_SQUARE = 6_000


@dataclass(frozen=True)
class View:
    """One way to see a photo: where to look, and how to describe it."""

    filter: Filter
    encoder: Encoder

    @property
    def uses_labels(self) -> bool:
        return self.filter.uses_labels or self.encoder.uses_labels

    def prepare(self) -> None:
        self.filter.prepare()
        self.encoder.prepare()

    def fit(self, examples: Examples, run: Run) -> "View":
        self.prepare()
        filter = _with_labels(self.filter.fit_unsupervised(examples, run), examples)
        return View(
            filter, _with_labels(self.encoder.fit_unsupervised(examples, filter.attend, run), examples)
        )

    def for_validation(
        self, features: Array, examples: Examples, run: Run
    ) -> Array | Callable[[Array], Array]:
        """The fitted view's features or, if it learns from labels, a way to refit it for each fold."""
        if not self.uses_labels:
            return features
        return lambda train: features_of([self.fit(examples.take(train), run)], examples, run, "Validating")[
            0
        ]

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
        head = "" if isinstance(self.head, Discriminant) else f" ({self.head.name})"
        return " + ".join(map(str, self.views)) + head


def _with_labels(step: AnyStep, examples: Examples) -> AnyStep:
    if not step.uses_labels:
        return step
    fitted = step.fit(examples.photos, examples.labels)
    if not isinstance(fitted, type(step)):
        raise FoveateError(f"fit of the step {step.name} must return self.having_learned(name=array)")
    return fitted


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
    return examples.take(balanced_sample(examples.labels, most, run.rng()))


def features_of(views: list[View], examples: Examples, run: Run, title: str) -> list[Array]:
    """A matrix for each view, from one pass over the photos."""
    matrices: list[Array] = []
    rows = run.map(lambda photo: [view.features(photo) for view in views], examples.photos, title)
    for index, vectors in enumerate(rows):
        matrices = matrices or [np.empty((len(examples), len(vector)), np.float32) for vector in vectors]
        for matrix, vector in zip(matrices, vectors, strict=True):
            matrix[index] = vector
    return matrices

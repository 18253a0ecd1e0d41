"""A view: a filter and an encoder, which together turn a photo into features."""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from foveate.arrays import Array
from foveate.datasets.examples import Examples
from foveate.errors import FoveateError
from foveate.photos.photo import Photo
from foveate.photos.pool import Pool
from foveate.photos.sources import describe
from foveate.runtime.blas import serial_blas
from foveate.steps.base import ViewStep
from foveate.steps.encoder import Encoder
from foveate.steps.filter import Filter
from foveate.vision.attention import Attention

AnyStep = TypeVar("AnyStep", bound=ViewStep)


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

    def fit(self, examples: Examples, pool: Pool, seed: int) -> "View":
        self.prepare()
        with serial_blas():
            filter = _with_labels(self.filter.fit_unsupervised(examples, pool, seed), examples)
            encoder = _with_labels(
                self.encoder.fit_unsupervised(examples, filter.attend, pool, seed), examples
            )
        return View(filter, encoder)

    def features(self, photo: Photo) -> Array:
        attention = self.filter.attend(photo)

        def encode() -> tuple[Array]:
            vector = np.asarray(self.encoder.encode(photo, attention), np.float32).ravel()
            if not np.isfinite(vector).all():
                raise FoveateError(f"the encoder {self.encoder.name} gave NaN for {describe(photo.source)}")
            return (vector,)

        key = f"features {self.encoder.key} {attention.digest}"
        return photo.remember(key, encode, keep=self.encoder.caches_features)[0]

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


def _with_labels(step: AnyStep, examples: Examples) -> AnyStep:
    if not step.uses_labels:
        return step
    fitted = step.fit(examples.photos, examples.labels)
    if not isinstance(fitted, type(step)):
        raise FoveateError(f"fit of the step {step.name} must return self.having_learned(name=array)")
    return fitted

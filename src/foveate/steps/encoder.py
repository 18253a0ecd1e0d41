"""What an encoder is."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Self

from foveate.arrays import Array
from foveate.datasets.examples import Examples
from foveate.photos.photo import Photo
from foveate.photos.pool import Pool
from foveate.steps.base import ViewStep
from foveate.vision.attention import Attention

Attend = Callable[[Photo], Attention]


@dataclass(frozen=True, kw_only=True)
class Encoder(ViewStep, ABC):
    """Describes what a filter kept, as one vector."""

    caches_features: ClassVar[bool] = True
    """Turn this off for long vectors that hold for one training split only."""

    def fit_unsupervised(self, examples: Examples, attend: Attend, pool: Pool, seed: int) -> Self:
        """Learn from the attended parts of the training photos, but not from their labels."""
        return self

    @abstractmethod
    def encode(self, photo: Photo, attention: Attention) -> Array: ...

    def used(self, photo: Photo, attention: Attention) -> Attention:
        """The pixels that `encode` reads, where they are not just the mask."""
        return attention

    def appearance(self, features: Array) -> Array:
        """Features as vectors whose cosines say how alike photos look."""
        return features

    def painted(self, photo: Photo, attention: Attention, parts: Array) -> Attention:
        """The pixels of the parts that a head chose, for features that are made of parts."""
        return self.used(photo, attention)

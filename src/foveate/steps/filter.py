"""What a filter is."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Self

from foveate.datasets.examples import Examples
from foveate.photos.photo import Photo
from foveate.photos.pool import Pool
from foveate.steps.base import ViewStep
from foveate.vision.attention import Attention


@dataclass(frozen=True, kw_only=True)
class Filter(ViewStep, ABC):
    """Says where to look in a photo."""

    def fit_unsupervised(self, examples: Examples, pool: Pool, seed: int) -> Self:
        """Learn from the training photos, but not their labels. Most filters have nothing to learn."""
        return self

    @property
    def learns(self) -> bool:
        return type(self).fit_unsupervised is not Filter.fit_unsupervised

    @abstractmethod
    def attend(self, photo: Photo) -> Attention: ...

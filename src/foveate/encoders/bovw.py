"""The bag of visual words; Fidalgo et al., section 4.2."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from foveate.arrays import Array, unit_length
from foveate.data.examples import Examples
from foveate.data.photo import Photo
from foveate.data.run import Run
from foveate.data.sampling import sample_descriptors
from foveate.encoders.base import Attend, Encoder
from foveate.filters.local import keypoints_of, working_size
from foveate.vision.attention import Attention
from foveate.vision.words import SAMPLES_PER_WORD, learn_words, nearest_words


@dataclass(frozen=True, kw_only=True)
class Bovw(Encoder):
    """How often each word is the nearest to a dense SIFT descriptor in the mask."""

    name = "bovw"
    words: int = 2048
    step: int = 7
    size: int = 10
    blur: float = 0.0
    histogram: str = "hellinger"

    def fit(self, examples: Examples, attend: Attend, run: Run) -> Self:
        count = SAMPLES_PER_WORD * self.words
        sample = sample_descriptors(examples, lambda p: (self._descriptors(p, attend(p)), None), count, run)
        return self.having_learned(words=learn_words(sample, self.words, run.rng(), run.spread))

    def encode(self, photo: Photo, attention: Attention) -> Array:
        nearest, _ = nearest_words(self._descriptors(photo, attention), self.learned["words"])
        counts = np.bincount(nearest, minlength=self.words).astype(np.float32)
        return unit_length(np.sqrt(counts) if self.histogram == "hellinger" else counts)

    def _descriptors(self, photo: Photo, attention: Attention) -> Array:
        centres, descriptors = keypoints_of(photo, self.step, self.size, self.blur)
        return descriptors[attention.keeps(centres, working_size(photo))]

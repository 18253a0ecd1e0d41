"""What the encoders that count visual words share."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from foveate.arrays import Array
from foveate.datasets.examples import Examples
from foveate.papers.shared.local import WORKING_PIXELS, Keypoints, keypoints_of
from foveate.papers.shared.vocabulary import SAMPLES_PER_WORD, Vocabulary, learn_words
from foveate.photos.photo import Photo
from foveate.photos.pool import Pool
from foveate.steps.encoder import Attend, Encoder
from foveate.steps.sampling import sample_descriptors
from foveate.vision.attention import Attention


@dataclass(frozen=True, kw_only=True)
class Words(Encoder):
    """Learns a vocabulary of dense SIFT descriptors."""

    pixels: int = WORKING_PIXELS
    """A larger photo is shrunk to this."""
    words: int = 2048
    step: int = 7
    size: int = 10
    blur: float = 0.0

    def fit_unsupervised(self, examples: Examples, attend: Attend, pool: Pool, seed: int) -> Self:
        count = SAMPLES_PER_WORD * self.words
        sample = sample_descriptors(
            examples, lambda p: (self._kept(p, attend(p))[1], None), count, pool, seed
        )
        return self.having_learned(
            words=learn_words(sample, self.words, np.random.default_rng(seed), pool.map)
        )

    def words_in(self, photo: Photo, attention: Attention) -> tuple[Array, Array]:
        """The centre and the nearest word of each descriptor in the mask."""
        centres, descriptors = self._kept(photo, attention)
        return centres, self._vocabulary.nearest(descriptors)[0]

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self.learned["words"])

    def _kept(self, photo: Photo, attention: Attention) -> Keypoints:
        centres, descriptors = keypoints_of(photo, self.step, self.size, self.blur, self.pixels)
        kept = attention.keeps(centres, photo.size_within(self.pixels))
        return Keypoints(centres[kept], descriptors[kept])

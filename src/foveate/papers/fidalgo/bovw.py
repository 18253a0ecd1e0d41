"""The bag of visual words; Fidalgo et al., section 4.2."""

from dataclasses import dataclass

import numpy as np

from foveate.arrays import Array, l2_normalize
from foveate.papers.shared.words import Words
from foveate.photos.photo import Photo
from foveate.vision.attention import Attention


@dataclass(frozen=True, kw_only=True)
class Bovw(Words):
    """How often each word is the nearest to a dense SIFT descriptor in the mask."""

    name = "bovw"
    histogram: str = "hellinger"

    def encode(self, photo: Photo, attention: Attention) -> Array:
        counts = np.bincount(self.words_in(photo, attention)[1], minlength=self.words).astype(np.float32)
        return l2_normalize(np.sqrt(counts) if self.histogram == "hellinger" else counts)

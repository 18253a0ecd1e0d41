"""Spatial pyramid matching with sparse codes (Yang et al., 2009); Fidalgo et al., section 4.2."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from foveate.arrays import Array, l2_normalize
from foveate.datasets.examples import Examples
from foveate.papers.fidalgo.patch_sift import patch_sift
from foveate.papers.fidalgo.sparse import Coder, learn_atoms
from foveate.photos.photo import Photo
from foveate.photos.pool import Pool
from foveate.steps.encoder import Attend, Encoder
from foveate.steps.sampling import sample_descriptors
from foveate.vision.attention import Attention
from foveate.vision.sift import to_grey

_SAMPLE = 200_000
_FINEST_LEVEL = 4


@dataclass(frozen=True, kw_only=True)
class Scspm(Encoder):
    """The largest use of each atom by the descriptors in the mask, in each cell of a 1-2-4 pyramid."""

    name = "scspm"
    caches_features = False
    words: int = 2048
    step: int = 7
    patch: int = 34
    """The paper's "size 7", read as VLFeat reads it: bins of 7 pixels, which span 34."""
    sparsity: float = 0.15
    longest_side: int = 300

    def fit_unsupervised(self, examples: Examples, attend: Attend, pool: Pool, seed: int) -> Self:
        sample = sample_descriptors(
            examples, lambda p: (self._describe(p, attend(p))[1], None), _SAMPLE, pool, seed
        )
        return self.having_learned(
            atoms=learn_atoms(sample, self.words, self.sparsity, np.random.default_rng(seed), pool.map)
        )

    def encode(self, photo: Photo, attention: Attention) -> Array:
        places, descriptors = self._describe(photo, attention)
        return l2_normalize(max_pool(self._coder.code(descriptors), places))

    @cached_property
    def _coder(self) -> Coder:
        return Coder(self.learned["atoms"], self.sparsity)

    def _describe(self, photo: Photo, attention: Attention) -> tuple[Array, Array]:
        """The descriptors in the mask, and their x and y as shares of the photo."""
        scale = min(1.0, self.longest_side / max(photo.size))
        size = max(1, round(photo.size[0] * scale)), max(1, round(photo.size[1] * scale))
        centres, descriptors = patch_sift(to_grey(photo.read(size)), self.step, self.patch)
        kept = attention.keeps(centres, size)
        return (centres[kept] + 0.5) / size, descriptors[kept]


def max_pool(codes: Any, places: Array) -> Array:
    """The largest magnitude of each atom in the whole, in each quarter and in each sixteenth, row by row."""
    atoms, entries = codes.shape[1], codes.tocoo()
    columns, rows = (places[entries.row] * _FINEST_LEVEL).astype(int).T
    cells = np.zeros(_FINEST_LEVEL**2 * atoms, np.float32)
    np.maximum.at(cells, (rows * _FINEST_LEVEL + columns) * atoms + entries.col, np.abs(entries.data))
    quarters = cells.reshape(2, 2, 2, 2, atoms).max(axis=(1, 3))
    return np.concatenate([quarters.max(axis=(0, 1)), quarters.ravel(), cells])

"""Fisher vectors of local descriptors, each weighted by the attention at its centre."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from foveate.arrays import Array, fitted_to, l2_normalize
from foveate.datasets.examples import Examples
from foveate.photos.photo import Photo
from foveate.photos.pool import Pool
from foveate.steps.encoder import Attend, Encoder
from foveate.steps.sampling import sample_descriptors
from foveate.vision.attention import Attention
from foveate.vision.colour import dense_colour
from foveate.vision.mixture import Mixture, fisher_vector, fit_mixture
from foveate.vision.sift import dense_sift

_SAMPLES_PER_GAUSSIAN = 500
_DIMENSIONS = 64


@dataclass(frozen=True, kw_only=True)
class Fisher(Encoder):
    """RootSIFT and colour, each with a mixture of its own. The attended part is read at a fixed size."""

    name = "fisher"
    caches_features = False
    cues: ClassVar[tuple[str, ...]] = ("sift", "colour")
    gaussians: int = 64
    least_weight: float = 0.02
    sift_pixels: int = 120_000
    sift_bin: int = 4
    colour_pixels: int = 25_000
    colour_cell: int = 3

    def fit_unsupervised(self, examples: Examples, attend: Attend, pool: Pool, seed: int) -> Self:
        def mixture_of(cue: str) -> Mixture:
            count = _SAMPLES_PER_GAUSSIAN * self.gaussians
            sample = sample_descriptors(
                examples, lambda p: self._describe(cue, p, attend(p)), count, pool, seed
            )
            return fit_mixture(sample, self.gaussians, _DIMENSIONS, np.random.default_rng(seed))

        parts = {
            f"{cue}.{name}": part for cue in self.cues for name, part in mixture_of(cue)._asdict().items()
        }
        return self.having_learned(**parts)

    def encode(self, photo: Photo, attention: Attention) -> Array:
        vectors = []
        for cue in self.cues:
            mixture = Mixture(*(self.learned[f"{cue}.{name}"] for name in Mixture._fields))
            vectors.append(fisher_vector(mixture, *self._describe(cue, photo, attention)))
        return l2_normalize(np.concatenate(vectors))

    def used(self, photo: Photo, attention: Attention) -> Attention:
        if attention.fell_back:
            return attention
        counts = attention.weight_grid >= self.least_weight
        return Attention(photo.size, attention.weight_grid * counts, counts)

    def _describe(self, cue: str, photo: Photo, attention: Attention) -> tuple[Array, Array]:
        """Descriptors and their weights."""
        used = self.used(photo, attention)
        left, top, right, bottom = used.box
        size = fitted_to(
            (right - left, bottom - top), self.sift_pixels if cue == "sift" else self.colour_pixels
        )
        pixels = photo.read(size, used.box)
        centres, descriptors = (
            _root_sift(pixels, self.sift_bin) if cue == "sift" else dense_colour(pixels, self.colour_cell)
        )
        weights, kept = used.cropped().at(centres, size)
        return descriptors[kept], weights[kept]


@dataclass(frozen=True, kw_only=True)
class Colour(Fisher):
    """Colour alone: the cue that a network, trained to ignore it, lacks."""

    name = "colour"
    caches_features = True
    cues = ("colour",)
    gaussians: int = 32


def _root_sift(pixels: Array, size: int) -> tuple[Array, Array]:
    centres, descriptors = dense_sift(pixels, size, size)
    descriptors /= np.maximum(descriptors.sum(axis=1, keepdims=True), 1e-12)
    return centres, np.sqrt(descriptors, out=descriptors)

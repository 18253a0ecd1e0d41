"""Semantic Attention Region Filtering; Fidalgo et al., section 3.

A region is a mean shift segment, cut by the AutoBlur mask. The two filters differ in which they keep.
"""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from foveate.arrays import Array
from foveate.datasets.examples import Examples
from foveate.papers.fidalgo.autoblur import SIGMAS
from foveate.papers.fidalgo.saliency import AutoBlur, Signature
from foveate.papers.shared.local import keypoints_of, segments_of, working_size
from foveate.papers.shared.vocabulary import SAMPLES_PER_WORD, Vocabulary, learn_words
from foveate.photos.photo import Photo
from foveate.photos.pool import Pool
from foveate.steps.filter import Filter
from foveate.steps.sampling import sample_descriptors
from foveate.vision.attention import Attention
from foveate.vision.resampling import pixels_at, resize_nearest
from foveate.vision.sift import frame_centres


@dataclass(frozen=True, kw_only=True)
class Sarf(Filter):
    spatial_bandwidth: float = 30.0
    range_bandwidth: float = 5.0
    min_size: int = 40
    step: int = 7
    size: int = 7

    @abstractmethod
    def votes(self, photo: Photo, segments: Array, salient: Attention) -> tuple[Array, Array]:
        """The segments that get a vote inside the salient mask, and each vote's value."""

    def attend(self, photo: Photo) -> Attention:
        """Keep the regions whose votes sum above zero or, if they hold no keypoint, AutoBlur's mask."""
        salient, size = AutoBlur().attend(photo), working_size(photo)
        if salient.fell_back:
            return salient
        segments = segments_of(photo, self.spatial_bandwidth, self.range_bandwidth, self.min_size)
        kept = np.bincount(*self.votes(photo, segments, salient), minlength=segments.max() + 1) > 0
        mask = kept.take(segments) & resize_nearest(salient.mask_grid, size)
        if not pixels_at(mask, frame_centres(size, self.step, self.size).reshape(-1, 2)).any():
            return salient
        return Attention(photo.size, resize_nearest(salient.weight_grid, size) * mask, mask)


@dataclass(frozen=True, kw_only=True)
class SarfIsm(Sarf):
    """Keeps the regions that share a pixel with the attention seeds: the mask at the least blur (Eq. 5)."""

    name = "sarf-ism"

    def votes(self, photo: Photo, segments: Array, salient: Attention) -> tuple[Array, Array]:
        seeds = Signature(sigma=SIGMAS[0]).attend(photo).mask_grid & salient.mask_grid
        touched = segments[resize_nearest(seeds, working_size(photo))]
        return touched, np.ones(len(touched))


@dataclass(frozen=True, kw_only=True)
class SarfKv(Sarf):
    """Keeps the regions in which most keypoints are nearer a figure word than a ground word (section 3.3).

    The two dictionaries are learned inside and outside the training photos' AutoBlur masks.
    """

    name = "sarf-kv"
    words: int = 2048
    blur: float = 0.0

    def fit_unsupervised(self, examples: Examples, pool: Pool, seed: int) -> Self:
        def dictionary(inside: bool) -> Array:
            def describe(photo: Photo) -> tuple[Array, None]:
                centres, descriptors = keypoints_of(photo, self.step, self.size, self.blur)
                return descriptors[
                    AutoBlur().attend(photo).at(centres, working_size(photo))[1] == inside
                ], None

            sample = sample_descriptors(examples, describe, SAMPLES_PER_WORD * self.words, pool, seed)
            return learn_words(sample, self.words, np.random.default_rng(seed), pool.map)

        return self.having_learned(figure=dictionary(True), ground=dictionary(False))

    def votes(self, photo: Photo, segments: Array, salient: Attention) -> tuple[Array, Array]:
        centres, descriptors = keypoints_of(photo, self.step, self.size, self.blur)
        _, inside = salient.at(centres, working_size(photo))
        figure, ground = (words.nearest(descriptors[inside])[1] for words in self._dictionaries)
        return pixels_at(segments, centres[inside]), np.where(figure > ground, 1.0, -1.0)

    @cached_property
    def _dictionaries(self) -> list[Vocabulary]:
        return [Vocabulary(self.learned[name]) for name in ("figure", "ground")]

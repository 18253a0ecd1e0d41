"""A bag of words for each region of a photo; Zhou et al., section 2.1."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foveate.arrays import Array
from foveate.papers.fidalgo.saliency import AutoBlur
from foveate.papers.shared.local import segments_of
from foveate.papers.shared.words import Words
from foveate.papers.zhou.region_bags import RegionBags, likeness_of, most_regions
from foveate.photos.photo import Photo
from foveate.vision.attention import Attention
from foveate.vision.resampling import pixels_at, resize_nearest


@dataclass(frozen=True, kw_only=True)
class Regions(Words):
    """The regions are the cells of a `grid` by `grid` grid, or mean shift segments."""

    name = "regions"
    caches_features = False
    pixels: int = 120_000
    words: int = 800
    step: int = 6
    size: int = 8
    blur: float = 1 / 6
    regions: str = "grid"
    grid: int = 4
    bandwidths: Sequence[float] = (7.0, 6.5)
    """Spatial and range. These are EDISON's own defaults, which suit small photos."""

    def encode(self, photo: Photo, attention: Attention) -> Array:
        region_map, count = self._region_map(photo), most_regions(self.regions, self.grid)
        centres, words = self.words_in(photo, attention)
        counts = np.bincount(pixels_at(region_map, centres) * self.words + words, None, count * self.words)
        counts = counts.reshape(count, self.words)
        areas = np.bincount(region_map.ravel(), minlength=count)

        def mean_of(values: Array) -> Array:
            spread = np.broadcast_to(values, region_map.shape).ravel()
            return np.bincount(region_map.ravel(), spread, count) / np.maximum(areas, 1)

        height, width = region_map.shape
        rows = mean_of((np.arange(height)[:, None] + 0.5) * self.grid / height).astype(int)
        columns = mean_of((np.arange(width) + 0.5) * self.grid / width).astype(int)
        salient = mean_of(resize_nearest(AutoBlur().attend(photo).mask_grid, (width, height)))
        places = np.where(areas > 0, rows * self.grid + columns, -1)
        return RegionBags(counts, likeness_of(counts, region_map), places, salient).pack()

    def appearance(self, features: Array) -> Array:
        bags = RegionBags.unpack(features, most_regions(self.regions, self.grid))
        return np.sqrt(bags.counts.sum(axis=-2))

    def painted(self, photo: Photo, attention: Attention, parts: Array) -> Attention:
        region_map = self._region_map(photo)
        kept = resize_nearest(attention.mask_grid, region_map.shape[::-1])
        return Attention(photo.size, parts[region_map] & kept)

    def _region_map(self, photo: Photo) -> Array:
        """The region of each pixel, at the size at which the photo is described."""
        size = photo.size_within(self.pixels)
        if self.regions == "grid":
            return resize_nearest(np.arange(self.grid**2).reshape(self.grid, -1), size)
        least = math.ceil(math.prod(size) / most_regions(self.regions, self.grid))
        return segments_of(photo, self.bandwidths[0], self.bandwidths[1], least, self.pixels)

"""A photo as regions, each with its own bag of words: what the latent SVM reads."""

from typing import NamedTuple, Self

import numpy as np

from foveate.arrays import Array


class RegionBags(NamedTuple):
    """Arrays whose first axes are (regions,) for one photo, or (photos, regions) for many."""

    counts: Array
    """How often each word occurs in the region."""
    likeness: Array
    """One less the chi-square distance to each region that it touches, and zero for the others."""
    places: Array
    """The grid cell that holds its centre, or -1 for a region that only pads the array."""
    salient: Array
    """The share of it that lies in the AutoBlur mask."""

    def pack(self) -> Array:
        """One photo's regions as one feature vector."""
        return np.column_stack(self).astype(np.float32).ravel()

    @classmethod
    def unpack(cls, features: Array, regions: int) -> Self:
        table = features.reshape(*features.shape[:-1], regions, -1)
        counts, likeness = table[..., : -regions - 2], table[..., -regions - 2 : -2]
        return cls(counts, likeness, table[..., -2].astype(np.int32), table[..., -1])


def most_regions(regions: str, grid: int) -> int:
    """Segments are pruned to at least half a cell, so there are at most twice as many as cells."""
    return grid**2 * (1 if regions == "grid" else 2)


def chi_square(first: Array, second: Array) -> Array:
    """Zhou et al.'s Eq. 4 along the last axis. It lies in [0, 1] for histograms that sum to one."""
    return 0.5 * ((first - second) ** 2 / np.maximum(first + second, 1e-30)).sum(axis=-1)


def likeness_of(counts: Array, region_map: Array) -> Array:
    """`RegionBags.likeness` for a map that holds each pixel's region."""
    touch = np.zeros((len(counts), len(counts)), bool)
    touch[region_map[:, 1:], region_map[:, :-1]] = touch[region_map[1:], region_map[:-1]] = True
    first, second = np.nonzero(np.triu(touch | touch.T, 1))
    histograms = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    likeness = np.zeros(touch.shape, np.float32)
    likeness[first, second] = np.maximum(1 - chi_square(histograms[first], histograms[second]), 0)
    return likeness + likeness.T

"""From regions' bags of words to the features in Eq. 1."""

from typing import Any, NamedTuple

import numpy as np

from foveate.arrays import Array
from foveate.papers.zhou.region_bags import RegionBags
from foveate.papers.zhou.score import SparseRows
from foveate.runtime.kernels import kernel


class Entries(NamedTuple):
    """The words that occur, region by region and photo by photo."""

    rows: Array
    """The photo times the number of regions, plus the region."""
    photos: Array
    places: Array
    words: Array
    counts: Array

    @classmethod
    def of(cls, bags: RegionBags) -> "Entries":
        photos, regions, words = np.nonzero(bags.counts)
        rows = photos * bags.counts.shape[1] + regions
        found = rows, photos, bags.places[photos, regions], words, bags.counts[photos, regions, words]
        return cls(*map(np.ascontiguousarray, found))  # one layout, so that kernels compile once


def hellinger_shares(entries: Entries, cells: Array, words: int) -> Array:
    """Values that sum, in each cell, to the square roots of its shares of the photo's words."""
    keys = (entries.photos * (cells.max(initial=0) + 1) + cells) * words + entries.words
    in_cell, in_photo = np.bincount(keys, entries.counts), np.bincount(entries.photos, entries.counts)
    return entries.counts / np.sqrt(in_cell[keys] * in_photo[entries.photos])


def sparse_rows(blocks: list[tuple[Array, Array, Array, int]], count: int) -> SparseRows:
    """Put blocks of rows, columns, values and width side by side. Values in one position are added."""
    from scipy.sparse import csr_array, hstack

    parts = [csr_array((v.astype(np.float32), (r, c)), (count, width)) for r, c, v, width in blocks]
    matrix: Any = hstack(parts, format="csr")
    return SparseRows(
        matrix.indptr.astype(np.int64), matrix.indices.astype(np.uint32), matrix.data, matrix.shape[1]
    )


def histogram_sums(bags: RegionBags, entries: Entries, labels: Array, places: int) -> Array:
    """For each class and place, the sum of its regions' histograms, each of which sums to one."""
    shape = labels.max() + 1, places, bags.counts.shape[2]
    keys = np.ravel_multi_index((labels[entries.photos], entries.places, entries.words), shape)
    return np.bincount(keys, shares_of_region(entries), np.prod(shape)).reshape(shape).astype(np.float32)


def shares_of_region(entries: Entries) -> Array:
    return (entries.counts / np.bincount(entries.rows, entries.counts)[entries.rows]).astype(np.float32)


def distances_to_mean(entries: Entries, shares: Array, sums: Array, among: Array, regions: int) -> Array:
    """Eq. 4 between each region and the mean histogram of its place.

    A photo that is `among` those summed is left out of its own means. Words that the region lacks
    need no visit, since d(h, m) = 1 - 2 sum(h m / (h + m)).
    """
    distances = np.ones(len(among) * regions)
    _subtract_overlaps(entries, shares, sums.astype(float), sums.sum(axis=1, dtype=float), among, distances)
    return distances.reshape(-1, regions)


@kernel
def _subtract_overlaps(
    entries: Entries, shares: Array, sums: Array, totals: Array, among: Array, distances: Array
) -> None:
    start = 0
    while start < len(shares):
        photo, stop = entries.photos[start], start
        while stop < len(shares) and entries.photos[stop] == photo:
            stop += 1
        for entry in range(start, stop if among[photo] else 0):
            sums[entries.places[entry], entries.words[entry]] -= shares[entry]
            totals[entries.places[entry]] -= shares[entry]
        for entry in range(start, stop):
            place = entries.places[entry]
            mean = max(sums[place, entries.words[entry]], 0) / max(totals[place], 1)
            distances[entries.rows[entry]] -= 2 * shares[entry] * mean / (shares[entry] + mean)
        for entry in range(start, stop if among[photo] else 0):
            sums[entries.places[entry], entries.words[entry]] += shares[entry]
            totals[entries.places[entry]] += shares[entry]
        start = stop

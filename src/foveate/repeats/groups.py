"""Groups of photos, as a number for each photo."""

import numpy as np

from foveate.arrays import Array


def join_groups(*groupings: Array) -> Array:
    """Group photos that share a group in any of the groupings, directly or through other photos."""
    joined = np.arange(len(groupings[0]))
    numbered = [np.unique(grouping, return_inverse=True)[1] for grouping in groupings]
    while True:
        before = joined
        for grouping in numbered:
            first = np.full(len(joined), len(joined))
            np.minimum.at(first, grouping, joined)
            joined = first[grouping]
        joined = joined[joined]
        if np.array_equal(joined, before):
            return joined


def members_of(values: Array) -> list[Array]:
    """For each distinct value, in order, the indices that hold it."""
    _, numbers, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.split(np.argsort(numbers, kind="stable"), np.cumsum(counts)[:-1])

"""Groups of photos, as a number for each photo."""

import numpy as np

from foveate.arrays import Array


def connected(count: int, pairs: Array) -> Array:
    """Give each of `count` photos the index of the first that a chain of (n, 2) `pairs` links it to."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(count, count))
    return first_alike(connected_components(graph, directed=False)[1])


def join_groups(*groupings: Array) -> Array:
    """Group photos that share a group in any of the groupings, directly or through other photos."""
    firsts, count = np.concatenate([first_alike(grouping) for grouping in groupings]), len(groupings[0])
    return connected(count, np.column_stack([np.arange(len(firsts)) % count, firsts]))


def first_alike(values: Array) -> Array:
    """For each value, the index at which it first occurs."""
    _, first, numbers = np.unique(values, return_index=True, return_inverse=True)
    return first[numbers]


def members_of(values: Array) -> list[Array]:
    """For each distinct value, in order, the indices that hold it."""
    _, numbers, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.split(np.argsort(numbers, kind="stable"), np.cumsum(counts)[:-1])

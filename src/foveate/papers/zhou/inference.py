"""The labels z that maximise Eq. 1, exactly.

Both functions maximise the sum of `unary[i, z[i]]` over regions, plus `pair[z[i], z[j]] * likeness[i, j]`
over pairs i < j, and write the result into `labels`. The kernels of this package spell out their loops,
because array expressions take Numba several times as long to compile.
"""

import numpy as np

from foveate.arrays import Array
from foveate.runtime.kernels import kernel

_NO_CAPACITY = 1e-12


@kernel
def best_on_grid(unary: Array, pair: Array, likeness: Array, columns: int, labels: Array) -> None:
    """Dynamic programming, cell by cell. A state's digits are the labels of the last `columns` cells."""
    cells, kinds = unary.shape
    shorter = kinds ** (columns - 1)
    best, above = np.zeros((cells + 1, shorter * kinds)), np.empty((cells, shorter * kinds), np.int8)
    for cell in range(cells):
        to_left = likeness[cell, cell - 1] if cell % columns else 0.0
        to_above = likeness[cell, cell - columns] if cell >= columns else 0.0
        left = 0
        for kept in range(shorter):
            for label in range(kinds):
                top, oldest = -np.inf, 0
                for upper in range(kinds):
                    value = best[cell, upper * shorter + kept] + to_above * pair[upper, label]
                    if value > top:
                        top, oldest = value, upper
                best[cell + 1, kept * kinds + label] = top + unary[cell, label] + to_left * pair[left, label]
                above[cell, kept * kinds + label] = oldest
            left = left + 1 if left + 1 < kinds else 0
    state = 0
    for other in range(shorter * kinds):
        state = other if best[cells, other] > best[cells, state] else state
    for cell in range(cells - 1, -1, -1):
        labels[cell] = state % kinds
        state = above[cell, state] * shorter + state // kinds


@kernel
def best_by_cut(unary: Array, pair: Array, likeness: Array, labels: Array) -> None:
    """A minimum cut, for two labels on any graph. It needs pair[0, 0] + pair[1, 1] >= 2 pair[0, 1].

    A region's `excess` is what it gains from label 1. Flow runs along shortest paths from regions
    with some to regions that lack some; those that it can still reach at the end get label 1.
    """
    count = len(unary)
    excess, capacity = np.empty(count), np.empty((count, count))
    for region in range(count):
        excess[region] = unary[region, 1] - unary[region, 0]
        for other in range(count):
            excess[region] += likeness[region, other] * (pair[1, 1] - pair[0, 0]) / 2
            capacity[region, other] = likeness[region, other] * ((pair[0, 0] + pair[1, 1]) / 2 - pair[0, 1])
    parent, queue = np.empty(count, np.int64), np.empty(count, np.int64)
    while True:
        queued = 0
        for region in range(count):
            labels[region], parent[region] = excess[region] > _NO_CAPACITY, -1
            if labels[region]:
                queue[queued], queued = region, queued + 1
        head = 0
        while head < queued and excess[queue[head]] >= -_NO_CAPACITY:
            for other in range(count):
                if not labels[other] and capacity[queue[head], other] > _NO_CAPACITY:
                    labels[other], parent[other], queue[queued] = 1, queue[head], other
                    queued += 1
            head += 1
        if head == queued:
            return
        source = region = queue[head]
        flow = -excess[region]
        while parent[source] >= 0:
            flow, source = min(flow, capacity[parent[source], source]), parent[source]
        flow = min(flow, excess[source])
        excess[source] -= flow
        excess[region] += flow
        while region != source:
            capacity[parent[region], region] -= flow
            capacity[region, parent[region]] += flow
            region = parent[region]

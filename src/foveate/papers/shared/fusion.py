"""From filtered colours to regions, in EDISON's three steps: connect, fuse and prune."""

import numpy as np

from foveate.arrays import Array
from foveate.papers.shared.modes import BRIGHT
from foveate.runtime.kernels import kernel

# EDISON's loop was meant to run until nothing changes, but in effect makes two passes.
_FUSION_PASSES = 2


def fuse_regions(modes: Array, colour_bandwidth: float, min_size: int) -> Array:
    """Label an image of mode colours, of shape (height, width, 3)."""
    labels = _renumber(_connect(modes)).reshape(modes.shape[:2])
    graph = _RegionGraph(labels, modes)
    for _ in range(_FUSION_PASSES):
        graph.merge(_join_similar(graph.edges, graph.colours, colour_bandwidth / 2))
    while len(graph.areas) > 1 and graph.areas.min() < min_size:
        graph.merge(_join_small(graph.edges, graph.colours, graph.areas < min_size))
    return graph.renamed[labels]


class _RegionGraph:
    """Regions with their colours and areas, and an edge wherever two of them touch side by side."""

    def __init__(self, labels: Array, modes: Array) -> None:
        flat = labels.ravel()
        firsts = np.flatnonzero(np.diff(np.maximum.accumulate(flat), prepend=-1))
        self.colours: Array = modes.reshape(-1, 3)[firsts].astype(float)
        self.areas: Array = np.bincount(flat).astype(float)
        self.renamed: Array = np.arange(len(firsts), dtype=np.int32)
        self.edges: Array = _borders(labels)

    def merge(self, parents: Array) -> None:
        names = _renumber(parents)
        areas = np.bincount(names, self.areas)
        totals = [np.bincount(names, channel * self.areas) for channel in self.colours.T]
        self.colours, self.areas = np.stack(totals, axis=1) / areas[:, None], areas
        self.renamed, edges = names[self.renamed], names[self.edges]
        self.edges = edges.compress(edges[:, 0] != edges[:, 1], axis=0)


@kernel
def _connect(modes: Array) -> Array:
    """Join each pixel with those of its eight neighbours that differ by less than 1 in every channel."""
    height, width, _ = modes.shape
    parents = np.arange(height * width).astype(np.int32)
    for y in range(height):
        for x in range(width):
            for other_y, other_x in ((y, x - 1), (y - 1, x - 1), (y - 1, x), (y - 1, x + 1)):
                if other_y >= 0 and 0 <= other_x < width:
                    gap = np.float32(0)
                    for channel in range(3):
                        gap = max(gap, abs(modes[y, x, channel] - modes[other_y, other_x, channel]))
                    if gap < 1:
                        _union(parents, y * width + x, other_y * width + other_x)
    return parents


@kernel
def _borders(labels: Array) -> Array:
    height, width = labels.shape
    edges, count = np.empty((2 * height * width, 2), np.int32), 0
    for y in range(height):
        for x in range(width):
            for other in (labels[y, max(x - 1, 0)], labels[max(y - 1, 0), x]):
                if other != labels[y, x]:
                    edges[count, 0], edges[count, 1] = labels[y, x], other
                    count += 1
    return edges[:count]


@kernel
def _join_similar(edges: Array, colours: Array, limit: float) -> Array:
    parents = np.arange(len(colours)).astype(np.int32)
    for edge in range(len(edges)):
        a, b = edges[edge, 0], edges[edge, 1]
        if _distance(colours, a, b, 4.0 if min(colours[a, 0], colours[b, 0]) > BRIGHT else 1.0) < limit**2:
            _union(parents, a, b)
    return parents


@kernel
def _join_small(edges: Array, colours: Array, small: Array) -> Array:
    """Join every small region, at once, with its neighbour of nearest colour."""
    parents = np.arange(len(colours)).astype(np.int32)
    nearest, least = parents.copy(), np.full(len(colours), np.inf)
    for edge in range(len(edges)):
        a, b = edges[edge, 0], edges[edge, 1]
        distance = _distance(colours, a, b, 1.0)
        for region, other in ((a, b), (b, a)):
            if distance < least[region] or (distance == least[region] and other < nearest[region]):
                nearest[region], least[region] = other, distance
    for region in range(len(small)):
        if small[region]:
            _union(parents, region, nearest[region])
    return parents


@kernel
def _distance(colours: Array, a: int, b: int, lightness_weight: float) -> float:
    """Squared."""
    chroma = (colours[a, 1] - colours[b, 1]) ** 2 + (colours[a, 2] - colours[b, 2]) ** 2
    return lightness_weight * (colours[a, 0] - colours[b, 0]) ** 2 + chroma


@kernel
def _union(parents: Array, a: int, b: int) -> None:
    """Rem's algorithm. A parent never has a higher index than its child."""
    while parents[a] != parents[b]:
        if parents[a] < parents[b]:
            a, b = b, a
        above, parents[a] = parents[a], parents[b]
        if above == a:
            return
        a = above


@kernel
def _renumber(parents: Array) -> Array:
    """Number the sets from 0, by their first members."""
    names, count = np.empty_like(parents), 0
    for index, parent in enumerate(parents):
        names[index] = count if parent == index else names[parent]
        count += parent == index
    return names

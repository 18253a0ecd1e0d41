"""Feature extraction: a table with a row for each photo and a matrix for each view.

It needs no labels. Heads are fitted on such a table, and searches and `embed` read it.
"""

import tempfile
from collections.abc import Iterable, Sequence

import numpy as np

from foveate.arrays import Array
from foveate.features.view import View
from foveate.photos.photo import Photo
from foveate.photos.pool import Pool

MEMORY_BYTES = 512 * 2**20
"""A larger matrix lies in a temporary file."""


def extract_features(views: Sequence[View], photos: Sequence[Photo], pool: Pool, title: str) -> list[Array]:
    """A matrix for each fitted view, from one pass over the photos."""
    rows = pool.map_photos(lambda photo: [view.features(photo) for view in views], photos, title)
    return tabulate(rows, len(photos))


def tabulate(rows: Iterable[Sequence[Array]], expected: int) -> list[Array]:
    """Gather rows, each of one vector for each view. A folder may grow meanwhile, and give more."""
    matrices: list[Array] = []
    count = 0
    for count, vectors in enumerate(rows, 1):
        matrices = matrices or [_allocate(expected, len(vector)) for vector in vectors]
        if count > len(matrices[0]):
            matrices = [_doubled(matrix) for matrix in matrices]
        for matrix, vector in zip(matrices, vectors, strict=True):
            matrix[count - 1] = vector
    return [matrix[:count] for matrix in matrices]


def _doubled(matrix: Array) -> Array:
    larger = _allocate(2 * len(matrix), matrix.shape[1])
    larger[: len(matrix)] = matrix
    return larger


def _allocate(rows: int, width: int) -> Array:
    if 4 * rows * width <= MEMORY_BYTES:
        return np.empty((rows, width), np.float32)
    with tempfile.TemporaryFile() as file:  # the mapping outlives the name and the handle
        return np.memmap(file, np.float32, "w+", shape=(rows, width))

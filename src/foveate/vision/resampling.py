"""Resampling grids by their nearest cells."""

import numpy as np

from foveate.arrays import Array, Size


def nearest_cells(source: int, target: int) -> Array:
    """For each of `target` pixels along an axis, which of `source` cells holds its centre."""
    return (2 * np.arange(target) + 1) * source // (2 * target)


def resize_nearest(grid: Array, size: Size) -> Array:
    columns = grid.take(nearest_cells(grid.shape[1], size[0]), axis=1)
    return columns.take(nearest_cells(grid.shape[0], size[1]), axis=0)


def pixels_at(grid: Array, points: Array, size: Size | None = None) -> Array:
    """The values at (n, 2) points x, y, rounded half up, of a grid stretched to `size`."""
    pixels = np.floor(points + 0.5).astype(int)
    cells = pixels if size is None else (2 * pixels + 1) * grid.shape[::-1] // (2 * np.array(size))
    return grid[cells[:, 1], cells[:, 0]]

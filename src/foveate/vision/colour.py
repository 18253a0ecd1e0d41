"""A dense colour descriptor."""

import numpy as np
import skimage

from foveate.arrays import Array

LENGTH = 24


def dense_colour(image: Array, cell: int) -> tuple[Array, Array]:
    """Describe each 2 x 2 block of cells by the mean and deviation of Lab in each cell.

    Takes uint8 RGB, and returns centres (n, 2) as x, y and float32 descriptors (n, 24).
    """
    rows, columns = image.shape[0] // cell, image.shape[1] // cell
    if min(rows, columns) < 2:
        return np.empty((0, 2), np.float32), np.empty((0, LENGTH), np.float32)
    lab = skimage.color.rgb2lab(image[: rows * cell, : columns * cell] / np.float32(255))
    pixels = lab.reshape(rows, cell, columns, cell, 3).transpose(1, 3, 0, 2, 4).reshape(-1, rows, columns, 3)
    cells = np.concatenate([pixels.mean(axis=0), pixels.std(axis=0)], axis=2)
    blocks = np.concatenate([cells[:-1, :-1], cells[:-1, 1:], cells[1:, :-1], cells[1:, 1:]], axis=2)
    xs, ys = (np.arange(1, count, dtype=np.float32) * cell - 0.5 for count in (columns, rows))
    return np.stack(np.meshgrid(xs, ys), axis=2).reshape(-1, 2), blocks.reshape(-1, LENGTH)

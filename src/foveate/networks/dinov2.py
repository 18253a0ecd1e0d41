"""Showing DINOv2 a whole photo, or only some patches of one."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from foveate.arrays import Array, Size
from foveate.bicubic import cubic_matrix, resize_separably
from foveate.data.photo import Photo
from foveate.networks.backbones import Backbone
from foveate.networks.runtime import graph_key, open_network

PATCH = 14
FIRST_LOOK_TOKENS = 144


class Look(NamedTuple):
    """What the network made of the patches that it was shown."""

    summary: Array
    """The class token, of shape (width,)."""
    tokens: Array
    """A float16 vector for each patch."""
    attention: Array
    """How much the class token attends to each patch in the last block."""


def patch_grid(size: Size, tokens: float) -> Size:
    """Columns and rows of about `tokens` patches that cover `size` with little distortion."""
    short = max(1, round(math.sqrt(tokens * min(size) / max(size))))
    long = max(1, round(tokens / short))
    return (long, short) if size[0] >= size[1] else (short, long)


def look_at(pixels: Array, backbone: Backbone, precision: str, keep: Array | None = None) -> Look:
    """Run the network on an image whose sides are whole patches.

    `keep`, of shape (rows, columns), chooses patches; the others never reach the network.
    Tokens and attention come back as flat lists, row by row.
    """
    rows, columns = pixels.shape[0] // PATCH, pixels.shape[1] // PATCH
    patches = pixels.reshape(rows, PATCH, columns, PATCH * 3).swapaxes(1, 2).reshape(rows * columns, -1)
    positions = _positions(backbone, precision, rows, columns)
    if keep is not None:
        patches, positions = patches[keep.ravel()], positions[keep.ravel()]
    session = open_network(backbone, precision).session
    summary, tokens, attention = session.run(None, {"patches": patches[None], "positions": positions[None]})
    # Copies, so that a stored result does not hold on to ONNX Runtime's buffers.
    return Look(summary[0, 0].copy(), tokens[0, 1:].astype(np.float16), attention[0, 0, 1:].copy())


def look_over(photo: Photo, backbone: Backbone, precision: str, tokens: int, *, keep: bool = True) -> Look:
    """Look at a whole photo, once for all the steps that ask. Results are by row and column."""

    def compute() -> Look:
        columns, rows = patch_grid(photo.size, tokens)
        look = look_at(photo.read((columns * PATCH, rows * PATCH)), backbone, precision)
        return Look(
            look.summary, look.tokens.reshape(rows, columns, -1), look.attention.reshape(rows, columns)
        )

    return Look(*photo.remember(f"look {graph_key(backbone, precision)} {tokens}", compute, keep=keep))


@lru_cache(maxsize=128)
def _positions(backbone: Backbone, precision: str, rows: int, columns: int) -> Array:
    table = open_network(backbone, precision).tables["positions"]
    side = len(table)
    down, across = (cubic_matrix(side, count, count / side, "torch") for count in (rows, columns))
    return resize_separably(table, down, across).reshape(rows * columns, -1)

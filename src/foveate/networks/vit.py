"""Showing a vision transformer a whole photo, or only some patches of one."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from foveate.arrays import Array, Size
from foveate.bicubic import cubic_matrix, resize_separably
from foveate.networks.backbones import Backbone
from foveate.networks.runtime import graph_key, open_network
from foveate.photos.photo import Photo

FIRST_LOOK_TOKENS = 144


class VitOutput(NamedTuple):
    pooled: Array
    """The class token, or what attention pooling gives, of shape (width,)."""
    patch_tokens: Array
    """A float16 vector for each patch."""
    attention: Array
    """How much the pooling attends to each patch. Only class attention is known to find objects."""


def patch_grid(backbone: Backbone, size: Size, tokens: float) -> Size:
    """Columns and rows of about `tokens` patches that cover `size`, with little distortion as a rule."""
    if tokens == backbone.native_tokens and not backbone.architecture.flexible:
        size = 1, 1
    short = max(1, round(math.sqrt(tokens * min(size) / max(size))))
    long = max(1, round(tokens / short))
    return (long, short) if size[0] >= size[1] else (short, long)


def forward(
    pixels: Array, backbone: Backbone, precision: str, keep: Array | None = None, stop: int | None = None
) -> VitOutput:
    """Run the network on an image whose sides are whole patches.

    `keep`, of shape (rows, columns), chooses patches; the others never reach the network.
    Tokens and attention come back as flat lists, row by row. With `stop`, the tokens are those
    after that many blocks, the network ends there, and only they mean anything.
    """
    patch = backbone.architecture.patch
    rows, columns = pixels.shape[0] // patch, pixels.shape[1] // patch
    patches = pixels.reshape(rows, patch, columns, patch * 3).swapaxes(1, 2).reshape(rows * columns, -1)
    positions = _positions(backbone, precision, stop, rows, columns)
    if keep is not None:
        patches, positions = patches[keep.ravel()], positions[keep.ravel()]
    session, first = open_network(backbone, precision, stop=stop).session, -len(patches)
    pooled, tokens, attention = session.run(None, {"patches": patches[None], "positions": positions[None]})
    # Copies, so that a stored result does not hold on to ONNX Runtime's buffers.
    return VitOutput(
        pooled[0, 0].copy(), tokens[0, first:].astype(np.float16), attention[0, 0, first:].copy()
    )


def forward_photo(
    photo: Photo,
    backbone: Backbone,
    precision: str,
    tokens: int,
    *,
    stop: int | None = None,
    keep: bool = True,
) -> VitOutput:
    """Run the network on a whole photo, once for all the steps that ask. Results are by row and column."""

    def compute() -> VitOutput:
        (columns, rows), patch = patch_grid(backbone, photo.size, tokens), backbone.architecture.patch
        pixels = photo.read((columns * patch, rows * patch))
        pooled, patch_tokens, attention = forward(pixels, backbone, precision, stop=stop)
        return VitOutput(pooled, patch_tokens.reshape(rows, columns, -1), attention.reshape(rows, columns))

    key = f"vit {graph_key(backbone, precision)} {tokens} {stop}"
    return VitOutput(*photo.remember(key, compute, keep=keep))


@lru_cache(maxsize=128)
def _positions(backbone: Backbone, precision: str, stop: int | None, rows: int, columns: int) -> Array:
    table = open_network(backbone, precision, stop=stop).arrays["positions"]
    side = len(table)
    down, across = (cubic_matrix(side, count, count / side, "torch") for count in (rows, columns))
    return resize_separably(table, down, across).reshape(rows * columns, -1)

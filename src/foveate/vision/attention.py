"""Where to look: the one result that every filter gives."""

import hashlib
import io
from functools import cached_property
from typing import Self

import numpy as np
from PIL import Image, ImageChops, ImageDraw

from foveate.arrays import Array, Box, Size, fitted_to
from foveate.errors import InputError
from foveate.vision.resampling import pixels_at, resize_nearest

SHOWN_PIXELS = 250_000

_IGNORED, _FAINTEST = 0.25, 0.45
_OUTLINE = (255, 200, 0)


class Attention:
    """Weights over a photo, with the mask and box that go with them.

    Parameters
    ----------
    size
        The photo's width and height.
    weights
        Values in [0, 1] on a grid of any shape, which is stretched over the photo.
    mask
        The cells of that grid to keep; by default, those of weight one half or more. If it keeps
        none, the whole photo is kept and `fell_back` is true.

    `mask` and `weights` are at the photo's full size; `mask_grid` and `weight_grid` are as given.
    """

    def __init__(self, size: Size, weights: Array, mask: Array | None = None) -> None:
        weights = np.asarray(weights, np.float32)
        mask = weights >= 0.5 if mask is None else np.asarray(mask, bool)
        if weights.ndim != 2 or mask.shape != weights.shape:
            raise InputError(f"weights and mask must be 2-D and alike, not {weights.shape} and {mask.shape}")
        if mask.shape[0] > size[1] or mask.shape[1] > size[0]:  # so that every cell holds a pixel
            cells = min(mask.shape[1], size[0]), min(mask.shape[0], size[1])
            weights, mask = resize_nearest(weights, cells), resize_nearest(mask, cells)
        self.size = size
        self.fell_back = not mask.any()
        if self.fell_back:
            weights, mask = np.ones((1, 1), np.float32), np.ones((1, 1), bool)
        self.weight_grid: Array = weights
        self.mask_grid: Array = mask
        self._pixels: Array | None = None

    @classmethod
    def whole(cls, size: Size) -> Self:
        return cls(size, np.ones((1, 1)))

    @property
    def is_whole(self) -> bool:
        return bool(self.mask_grid.all())

    @property
    def mask(self) -> Array:
        """Booleans of shape (height, width)."""
        return resize_nearest(self.mask_grid, self.size)

    @property
    def weights(self) -> Array:
        """Floats of shape (height, width)."""
        return resize_nearest(self.weight_grid, self.size)

    @cached_property
    def extent(self) -> tuple[slice, slice]:
        """The rows and columns of the grid that the box covers."""
        rows, columns = (np.flatnonzero(self.mask_grid.any(axis=axis)) for axis in (1, 0))
        return slice(int(rows[0]), int(rows[-1]) + 1), slice(int(columns[0]), int(columns[-1]) + 1)

    @property
    def box(self) -> Box:
        """The tight box of the mask: left, top, right, bottom."""
        (rows, columns), (height, width) = self.extent, self.mask_grid.shape

        def first_pixel(cell: int, cells: int, pixels: int) -> int:
            return (2 * cell * pixels + cells - 1) // (2 * cells)

        left, right = (first_pixel(cell, width, self.size[0]) for cell in (columns.start, columns.stop))
        top, bottom = (first_pixel(cell, height, self.size[1]) for cell in (rows.start, rows.stop))
        return left, top, right, bottom

    @cached_property
    def digest(self) -> str:
        """A hash of the content, for keys of work that depends on it."""
        content = repr(self.mask_grid.shape).encode() + self.mask_grid.tobytes() + self.weight_grid.tobytes()
        return hashlib.sha256(content).hexdigest()

    def cropped(self) -> "Attention":
        """The same attention, over its box alone."""
        left, top, right, bottom = self.box
        return Attention(
            (right - left, bottom - top), self.weight_grid[self.extent], self.mask_grid[self.extent]
        )

    def at(self, points: Array, size: Size) -> tuple[Array, Array]:
        """The weights and mask at (n, 2) points x, y in a copy of the photo of `size`."""
        return pixels_at(self.weight_grid, points, size), pixels_at(self.mask_grid, points, size)

    def keeps(self, points: Array, size: Size) -> Array:
        """Which points are in the mask, or all of them if none is."""
        inside = pixels_at(self.mask_grid, points, size)
        return inside if inside.any() else ~inside

    def overlay(self, pixels: Array) -> Image.Image:
        """A copy of the photo, of any size: dark outside the mask, brighter with weight, and with the box."""
        size = pixels.shape[1], pixels.shape[0]
        light = np.where(self.mask_grid, _FAINTEST + (1 - _FAINTEST) * self.weight_grid**0.5, _IGNORED)
        shade = Image.fromarray(resize_nearest(np.rint(255 * light).astype(np.uint8), size))
        picture = ImageChops.multiply(Image.fromarray(pixels), shade.convert("RGB"))
        if not self.is_whole:
            left, top, right, bottom = self.box * np.tile(np.divide(size, self.size), 2)
            corners = left, top, max(left, right - 1), max(top, bottom - 1)
            ImageDraw.Draw(picture).rectangle(corners, outline=_OUTLINE, width=max(1, max(size) // 200))
        return picture

    def showing(self, pixels: Array) -> Self:
        """Keep a small copy of the photo, for a notebook to draw this over."""
        stride = max(1, int((pixels.shape[0] * pixels.shape[1] / SHOWN_PIXELS) ** 0.5))
        self._pixels = pixels[::stride, ::stride].copy()
        return self

    def _repr_png_(self) -> bytes:
        """How a notebook draws this."""
        width, height = fitted_to(self.size, min(SHOWN_PIXELS, self.size[0] * self.size[1]))
        blank, file = np.full((height, width, 3), 255, np.uint8), io.BytesIO()
        self.overlay(blank if self._pixels is None else self._pixels).save(file, "PNG")
        return file.getvalue()

    def __repr__(self) -> str:
        return f"Attention(size={self.size}, box={self.box}, kept={self.mask_grid.mean():.0%})"

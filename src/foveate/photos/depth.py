"""Deep and float samples to 8 bits. One rule serves every format, and arrays."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from foveate.arrays import Array

# Sensors store 10, 12 or 14 bits in 16. Only floats can have a white of 1.
_WHITES = (1, 255, 1023, 4095, 16383, 65535)
# Resampling and the removal of dark current leave values this share beyond black and white.
_OVERSHOOT = 0.05
# Between these shares of its bit depth, a picture goes from fully stretched to not stretched at all.
_NARROW, _WIDE = 0.25, 0.5
# Values are strays if a gap of this share of the range parts them from the rest.
_GAP = 0.5
# No-data and saturation make this many levels at most. A background or a set of spots has more.
_MOST_FILLS = 3
_PATCHES = 256**2
_CHUNK = 2**20


def to_eight_bits(
    colour: Array, alpha: Array | None = None, no_data: float = math.nan, *, premultiplied: bool = False
) -> Image.Image:
    """An image from samples of shape (height, width, 1 or 3), which all share one scale."""
    if colour.dtype != np.uint8:
        colour = _scaled(colour, *_window(_levels(colour, alpha, no_data), colour.dtype))
    image = Image.fromarray(colour[..., 0] if colour.shape[2] == 1 else colour)
    if alpha is None:
        return image
    opacity = _scaled(alpha, 0, _white(float(np.nanmax(alpha)), alpha.dtype))
    mode = image.mode + ("a" if premultiplied else "A")
    image = Image.merge(mode, [*image.split(), Image.fromarray(opacity)])
    return image.convert(mode.upper()) if premultiplied else image


def _levels(colour: Array, alpha: Array | None, no_data: float) -> Array:
    """The distinct medians of 3 x 3 patches, in order.

    Medians drop hot pixels and dead lines, yet keep small objects. An undeclared no-data value counts
    once, however much of the picture it fills.
    """
    height, width = colour.shape[:2]
    step, patch = math.ceil(math.sqrt(height * width / _PATCHES)), (min(3, height), min(3, width))

    def patches(values: Array) -> Array:
        return sliding_window_view(values, patch, axis=(0, 1))[::step, ::step]

    values = patches(colour)
    with np.errstate(over="ignore"):
        valid = np.isfinite(values) & (values != no_data)
    if alpha is not None:
        valid &= patches(alpha[..., None]) > 0
    rows = np.sort(np.where(valid, values.astype(float), np.nan).reshape(-1, math.prod(patch)))
    counts = valid.reshape(rows.shape).sum(axis=1)
    levels = _without_strays(np.unique(rows[counts > 0, counts[counts > 0] // 2]))
    if not _is_blank(rows[counts == 9]):
        return levels
    spots = _spots(colour, alpha, 2 * levels[-1] - levels[0])
    spots = _without_strays(spots[np.isfinite(spots) & (spots != no_data)])
    return np.concatenate([levels, spots]) if len(spots) > _MOST_FILLS else levels


def _is_blank(patches: Array) -> bool:
    """Whether most patches, each sorted, differ by less than the noise within one."""
    if not len(patches):
        return False
    return bool(np.ptp(np.percentile(patches[:, 4], (5, 95))) <= np.median(patches[:, -1] - patches[:, 0]))


def _spots(colour: Array, alpha: Array | None, floor: float) -> Array:
    """The distinct heights of 2 x 2 spots, which a sample of patches would miss in sparse fluorescence."""
    heights = np.minimum(colour[1:], colour[:-1])
    heights = np.minimum(heights[:, 1:], heights[:, :-1])
    bright = heights > np.float64(floor)
    if alpha is not None:
        bright &= alpha[1:, 1:, None] > 0
    return np.unique(heights[bright]).astype(float)


def _without_strays(levels: Array) -> Array:
    """Grow the middle half of the levels outwards, as far as the first wide gap on each side."""
    if len(levels) < 2:
        return levels
    first, last = len(levels) // 4, len(levels) - 1 - len(levels) // 4
    gaps = np.diff(levels)
    below = np.flatnonzero(gaps[:first] > _GAP * (levels[last] - levels[1 : first + 1]))
    below = below[(below < _MOST_FILLS) | (levels[below] < 0)]
    above = np.flatnonzero(gaps[last:] > _GAP * (levels[last:-1] - levels[first]))
    return levels[below.max(initial=-1) + 1 : last + 1 + above.min(initial=len(levels))]


def _window(levels: Array, dtype: np.dtype[np.generic]) -> tuple[float, float]:
    """The values that become black and white."""
    low, high = (float(levels[0]), float(levels[-1])) if len(levels) else (0.0, 0.0)
    white = _white(high, dtype)
    if low == high <= 0:
        return 0, white
    if low >= -_OVERSHOOT * white and high <= (1 + _OVERSHOOT) * white:
        if widened := _widened_to(levels, white, dtype):
            return 0, widened
        span = (high - low) / white
        if not 0 < span < _WIDE:
            return 0, white
        shown = float(np.interp(span, (_NARROW, _WIDE), (1, _WIDE)))
        kept = (span / shown - span) / (1 - span)  # of the unused range on each side
        return low - kept * low, high + kept * (white - high)
    return (low, high) if low < high else (0, high)


def _widened_to(levels: Array, white: int, dtype: np.dtype[np.generic]) -> int | None:
    """The white of a picture that was widened from 8 bits, and so has no detail to gain by stretching."""
    if white == 255 and dtype.itemsize <= 2:  # a sensor's small counts are whole numbers too
        return None
    for full in (_WHITES[-1], white) if white > 255 else (white,):
        rounding = 1e-3 * full / 255 if dtype.kind == "f" else 0.5
        if levels[-1] > rounding >= np.abs(levels - np.rint(levels * 255 / full) * full / 255).max():
            return full
    return None


def _white(high: float, dtype: np.dtype[np.generic]) -> int:
    """White at the fewest bits that hold a value."""
    whites = _WHITES if dtype.kind in "fb" else _WHITES[1:]
    return next((white for white in whites if high <= (1 + _OVERSHOOT) * white), whites[-1])


def _scaled(values: Array, black: float, white: float) -> Array:
    """Values outside the window are clipped, and NaN is black."""
    result = np.empty(values.shape, np.uint8)
    rows = max(1, _CHUNK // values.shape[1])
    for top in range(0, len(values), rows):
        clipped = np.fmin(np.fmax(values[top : top + rows], black, dtype=float), white)
        result[top : top + rows] = np.rint((clipped - black) * (255 / (white - black)))
    return result

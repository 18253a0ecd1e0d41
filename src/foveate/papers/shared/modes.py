"""Mean shift filtering: moving each pixel to its mode in the joint space of position and colour.

Nearly all the time goes into summing the pixels in a window. So pixels are filed by overlapping
vertical strip, then by band of lightness, then by row. A window lies within one strip and three
bands, which makes its candidates three contiguous runs that are summed with vector instructions.
"""

import math

import numpy as np

from foveate.arrays import Array
from foveate.runtime.kernels import kernel

BRIGHT = 80
"""Above this lightness, EDISON counts a difference in lightness twice."""

_F = np.float32
_RESTING = _F(0.01)
_MAX_STEPS = 100
_MAX_BANDS = 32
# Runs are rounded up to whole vectors. What they overrun is out of the window, or padding.
_VECTOR = 32
# The cells in which paths count as meeting, as shares of the two bandwidths.
_CELL_SPACE, _CELL_COLOUR = 0.2, 0.28


def find_modes(luv: Array, spatial: float, colour: float, *, exact: bool) -> Array:
    """The colour of each pixel's mode, for float32 L*u*v* of shape (height, width, 3)."""
    reach = min(math.ceil(spatial), luv.shape[1])
    stride, band = max(8, reach // 2), _F(max(colour, 101 / _MAX_BANDS))
    points, starts = _file_pixels(luv, reach, stride, band)
    cell = (0.0, 0.0) if exact else (1 / (_CELL_SPACE * spatial), 1 / (_CELL_COLOUR * colour))
    return _climb_all(luv, points, starts, stride, band, _F(spatial), _F(colour), _F(cell[0]), _F(cell[1]))


@kernel
def _file_pixels(luv: Array, reach: int, stride: int, band: np.float32) -> tuple[Array, Array]:
    """Planes of x, y, L, u and v, and where each (strip, band, row) starts in them."""
    height, width, _ = luv.shape
    strips, bands = (width + stride - 1) // stride, int(101 / band) + 1
    band_of = np.empty((height, width), np.uint8)
    for y in range(height):
        for x in range(width):
            band_of[y, x] = min(int(luv[y, x, 0] / band), bands - 1)
    starts = np.zeros((strips, bands, height + 1), np.int64)
    points = np.empty((5, strips * (height * min(width, stride + 2 * reach) + bands * _VECTOR)), _F)
    end = 0
    for strip in range(strips):
        left, right = max(0, strip * stride - reach), min(width, (strip + 1) * stride + reach)
        cursor = np.zeros(bands, np.int64)
        for y in range(height):
            for index in band_of[y, left:right]:
                cursor[index] += 1
        for index in range(bands):
            count, cursor[index] = cursor[index], end
            points[:, end + count : end + count + _VECTOR] = -1e9
            end += count + _VECTOR
        for y in range(height):
            starts[strip, :, y] = cursor
            for x in range(left, right):
                at = cursor[band_of[y, x]]
                cursor[band_of[y, x]] += 1
                points[0, at], points[1, at] = x, y
                points[2, at], points[3, at], points[4, at] = luv[y, x, 0], luv[y, x, 1], luv[y, x, 2]
        starts[strip, :, height] = cursor
    return points, starts


@kernel
def _climb_all(
    luv: Array,
    points: Array,
    starts: Array,
    stride: int,
    band: np.float32,
    spatial: np.float32,
    colour: np.float32,
    per_pixel: np.float32,
    per_colour: np.float32,
) -> Array:
    """Shift each pixel's window until it rests, or enters a cell that an earlier path went through.

    `per_pixel` and `per_colour` are cells per unit; zero turns the cells off. Visits are kept in
    a table in which a newer one may overwrite an older, so its size is bounded.
    """
    height, width, _ = luv.shape
    modes = np.empty((height * width, 3), _F)
    visits = np.full((2**17, 2), -1, np.int64)
    at, shift = np.empty(5, _F), np.empty(5, _F)
    for left in range(0, width, stride):
        for y in range(height):
            for x in range(left, min(width, left + stride)):
                pixel = owner = y * width + x
                at[0], at[1], at[2], at[3], at[4] = x, y, luv[y, x, 0], luv[y, x, 1], luv[y, x, 2]
                for _ in range(_MAX_STEPS):
                    if per_pixel:
                        key = _cell_key(at, per_pixel, per_colour)
                        slot = key >> 46
                        if visits[slot, 0] == key and visits[slot, 1] != pixel:
                            owner = visits[slot, 1]
                            break
                        visits[slot, 0], visits[slot, 1] = key, pixel
                    _window_shift(at, points, starts, stride, band, spatial, colour, shift)
                    for axis in range(5):
                        at[axis] += shift[axis]
                    if (
                        shift[0] ** 2 + shift[1] ** 2 + shift[2] ** 2 + shift[3] ** 2 + shift[4] ** 2
                        < _RESTING
                    ):
                        break
                for channel in range(3):
                    modes[pixel, channel] = at[2 + channel] if owner == pixel else modes[owner, channel]
    return modes.reshape(height, width, 3)


@kernel
def _cell_key(at: Array, per_pixel: np.float32, per_colour: np.float32) -> int:
    """A 63-bit hash of the cell that a point is in."""
    key = 0
    for axis in range(5):
        cell = int(np.floor(at[axis] * (per_pixel if axis < 2 else per_colour)))
        key = (key ^ (key >> 29) ^ cell) * 0x2545F4914F6CDD1D + 1
    return key & 0x7FFFFFFFFFFFFFFF


@kernel
def _window_shift(
    at: Array,
    points: Array,
    starts: Array,
    stride: int,
    band: np.float32,
    spatial: np.float32,
    colour: np.float32,
    shift: Array,
) -> None:
    """Set `shift` to the mean offset of the pixels within both bandwidths of `at`."""
    x, y, lightness, u, v = at[0], at[1], at[2], at[3], at[4]
    strips, bands, rows = starts.shape
    strip = min(max(int(x) // stride, 0), strips - 1)
    top, bottom = int(max(y - spatial + 1, 0)), int(min(y + spatial + 1, rows - 1))
    weight, reach = (_F(4), colour / 2) if lightness > BRIGHT else (_F(1), colour)
    count = sum_x = sum_y = sum_l = sum_u = sum_v = _F(0)
    for index in range(
        int(max(lightness - reach, 0) / band), int(min((lightness + reach) / band + 1, bands))
    ):
        start = np.uint64(starts[strip, index, top])
        length = (starts[strip, index, bottom] - starts[strip, index, top] + _VECTOR - 1) // _VECTOR * _VECTOR
        for offset in range(np.uint64(length)):
            i = start + offset
            dx, dy = points[0, i] - x, points[1, i] - y
            dl, du, dv = points[2, i] - lightness, points[3, i] - u, points[4, i] - v
            near = dx * dx + dy * dy < spatial * spatial
            inside = _F(near & (weight * dl * dl + du * du + dv * dv < colour * colour))
            count += inside
            sum_x += inside * dx
            sum_y += inside * dy
            sum_l += inside * dl
            sum_u += inside * du
            sum_v += inside * dv
    count = max(count, _F(1))
    shift[0], shift[1], shift[2] = sum_x / count, sum_y / count, sum_l / count
    shift[3], shift[4] = sum_u / count, sum_v / count

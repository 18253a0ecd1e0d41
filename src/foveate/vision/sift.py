"""Dense SIFT with the geometry and the exact Gaussian window of VLFeat's vl_dsift."""

from collections.abc import Sequence

import numpy as np

from foveate.arrays import Array
from foveate.errors import SettingError
from foveate.photos.images import check_array, read_image
from foveate.photos.sources import Source
from foveate.runtime.kernels import kernel
from foveate.vision.smoothing import add_scaled

LENGTH = 128

_F = np.float32
_EPSILON = _F(2.0**-23)


def dense_sift(image: Source, step: int = 7, size: int = 7) -> tuple[Array, Array]:
    """Describe an image's gradients on a regular grid.

    Parameters
    ----------
    image
        Anything that `read_image` takes. Colour is turned to grey; a 2-D float array is used as it is.
    step
        Pixels between frames.
    size
        The width in pixels of one of a descriptor's 4 x 4 bins.

    Returns
    -------
    centres
        Float32 (n, 2), as x, y, row by row. An image too small for a frame gives none.
    descriptors
        Float32 (n, 128), indexed by orientation + 8 * column + 32 * row. Each has length one, or
        is zero where the image is flat.
    """
    for name, value in (("step", step), ("size", size)):
        if not isinstance(value, int | np.integer) or value < 1:
            raise SettingError(f"{name} must be a whole number of pixels, at least 1, not {value!r}")
    grey = to_grey(image)
    centres = frame_centres(grey.shape[::-1], step, size)
    descriptors = np.empty((*centres.shape[:2], LENGTH), _F)
    if descriptors.size:
        _describe(grey, int(step), _bin_windows(size), descriptors)
    return centres.reshape(-1, 2), descriptors.reshape(-1, LENGTH)


def frame_centres(image_size: Sequence[int], step: int, size: int) -> Array:
    """The x and y of each frame, of shape (rows, columns, 2)."""
    xs, ys = (np.arange(0, max(0, side - 3 * size), step, dtype=_F) + _F(1.5 * size) for side in image_size)
    return np.stack(np.meshgrid(xs, ys), axis=2)


def to_grey(image: Source) -> Array:
    """Luma as float32 in [0, 1]."""
    if isinstance(image, np.ndarray) and image.ndim == 2 and image.dtype.kind == "f":
        check_array(image)
        return np.ascontiguousarray(image, _F)
    pixels = read_image(image)
    flat = np.ascontiguousarray(pixels).reshape(-1)
    flat.flags.writeable = False  # one compiled version then serves arrays of both kinds
    return _luma(flat).reshape(pixels.shape[:2])


def _bin_windows(size: int) -> Array:
    """The weight of each offset from the centre of each of four bins: bilinear, times the Gaussian."""
    offsets = np.arange(1 - size, size)
    from_centre = offsets + size * (np.arange(4)[:, None] - 1.5)
    return ((1 - np.abs(offsets) / size) * np.exp(-0.5 * (from_centre / (2 * size)) ** 2)).astype(_F)


@kernel
def _luma(rgb: Array) -> Array:
    grey = np.empty(len(rgb) // 3, _F)
    for i in range(len(grey)):
        total = _F(299) * _F(rgb[3 * i]) + _F(587) * _F(rgb[3 * i + 1]) + _F(114) * _F(rgb[3 * i + 2])
        grey[i] = total * _F(1 / 255_000)
    return grey


@kernel
def _describe(grey: Array, step: int, windows: Array, out: Array) -> None:
    """Filter the orientation planes down the rows and then across, only where frames lie.

    A row of planes is laid out by (x mod step, x div step, orientation). One tap of the filter
    then reads a single contiguous run for all the frames of a row, in either direction.
    """
    height, width = grey.shape
    frames, taps = out.shape[1], windows.shape[1]
    size = (taps + 1) // 2
    reach, padded = 3 * size + taps, width + taps - 1
    per_phase = (padded + step - 1) // step
    slots = np.array([(x % step * per_phase + x // step) * 8 for x in range(padded)])
    planes = np.empty((reach, step * per_phase * 8), _F)  # a ring of the rows that one frame covers
    column = np.empty(planes.shape[1], _F)
    bins = np.empty((16, frames * 8), _F)
    ready = 0
    for row in range(len(out)):
        top = row * step
        for y in range(max(ready, top), top + reach):
            _orient_row(grey, min(max(y - size + 1, 0), height - 1), slots, planes[y % reach])
        ready = top + reach
        for j in range(4):
            column[:] = 0
            for tap in range(taps):
                add_scaled(column, planes[(top + j * size + tap) % reach], windows[j, tap])
            for i in range(4):
                bins[4 * j + i] = 0
                for tap in range(taps):
                    add_scaled(bins[4 * j + i], column[slots[i * size + tap] :], windows[i, tap])
        for frame in range(frames):
            descriptor = out[row, frame]
            for cell in range(16):
                histogram = bins[cell, 8 * frame :]
                for orientation in range(8):
                    descriptor[8 * cell + orientation] = histogram[orientation]
            _normalise(descriptor, _F(0.2))
            _normalise(descriptor, _F(1))


@kernel
def _orient_row(grey: Array, y: int, slots: Array, planes: Array) -> None:
    """Split each gradient of a row between its two nearest orientations. Edge pixels repeat outward."""
    height, width = grey.shape
    here, above, below = grey[y], grey[max(y - 1, 0)], grey[min(y + 1, height - 1)]
    down = _F(0.5) if 0 < y < height - 1 else _F(1)
    magnitudes, angles = np.empty(width, _F), np.empty(width, _F)
    for x in range(width - 2):
        angles[x + 1] = _F(0.5) * (here[x + 2] - here[x])
    angles[0], angles[-1] = here[1] - here[0], here[-1] - here[-2]
    for x in range(width):
        gx, gy = angles[x], down * (below[x] - above[x])
        magnitudes[x] = _length(gx * gx + gy * gy)
        # VLFeat's cubic in place of the arctangent, in eighths of a turn.
        r = (abs(gx) - (abs(gy) + _EPSILON)) / (abs(gx) + abs(gy) + _EPSILON)
        turn = (_F(0.1821) * r * r - _F(0.9675)) * r * _F(4 / np.pi)
        angle = max(_F(1) + turn, _F(0)) if gx >= 0 else _F(3) - turn
        angles[x] = _F(8) - angle if gy < 0 else angle
    planes[:] = 0
    margin = (len(slots) - width) // 2
    for index in range(len(slots)):
        source, slot = np.uint32(min(max(index - margin, 0), width - 1)), np.uint32(slots[index])
        lower = np.uint32(angles[source])
        share = (angles[source] - _F(lower)) * magnitudes[source]
        planes[slot + (lower & np.uint32(7))] = magnitudes[source] - share
        planes[slot + ((lower + np.uint32(1)) & np.uint32(7))] = share


@kernel
def _length(squared: np.float32) -> np.float32:
    """VLFeat's square root, which is zero for the smallest values. Rounding noise is then no gradient."""
    return np.sqrt(squared) if squared > _F(1e-8) else _F(0)


@kernel
def _normalise(descriptor: Array, ceiling: np.float32) -> None:
    squares = _F(0)
    for i in range(len(descriptor)):
        squares += descriptor[i] * descriptor[i]
    scale = _F(1) / (_length(squares) + _EPSILON)
    for i in range(len(descriptor)):
        descriptor[i] = min(descriptor[i] * scale, ceiling)

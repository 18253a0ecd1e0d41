"""A photo's dense SIFT and its segments, which SARF and the bag of words share."""

import zlib
from typing import NamedTuple

import numpy as np

from foveate.arrays import Array, Size
from foveate.data.photo import Photo
from foveate.vision.mean_shift import mean_shift
from foveate.vision.sift import dense_sift, frame_centres, to_grey
from foveate.vision.smoothing import gaussian_blur
from foveate.vision.words import to_bytes

# The paper's bandwidths and bin sizes are in pixels of photos no larger than this.
_WORKING_PIXELS = 1_000_000


class Keypoints(NamedTuple):
    centres: Array
    """In a copy of the photo of its `working_size`."""
    descriptors: Array


def working_size(photo: Photo) -> Size:
    return photo.size_within(_WORKING_PIXELS)


def keypoints_of(photo: Photo, step: int, size: int, blur: float) -> Keypoints:
    """Seven-bit dense SIFT, after a Gaussian blur whose deviation is `blur` bins."""

    def compute() -> tuple[Array]:
        grey = to_grey(photo.read(working_size(photo)))
        grey = gaussian_blur(grey, blur * size) if blur else grey
        return (to_bytes(dense_sift(grey, step, size)[1]),)

    (descriptors,) = photo.remember(f"sift {step} {size} {blur:g}", compute)
    return Keypoints(frame_centres(working_size(photo), step, size).reshape(-1, 2), descriptors)


def segments_of(photo: Photo, spatial_bandwidth: float, range_bandwidth: float, min_size: int) -> Array:
    """Mean shift labels at the working size. They are stored packed, at a fiftieth of their size."""
    size = working_size(photo)

    def compute() -> tuple[Array]:
        labels = mean_shift(photo.read(size), spatial_bandwidth, range_bandwidth, min_size)
        return (np.frombuffer(zlib.compress(labels.tobytes(), 1), np.uint8),)

    (packed,) = photo.remember(f"segments {spatial_bandwidth:g} {range_bandwidth:g} {min_size}", compute)
    return np.frombuffer(zlib.decompress(packed.tobytes()), np.int32).reshape(size[::-1])

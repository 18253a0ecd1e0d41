"""A photo's dense SIFT and its segments, which SARF and the bag of words share."""

import zlib
from typing import NamedTuple

import numpy as np

from foveate.arrays import Array, Size
from foveate.papers.shared.mean_shift import mean_shift
from foveate.papers.shared.vocabulary import to_bytes
from foveate.photos.photo import Photo
from foveate.vision.sift import dense_sift, frame_centres, to_grey
from foveate.vision.smoothing import gaussian_blur

# The paper's bandwidths and bin sizes are in pixels of photos no larger than this.
WORKING_PIXELS = 1_000_000


class Keypoints(NamedTuple):
    centres: Array
    """In the copy of the photo that was described."""
    descriptors: Array


def working_size(photo: Photo) -> Size:
    return photo.size_within(WORKING_PIXELS)


def keypoints_of(photo: Photo, step: int, size: int, blur: float, pixels: int = WORKING_PIXELS) -> Keypoints:
    """Seven-bit dense SIFT of up to `pixels` pixels, after a Gaussian blur of `blur` bins."""
    frame = photo.size_within(pixels)

    def compute() -> tuple[Array]:
        grey = to_grey(photo.read(frame))
        grey = gaussian_blur(grey, blur * size) if blur else grey
        return (to_bytes(dense_sift(grey, step, size)[1]),)

    (descriptors,) = photo.remember(f"sift {step} {size} {blur:g}{_shrunk(photo, frame)}", compute)
    return Keypoints(frame_centres(frame, step, size).reshape(-1, 2), descriptors)


def segments_of(
    photo: Photo,
    spatial_bandwidth: float,
    range_bandwidth: float,
    min_size: int,
    pixels: int = WORKING_PIXELS,
) -> Array:
    """Mean shift labels of up to `pixels` pixels. They are stored packed, at a fiftieth of their size."""
    frame = photo.size_within(pixels)

    def compute() -> tuple[Array]:
        labels = mean_shift(photo.read(frame), spatial_bandwidth, range_bandwidth, min_size)
        return (np.frombuffer(zlib.compress(labels.tobytes(), 1), np.uint8),)

    key = f"segments {spatial_bandwidth:g} {range_bandwidth:g} {min_size}{_shrunk(photo, frame)}"
    return np.frombuffer(zlib.decompress(photo.remember(key, compute)[0].tobytes()), np.int32).reshape(
        frame[::-1]
    )


def _shrunk(photo: Photo, frame: Size) -> str:
    return "" if frame == photo.size else f" at {frame}"

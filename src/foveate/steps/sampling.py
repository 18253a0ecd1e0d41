"""A bounded sample of local descriptors, from which to learn a vocabulary."""

from collections.abc import Callable

import numpy as np

from foveate.arrays import Array
from foveate.datasets.examples import Examples
from foveate.photos.photo import Photo
from foveate.photos.pool import Pool

_MOST_PHOTOS, _LEAST_PER_PHOTO = 400, 150


def sample_descriptors(
    examples: Examples,
    describe: Callable[[Photo], tuple[Array, Array | None]],
    count: int,
    pool: Pool,
    seed: int,
) -> Array:
    """Draw up to `count` descriptors, equally from each photo, where `describe` gives them and any weights.

    If the photos are too small to have any, the sample is one descriptor of zeros.
    """
    wanted = min(_MOST_PHOTOS, 1 + count // _LEAST_PER_PHOTO)
    photos = examples.sample(wanted, np.random.default_rng(seed))

    def draw(photo: Photo) -> Array:
        descriptors, weights = describe(photo)
        rng = np.random.default_rng([seed, int(photo.digest, 16)])
        # The first to arrive in an exponential race are a weighted sample without replacement.
        arrivals = rng.exponential(size=len(descriptors)) / (1 if weights is None else weights)
        return descriptors[np.argsort(arrivals)[: max(1, count // len(photos))]]

    sample = np.concatenate(list(pool.map_photos(draw, photos, "Sampling descriptors")))
    return sample if len(sample) else np.zeros((1, sample.shape[1]), sample.dtype)

"""Grouping the photos of a class that were taken in one place.

Where each class has places of its own, plain cross-validation rewards a recipe for learning
them. With each place kept in one fold, a recipe scores only by what carries over to a new one.
"""

import numpy as np

from foveate.arrays import Array, l2_normalize
from foveate.datasets.examples import Examples
from foveate.encoders.deep import Vit
from foveate.networks.vit import forward_photo
from foveate.photos.photo import Photo
from foveate.photos.pool import Pool
from foveate.repeats.groups import first_alike

_SAME_PLACE_COSINE = 0.65


def find_places(examples: Examples, encoder: Vit, pool: Pool) -> Array:
    """A group for each photo, by the tokens that the network attends to least. Each class keeps two."""
    from scipy.cluster.hierarchy import fcluster, linkage

    def background(photo: Photo) -> Array:
        output = forward_photo(photo, encoder.backbone, encoder.precision, encoder.tokens)
        ignored = output.patch_tokens[output.attention <= np.median(output.attention)]
        return l2_normalize(ignored.astype(np.float32)).mean(axis=0)

    encoder.prepare()
    backgrounds = np.stack(list(pool.map_photos(background, examples.photos, "Taking a first look")))
    backgrounds = l2_normalize(backgrounds - backgrounds.mean(axis=0))
    places = np.arange(len(examples))
    for label in np.unique(examples.labels):
        photos = np.flatnonzero(examples.labels == label)
        if len(photos) < 3:
            continue
        distances = 1 - (backgrounds[photos] @ backgrounds[photos].T)[np.triu_indices(len(photos), 1)]
        tree = linkage(np.maximum(distances, 0), "average")
        clusters = fcluster(tree, min(1 - _SAME_PLACE_COSINE, tree[-2, 2]), "distance")
        places[photos] = photos[first_alike(clusters)]
    return places

"""What the rims of photos tell: whether they give the labels away, and which photos share a place."""

from functools import partial

import numpy as np

from foveate.arrays import Array, l2_normalize
from foveate.datasets.examples import Examples
from foveate.datasets.splits import balanced_sample
from foveate.errors import warn
from foveate.papers.fidalgo.saliency import AutoBlur
from foveate.photos.photo import Photo
from foveate.photos.pool import Pool
from foveate.repeats.lookalikes import WEAK_GROUP
from foveate.repeats.near_duplicates import thumbnail_of
from foveate.runtime.blas import serial_blas
from foveate.vision.resampling import resize_nearest

_SAMPLE_PHOTOS = 2000
_RIM = 0.17
# This share of a side is taken off each colour, so that the fringe of an object counts for nothing.
_SPECK = 0.02
# Bins of brightness, and of each plane of colour, where most values lie near the middle.
_BINS = np.arange(256) // 32, np.digitize(np.arange(256), [104, 116, 124, 132, 140, 152])
_COLOURS = 8 * 7 * 7
# The share of the way from guessing to perfect at which the user is told.
_TELLING = 0.5
# Two classmates were shot in one place if their rims' cosine beats that with any other class by this much.
_SAME_PLACE_LEAD, _LEAST_PLACES = 0.15, 3


def check_background(examples: Examples, pool: Pool) -> str | None:
    """Warn if the rims of the photos predict their labels, and return the warning.

    It reads only pixels: a network's tokens all know something of the object, and not every method has one.
    """
    sample = examples.take(balanced_sample(examples.labels, _SAMPLE_PHOTOS, np.random.default_rng(0)))
    classes, labels = np.unique(sample.labels, return_inverse=True)
    sizes, chance = np.bincount(labels), 1 / len(classes)
    luck = 3 * (chance * (1 - chance) * np.mean(1 / sizes) / len(classes)) ** 0.5
    # A large object reaches the rim. Finding it takes longer, so that is done only if the rims tell anything.
    for describe in (_rims_of, partial(_rim_colours, without_object=True)):
        rims = np.stack(list(pool.map_photos(describe, sample.photos, "Checking backgrounds")))
        with serial_blas():
            cosines = np.where(sample.groups[:, None] == sample.groups, -1, rims @ rims.T)
        right = (labels[cosines.argmax(axis=1)] == labels) & (cosines.max(axis=1) > 0)
        accuracy = np.mean(np.bincount(labels, right) / sizes)
        if accuracy - chance <= max(_TELLING * (1 - chance), luck):
            return None
    message = (
        f"the background alone predicts the labels: the photos' rims give {accuracy:.0%} right, where "
        f"guessing gives {chance:.0%}. Unless the place is what you classify, expect more mistakes in new "
        "places, and add photos of each class in other places"
    )
    warn(message)
    return message


def join_same_places(examples: Examples, pool: Pool) -> Array:
    """The examples' groups, joined where photos of one class were plainly shot in one place.

    Such photos show one subject from other angles, which no alignment finds. Since a place can also be what
    is classified, each class keeps a few groups.
    """
    rows = balanced_sample(examples.labels, _SAMPLE_PHOTOS, np.random.default_rng(0))
    sample, groups = examples.take(rows), examples.groups.copy()
    rims = np.stack(list(pool.map_photos(_rims_of, sample.photos, "Comparing backgrounds")))
    cosines, classmates = rims @ rims.T, sample.labels[:, None] == sample.labels
    rivals = np.where(classmates, 0, cosines).max(axis=1)
    leads = (cosines - np.maximum(rivals, rivals[:, None])) * (
        classmates & (sample.groups[:, None] != sample.groups)
    )
    nearest = leads.argmax(axis=1)
    for row in sorted(
        np.flatnonzero(leads.max(axis=1) > _SAME_PLACE_LEAD), key=lambda r: -leads[r, nearest[r]]
    ):
        first, second = sorted(groups[rows[[row, nearest[row]]]])
        own = groups[examples.labels == sample.labels[row]]
        if len(set(own)) > _LEAST_PLACES and np.isin(own, (first, second)).sum() <= WEAK_GROUP:
            groups[groups == second] = first
    return groups


def _rims_of(photo: Photo) -> Array:
    return photo.remember("rims", lambda: (_rim_colours(photo),))[0]


def _rim_colours(photo: Photo, without_object: bool = False) -> Array:
    """The roots of a colour histogram for each side."""
    bright, blue, red = thumbnail_of(photo)
    colours = (_BINS[0][bright] * 7 + _BINS[1][blue]) * 7 + _BINS[1][red]
    if without_object and not (salient := AutoBlur().attend(photo)).fell_back:
        colours[resize_nearest(salient.mask_grid, colours.shape)] = _COLOURS
    width = round(_RIM * len(colours))
    sides = colours[:width], colours[-width:], colours[:, :width], colours[:, -width:]
    counts = np.stack([np.bincount(side.ravel(), minlength=_COLOURS)[:_COLOURS] for side in sides])
    counts = np.maximum(counts - _SPECK * sides[0].size, 0)
    return l2_normalize(np.sqrt(counts, dtype=np.float32)).ravel() / 2

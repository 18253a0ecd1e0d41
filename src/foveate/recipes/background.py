"""Checking whether the background alone gives the labels away."""

import numpy as np

from foveate.arrays import Array, unit_length
from foveate.data.copies import thumbnail_of
from foveate.data.examples import Examples
from foveate.data.photo import Photo
from foveate.data.run import Run
from foveate.data.splits import balanced_sample
from foveate.errors import warn
from foveate.parallel import serial_blas

_SAMPLE_PHOTOS, _SAMPLE_PER_CLASS = 1000, 10
_RIM = 0.17
# Bins of brightness, and of each plane of colour, where most values lie near the middle.
_BINS = np.arange(256) // 32, np.digitize(np.arange(256), [104, 116, 124, 132, 140, 152])
# The share of the way from guessing to perfect at which the user is told.
_TELLING = 0.5


def check_background(examples: Examples, run: Run) -> str | None:
    """Warn if the rims of the photos predict their labels, and return the warning.

    It reads only pixels: a network's tokens all know something of the object, and not every method has one.
    """
    sample = examples.take(balanced_sample(examples.labels, _SAMPLE_PHOTOS, _SAMPLE_PER_CLASS, run.rng()))
    rims = np.stack(list(run.map(_rim_colours, sample.photos, "Checking backgrounds")))
    with serial_blas():
        cosines = np.where(sample.groups[:, None] == sample.groups, -1, rims @ rims.T)
    classes, labels = np.unique(sample.labels, return_inverse=True)
    right = labels[cosines.argmax(axis=1)] == labels
    accuracy, chance = np.mean(np.bincount(labels, right) / np.bincount(labels)), 1 / len(classes)
    luck = 3 * (chance * (1 - chance) * np.mean(1 / np.bincount(labels)) / len(classes)) ** 0.5
    if cosines.max() < 0 or accuracy - chance <= max(_TELLING * (1 - chance), luck):
        return None
    message = (
        f"the background alone predicts the labels: the photos' rims give {accuracy:.0%} right, where "
        f"guessing gives {chance:.0%}. Unless the place is what you classify, expect more mistakes in new "
        "places, and add photos of each class in other places"
    )
    warn(message)
    return message


def _rim_colours(photo: Photo) -> Array:
    """The roots of a colour histogram for each side."""
    bright, blue, red = thumbnail_of(photo)
    colours = (_BINS[0][bright] * 7 + _BINS[1][blue]) * 7 + _BINS[1][red]
    width = round(_RIM * len(colours))
    sides = colours[:width], colours[-width:], colours[:, :width], colours[:, -width:]
    counts = np.concatenate([np.bincount(side.ravel(), minlength=8 * 7 * 7) for side in sides])
    return unit_length(np.sqrt(counts, dtype=np.float32))

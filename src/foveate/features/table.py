"""The table of features that heads, searches and exports read."""

from collections.abc import Sequence

import numpy as np

from foveate.arrays import Array
from foveate.datasets.examples import Examples
from foveate.datasets.splits import balanced_sample
from foveate.errors import warn
from foveate.features.view import View
from foveate.photos.pool import Run

_FEATURE_BYTES, _ALWAYS_FIT = 512 * 2**20, 2_000
# Heads solve a square system over the photos or the features, whichever are fewer.
_LARGEST_SQUARE = 6_000


def within_memory(views: Sequence[View], examples: Examples, run: Run) -> Examples:
    """The examples or, if a head could not hold all their features, a sample that favours small classes."""
    if len(examples) <= _ALWAYS_FIT:
        return examples
    width = sum(
        matrix.shape[1] for matrix in extract_features(list(views), examples.take(np.arange(1)), run, "")
    )
    most = _FEATURE_BYTES // (4 * width)
    most = max(_ALWAYS_FIT, min(most, _LARGEST_SQUARE) if width > _LARGEST_SQUARE else most)
    if len(examples) <= most:
        return examples
    warn(f"to bound memory, this method learns from {most:,} of the {len(examples):,} photos")
    return examples.take(balanced_sample(examples.labels, most, run.rng()))


def extract_features(views: list[View], examples: Examples, run: Run, title: str) -> list[Array]:
    """A matrix for each view, from one pass over the photos."""
    matrices: list[Array] = []
    rows = run.map(lambda photo: [view.features(photo) for view in views], examples.photos, title)
    for index, vectors in enumerate(rows):
        matrices = matrices or [np.empty((len(examples), len(vector)), np.float32) for vector in vectors]
        for matrix, vector in zip(matrices, vectors, strict=True):
            matrix[index] = vector
    return matrices

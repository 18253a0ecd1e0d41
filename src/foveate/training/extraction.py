"""The features that training fits and validates its heads on."""

from collections.abc import Callable, Sequence

import numpy as np

from foveate.arrays import Array
from foveate.datasets.examples import Examples
from foveate.datasets.splits import balanced_sample
from foveate.errors import warn
from foveate.features.table import MEMORY_BYTES, extract_features
from foveate.features.view import View
from foveate.photos.pool import Pool

_ALWAYS_FIT = 2_000
# Heads solve a square system over the photos or the features, whichever are fewer.
_LARGEST_SQUARE = 6_000


def within_memory(views: Sequence[View], examples: Examples, pool: Pool, seed: int) -> Examples:
    """The examples or, if a head could not hold all their features, a sample that favours small classes."""
    if len(examples) <= _ALWAYS_FIT:
        return examples
    width = sum(matrix.shape[1] for matrix in extract_features(views, examples.photos[:1], pool, ""))
    most = MEMORY_BYTES // (4 * width)
    most = max(_ALWAYS_FIT, min(most, _LARGEST_SQUARE) if width > _LARGEST_SQUARE else most)
    if len(examples) <= most:
        return examples
    warn(f"to bound memory, this method learns from {most:,} of the {len(examples):,} photos")
    return examples.take(balanced_sample(examples.labels, most, np.random.default_rng(seed)))


def refitting(view: View, examples: Examples, pool: Pool, seed: int) -> Callable[[Array], Array] | None:
    """If a view learns from labels: from a fold's training photos to the features of every photo."""

    def features(train: Array) -> Array:
        fitted = view.fit(examples.take(train), pool, seed)
        return extract_features([fitted], examples.photos, pool, "Validating")[0]

    return features if view.uses_labels else None

"""How good a model's answers are."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from foveate.arrays import Array


class Outcome(NamedTuple):
    """A model's scores for test photos, whose labels may include classes that it never saw."""

    classes: Array
    scores: Array
    labels: Array

    @property
    def right(self) -> Array:
        return self.classes[self.scores.argmax(axis=1)] == self.labels

    def accuracy(self) -> float:
        return float(self.right.mean())

    def balanced_accuracy(self) -> float:
        """The mean of each class's recall."""
        right = self.right
        return float(np.mean([right[self.labels == label].mean() for label in np.unique(self.labels)]))

    def average_precisions(self) -> dict[str, float]:
        """For each class among the labels, how well its score ranks the photos."""
        columns = dict(zip(self.classes.tolist(), self.scores.T, strict=True))
        return {
            label: average_precision(self.labels == label, columns[label]) if label in columns else 0.0
            for label in np.unique(self.labels).tolist()
        }

    def mean_average_precision(self) -> float:
        return float(np.mean(list(self.average_precisions().values())))


def average_precision(positive: Array, scores: Array) -> float:
    """The mean, over the positives, of the precision among photos that score at least as high."""
    cuts = np.sort(scores[positive])
    found = len(cuts) - np.searchsorted(cuts, cuts)
    return float(np.mean(found / (len(scores) - np.searchsorted(np.sort(scores), cuts))))


def mean_and_deviation(values: Sequence[float]) -> tuple[float, float | None]:
    """The sample deviation is None for a single value."""
    return float(np.mean(values)), float(np.std(values, ddof=1)) if len(values) > 1 else None

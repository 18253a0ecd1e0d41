"""How good a model's answers are."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from foveate.arrays import Array
from foveate.heads.validation import Z_95, Interval, class_weights


class Outcome(NamedTuple):
    """A model's scores for test photos, whose labels may include classes that it never saw."""

    classes: Array
    scores: Array
    labels: Array
    best: Array
    """The index of each answer. A rare class can be the answer without being the most probable."""

    @property
    def answers(self) -> Array:
        return self.classes[self.best]

    @property
    def confidence(self) -> Array:
        return self.scores[np.arange(len(self.best)), self.best]

    @property
    def right(self) -> Array:
        return self.answers == self.labels

    def accuracy(self) -> float:
        return float(self.right.mean())

    def balanced_accuracy(self) -> float:
        """The mean of each class's recall."""
        return min(1.0, float(np.average(self.right, weights=class_weights(self.labels))))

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


class Confusion(NamedTuple):
    labels: Array
    counts: Array
    """A row for each given label and a column for each answer."""

    @classmethod
    def of(cls, labels: Array, answers: Array) -> "Confusion":
        names, numbers = np.unique(np.concatenate([labels, answers]), return_inverse=True)
        counts = np.zeros((len(names), len(names)), int)
        np.add.at(counts, tuple(numbers.reshape(2, -1)), 1)
        return cls(names, counts)

    def by_class(self) -> list[dict[str, Any]]:
        """Precision is None for a class that was never the answer, and recall for one never tested."""
        totals = np.stack([self.counts.diagonal(), self.counts.sum(axis=0), self.counts.sum(axis=1)], axis=1)
        return [
            {
                "label": label,
                "precision": right / answered if answered else None,
                "recall": right / tested if tested else None,
                "tests": tested,
            }
            for label, (right, answered, tested) in zip(self.labels.tolist(), totals.tolist(), strict=True)
        ]

    def mix_ups(self, most: int) -> list[tuple[int, int]]:
        """The rows and columns of the commonest mistakes."""
        wrong = self.counts - np.diag(self.counts.diagonal())
        order = np.argsort(-wrong, axis=None, kind="stable")[: min(most, np.count_nonzero(wrong))]
        return [divmod(index, len(wrong)) for index in order.tolist()]


def calibration_error(confidence: Array, right: Array) -> float:
    """How far confidence is from accuracy, on average, in ten equal bins of confidence."""
    bins = np.minimum((10 * confidence).astype(int), 9)
    return float(np.abs(np.bincount(bins, confidence - right)).sum() / len(right))


def paired_difference(right: Array, other: Array, groups: Array) -> tuple[float, Interval]:
    """The gain in accuracy over another model on the same tests, and its 95% interval.

    Tests of one group, or of one photo in several splits, count as one piece of evidence. One imagined
    disagreement keeps the interval open where there are none (Agresti and Min, 2005).
    """
    gains, numbers = right.astype(float) - other, np.unique(groups, return_inverse=True)[1]
    mean, residuals = float(gains.mean()), np.bincount(numbers, gains - gains.mean())
    half = Z_95 * float(residuals @ residuals + (len(gains) / len(residuals)) ** 2) ** 0.5 / len(gains)
    return mean, (max(-1.0, mean - half), min(1.0, mean + half))

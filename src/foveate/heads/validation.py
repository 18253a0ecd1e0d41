"""Grouped cross-validation, and what it says of the accuracy to expect."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from foveate.arrays import Array, at_most
from foveate.datasets.splits import balanced_sample, folds
from foveate.runtime.parallel import parallel_map
from foveate.steps.head import Head

Interval = tuple[float, float]

Z_95 = 1.96
_FOLDS = 5
_MOST_SCORES = 10**7
# The features that all the folds at work together may train on.
_TRAINING_BYTES = 256 * 2**20
# With fewer in a typical class, or fewer tests in all, validation is off by tens of points.
_LEAST_PER_CLASS, _LEAST_TESTS = 3, 7.5
# The odds of being right beyond chance grow as this power of the number of training groups.
_LEARNING_RATE = 0.5
# Folds share their training photos, so their errors are correlated, and the plain interval is too narrow.
_VARIANCE_INFLATION = 1.4


class Estimate(NamedTuple):
    mean_recall: float
    interval: Interval


class Folds:
    """A cross-validation of labels 0 to k - 1 that divides no group.

    A photo is `scored` only if its class is in some other fold too, and of very many only a sample is.
    """

    def __init__(self, labels: Array, groups: Array, rng: np.random.Generator) -> None:
        self.labels, self._fold = labels, folds(labels, groups, _FOLDS, rng)
        in_fold = np.zeros((labels.max() + 1, _FOLDS), int)
        _, one_of_each = np.unique(np.stack([labels, groups]), axis=1, return_index=True)
        np.add.at(in_fold, (labels[one_of_each], self._fold[one_of_each]), 1)
        self.group_count = len(np.unique(groups))
        self._groups_in_class = in_fold.sum(axis=1)
        kept = 1 - in_fold / self._groups_in_class[:, None]
        able = np.flatnonzero((kept[labels, self._fold] > 0) & ((kept > 0).sum(axis=0) > 1)[self._fold])
        self.scored: Array = able[at_most(_MOST_SCORES // len(in_fold), len(able), rng)]
        self.truth: Array = labels[self.scored]
        self.groups: Array = groups[self.scored]
        self._kept: Array = kept[self.truth, self._fold[self.scored]]

    def scores(self, head: Head, features: Array | Callable[[Array], Array], workers: int) -> Array:
        """Centred scores of the scored photos, each from a head fitted without its fold.

        Where the features themselves are learned from labels, give a function from the indices of a
        fold's training photos to every photo's features.
        """
        scores = np.empty((len(self.scored), self.labels.max() + 1))

        def score(fold: int) -> None:
            rows, train = np.flatnonzero(self._fold[self.scored] == fold), np.flatnonzero(self._fold != fold)
            matrix = features(train) if callable(features) else features
            most = max(scores.shape[1], _TRAINING_BYTES // 2 // matrix[0].nbytes)
            train = train[balanced_sample(self.labels[train], most, np.random.default_rng(fold))]
            known, labels = np.unique(self.labels[train], return_inverse=True)
            found = head.fit(matrix[train], labels).scores(matrix[self.scored[rows]])
            scores[rows] = found.min(axis=1, keepdims=True)
            scores[np.ix_(rows, known)] = found

        at_once = 1 if callable(features) else min(workers, max(2, _TRAINING_BYTES // features.nbytes))
        list(parallel_map(score, np.unique(self._fold[self.scored]), at_once))
        return scores - scores.mean(axis=1, keepdims=True)

    def estimate(self, right: Array, selection_bias: float) -> Estimate | None:
        """What to expect of a head that learns from every photo, or None if these are too few to tell."""
        weights, tested = class_weights(self.truth), np.unique(self.truth)
        if (
            len(tested) < 2
            or len(right) < _LEAST_TESTS
            or np.median(np.bincount(self.labels)[tested]) < _LEAST_PER_CLASS
        ):
            return None
        tests = effective_count(weights, self.groups)
        if tests < _LEAST_TESTS and np.median(self._groups_in_class[tested]) < _LEAST_PER_CLASS:
            return None
        recall, chance = max(0.0, float(weights @ right) - selection_bias), 1 / (self.labels.max() + 1)
        skill, gain = max(0.0, (recall - chance) / (1 - chance)), (weights @ self._kept) ** -_LEARNING_RATE
        recall += float((1 - chance) * (gain * skill / (gain * skill + 1 - skill) - skill))
        return Estimate(recall, wilson_interval(recall, tests / _VARIANCE_INFLATION))


def class_weights(labels: Array) -> Array:
    """Weights that sum to one, and give each class the same say."""
    _, numbers, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    return 1 / (len(sizes) * sizes[numbers])


def effective_count(weights: Array, groups: Array) -> float:
    """Kish's effective sample size, if the tests in one group are taken to be a single piece of evidence."""
    shares = np.bincount(np.unique(groups, return_inverse=True)[1], weights)
    return float(shares.sum() ** 2 / (shares @ shares))


def wilson_interval(share: float, count: float) -> Interval:
    """The 95% interval of a share observed in `count` independent tests."""
    extra = Z_95**2
    centre = (share * count + extra / 2) / (count + extra)
    half = (extra * (max(0.0, share * (1 - share)) * count + extra / 4)) ** 0.5 / (count + extra)
    return max(0.0, min(share, centre - half)), min(1.0, max(share, centre + half))

"""Scores for photos that a head has not seen, and the weights that turn scores into probabilities."""

import numpy as np

from foveate.arrays import Array, at_most, softmax
from foveate.data.splits import folds
from foveate.heads.base import Head
from foveate.parallel import parallel_map

_FOLDS = 5
_MOST_SCORED = 3_000
_UNVALIDATED_WEIGHT = 8.0
# How firmly views are held to an equal say, in units of one photo's log loss.
_EQUAL_SAY = 3.0


class Folds:
    """A cross-validation of labels 0 to k - 1.

    A photo is `scored` only if its class is in some other fold too; at most a few thousand are.
    """

    def __init__(self, labels: Array, groups: Array, rng: np.random.Generator) -> None:
        self._labels, self._fold = labels, folds(labels, groups, _FOLDS, rng)
        in_fold = np.zeros((labels.max() + 1, _FOLDS), int)
        np.add.at(in_fold, (labels, self._fold), 1)
        remains = in_fold.sum(axis=1, keepdims=True) > in_fold
        able = np.flatnonzero(remains[labels, self._fold] & (remains.sum(axis=0) > 1)[self._fold])
        self.scored: Array = able[at_most(_MOST_SCORED, len(able), rng)]
        self.truth: Array = labels[self.scored]

    def scores(self, head: Head, features: Array, workers: int) -> Array:
        """Centred scores of the scored photos, each from a head fitted without its fold."""
        scores = np.empty((len(self.scored), self._labels.max() + 1))

        def score(fold: int) -> None:
            rows, train = self._fold[self.scored] == fold, self._fold != fold
            known, labels = np.unique(self._labels[train], return_inverse=True)
            found = head.fit(features[train], labels).scores(features[self.scored[rows]])
            scores[rows] = found.min(axis=1, keepdims=True)
            scores[np.ix_(rows, known)] = found

        list(parallel_map(score, np.unique(self._fold[self.scored]), workers))
        return scores - scores.mean(axis=1, keepdims=True)


def view_weights(scores: Array, truth: Array) -> Array:
    """Weights for held-out scores (views, n, k) whose weighted sum has a calibrated softmax.

    One temperature is fitted first; each view's share may then move as far as the evidence asks.
    """
    views, count, classes = scores.shape
    if count == 0:
        return np.full(views, _UNVALIDATED_WEIGHT / views)
    # Laplace's rule: n photos without a mistake show an accuracy of (n + 1) / (n + 2), not of one.
    doubt = 1 / (count + 2)
    targets = np.full((count, classes), doubt / (classes - 1))
    targets[np.arange(count), truth] = 1 - doubt
    equal = 1 / np.maximum(scores.std(axis=(1, 2)), 1e-9)
    equal *= _fit(np.tensordot(equal, scores, 1)[None], targets, 0.0)
    return equal if views == 1 else equal * _fit(equal[:, None, None] * scores, targets, _EQUAL_SAY)


def _fit(scores: Array, targets: Array, firmness: float) -> Array:
    """Positive weights that minimise the log loss, plus a pull of each toward one."""
    from scipy.optimize import minimize

    def loss(weights: Array) -> tuple[float, Array]:
        probabilities = softmax(np.tensordot(weights, scores, 1))
        value = -(targets * np.log(probabilities + 1e-300)).sum() + firmness * ((weights - 1) ** 2).sum()
        return value, np.tensordot(scores, probabilities - targets, 2) + 2 * firmness * (weights - 1)

    return minimize(loss, np.ones(len(scores)), jac=True, bounds=[(0.01, 100)] * len(scores)).x

"""Scores for photos that a head has not seen, and the weights that turn scores into probabilities."""

import numpy as np

from foveate.arrays import Array, at_most, softmax
from foveate.data.splits import balanced_sample, folds
from foveate.heads.base import Head
from foveate.parallel import parallel_map

_FOLDS = 5
_MOST_SCORES, _MOST_WEIGHED = 10**7, 3_000
# The features that all the folds at work together may train on.
_TRAINING_BYTES = 256 * 2**20
# The final head learns from a quarter more photos than a fold's does, and is right a little more often.
_FINAL_HEAD_GAIN = 1.06
_UNVALIDATED_WEIGHT = 8.0
# How firmly views are held to an equal say, in units of one photo's log loss.
_EQUAL_SAY = 3.0


class Folds:
    """A cross-validation of labels 0 to k - 1.

    A photo is `scored` only if its class is in some other fold too, and of very many only a sample is.
    """

    def __init__(self, labels: Array, groups: Array, rng: np.random.Generator) -> None:
        self._labels, self._fold = labels, folds(labels, groups, _FOLDS, rng)
        in_fold = np.zeros((labels.max() + 1, _FOLDS), int)
        np.add.at(in_fold, (labels, self._fold), 1)
        remains = in_fold.sum(axis=1, keepdims=True) > in_fold
        able = np.flatnonzero(remains[labels, self._fold] & (remains.sum(axis=0) > 1)[self._fold])
        self.scored: Array = able[at_most(_MOST_SCORES // len(in_fold), len(able), rng)]
        self.truth: Array = labels[self.scored]

    def scores(self, head: Head, features: Array, workers: int) -> Array:
        """Centred scores of the scored photos, each from a head fitted without its fold."""
        scores = np.empty((len(self.scored), self._labels.max() + 1))

        most = max(scores.shape[1], _TRAINING_BYTES // 2 // features[0].nbytes)

        def score(fold: int) -> None:
            rows, train = np.flatnonzero(self._fold[self.scored] == fold), np.flatnonzero(self._fold != fold)
            train = train[balanced_sample(self._labels[train], most, 1, np.random.default_rng(fold))]
            known, labels = np.unique(self._labels[train], return_inverse=True)
            found = head.fit(features[train], labels).scores(features[self.scored[rows]])
            scores[rows] = found.min(axis=1, keepdims=True)
            scores[np.ix_(rows, known)] = found

        at_once = min(workers, max(2, _TRAINING_BYTES // features.nbytes))
        list(parallel_map(score, np.unique(self._fold[self.scored]), at_once))
        return scores - scores.mean(axis=1, keepdims=True)


def view_weights(scores: Array, truth: Array) -> Array:
    """Weights for held-out scores (views, n, k) whose weighted sum has a calibrated softmax.

    One temperature is fitted first; each view's share may then move as far as the evidence asks.
    """
    views, count, classes = scores.shape
    # Laplace's rule: n photos without a mistake show an accuracy of (n + 1) / (n + 2), not of one.
    doubt = 1 / (count + 2)
    targets = np.full((count, classes), doubt / (classes - 1))
    targets[np.arange(count), truth] = 1 - doubt
    equal = 1 / np.maximum(scores.std(axis=(1, 2)), 1e-9)
    equal *= _fit(np.tensordot(equal, scores, 1)[None], targets, 0.0)
    return equal if views == 1 else equal * _fit(equal[:, None, None] * scores, targets, _EQUAL_SAY)


def temperature(scores: Array, truth: Array) -> float:
    """The factor for held-out scores (n, k) that makes the best class as probable as it is often right.

    The log loss over all classes is ruled by a few hopeless photos, and leaves the rest too modest.
    """
    if not len(truth):
        return _UNVALIDATED_WEIGHT
    rows = at_most(_MOST_WEIGHED, len(truth), np.random.default_rng(0))
    scores, truth = scores[rows], truth[rows]
    doubt = 1 / (len(truth) + 2)
    targets = np.where(scores.argmax(axis=1) == truth, 1 - doubt, doubt)

    def loss(factor: float) -> float:
        confidence = softmax(factor * scores).max(axis=1).clip(max=1 - 1e-12)
        return -float(targets @ np.log(confidence) + (1 - targets) @ np.log(1 - confidence))

    factors = view_weights(scores[None], truth) * np.geomspace(0.5, 2, 57)
    return _FINAL_HEAD_GAIN * float(min(factors, key=loss))


def _fit(scores: Array, targets: Array, firmness: float) -> Array:
    """Positive weights that minimise the log loss, plus a pull of each toward one."""
    from scipy.optimize import minimize

    def loss(weights: Array) -> tuple[float, Array]:
        probabilities = softmax(np.tensordot(weights, scores, 1))
        value = -(targets * np.log(probabilities + 1e-300)).sum() + firmness * ((weights - 1) ** 2).sum()
        return value, np.tensordot(scores, probabilities - targets, 2) + 2 * firmness * (weights - 1)

    return minimize(loss, np.ones(len(scores)), jac=True, bounds=[(0.01, 100)] * len(scores)).x

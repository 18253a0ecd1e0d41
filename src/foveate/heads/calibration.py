"""Turning scores into probabilities that are as often right as they say."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from foveate.arrays import Array, at_most, softmax
from foveate.heads.validation import Folds
from foveate.repeats.groups import members_of
from foveate.steps.base import Step

_MOST_WEIGHED = 3_000
# The final head learns from a quarter more photos than a fold's does, and is right a little more often.
_FINAL_HEAD_GAIN = 1.06
_UNVALIDATED_SHARPNESS = 8.0
# How firmly views are held to an equal say, in units of one photo's log loss.
_EQUAL_SAY = 3.0
# How far a class's sharpness is expected to lie from that of all, as the deviation of its logarithm.
_CLASS_SPREAD = 0.35
# Classes whose sizes differ by less than this factor are taken to be equally common.
_LOPSIDED = 2


@dataclass(frozen=True, kw_only=True)
class Calibration(Step):
    """A softmax with a `sharpness` (an inverse temperature) for each answer, and a `log_prior`.

    Heads give every class the same chance, so that rare ones are found. The prior puts their rarity back
    into the probabilities, and leaves the answer as it is.
    """

    name = "calibration"

    def fit(self, scores: Array, folds: Folds) -> Self:
        """Make the best class of held-out `scores` as probable as it is often right.

        The log loss over all classes is ruled by a few hopeless photos, and leaves the rest too modest.
        """
        sizes = np.bincount(folds.labels)
        log_prior = np.log(sizes / sizes.max()) * (sizes.max() >= _LOPSIDED * sizes.min())
        if not len(scores):
            return self.having_learned(
                sharpness=np.full(len(sizes), _UNVALIDATED_SHARPNESS), log_prior=log_prior
            )
        rows = at_most(_MOST_WEIGHED, len(scores), np.random.default_rng(0))
        scores, truth, best = scores[rows], folds.truth[rows], scores[rows].argmax(axis=1)
        doubt = 1 / (len(np.unique(folds.groups[rows])) + 2)
        targets = np.where(best == truth, 1 - doubt, doubt)

        def loss(sharpness: float) -> Array:
            confidence = softmax(sharpness * scores + log_prior)[np.arange(len(best)), best]
            confidence = confidence.clip(1e-12, 1 - 1e-12)
            return -(targets * np.log(confidence) + (1 - targets) * np.log(1 - confidence))

        tried = view_weights(scores[None], truth) * np.geomspace(1 / 4, 4, 81)
        losses = np.stack([loss(sharpness) for sharpness in tried], axis=1)
        common = tried[losses.sum(axis=0).argmin()]
        sharpness, penalty = np.full(len(sizes), common), (np.log(tried / common) / _CLASS_SPREAD) ** 2 / 2
        for answers in members_of(best):
            sharpness[best[answers[0]]] = tried[(losses[answers].sum(axis=0) + penalty).argmin()]
        return self.having_learned(sharpness=_FINAL_HEAD_GAIN * sharpness, log_prior=log_prior)

    def probabilities(self, scores: Array) -> Array:
        sharpness = self.learned["sharpness"][scores.argmax(axis=-1)]
        return softmax(sharpness[..., None] * scores + self.learned["log_prior"])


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


def _fit(scores: Array, targets: Array, firmness: float) -> Array:
    """Positive weights that minimise the log loss, plus a pull of each toward one."""
    from scipy.optimize import minimize

    def loss(weights: Array) -> tuple[float, Array]:
        probabilities = softmax(np.tensordot(weights, scores, 1))
        value = -(targets * np.log(probabilities + 1e-300)).sum() + firmness * ((weights - 1) ** 2).sum()
        return value, np.tensordot(scores, probabilities - targets, 2) + 2 * firmness * (weights - 1)

    return minimize(loss, np.ones(len(scores)), jac=True, bounds=[(0.01, 100)] * len(scores)).x

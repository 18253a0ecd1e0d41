"""The alternating training of Eq. 3, for one class against the rest.

With the positives' labels fixed the problem is convex, and is solved in its dual. Each photo spreads
its cost C over some labellings and over `ABSENT`, and the weights are the signed sum of the features
so weighted. A step moves cost from the labelling that violates the margin least to the one that
violates it most: pairwise Frank-Wolfe, one photo at a time (Osokin et al., 2016).
"""

from typing import NamedTuple

import numpy as np

from foveate.arrays import Array
from foveate.papers.zhou.score import (
    ABSENT,
    Terms,
    best_scores,
    infer,
    labelled_score,
    potentials,
    shift,
    weight_count,
)
from foveate.runtime.kernels import kernel

GAP = 0.1
"""The duality gap at which a convex problem counts as solved, as a share of its objective."""

_LABELLINGS = 16
_MOST_SWEEPS, _SWEEPS_OF_SUPPORT = 1000, 3


class _Dual(NamedTuple):
    weights: Array
    labellings: Array
    """Of shape (photos, slots, regions). Slot 0 is absent, and a positive has only slot 1 beside it."""
    shares: Array
    """The cost that lies on each labelling."""
    push: Array
    """How far lambda has been pushed to keep a cut exact: that constraint's dual variable."""


def train_one(
    terms: Terms, deviations: Array, signs: Array, costs: Array, start: Array, rounds: int, gap: float = GAP
) -> tuple[Array, list[float]]:
    """The weights, and Eq. 2's objective after each round. `start` has the positives' first labels."""
    count, regions = start.shape
    labellings = np.full((count, _LABELLINGS, regions), ABSENT, np.int8)
    dual = _Dual(np.zeros(weight_count(terms)), labellings, np.zeros((count, _LABELLINGS)), np.zeros(1))
    dual.shares[:, 0] = costs
    rng, positives = np.random.default_rng(0), np.flatnonzero(signs > 0)
    best, objectives, labels = dual.weights, list[float](), start.astype(np.int8)
    for _ in range(rounds):
        for photo in positives.tolist():
            share = dual.shares[photo, 1]
            shift(terms, deviations, photo, labellings[photo, 1], labels[photo], share, dual.weights)
            labellings[photo, 1] = labels[photo]
        for _ in range(_MOST_SWEEPS):
            left = _sweep(terms, deviations, signs, rng.permutation(count), dual)
            if left <= gap * (dual.shares[:, 1:].sum() - dual.weights @ dual.weights / 2):
                break
            support = np.flatnonzero(dual.shares[:, 1:].any(axis=1))
            for _ in range(_SWEEPS_OF_SUPPORT):
                _sweep(terms, deviations, signs, rng.permutation(support), dual)
        scores, labels = best_scores(terms, deviations, dual.weights)
        objective = float(dual.weights @ dual.weights / 2 + costs @ np.maximum(1 - signs * scores, 0))
        if objectives and objective > objectives[-1]:  # what a round can gain is now less than the gap
            break
        best = dual.weights.copy()
        objectives.append(objective)
        if np.array_equal(labels[positives], labellings[positives, 1]):
            break
    return best, objectives


@kernel
def _sweep(terms: Terms, deviations: Array, signs: Array, order: Array, dual: _Dual) -> float:
    """One step for each of some photos. Returns the duality gap that it met on the way."""
    gap, violations = 0.0, np.zeros(_LABELLINGS)
    for photo in order:
        labellings, shares, sign = dual.labellings[photo], dual.shares[photo], signs[photo]
        constant, unary, pair = potentials(terms, deviations, photo, dual.weights)
        newest = 1
        for slot in range(2, _LABELLINGS if sign < 0 else 0):
            newest = slot if shares[slot] < shares[newest] else newest
        if sign < 0:
            if shares[newest] > 0:  # every slot is taken, so give up the lightest
                shift(
                    terms, deviations, photo, labellings[newest], labellings[0], -shares[newest], dual.weights
                )
                shares[0], shares[newest] = shares[0] + shares[newest], 0
                _keep_cut_exact(terms, dual)
                constant, unary, pair = potentials(terms, deviations, photo, dual.weights)
            infer(terms, photo, unary, pair, labellings[newest])
        most, least = 0, 0 if shares[0] > 0 else -1
        for slot in range(1, _LABELLINGS):
            if shares[slot] > 0 or slot == newest:
                score = constant + labelled_score(unary, pair, terms.likeness[photo], labellings[slot])
                violations[slot] = 1 - sign * score
                # A labelling that is held already wins a tie, so that it is not held twice.
                if (violations[slot], shares[slot]) > (violations[most], shares[most]):
                    most = slot
                if shares[slot] > 0 and (least < 0 or violations[slot] < violations[least]):
                    least = slot
        for slot in range(_LABELLINGS):
            gap += shares[slot] * (violations[most] - violations[slot])
        slope = violations[most] - violations[least]
        if slope > 1e-9:
            # A trial step of one shows the squared length of the direction, which gives the best step.
            old, new = labellings[least], labellings[most]
            along = (most > 0) - (least > 0) - slope
            length = shift(terms, deviations, photo, old, new, sign, dual.weights) - 2 * along
            step = min(shares[least], slope / max(length, 1e-12))
            shift(terms, deviations, photo, old, new, sign * (step - 1), dual.weights)
            shares[least] -= step
            shares[most] += step
            _keep_cut_exact(terms, dual)
    return gap


@kernel
def _keep_cut_exact(terms: Terms, dual: _Dual) -> None:
    """On segments, hold lambda00 + lambda11 >= 2 lambda01 with the least push that does so."""
    if terms.columns == 0 and terms.kinds == 2:
        pair = dual.weights[-4:]
        more = max(-dual.push[0], (2 * pair[1] - pair[0] - pair[3]) / 6)
        dual.push[0] += more
        pair[0] += more
        pair[1] -= 2 * more
        pair[3] += more

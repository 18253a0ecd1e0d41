"""The score f(x, z) of Eq. 1 for one class. It is linear in one vector of weights.

That vector holds the weights that need no label; then, for each region feature and lastly for
the intra-class term (delta), one weight for each label; then the upper triangle of lambda, in a square.
"""

from typing import NamedTuple

import numpy as np

from foveate.arrays import Array
from foveate.papers.zhou.inference import best_by_cut, best_on_grid
from foveate.runtime.kernels import kernel

ABSENT = -1
"""Labels that begin with this stand for no features at all."""


class SparseRows(NamedTuple):
    starts: Array
    columns: Array
    values: Array
    width: int


class Terms(NamedTuple):
    """Some photos, as the score reads them."""

    whole: SparseRows
    """A row for each photo, with the features that need no label, such as the bias."""
    parts: SparseRows
    """A row for each region of each photo."""
    likeness: Array
    """Of shape (photos, regions, regions)."""
    kinds: int
    """K, the number of labels."""
    columns: int
    """Of the grid, or 0 if the regions are segments."""


def weight_count(terms: Terms) -> int:
    return terms.whole.width + (terms.parts.width + 1 + terms.kinds) * terms.kinds


@kernel
def potentials(terms: Terms, deviations: Array, photo: int, weights: Array) -> tuple[float, Array, Array]:
    """The part of the score that needs no label, each region's score for each label, and lambda."""
    whole, parts, kinds = terms.whole, terms.parts, terms.kinds
    regions, constant = terms.likeness.shape[1], 0.0
    for entry in range(whole.starts[photo], whole.starts[photo + 1]):
        constant += weights[whole.columns[entry]] * whole.values[entry]
    deltas = whole.width + parts.width * kinds
    unary, pair = np.empty((regions, kinds)), np.empty((kinds, kinds))
    for label in range(kinds):
        for higher in range(label, kinds):
            pair[label, higher] = pair[higher, label] = weights[deltas + (1 + label) * kinds + higher]
        for region in range(regions):
            row, total = photo * regions + region, weights[deltas + label] * deviations[photo, region]
            for entry in range(parts.starts[row], parts.starts[row + 1]):
                total += weights[whole.width + parts.columns[entry] * kinds + label] * parts.values[entry]
            unary[region, label] = total
    return constant, unary, pair


@kernel
def infer(terms: Terms, photo: int, unary: Array, pair: Array, labels: Array) -> None:
    if terms.columns or terms.kinds == 1:
        best_on_grid(unary, pair, terms.likeness[photo], max(1, terms.columns), labels)
    else:
        best_by_cut(unary, pair, terms.likeness[photo], labels)


@kernel
def labelled_score(unary: Array, pair: Array, likeness: Array, labels: Array) -> float:
    total = 0.0
    for region in range(len(labels)):
        total += unary[region, labels[region]]
        for other in range(region):
            if likeness[region, other] != 0:
                total += pair[labels[region], labels[other]] * likeness[region, other]
    return total


@kernel
def best_scores(terms: Terms, deviations: Array, weights: Array) -> tuple[Array, Array]:
    """Each photo's f(x), the greatest f(x, z), and the labels that give it."""
    scores, labels = np.empty(len(deviations)), np.empty(deviations.shape, np.int8)
    for photo in range(len(scores)):
        constant, unary, pair = potentials(terms, deviations, photo, weights)
        infer(terms, photo, unary, pair, labels[photo])
        scores[photo] = constant + labelled_score(unary, pair, terms.likeness[photo], labels[photo])
    return scores, labels


@kernel
def shift(
    terms: Terms, deviations: Array, photo: int, old: Array, new: Array, amount: float, weights: Array
) -> float:
    """Add `amount` times the features with `new` labels less those with `old` ones to the weights.

    Returns the change in their squared length.
    """
    whole, parts, kinds, regions = terms.whole, terms.parts, terms.kinds, len(new)
    change, deltas = 0.0, whole.width + parts.width * kinds
    for labels, others, step in ((new, old, amount), (old, new, -amount)):
        if labels[0] == ABSENT:
            continue
        alone = others[0] == ABSENT
        for entry in range(whole.starts[photo], whole.starts[photo + 1] if alone else 0):
            change += _add(weights, whole.columns[entry], step * whole.values[entry])
        for region, label in enumerate(labels):
            if alone or label != others[region]:
                row, offset = photo * regions + region, whole.width + label
                for entry in range(parts.starts[row], parts.starts[row + 1]):
                    change += _add(weights, offset + parts.columns[entry] * kinds, step * parts.values[entry])
                change += _add(weights, deltas + label, step * deviations[photo, region])
            for other in range(region):
                if terms.likeness[photo, region, other] != 0:
                    low, high = min(label, labels[other]), max(label, labels[other])
                    index = deltas + (1 + low) * kinds + high
                    change += _add(weights, index, step * terms.likeness[photo, region, other])
    return change


@kernel
def _add(weights: Array, index: int, step: float) -> float:
    before = weights[index]
    weights[index] = before + step
    return step * (2 * before + step)

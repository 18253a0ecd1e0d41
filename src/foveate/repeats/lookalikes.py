"""Finding repeat shots by their looks: other exposures, frames of a burst, and augmented copies.

Two photos of a class are linked if, once aligned, they match much better than their baseline: the best
that either does against another class, or what is ordinary within its own. So a fixed camera's scenery,
or a jig that holds every part alike, links nothing.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from foveate.arrays import Array, at_most
from foveate.photos.photo import Photo
from foveate.photos.pool import Pool
from foveate.repeats.alignment import Aligner
from foveate.repeats.groups import members_of
from foveate.repeats.near_duplicates import miniature_of

# Photos are compared within blocks of this many, joined by a few from outside for the baseline.
_BLOCK, _OUTSIDERS = 2048, 128
# For each photo: how many others are searched, how many beside it in the list too, and how many refined.
_SEARCHED, _ADJACENT, _REFINED = 64, 4, 4
# Unrelated photos seldom reach the first in a search, and almost never the second once refined.
_LEAST_COARSE, _LEAST_FINE = 0.72, 0.6
# A link's mismatch, as a share of its baseline's. Weak links also arise by chance, and would chain
# a whole class together, so they build groups only up to a size or a share of the class.
_WEAK, _STRONG = 0.85, 0.4
WEAK_GROUP, _WEAK_SHARE = 12, 0.1
# Mismatch is measured from a little above one, so that two all but perfect matches count as equal.
_PERFECT = 1.03

_Warps = dict[tuple[int, int], Array]


def join_lookalikes(groups: Array, photos: Sequence[Photo], labels: Array, pool: Pool) -> Array:
    """Join the groups that hold repeat shots. No class becomes one group, since looks alone are no proof."""
    small = np.stack(list(pool.map_photos(miniature_of, photos, "Looking for repeat shots")))

    def links_in(block: Array) -> list[tuple[float, int, int]]:
        outsiders = np.setdiff1d(at_most(_OUTSIDERS, len(labels), np.random.default_rng(0)), block)
        rows = np.concatenate([block, outsiders])
        links = _links(Aligner(small[rows]), labels[rows], len(block))
        return [(ratio, rows[one], rows[other]) for ratio, one, other in links]

    _, labels, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    groups, members = groups.copy(), {groups[each[0]]: each for each in members_of(groups)}
    for ratio, *pair in sorted(link for links in pool.map(links_in, _blocks(labels)) for link in links):
        first, second = sorted(groups[pair])
        if first != second:
            joined = np.concatenate([members[first], members[second]])
            classes, counts = np.unique(labels[joined], return_counts=True)
            is_small = (counts <= np.maximum(WEAK_GROUP, _WEAK_SHARE * sizes[classes])).all()
            if (counts < sizes[classes]).all() and (ratio < _STRONG or is_small):
                members[first], groups[members.pop(second)] = joined, first
    return groups


def _blocks(labels: Array) -> Iterator[Array]:
    """Whole classes, as far as they fit."""
    block = np.empty(0, int)
    for members in members_of(labels):
        for part in np.array_split(members, -(-len(members) // _BLOCK)):
            if len(block) + len(part) > _BLOCK:
                yield block
                block = block[:0]
            block = np.concatenate([block, part])
    yield block


def _links(aligner: Aligner, labels: Array, count: int) -> list[tuple[float, int, int]]:
    """Pairs among the first `count` photos, each with its mismatch as a share of its baseline's."""

    def likeliest(photo: int, others: Array) -> Array:
        if len(others) <= _SEARCHED:
            return others
        return others[np.argsort(-aligner.unshifted(photo)[others], kind="stable")[:_SEARCHED]]

    def classmates(photo: int) -> Array:
        return np.flatnonzero((labels == labels[photo]) & (np.arange(len(labels)) != photo))

    def refined(starts: _Warps) -> tuple[Array, Array]:
        pairs = np.array(list(starts), int).reshape(-1, 2)
        return pairs, aligner.refine(pairs, np.array(list(starts.values())))

    candidates: _Warps = {}
    for photo in range(count):
        mates = classmates(photo)
        mates = np.union1d(likeliest(photo, mates), mates[np.abs(mates - photo) <= _ADJACENT])
        scores, warps = aligner.search(photo, mates)
        for best in np.argsort(-scores, kind="stable")[:_REFINED]:
            if scores[best] > _LEAST_COARSE and (mates[best], photo) not in candidates:
                candidates[photo, mates[best]] = warps[best]
    pairs, matches = refined(candidates)
    pairs, matches = pairs[matches > _LEAST_FINE], matches[matches > _LEAST_FINE]

    rivals: _Warps = {}
    usual: _Warps = {}
    for photo in np.unique(pairs):
        others = likeliest(photo, np.flatnonzero(labels != labels[photo]))
        scores, warps = aligner.search(photo, others)
        rivals |= {(photo, others[best]): warps[best] for best in np.argsort(-scores, kind="stable")[:2]}
        others = classmates(photo)
        if len(others := others[:: 1 + len(others) // _SEARCHED]) > 1:
            scores, warps = aligner.search(photo, others)
            ordinary = np.argsort(scores, kind="stable")[(len(others) - 1) // 4]
            usual[photo, others[ordinary]] = warps[ordinary]
    baselines = np.zeros((2, len(labels)))
    for baseline, controls in zip(baselines, (rivals, usual), strict=True):
        compared, scores = refined(controls)
        np.maximum.at(baseline, compared[:, 0], scores)
    for label in np.unique(labels[pairs]):  # one search can go astray
        linked = np.unique(pairs[labels[pairs] == label])
        baselines[1, linked] = np.median(baselines[1, linked])
    ratios = (_PERFECT - matches) / (_PERFECT - baselines[:, pairs].max(axis=(0, 2)))
    # Where classmates match as a rule, as drawn figures do, a weak link is only luck.
    kept = ratios < np.where(baselines[1, pairs].max(axis=1) > _LEAST_FINE, _STRONG, _WEAK)
    return list(zip(ratios[kept].tolist(), *pairs[kept].T.tolist(), strict=True))

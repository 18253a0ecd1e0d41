"""The two ways to seed the figure/ground vote."""

from dataclasses import dataclass

import numpy as np

from foveate.arrays import Array, at_most, l2_normalize
from foveate.filters.figure_ground import REFERENCE_PHOTOS, FigureGround, Sample, Seeds, most_attended

_GLANCE_SHARE = 0.1
_SEEDED_PHOTOS = 96
_CANDIDATE_SHARE = 0.3
_SEEDS_PER_PHOTO = 3
# Where the object drew no attention, even a photo's best candidates are background.
_SURE_SHARE = 0.3
# A token must be found in three photos of four, which a scene that only some photos share is not.
_MISSING_SHARE = 0.25
_COMMONNESS_PENALTY = 0.7
# Edges of frames and insets recur too, but draw less attention than an object.
_ATTENTION_BONUS = 0.05
# If the most attended tokens recur this well beside the seeds, they are parts of one large object.
_ONE_OBJECT = 0.7
# Of an object's seeds, at least this share are among the most attended tokens.
_NOTICED_SHARE = 0.5


@dataclass(frozen=True, kw_only=True)
class Glance(FigureGround):
    """The kind of thing that the network attends to."""

    name = "glance"

    def seeds(self, sample: Sample, rng: np.random.Generator) -> Seeds:
        return _main_subjects(sample)


@dataclass(frozen=True, kw_only=True)
class Recurring(FigureGround):
    """The thing that recurs across the photos, however small.

    Its seeds are attended tokens that have a close match in most other photos, but not many
    matches, as sky and walls do. If those draw little attention, all that recurs is a backdrop,
    such as a table under unrelated things, and it takes `Glance`'s seeds.
    """

    name = "recurring"

    def seeds(self, sample: Sample, rng: np.random.Generator) -> Seeds:
        figure = [most_attended(given, _CANDIDATE_SHARE) for given in sample.attention]
        usable = np.flatnonzero([len(indices) for indices in figure])
        if len(usable) < 2:
            return Seeds(figure, large=True)
        matcher = _Matcher(sample, usable[at_most(REFERENCE_PHOTOS, len(usable), rng)])
        found, typical = [], []
        for photo in usable[at_most(_SEEDED_PHOTOS, len(usable), rng)]:
            recurrence, commonness = matcher.match(photo, figure[photo])
            given = sample.attention[photo][figure[photo]]
            scores = recurrence - _COMMONNESS_PENALTY * commonness + _ATTENTION_BONUS * np.log(given)
            best = np.argsort(-scores, kind="stable")[:_SEEDS_PER_PHOTO]
            found += [(scores[index], recurrence[index], photo, figure[photo][index]) for index in best]
            typical.append(np.median(recurrence[: max(1, len(recurrence) // 2)]))
        sure = sorted(found, reverse=True)[: max(1, round(_SURE_SHARE * len(found)))]
        _, recurrence, photos, tokens = map(np.array, zip(*sure, strict=True))
        subjects = _main_subjects(sample)
        if np.mean([t in subjects.figure[p] for p, t in zip(photos, tokens, strict=True)]) < _NOTICED_SHARE:
            return subjects
        return Seeds(
            [tokens[photos == photo] for photo in range(len(figure))],
            large=bool(np.median(typical) > _ONE_OBJECT * np.median(recurrence)),
        )


def _main_subjects(sample: Sample) -> Seeds:
    return Seeds([most_attended(given, _GLANCE_SHARE) for given in sample.attention], large=True)


class _Matcher:
    """Compares tokens with those of some reference photos, fixtures aside."""

    def __init__(self, sample: Sample, references: Array) -> None:
        pools = [sample.tokens[photo][sample.attention[photo] > 0] for photo in references]
        self._sample, self._references = sample, references
        self._pool = l2_normalize(np.concatenate(pools))
        self._starts = np.cumsum([0] + [len(pool) for pool in pools[:-1]])

    def match(self, photo: int, indices: Array) -> tuple[Array, Array]:
        """For each token, the cosine that it reaches in most other photos, and with a tenth of all tokens."""
        cosines = l2_normalize(self._sample.tokens[photo][indices]) @ self._pool.T
        best = np.maximum.reduceat(cosines, self._starts, axis=1)[:, self._references != photo]
        return np.quantile(best, _MISSING_SHARE, axis=1), np.quantile(cosines[:, ::7], 0.9, axis=1)

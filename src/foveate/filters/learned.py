"""The two ways to seed the figure/ground vote."""

from dataclasses import dataclass

import numpy as np

from foveate.arrays import Array, at_most, unit_length
from foveate.filters.figure_ground import REFERENCE_PHOTOS, FigureGround, Sample, most_attended

_GLANCE_SHARE = 0.1
_CANDIDATE_SHARE = 0.15
_RECURRING_SEEDS = 3


@dataclass(frozen=True, kw_only=True)
class Glance(FigureGround):
    """The kind of thing that the network attends to."""

    name = "glance"

    def seeds(self, sample: Sample, rng: np.random.Generator) -> list[Array]:
        return [most_attended(attention, _GLANCE_SHARE) for attention in sample.attention]


@dataclass(frozen=True, kw_only=True)
class Recurring(FigureGround):
    """The thing that recurs across the photos, however small.

    Its seeds are the attended tokens whose best match in each other photo has the highest median.
    """

    name = "recurring"

    def seeds(self, sample: Sample, rng: np.random.Generator) -> list[Array]:
        seeds = [most_attended(attention, _CANDIDATE_SHARE) for attention in sample.attention]
        candidates = [unit_length(rows[seed]) for rows, seed in zip(sample.tokens, seeds, strict=True)]
        usable = np.flatnonzero([len(seed) for seed in seeds])
        if len(usable) < 2:
            return seeds
        references = usable[at_most(REFERENCE_PHOTOS, len(usable), rng)]
        pool = np.concatenate([candidates[index] for index in references])
        starts = np.cumsum([0] + [len(seeds[index]) for index in references[:-1]])
        for index in usable:
            best = np.maximum.reduceat(pool @ candidates[index].T, starts)[references != index]
            order = np.argsort(-np.median(best, axis=0), kind="stable")
            seeds[index] = seeds[index][order[:_RECURRING_SEEDS]]
        return seeds

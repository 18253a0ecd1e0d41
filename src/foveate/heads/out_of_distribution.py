"""Out-of-distribution detection: whether a photo resembles none of the classes."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from foveate.arrays import Array, l2_normalize
from foveate.heads.linear import class_means
from foveate.repeats.groups import members_of
from foveate.steps.base import Step

_FALSE_ALARMS = 0.02


@dataclass(frozen=True, kw_only=True)
class OutOfDistribution(Step):
    """A photo is unfamiliar if it is further from every class mean than nearly all training photos are.

    Class scores cannot tell: they only compare the classes with each other.
    """

    name = "familiarity"

    def fit(self, features: Array, labels: Array, groups: Array) -> Self:
        features = l2_normalize(features)
        means, counts = class_means(features, labels), np.bincount(labels)
        directions, closeness = l2_normalize(means), []
        _, cells = np.unique(np.stack([labels, groups]), axis=1, return_inverse=True)
        for rows in members_of(cells.ravel()):
            label = labels[rows[0]]
            if len(rows) < counts[label]:  # measure against the class without the photo's own group
                rest = l2_normalize(counts[label] * means[label] - features[rows].sum(axis=0))
                cosines = features[rows] @ directions.T
                cosines[:, label] = features[rows] @ rest
                closeness += cosines.max(axis=1).tolist()
        return self.having_learned(directions=directions, least=np.array([_threshold(np.sort(closeness))]))

    def is_outlier(self, features: Array) -> bool:
        return bool((self.learned["directions"] @ l2_normalize(features)).max() < self.learned["least"][0])


def _threshold(ascending: Array) -> float:
    rank = int(_FALSE_ALARMS * (len(ascending) + 1))
    if rank:
        return float(ascending[rank - 1]) - 1e-4
    # Too few photos to see that far into the tail, so leave room below the lowest of them.
    return 0.7 * float(ascending[0]) if len(ascending) else -1.0

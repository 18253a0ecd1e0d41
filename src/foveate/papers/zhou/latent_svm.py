"""The latent SVM as a head: BoW-SVM, RBLSVM and ARLSVM are settings of it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from foveate.arrays import Array
from foveate.errors import SettingError
from foveate.papers.zhou.region_bags import RegionBags, most_regions
from foveate.papers.zhou.score import Terms, best_scores
from foveate.papers.zhou.terms import (
    Entries,
    distances_to_mean,
    hellinger_shares,
    histogram_sums,
    shares_of_region,
    sparse_rows,
)
from foveate.papers.zhou.training import train_one
from foveate.steps.head import Head


@dataclass(frozen=True, kw_only=True)
class LatentSvm(Head):
    """Scores a photo, for each class against the rest, by the best labelling of its regions."""

    name = "latent-svm"
    regions: str = "grid"
    grid: int = 4
    labels: int = 2
    """K. The upper half of the labels start as figure."""
    pairwise: bool = True
    prior: str = "contrast"
    """The intra-class term: "none", the distance to the class's "mean", or its "contrast" with the rest's."""
    prior_scale: float = 10.0
    """The distances are small, so they are scaled up until a photo's sum has about this weight."""
    pyramid: bool = True
    """Add a spatial pyramid that needs no labels, and a bias for each place and label."""
    rounds: int = 3
    C: float = 2.0

    def __post_init__(self) -> None:
        if self.regions == "segments" and self.labels > 2:
            raise SettingError("on segments only two labels can be inferred exactly; set labels=2")

    def fit(self, features: Array, labels: Array) -> Self:
        bags, entries, terms = self._read(features)
        sums = histogram_sums(bags, entries, labels, self.grid**2)
        sizes = np.bincount(labels)
        costs = (self.C * sizes.mean() / sizes)[labels]
        start = np.clip(np.ceil(bags.salient * self.labels) - 1, 0, self.labels - 1)
        real = bags.places >= 0
        in_place = np.maximum(np.bincount(bags.places[real], minlength=self.grid**2), 1)
        weights, centres = [], []
        for label, distances in enumerate(self._distances(bags, entries, sums, labels)):
            centres.append(np.bincount(bags.places[real], distances[real], len(in_place)) / in_place)
            deviations = self._centred(distances, centres[-1], bags)
            signs = np.where(labels == label, 1.0, -1.0)
            weights.append(train_one(terms, deviations, signs, costs, start, self.rounds)[0])
        sums = sums if self.prior != "none" else sums[..., :0]
        return self.having_learned(
            weights=np.array(weights, np.float32), sums=sums, centres=np.array(centres)
        )

    def scores(self, features: Array) -> Array:
        return np.stack([scores for scores, _ in self._infer(features)], axis=1)

    def figure(self, features: Array, label: int) -> Array:
        """Which regions of one photo are figure, if it is of the given class."""
        return self._infer(features[None])[label][1][0] >= self.labels // 2

    def _infer(self, features: Array) -> list[tuple[Array, Array]]:
        """For each class, the photos' scores and the labels of their regions."""
        bags, entries, terms = self._read(features)
        distances = self._distances(bags, entries, self.learned["sums"])
        return [
            best_scores(terms, self._centred(each, centres, bags), weights.astype(float))
            for each, centres, weights in zip(
                distances, self.learned["centres"], self.learned["weights"], strict=True
            )
        ]

    def _read(self, features: Array) -> tuple[RegionBags, Entries, Terms]:
        bags = RegionBags.unpack(features, most_regions(self.regions, self.grid))
        entries, (photos, regions, words) = Entries.of(bags), bags.counts.shape
        everywhere = np.zeros_like(entries.places)
        whole = [(np.arange(photos), np.zeros(photos, int), np.ones(photos), 1)]
        parts = [(entries.rows, entries.words, hellinger_shares(entries, everywhere, words), words)]
        if self.pyramid:
            rows, columns = np.divmod(entries.places, self.grid)
            for side in sorted({1, 2, self.grid}):
                cells = rows * side // self.grid * side + columns * side // self.grid
                values = hellinger_shares(entries, cells, words)
                whole.append((entries.photos, cells * words + entries.words, values, side**2 * words))
            real = np.flatnonzero(bags.places >= 0)
            values = np.full(len(real), 1 / self.grid)
            parts.append((real, bags.places.ravel()[real], values, self.grid**2))
        edges = max(1, 2 * self.grid * (self.grid - 1))
        terms = Terms(
            sparse_rows(whole, photos),
            sparse_rows(parts, photos * regions),
            bags.likeness * np.float64(self.pairwise / edges),
            self.labels,
            self.grid if self.regions == "grid" else 0,
        )
        return bags, entries, terms

    def _distances(
        self, bags: RegionBags, entries: Entries, sums: Array, labels: Array | None = None
    ) -> Iterator[Array]:
        """Yield each class's d(x_i, mean x_i), for every region. `labels` are given for training photos."""
        shares, total, (photos, regions) = shares_of_region(entries), sums.sum(axis=0), bags.places.shape
        for label, own in enumerate(sums):
            distances = np.zeros((photos, regions))
            inside, outside = (
                (np.zeros(photos, bool),) * 2 if labels is None else (labels == label, labels != label)
            )
            if self.prior != "none":
                distances += distances_to_mean(entries, shares, own, inside, regions)
            if self.prior == "contrast":
                distances -= distances_to_mean(entries, shares, total - own, outside, regions)
            yield distances

    def _centred(self, distances: Array, centres: Array, bags: RegionBags) -> Array:
        return (distances - centres[bags.places]) * (bags.places >= 0) * (self.prior_scale / self.grid**2)

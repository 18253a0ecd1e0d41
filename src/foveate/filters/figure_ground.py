"""Finding the object by a figure/ground vote of network tokens, learned without labels or boxes.

This is SARF-KV's idea with a network's tokens in place of SIFT. A few seed tokens stand for the
figure, a linear discriminant sets them against the ground, and the regions that it finds
become the next seeds. Filters differ only in their first seeds.
"""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from foveate.arrays import Array, at_most, l2_normalize
from foveate.datasets.examples import Examples
from foveate.networks.backbones import Backbone, find_backbone
from foveate.networks.vit import FIRST_LOOK_TOKENS, VitOutput, forward_photo
from foveate.photos.photo import Photo
from foveate.photos.pool import Pool
from foveate.steps.filter import Filter
from foveate.vision.attention import Attention
from foveate.vision.regions import outline, smoothed, strongest_regions

REFERENCE_PHOTOS = 32
"""How many photos each one is compared with."""

_SAMPLE_PHOTOS = 400
_SAMPLE_TOKENS = 12_000
_ROUNDS = 2
_ROUND_LEVEL = 0.35
_FIXTURE_COSINE = 0.8
_FIXTURE_SHARE = 0.1


class Sample(NamedTuple):
    """First looks at training photos, with an entry for each photo and a row for each token."""

    tokens: list[Array]
    """Centred on the mean token."""
    attention: list[Array]
    """Zero on fixtures."""


class Seeds(NamedTuple):
    figure: list[Array]
    """For each photo, the indices of tokens that are likely to be figure."""
    large: bool
    """Whether the object is taken to be the photo's subject, and not a small thing in clutter.

    A large object is much of the tokens at large, and against those only its seeded part stands
    out. So its first ground is the less attended half of each photo, and its outline is loose. In
    clutter that half lacks the clutter, which would then pass for figure.
    """


@dataclass(frozen=True, kw_only=True)
class FigureGround(Filter):
    backbone: Backbone = field(default_factory=find_backbone)
    precision: str = "int8"
    first_look: int = FIRST_LOOK_TOKENS
    faintest: float = 0.15
    """The least score of a figure, where tokens at large score 0 and figure tokens 1."""
    tight: Sequence[float] = (0.45, 0.05)
    loose: Sequence[float] = (0.3, 0.1)
    """An outline's level and margin. A loose one takes in tails and legs, but also clutter."""
    rivals: float = 0.4
    """Other regions are kept if they have this share of the strongest's mass."""

    @abstractmethod
    def seeds(self, sample: Sample, rng: np.random.Generator) -> Seeds: ...

    def fit_unsupervised(self, examples: Examples, pool: Pool, seed: int) -> Self:
        rng = np.random.default_rng(seed)
        photos = examples.sample(_SAMPLE_PHOTOS, rng)
        outputs = list(pool.map_photos(self._forward, photos, "Taking a first look"))
        shapes = [output.attention.shape for output in outputs]
        tokens = [_unit_tokens(output) for output in outputs]
        mean = np.mean([rows.mean(axis=0) for rows in tokens], axis=0)
        for rows in tokens:
            rows -= mean
        free = _free_of_fixtures(tokens, shapes, rng)
        attention = [output.attention.ravel() * mask for output, mask in zip(outputs, free, strict=True)]
        seeds = self.seeds(Sample(tokens, attention), rng)
        ground = at_large = _Ground(tokens, rng)
        if seeds.large:
            pairs = zip(tokens, (output.attention.ravel() for output in outputs), strict=True)
            ground = _Ground([rows[given <= np.median(given)] for rows, given in pairs], rng)
        figure = seeds.figure
        for _ in range(_ROUNDS):
            direction = ground.direction_to(tokens, figure)
            figure = [
                _figure_of((rows @ direction - ground.mean @ direction) * mask, shape)
                for rows, mask, shape in zip(tokens, free, shapes, strict=True)
            ]
            ground = at_large
        return self.having_learned(
            direction=ground.direction_to(tokens, figure),
            mean=mean + ground.mean,
            large=np.array([seeds.large]),
        )

    def attend(self, photo: Photo) -> Attention:
        output = self._forward(photo)
        scores = (_unit_tokens(output) - self.learned["mean"]) @ self.learned["direction"]
        scores = smoothed(scores.reshape(output.attention.shape))
        if scores.max() < self.faintest:
            return Attention(photo.size, np.zeros((1, 1)))
        level, margin = self.loose if self.learned["large"][0] else self.tight
        return Attention(photo.size, *outline(scores, level, margin, self.rivals))

    def _forward(self, photo: Photo) -> VitOutput:
        return forward_photo(photo, self.backbone, self.precision, self.first_look)


def most_attended(attention: Array, share: float) -> Array:
    """Indices of the given share of a photo's tokens, less any that are fixtures."""
    top = np.argsort(-attention, kind="stable")[: max(1, round(share * len(attention)))]
    return top[attention[top] > 0]


def _unit_tokens(output: VitOutput) -> Array:
    return l2_normalize(output.patch_tokens.reshape(output.attention.size, -1).astype(np.float32))


def _figure_of(scores: Array, shape: tuple[int, ...]) -> Array:
    return strongest_regions(smoothed(scores.reshape(shape)), _ROUND_LEVEL).ravel()


class _Ground:
    """The mean of some tokens, and their covariance shrunk half way to a sphere."""

    def __init__(self, tokens: list[Array], rng: np.random.Generator) -> None:
        rows = np.concatenate([t[at_most(_SAMPLE_TOKENS // len(tokens), len(t), rng)] for t in tokens])
        self.mean: Array = rows.mean(axis=0)
        rows -= self.mean
        self._covariance = (rows.T @ rows).astype(float) / len(rows)
        self._covariance += (self._covariance.diagonal().mean() + 1e-12) * np.eye(len(self.mean))

    def direction_to(self, tokens: list[Array], figure: list[Array]) -> Array:
        """The discriminant, scaled so that the figure's mean scores one more than the ground's."""
        chosen = np.concatenate([rows[indices] for rows, indices in zip(tokens, figure, strict=True)])
        offset = (chosen - self.mean).sum(axis=0) / max(1, len(chosen))
        direction = np.linalg.solve(self._covariance, offset)
        return (direction / max(direction @ offset, 1e-12)).astype(np.float32)


def _free_of_fixtures(
    tokens: list[Array], shapes: list[tuple[int, ...]], rng: np.random.Generator
) -> list[Array]:
    """Mark the tokens that are not the same thing in the same place in many photos.

    A banner, a watermark or a fixed camera's scenery recurs and draws attention, yet is never the object.
    """
    references = set(at_most(REFERENCE_PHOTOS, len(tokens), rng).tolist())
    enough = max(2, _FIXTURE_SHARE * len(references))
    free = [np.ones(len(rows), bool) for rows in tokens]
    by_shape = defaultdict(list)
    for index, shape in enumerate(shapes):
        by_shape[shape].append(index)
    for photos in by_shape.values():
        others = [column for column, index in enumerate(photos) if index in references]
        if len(others) >= enough:
            by_place = np.stack([l2_normalize(tokens[index]) for index in photos], axis=1)
            same = by_place @ by_place[:, others].swapaxes(1, 2) > _FIXTURE_COSINE
            same[:, others, range(len(others))] = False
            for index, matches in zip(photos, same.sum(axis=2).T, strict=True):
                free[index] = matches < enough
    return free if any(mask.any() for mask in free) else [~mask for mask in free]

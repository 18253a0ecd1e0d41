"""A trained recipe."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from foveate.arrays import Array, l2_normalize
from foveate.features.view import View
from foveate.heads.calibration import Calibration
from foveate.heads.out_of_distribution import OutOfDistribution
from foveate.models.recipe import Recipe
from foveate.papers.zhou.latent_svm import LatentSvm
from foveate.photos.photo import Photo
from foveate.repeats.near_duplicates import is_among
from foveate.steps.head import Head
from foveate.vision.attention import Attention
from foveate.vision.resampling import resize_nearest


class Prediction(NamedTuple):
    scores: Array
    """For each class. The highest is the answer."""
    probabilities: Array
    unfamiliar: bool

    @property
    def confidence(self) -> float:
        return float(self.probabilities[self.scores.argmax()])


@dataclass(frozen=True, kw_only=True)
class Summary:
    """What training found. None of it affects an answer. Lists follow the classes; older files lack them."""

    photos: int
    expected_accuracy: float | None
    """The mean of the validated classes' recalls, on new subjects. None if there were too few photos."""
    interval: Sequence[float] | None = None
    """The ends of its 95% interval."""
    validated_on: int
    counts: Sequence[int] = ()
    recalls: Sequence[float | None] = ()
    """In validation. None for a class that could not be validated."""
    groups: int | None = None
    """How many groups of repeat shots the photos make. A photo by itself is one."""
    tried: dict[str, float] = field(default_factory=dict)
    """The validation accuracy of each recipe that `auto` tried."""
    places_held_out: bool = False
    """Whether, for those, photos with a similar background were kept together too."""


@dataclass(frozen=True)
class Model:
    classes: Array
    views: tuple[View, ...]
    heads: tuple[Head, ...]
    weights: tuple[float, ...]
    calibration: Calibration
    out_of_distribution: OutOfDistribution
    summary: Summary
    options: dict[str, Any]
    """What was asked for, so that a loaded classifier can be trained again in the same way."""
    seen: Array
    """The `fingerprints` of the training photos."""
    perceptual_hashes: Array
    """Their perceptual hashes."""

    @property
    def recipe(self) -> Recipe:
        return Recipe(self.views, self.heads[0])

    def prepare(self) -> None:
        """Open the networks, before a pool of threads asks for them."""
        for view in self.views:
            view.prepare()

    def features(self, photo: Photo) -> Array:
        return np.concatenate([view.features(photo) for view in self.views])

    def predict(self, photo: Photo) -> Prediction:
        """Everything here is computed for one photo alone, so no other photo can change it."""
        vectors = [view.features(photo) for view in self.views]
        parts = zip(self.weights, self.heads, vectors, strict=True)
        scores = np.sum([weight * head.scores(vector[None])[0] for weight, head, vector in parts], axis=0)
        scores = scores - scores.mean()
        unfamiliar = self.out_of_distribution.is_outlier(side_by_side(self.views, vectors))
        return Prediction(scores, self.calibration.probabilities(scores), unfamiliar)

    def has_seen(self, photo: Photo) -> bool:
        """Whether it learned from this file, or from a copy of it."""
        return bool(fingerprints([photo])[0] in self.seen) or is_among(photo, self.perceptual_hashes)

    def attend(self, photo: Photo) -> Attention:
        """Every pixel that any view reads, weighted by the say of the views that read it.

        A head that tells figure from ground gives its figure, for the class that was chosen.
        """
        used = []
        for view, head in zip(self.views, self.heads, strict=True):
            parts = None
            if isinstance(head, LatentSvm):
                parts = head.figure(view.features(photo), int(self.predict(photo).scores.argmax()))
            used.append(view.used(photo, parts))
        if len(used) == 1:
            return used[0]
        rows, columns = np.max([attention.mask_grid.shape for attention in used], axis=0)
        grids = [resize_nearest(part.weight_grid * part.mask_grid, (columns, rows)) for part in used]
        weights = np.average(grids, axis=0, weights=self.weights)
        return Attention(photo.size, weights / weights.max(), weights > 0)


def fingerprints(photos: Sequence[Photo]) -> Array:
    return np.array([int(photo.digest[:16], 16) for photo in photos], np.uint64)


def side_by_side(views: Sequence[View], features: Sequence[Array]) -> Array:
    """Join the views' vectors, or matrices, so that each counts equally in a cosine."""
    pairs = zip(views, features, strict=True)
    return np.concatenate([l2_normalize(view.encoder.appearance(part)) for view, part in pairs], axis=-1)

"""From labelled photos to a model."""

import os
from typing import NamedTuple

import numpy as np

from foveate.arrays import Array
from foveate.datasets.dataset import MAX_CLASSES
from foveate.datasets.examples import Examples
from foveate.datasets.lists import MAX_PHOTOS
from foveate.errors import InputError, warn
from foveate.features.table import extract_features
from foveate.heads.calibration import Calibration
from foveate.heads.out_of_distribution import OutOfDistribution
from foveate.heads.validation import Folds
from foveate.models.model import Model, Summary, fingerprints, side_by_side
from foveate.photos.pool import Pool
from foveate.repeats.near_duplicates import perceptual_hash
from foveate.runtime.blas import serial_blas
from foveate.training.background import join_same_places
from foveate.training.extraction import refitting, within_memory
from foveate.training.methods import make_plan
from foveate.training.options import Options, given_settings
from foveate.training.selection import Selected, select_recipe


def check_labels(labels: Array) -> None:
    """Refuse labels that cannot be trained on. This needs no photo, so it can come first."""
    classes = np.unique(labels).tolist()
    if len(classes) < 2:
        found = f"only one class, {classes[0]!r}" if classes else "no photos"
        raise InputError(f"there is {found}; training needs photos of at least two classes")
    for count, limit, things in ((len(classes), MAX_CLASSES, "classes"), (len(labels), MAX_PHOTOS, "photos")):
        if count > limit:
            raise InputError(f"there are {count:,} {things}, and the limit is {limit:,}; use fewer")


class Trained(NamedTuple):
    model: Model
    validated: Examples
    """The training photos that cross-validation scored."""
    scores: Array
    """Of each class for each of them, from steps that did not learn from it."""


def train(options: Options, examples: Examples, pool: Pool, seed: int) -> Trained:
    check_labels(examples.labels)
    classes, counts = np.unique(examples.labels, return_counts=True)
    if counts.min() == 1 < counts.max():
        warn(
            f"one photo cannot be validated, and teaches little: {', '.join(map(str, classes[counts == 1]))}"
        )
    with serial_blas():
        selected = select_recipe(make_plan(options), examples, pool, seed)
        views, head = selected.recipe
        fitted = selected.fitted or tuple(view.fit(examples, pool, seed) for view in views)
        examples = within_memory(fitted, examples, pool, seed)
        labels = np.searchsorted(classes, examples.labels)
        features = extract_features(fitted, examples.photos, pool, "Describing photos")
        groups = examples.groups if options.paper else join_same_places(examples, pool)
        folds, shares = (
            Folds(labels, groups, np.random.default_rng(seed)),
            selected.shares / selected.shares.sum(),
        )
        each = [
            folds.scores(head, refitting(view, examples, pool, seed) or matrix, pool.workers)
            for view, matrix in zip(views, features, strict=True)
        ]
        scores = np.tensordot(shares, each, 1)
        model = Model(
            classes=classes,
            views=fitted,
            heads=tuple(head.fit(matrix, labels) for matrix in features),
            weights=tuple(shares.tolist()),
            calibration=Calibration().fit(scores, folds),
            out_of_distribution=OutOfDistribution().fit(
                side_by_side(fitted, features), labels, examples.groups
            ),
            summary=_summary(examples, folds, scores, selected),
            options=_as_asked(options) | {"random_state": seed},
            seen=np.unique(fingerprints(examples.photos)),
            perceptual_hashes=np.unique(
                list(pool.map_photos(perceptual_hash, examples.photos, "Noting photos")), axis=0
            ),
        )
    return Trained(model, examples.take(folds.scored), scores)


def _summary(examples: Examples, folds: Folds, scores: Array, selected: Selected) -> Summary:
    right, counts = scores.argmax(axis=1) == folds.truth, np.bincount(folds.labels)
    estimate = folds.estimate(right, selected.selection_bias)
    hits, tests = (
        np.bincount(labels, minlength=len(counts)).tolist() for labels in (folds.truth[right], folds.truth)
    )
    return Summary(
        photos=len(examples),
        expected_accuracy=estimate.mean_recall if estimate else None,
        interval=list(estimate.interval) if estimate else None,
        validated_on=len(right),
        counts=counts.tolist(),
        recalls=[hit / test if test else None for hit, test in zip(hits, tests, strict=True)],
        groups=folds.group_count,
        tried=selected.tried,
        places_held_out=selected.places_held_out,
    )


def _as_asked(options: Options) -> dict[str, object]:
    asked = {"backbone": os.fspath(options.backbone), "paper": bool(options.paper)}
    named = {name: value for name in ("method", "filter") if isinstance(value := getattr(options, name), str)}
    return named | asked | given_settings(options)

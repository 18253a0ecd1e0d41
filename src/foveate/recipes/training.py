"""From labelled photos to a model."""

import os

import numpy as np

from foveate.arrays import Array
from foveate.data.dataset import MAX_CLASSES, MAX_PHOTOS
from foveate.data.examples import Examples
from foveate.data.run import Run
from foveate.errors import InputError, warn
from foveate.heads.calibration import Folds, view_weights
from foveate.heads.familiarity import Familiarity
from foveate.parallel import serial_blas
from foveate.recipes.choice import choose
from foveate.recipes.methods import make_plan
from foveate.recipes.model import Model, Summary, side_by_side
from foveate.recipes.options import Options, given_settings
from foveate.recipes.view import features_of


def check_labels(labels: Array) -> None:
    """Refuse labels that cannot be trained on. This needs no photo, so it can come first."""
    classes = np.unique(labels).tolist()
    if len(classes) < 2:
        found = f"only one class, {classes[0]!r}" if classes else "no photos"
        raise InputError(f"there is {found}; training needs photos of at least two classes")
    for count, limit, things in ((len(classes), MAX_CLASSES, "classes"), (len(labels), MAX_PHOTOS, "photos")):
        if count > limit:
            raise InputError(f"there are {count:,} {things}, and the limit is {limit:,}; use fewer")


def train(options: Options, examples: Examples, run: Run) -> Model:
    check_labels(examples.labels)
    classes, labels, counts = np.unique(examples.labels, return_inverse=True, return_counts=True)
    if counts.min() == 1 < counts.max():
        warn(
            f"one photo cannot be validated, and teaches little: {', '.join(map(str, classes[counts == 1]))}"
        )
    with serial_blas():
        recipe, tried, shares, flattery = choose(make_plan(options), examples, run)
        features = features_of(list(recipe.views), examples, run, "Describing photos")
        folds = Folds(labels, examples.groups, run.rng())
        scores = np.stack([folds.scores(recipe.head, matrix, run.workers) for matrix in features])
        shares = np.ones(len(features)) if shares is None else shares
        shares = shares / shares.sum()
        weights = shares * view_weights(np.tensordot(shares, scores, 1)[None], folds.truth)
        right = np.tensordot(weights, scores, 1).argmax(axis=1) == folds.truth
        expected = max(0.0, float(right.mean()) - flattery) if len(right) else None
        return Model(
            classes=classes,
            views=recipe.views,
            heads=tuple(recipe.head.fit(matrix, labels) for matrix in features),
            weights=tuple(weights.tolist()),
            familiarity=Familiarity().fit(side_by_side(recipe.views, features), labels, examples.groups),
            summary=Summary(len(examples), expected, len(right), tried),
            options=_as_asked(options) | {"random_state": run.seed},
        )


def _as_asked(options: Options) -> dict[str, object]:
    asked = {"backbone": os.fspath(options.backbone), "paper": bool(options.paper)}
    named = {name: value for name in ("method", "filter") if isinstance(value := getattr(options, name), str)}
    return named | asked | given_settings(options)

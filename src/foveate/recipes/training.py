"""From labelled photos to a model."""

import os
from typing import NamedTuple

import numpy as np

from foveate.arrays import Array, softmax
from foveate.data.dataset import MAX_CLASSES, MAX_PHOTOS
from foveate.data.examples import Examples
from foveate.data.run import Run
from foveate.errors import InputError, warn
from foveate.heads.calibration import Folds, temperature
from foveate.heads.familiarity import Familiarity
from foveate.parallel import serial_blas
from foveate.recipes.choice import choose
from foveate.recipes.methods import make_plan
from foveate.recipes.model import Model, Summary, fingerprints, side_by_side
from foveate.recipes.options import Options, given_settings
from foveate.recipes.view import features_of, within_memory

_FEW_PHOTOS, _RARE_RATIO = 20, 10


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
    probabilities: Array
    """Of each class for each of them, from heads that did not learn from it."""


def train(options: Options, examples: Examples, run: Run) -> Trained:
    check_labels(examples.labels)
    classes, counts = np.unique(examples.labels, return_counts=True)
    _warn_of_small_classes(classes, counts)
    with serial_blas():
        recipe, tried, shares, flattery = choose(make_plan(options), examples, run)
        examples = within_memory(recipe.views, examples, run)
        labels = np.searchsorted(classes, examples.labels)
        features = features_of(list(recipe.views), examples, run, "Describing photos")
        folds = Folds(labels, examples.groups, run.rng())
        shares = np.full(len(features), 1 / len(features)) if shares is None else shares / shares.sum()
        each = [folds.scores(recipe.head, matrix, run.workers) for matrix in features]
        scores = np.tensordot(shares, each, 1)
        factor, right = temperature(scores, folds.truth), scores.argmax(axis=1) == folds.truth
        expected = max(0.0, float(right.mean()) - flattery) if len(right) else None
        model = Model(
            classes=classes,
            views=recipe.views,
            heads=tuple(recipe.head.fit(matrix, labels) for matrix in features),
            weights=tuple((factor * shares).tolist()),
            familiarity=Familiarity().fit(side_by_side(recipe.views, features), labels, examples.groups),
            summary=Summary(len(examples), expected, len(right), tried),
            options=_as_asked(options) | {"random_state": run.seed},
            seen=np.unique(fingerprints(examples.photos)),
        )
    return Trained(model, examples.take(folds.scored), softmax(factor * scores))


def _warn_of_small_classes(classes: Array, counts: Array) -> None:
    if counts.min() == 1 < counts.max():
        warn(
            f"one photo cannot be validated, and teaches little: {', '.join(map(str, classes[counts == 1]))}"
        )
    if (rare := (counts > 1) & (counts < _FEW_PHOTOS) & (counts * _RARE_RATIO <= counts.max())).any():
        warn(
            "these classes have far fewer photos than the largest, so the overall accuracy says little "
            f"of them; see their recall in evaluate: {', '.join(map(str, classes[rare]))}"
        )


def _as_asked(options: Options) -> dict[str, object]:
    asked = {"backbone": os.fspath(options.backbone), "paper": bool(options.paper)}
    named = {name: value for name in ("method", "filter") if isinstance(value := getattr(options, name), str)}
    return named | asked | given_settings(options)

"""Training and testing on splits."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from foveate.arrays import Array
from foveate.datasets.examples import Examples
from foveate.datasets.splits import train_test
from foveate.errors import InputError, warn
from foveate.evaluation.metrics import Outcome
from foveate.models.model import Model
from foveate.photos.pool import Pool
from foveate.training.options import Options
from foveate.training.train import Trained, check_labels, train


class Split(NamedTuple):
    train: Examples
    test: Examples


class Trial(NamedTuple):
    """One model's probabilities for photos that it did not learn from."""

    model: Model
    tested: Examples
    outcome: Outcome
    validation: "Trial | None" = None
    """The same for its own training photos, by cross-validation."""


def random_splits(
    examples: Examples, repeats: int, train_size: float, seed: int, most_per_class: int | None = None
) -> list[Split]:
    check_labels(examples.labels)
    rng, splits = np.random.default_rng(seed), []
    for _ in range(repeats):
        training, test = train_test(examples.labels, examples.groups, train_size, rng, most_per_class)
        if not len(test):
            raise InputError("no photo is left to test on; add photos or groups, or lower --train-size")
        splits.append(Split(examples.take(training), examples.take(test)))
    return splits


def own_split(examples: Examples, test_paths: set[str], *, trained: bool) -> Split:
    """DATA's split, without the photos that have a copy or a group on its other side.

    They leave the training side or, for a model that is `trained` already, the test side.
    """
    held_out = np.array([photo.source in test_paths for photo in examples.photos])
    leaving = held_out if trained else ~held_out
    shared = leaving & np.isin(examples.groups, examples.groups[~leaving])
    sides = ("test", "training") if trained else ("training", "test")
    if shared.any():
        warn(
            f"left out {shared.sum()} {sides[0]} photos that are copies or repeat shots of "
            f"{sides[1]} photos, or in their groups"
        )
    split = Split(*(examples.take(np.flatnonzero(side & ~shared)) for side in (~held_out, held_out)))
    for name, side in (("test", split.test), *([] if trained else [("training", split.train)])):
        if not len(side):
            raise InputError(f"no {name} photo is both readable and on one side only; add some")
    return split


def score_model(model: Model, examples: Examples, pool: Pool) -> Trial:
    model.prepare()
    scores = np.stack(
        [answer.scores for answer in pool.map_photos(model.predict, examples.photos, "Testing")]
    )
    return _trial(model, examples, scores)


def validation_of(trained: Trained) -> Trial:
    return _trial(*trained)


def _trial(model: Model, tested: Examples, scores: Array) -> Trial:
    probabilities = model.calibration.probabilities(scores)
    return Trial(
        model, tested, Outcome(model.classes.astype(str), probabilities, tested.labels, scores.argmax(axis=1))
    )


def score_recipe(options: Options, splits: Sequence[Split], pool: Pool, seed: int) -> list[Trial]:
    """Everything, the choice of recipe included, is learned from each split's training photos."""
    trials = []
    for split in splits:
        trained = train(options, split.train, pool, seed)
        trials.append(
            score_model(trained.model, split.test, pool)._replace(validation=validation_of(trained))
        )
    return trials

"""Training and testing on splits."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from foveate.data.examples import Examples
from foveate.data.run import Run
from foveate.data.splits import train_test
from foveate.errors import InputError
from foveate.evaluation.metrics import Outcome, mean_and_deviation
from foveate.recipes.model import Model
from foveate.recipes.options import Options
from foveate.recipes.training import check_labels, train

METRICS = ("accuracy", "balanced_accuracy", "mean_average_precision")


class Split(NamedTuple):
    train: Examples
    test: Examples


class Trial(NamedTuple):
    """One model on one test set."""

    recipe: str
    outcome: Outcome


def random_splits(
    examples: Examples, repeats: int, train_size: float, run: Run, most_per_class: int | None = None
) -> list[Split]:
    check_labels(examples.labels)
    rng, splits = run.rng(), []
    for _ in range(repeats):
        training, test = train_test(examples.labels, examples.groups, train_size, rng, most_per_class)
        if not len(test):
            raise InputError("no photo is left to test on; add photos or groups, or lower --train-size")
        splits.append(Split(examples.take(training), examples.take(test)))
    return splits


def score_model(model: Model, examples: Examples, run: Run) -> Trial:
    probabilities = [answer.probabilities for answer in run.map(model.answer, examples.photos, "Testing")]
    return Trial(
        str(model.recipe), Outcome(model.classes.astype(str), np.stack(probabilities), examples.labels)
    )


def score_recipe(options: Options, splits: Sequence[Split], run: Run) -> list[Trial]:
    """Everything, the choice of recipe included, is learned from each split's training photos."""
    return [score_model(train(options, split.train, run), split.test, run) for split in splits]


def summarise(trials: Sequence[Trial]) -> dict[str, Any]:
    """Each metric's mean and sample deviation over the splits, and each split's own figures."""
    splits = [
        {"recipe": recipe, "test_photos": len(outcome.labels)}
        | {name: getattr(outcome, name)() for name in METRICS}
        for recipe, outcome in trials
    ]
    summary: dict[str, Any] = {}
    for name in METRICS:
        summary[name], summary[f"{name}_sd"] = mean_and_deviation([split[name] for split in splits])
    return summary | {"splits": splits}

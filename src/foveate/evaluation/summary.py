"""The figures of a recipe's trials, as `evaluate --json` gives them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from foveate.arrays import Array
from foveate.evaluation.metrics import (
    Confusion,
    calibration_error,
    mean_and_deviation,
    paired_difference,
)
from foveate.evaluation.protocol import Trial
from foveate.heads.validation import Interval, effective_count, wilson_interval

METRICS = ("accuracy", "balanced_accuracy", "mean_average_precision")


class Tests(NamedTuple):
    """Every test of some trials, end to end."""

    labels: Array
    answers: Array
    confidence: Array
    groups: Array
    photos: Array

    @classmethod
    def of(cls, trials: Sequence[Trial]) -> "Tests":
        parts = [
            (
                t.outcome.labels,
                t.outcome.answers,
                t.outcome.confidence,
                t.tested.groups,
                list(map(id, t.tested.photos)),
            )
            for t in trials
        ]
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def right(self) -> Array:
        return self.answers == self.labels

    def interval(self, accuracy: float, *, balanced: bool) -> Interval:
        """Splits share photos, and a group's photos are alike, so each group counts once."""
        _, numbers, times = np.unique(self.photos, return_inverse=True, return_counts=True)
        weights = 1 / times[numbers]
        if balanced:
            classes = np.unique(self.labels, return_inverse=True)[1]
            weights /= np.bincount(classes, weights)[classes]
        return wilson_interval(accuracy, effective_count(weights, self.groups))


def summarise(trials: Sequence[Trial]) -> dict[str, Any]:
    splits: list[dict[str, Any]] = [
        {"recipe": str(trial.model.recipe), "test_photos": len(trial.tested)}
        | {name: getattr(trial.outcome, name)() for name in METRICS}
        for trial in trials
    ]
    summary: dict[str, Any] = {}
    for name in METRICS:
        summary[name], summary[f"{name}_sd"] = mean_and_deviation([split[name] for split in splits])
    tests = Tests.of(trials)
    confusion = Confusion.of(tests.labels, tests.answers)
    return summary | {
        "accuracy_interval": tests.interval(summary["accuracy"], balanced=False),
        "balanced_accuracy_interval": tests.interval(summary["balanced_accuracy"], balanced=True),
        "calibration_error": calibration_error(tests.confidence, tests.right),
        "classes": confusion.by_class(),
        "confusion": {"labels": confusion.labels.tolist(), "counts": confusion.counts.tolist()},
        "splits": splits,
    }


def compare(trials: Sequence[Trial], others: Sequence[Trial]) -> tuple[float, Interval]:
    """How much more accurate some trials are than others on the same splits, where both tested a photo."""
    parts = []
    for trial, other in zip(trials, others, strict=True):
        own, others_photos = ([id(photo) for photo in each.tested.photos] for each in (trial, other))
        _, mine, theirs = np.intersect1d(own, others_photos, return_indices=True)
        parts.append((trial.outcome.right[mine], other.outcome.right[theirs], trial.tested.groups[mine]))
    return paired_difference(*map(np.concatenate, zip(*parts, strict=True)))

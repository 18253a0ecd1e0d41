"""Running a table's protocol on a labelled set."""

import functools
import hashlib
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from foveate.arrays import Array
from foveate.datasets.dataset import read_dataset
from foveate.datasets.examples import Examples, load_examples, with_duplicates_together
from foveate.evaluation.metrics import Outcome, mean_and_deviation
from foveate.evaluation.paper_tables import Table, recognise
from foveate.evaluation.protocol import Split, random_splits
from foveate.features.table import extract_features
from foveate.photos.pool import Pool
from foveate.runtime.blas import serial_blas
from foveate.runtime.cache import Cache
from foveate.training.methods import make_plan
from foveate.training.options import Options


class Cell(NamedTuple):
    """One figure of a table. All figures are fractions."""

    data: str
    row: str
    """The set or, in a table by class, a class or the mean of them."""
    column: str
    mean: float
    sd: float | None
    published: float | None
    published_sd: float | None
    splits: list[float]


def reproduce(
    table: Table,
    data: Path,
    pool: Pool,
    cache: Cache,
    seed: int,
    *,
    controls: bool = False,
    repeats: int | None = None,
) -> Iterator[Cell]:
    """Yield a table's cells for one labelled set, column by column. All of its photos are split anew."""
    dataset = read_dataset(data)
    entries, name = dataset.train + dataset.test, data.resolve().name
    examples = load_examples(entries, pool, cache, find_repeats=False)
    known = None if table.by_class else recognise(name, examples.labels.tolist())
    train_size = known.train_size if known else table.train_size
    in_paper = _classes_in_paper(table, examples) if table.by_class else {name: known.name} if known else {}

    @functools.cache
    def splits(duplicates_together: bool) -> list[Split]:
        grouped = with_duplicates_together(examples, pool) if duplicates_together else examples
        return random_splits(grouped, repeats or table.repeats, train_size, seed, table.most_per_class)

    for index, column in enumerate(table.columns + table.controls * controls):
        outcomes = [
            _outcome(column.options, split, pool, cache, seed) for split in splits(column.duplicates_together)
        ]
        for row, values in _rows(outcomes, name, table.by_class):
            published: tuple[float | None, ...] = (None, None)
            if row in in_paper and index < len(table.columns):
                published = tuple(v and round(v / 100, 4) for v in table.published[in_paper[row]][index])
            yield Cell(
                str(data), row, column.name, *mean_and_deviation(values), published[0], published[1], values
            )


def _rows(outcomes: list[Outcome], name: str, by_class: bool) -> list[tuple[str, list[float]]]:
    if not by_class:
        return [(name, [outcome.balanced_accuracy() for outcome in outcomes])]
    precisions = [outcome.average_precisions() for outcome in outcomes]
    classes = sorted(set().union(*precisions))
    rows = [(label, [split[label] for split in precisions if label in split]) for label in classes]
    return [*rows, (f"{name}, mean", [outcome.mean_average_precision() for outcome in outcomes])]


def _classes_in_paper(table: Table, examples: Examples) -> dict[str, str]:
    """The paper's name for each class, if the classes are exactly the paper's."""
    names = {
        label: next((n for n in table.published if re.search(rf"(?<![a-z]){n}", label.casefold())), "")
        for label in np.unique(examples.labels).tolist()
    }
    return names if sorted(names.values()) == sorted(table.published) else {}


def _outcome(options: Options, split: Split, pool: Pool, cache: Cache, seed: int) -> Outcome:
    """The head's own scores, uncalibrated as in the papers. The cache keeps them, so a run can go on."""
    (view,), head = make_plan(options).default
    classes, labels = np.unique(split.train.labels, return_inverse=True)

    def compute() -> tuple[Array]:
        with serial_blas():
            fitted = view.fit(split.train, pool, seed)
            trained = head.fit(
                extract_features([fitted], split.train.photos, pool, "Describing photos")[0], labels
            )
            return (trained.scores(extract_features([fitted], split.test.photos, pool, "Testing")[0]),)

    content = [[photo.digest for photo in side.photos] for side in split], labels.tolist()
    steps = view.filter.key, view.encoder.key, head.key, seed
    key = hashlib.sha256(json.dumps([content, steps]).encode()).hexdigest()
    (scores,) = cache.remember(f"scores {key}", compute)
    return Outcome(classes, scores, split.test.labels, scores.argmax(axis=1))

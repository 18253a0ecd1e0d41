"""foveate evaluate"""

import json
from pathlib import Path
from typing import Any

import numpy as np

from foveate.cli.console import note, say
from foveate.data.dataset import read_dataset
from foveate.data.examples import Examples, load_examples
from foveate.data.run import Run
from foveate.errors import SettingError, warn
from foveate.evaluation.protocol import METRICS, Split, random_splits, score_model, score_recipe, summarise
from foveate.recipes.model_file import load_model
from foveate.recipes.options import Options

_REPEATS, _TRAIN_SIZE = 5, 0.75

Results = list[dict[str, Any]]


def evaluate_model(data: Path, model_file: Path, run: Run) -> Results:
    model, dataset = load_model(model_file), read_dataset(data)
    examples = load_examples(dataset.test or dataset.train, run)
    if unknown := set(examples.labels.tolist()) - set(model.classes.astype(str).tolist()):
        warn(f"classes that the model does not know count as wrong: {', '.join(sorted(unknown))}")
    names = {name: model.options.get(name, "own") for name in ("method", "filter")}
    return [names | summarise([score_model(model, examples, run)])]


def evaluate_recipes(
    data: Path,
    recipes: list[Options],
    repeats: int | None,
    train_size: float | None,
    group_by: str | None,
    run: Run,
) -> Results:
    if train_size is not None and not 0 < train_size < 1:
        raise SettingError(f"--train-size is a share between 0 and 1, not {train_size}")
    dataset = read_dataset(data)
    if dataset.test and (repeats or train_size):
        raise SettingError(f"{data} has its own test photos; leave out --repeats and --train-size")
    examples = load_examples(dataset.train, run, group_by)
    if dataset.test:
        splits = [_own_split(examples, load_examples(dataset.test, run))]
    else:
        splits = random_splits(examples, repeats or _REPEATS, train_size or _TRAIN_SIZE, run)
    results = []
    for options in recipes:
        names = {"method": options.method, "filter": options.filter}
        if options.paper and options.filter == "auto":
            names["filter"] = "none"
        note(f"Scoring method {names['method']} with filter {names['filter']}")
        results.append(names | summarise(score_recipe(options, splits, run)))
    return results


def _own_split(training: Examples, test: Examples) -> Split:
    """DATA's split, without training on any copy of a test photo."""
    tested = {photo.digest for photo in test.photos}
    fresh = np.flatnonzero([photo.digest not in tested for photo in training.photos])
    if len(fresh) < len(training):
        warn(f"left out {len(training) - len(fresh)} training photos that are also test photos")
    return Split(training.take(fresh), test)


def print_results(results: Results, as_json: bool) -> None:
    if as_json:
        print(json.dumps({"results": results}, indent=2))
        return
    say(f"{'method':8} {'filter':10} {'accuracy':>14} {'balanced':>14} {'mean AP':>14}")
    for result in results:
        cells = [
            f"{result[name]:.1%}" + (f" ± {100 * sd:.1f}" if (sd := result[f"{name}_sd"]) is not None else "")
            for name in METRICS
        ]
        say(f"{result['method']:8} {result['filter']:10} " + " ".join(f"{cell:>14}" for cell in cells))
    splits = results[0]["splits"]
    spread = f"Mean ± deviation of {len(splits)} splits, each with about" if len(splits) > 1 else "Scored on"
    say(f"{spread} {splits[0]['test_photos']} test photos.")

"""foveate evaluate"""

from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from foveate.cli.console import note, say, say_json
from foveate.datasets.dataset import Dataset
from foveate.datasets.examples import Examples, Loader
from foveate.errors import SettingError, warn
from foveate.evaluation.metrics import Confusion
from foveate.evaluation.protocol import Split, Trial, own_split, random_splits, score_model, score_recipe
from foveate.evaluation.summary import METRICS, compare, summarise
from foveate.models.model_file import load_model
from foveate.photos.pool import Pool
from foveate.report.findings import Findings
from foveate.report.text import columns, percent, plus_minus, points
from foveate.training.background import check_background
from foveate.training.methods import without_attention
from foveate.training.options import Options
from foveate.training.train import check_labels

_REPEATS, _TRAIN_SIZE = 5, 0.75
_LARGEST_MATRIX, _MIX_UPS = 20, 15


class Scored(NamedTuple):
    method: str
    filter: str
    trials: list[Trial]

    def __str__(self) -> str:
        return f"method {self.method} with filter {self.filter}"


def evaluate_model(
    dataset: Dataset, load: Loader, model_file: Path, pool: Pool
) -> tuple[list[Scored], Findings]:
    model = load_model(model_file)
    examples = load(dataset.train + dataset.test)
    tested = own_split(examples, dataset.test_paths, trained=True).test if dataset.test else examples
    if unknown := set(tested.labels.tolist()) - set(model.classes.astype(str).tolist()):
        warn(f"classes that the model does not know count as wrong: {', '.join(sorted(unknown))}")
    if seen := sum(pool.map_photos(model.has_seen, tested.photos, "Looking for training photos")):
        warn(
            f"the model learned from {seen} of these {len(tested)} photos, or from ones that look the same, "
            "so its score is too high"
        )
    trials = [score_model(model, tested, pool)]
    scored = Scored(model.options.get("method", "own"), model.options.get("filter", "own"), trials)
    return [scored], Findings(dataset.path, examples, trials, seen=seen)


def evaluate_recipes(
    dataset: Dataset,
    load: Loader,
    recipes: list[Options],
    repeats: int | None,
    train_size: float | None,
    pool: Pool,
    seed: int,
    *,
    with_baseline: bool,
) -> tuple[list[Scored], Findings]:
    """The findings are of the most accurate recipe and, if asked, of the same without attention."""
    if train_size is not None and not 0 < train_size < 1:
        raise SettingError(f"--train-size is a share between 0 and 1, not {train_size}")
    check_labels(np.array([entry.label for entry in dataset.train]))
    if dataset.test and (repeats or train_size):
        raise SettingError(f"{dataset.path} has its own test photos; leave out --repeats and --train-size")
    examples = load(dataset.train + dataset.test, find_repeats=not recipes[0].paper)
    splits = _splits(dataset, examples, repeats, train_size, seed)
    background = check_background(splits[0].train if dataset.test else examples, pool)

    def score(options: Options) -> Scored:
        name = "none" if options.paper and options.filter == "auto" else str(options.filter)
        note(f"Scoring method {options.method} with filter {name}")
        return Scored(str(options.method), name, score_recipe(options, splits, pool, seed))

    results = [score(options) for options in recipes]
    best = _best(results)
    findings = Findings(dataset.path, examples, best.trials, background=background)
    if with_baseline and findings.attends:
        baseline = score(without_attention(recipes[results.index(best)]))
        findings = findings._replace(baseline=baseline.trials)
    return results, findings._replace(rivals={str(r): r.trials for r in results} if len(results) > 1 else {})


def _splits(
    dataset: Dataset, examples: Examples, repeats: int | None, train_size: float | None, seed: int
) -> list[Split]:
    if dataset.test:
        return [own_split(examples, dataset.test_paths, trained=False)]
    return random_splits(examples, repeats or _REPEATS, train_size or _TRAIN_SIZE, seed)


def _best(results: list[Scored]) -> Scored:
    return max(results, key=lambda result: sum(trial.outcome.balanced_accuracy() for trial in result.trials))


def print_json(results: list[Scored]) -> None:
    def names(result: Scored) -> dict[str, Any]:
        return {"method": result.method, "filter": result.filter}

    differences = []
    for first, second in combinations(results, 2):
        gain, interval = compare(second.trials, first.trials)
        differences.append(
            {"of": names(second), "against": names(first), "accuracy": gain, "interval": interval}
        )
    summaries = [names(result) | summarise(result.trials) for result in results]
    say_json({"results": summaries, "differences": differences})


def print_tables(results: list[Scored]) -> None:
    summaries, best = [summarise(result.trials) for result in results], _best(results)
    rows = [["method", "filter", "accuracy", "95% interval", "balanced", "95% interval", "mean AP"]]
    for result, summary in zip(results, summaries, strict=True):
        figures = [plus_minus(summary[name], summary[f"{name}_sd"]) for name in METRICS]
        for index, name in ((2, "balanced_accuracy"), (1, "accuracy")):
            figures.insert(index, " to ".join(plus_minus(end, None) for end in summary[f"{name}_interval"]))
        rows.append([result.method, result.filter, *figures])
    count = len(best.trials)
    spread = f"mean ± deviation of {count} splits, each with about" if count > 1 else "scored on"
    lines = [*columns(rows, left=2), f"In per cent: {spread} {len(best.trials[0].tested)} test photos."]
    if len(results) > 1:
        lines += ["", f"Against {best}, on the same photos:"]
        lines += [f"  {r}: {points(*compare(r.trials, best.trials))}" for r in results if r is not best]
    for line in (*lines, "", f"By class, for {best}:", *_by_class(summaries[results.index(best)])):
        say(line)


def _by_class(summary: dict[str, Any]) -> list[str]:
    rows = [["class", "precision", "recall", "tests"]]
    rows += [
        [c["label"], percent(c["precision"]), percent(c["recall"]), str(c["tests"])]
        for c in summary["classes"]
    ]
    labels, counts = summary["confusion"]["labels"], summary["confusion"]["counts"]
    if len(labels) <= _LARGEST_MATRIX:
        matrix = [["", "", *(str(number + 1) for number in range(len(labels)))]]
        matrix += [[str(i + 1), labels[i], *(str(n or ".") for n in row)] for i, row in enumerate(counts)]
        title = "Confusion matrix, with a row for each label and a column for each answer:"
    else:
        mix_ups = Confusion(np.array(labels), np.array(counts)).mix_ups(_MIX_UPS)
        matrix = [
            ["label", "answer", "times"],
            *([labels[i], labels[j], str(counts[i][j])] for i, j in mix_ups),
        ]
        title = "The commonest mistakes (--json and --report have the confusion matrix):"
    return [*columns(rows), "", title, *columns(matrix, left=2)]

"""Score recipes on the same few-shot splits of any labelled folders.

    python benchmarks/tasks.py FOLDER:SHOTS... [--recipe "KEY=VALUE ..."]... [--splits N] [--seed N]

A folder with `train` and `test` folders takes no SHOTS and is scored on its own split. A recipe
is parameters of `Classifier`; an empty one is the default. Prints a Markdown table of accuracy.
"""

import argparse
import tempfile
from pathlib import Path
from statistics import mean

import numpy as np

import foveate
from foveate.datasets.dataset import read_dataset


def splits_of(task, count, seed):
    folder, _, shots = task.partition(":")
    dataset = read_dataset(Path(folder))
    train, test = dataset.train, dataset.test
    if test:
        return [(train, test)]
    rng, labels, splits = np.random.default_rng(seed), np.array([entry.label for entry in train]), []
    for _ in range(count):
        classes = [rng.permutation(np.flatnonzero(labels == label)) for label in np.unique(labels)]
        chosen = {index for photos in classes for index in photos[: int(shots)]}
        splits.append([[e for i, e in enumerate(train) if (i in chosen) == side] for side in (True, False)])
    return splits


def accuracy(recipe, split, cache):
    settings = {key: int(v) if v.isdigit() else v for key, v in (pair.split("=") for pair in recipe.split())}
    train, test = (([e.path for e in entries], [e.label for e in entries]) for entries in split)
    return foveate.Classifier(**settings, cache=cache).fit(*train).score(*test)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tasks", nargs="+")
    parser.add_argument("--recipe", action="append", required=True)
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    print("| Task |", " | ".join(recipe or "default" for recipe in arguments.recipe), "|")
    print("|---" * (1 + len(arguments.recipe)) + "|")
    for task in arguments.tasks:
        splits = splits_of(task, arguments.splits, arguments.seed)
        with tempfile.TemporaryDirectory() as folder:
            means = [mean(accuracy(recipe, split, folder) for split in splits) for recipe in arguments.recipe]
        print(f"| {Path(task).name} |", " | ".join(f"{100 * value:.1f}" for value in means), "|", flush=True)

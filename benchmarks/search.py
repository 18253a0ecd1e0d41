"""Measure how well `search` finds a class, and how fast work on cached features is.

    python benchmarks/search.py DATA [--cache DIR] [--photos N]

DATA is a folder of class folders, whose names are the words. The large folder is links to its photos,
which share their features but are indexed, listed and ranked as separate files.
"""

import argparse
import tempfile
import timeit
from pathlib import Path
from statistics import mean, median

import numpy as np
from photo_sets import links
from processes import FOVEATE, measure

import foveate
from foveate.heads import HEADS
from foveate.runtime.blas import serial_blas

TOP, EXAMPLES, ROWS, CLASSES = 10, 5, 2000, 20


def precision(data, cache):
    """An example's own file is not counted."""
    by_words, by_example = [], []
    for folder in sorted(data.iterdir()):
        found = foveate.search(data, folder.name.replace("_", " "), top=TOP, cache=cache)
        by_words += [Path(path).parent == folder for path, _ in found]
        for example in sorted(folder.iterdir())[:EXAMPLES]:
            found = [Path(path) for path, _ in foveate.search(data, like=example, top=TOP + 1, cache=cache)]
            by_example += [path.parent == folder for path in found if path != example][:TOP]
    print(f"right among the top {TOP}: {mean(by_words):.1%} by words, {mean(by_example):.1%} by example")


def speed(data, cache, pile):
    example = next(data.glob("*/*"))
    for name, query in {"words": ["a red bicycle"], "example": ["--like", example]}.items():
        runs = [measure(FOVEATE, "search", pile, *query, "--cache", cache) for _ in range(6)][1:]
        print(f"search by {name}: {median(run.seconds for run in runs):.2f} s")


def heads(data, cache):
    """Real features, with a little noise so that repeated rows differ, in arbitrary classes."""
    rng, features = (
        np.random.default_rng(0),
        foveate.Embedder("siglip2", cache=cache).transform(data.glob("*/*")),
    )
    chosen = rng.integers(len(features), size=ROWS)
    rows = (features[chosen] + rng.normal(0, 0.005, (ROWS, features.shape[1]))).astype(np.float32)
    head = HEADS["discriminant"]()
    with serial_blas():
        seconds = median(timeit.repeat(lambda: head.fit(rows, chosen % CLASSES), number=1, repeat=7))
    print(
        f"the default head on {ROWS} rows of {rows.shape[1]} features in {CLASSES} classes: {seconds:.3f} s"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cache", type=Path)
    parser.add_argument("--photos", type=int, default=20_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        data, cache = arguments.data.resolve(), arguments.cache or Path(scratch, "cache")
        precision(data, cache)
        speed(data, cache, links(data, Path(scratch, "pile"), arguments.photos))
        heads(data, cache)

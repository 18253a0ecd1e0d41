"""Measure how far the stated accuracy, confidence and `unfamiliar` can be trusted.

    python benchmarks/trust.py LISTS... [--other FOLDER]... [--unseen N] [--cache DIR]

Each of LISTS is one split of a task: a folder with train.csv and test.csv. A model.foveate there is
used, and otherwise the default is trained. `--other` photos are of none of the classes. With
`--unseen`, N classes are left out of training, and their test photos are the other photos.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np

import foveate
from foveate.datasets.lists import read_list
from foveate.evaluation.metrics import calibration_error
from foveate.heads.validation import class_weights
from foveate.photos.folders import photos_under
from foveate.photos.photo import Photo
from foveate.photos.pool import Pool
from foveate.runtime.cache import Cache


def answers_of(folder, others, unseen, cache, rng):
    """Whether each test photo was right, its confidence, the unfamiliar of each kind, and the promise."""
    train, test = (list(read_list(folder / f"{name}.csv")) for name in ("train", "test"))
    hidden = set(rng.choice(sorted({entry.label for entry in train}), unseen, replace=False))
    if (folder / "model.foveate").exists() and not hidden:
        model = foveate.load(folder / "model.foveate").model_
    else:
        paths, labels, _ = zip(*(entry for entry in train if entry.label not in hidden), strict=True)
        model = foveate.Classifier().fit(paths, labels).model_
    kinds = {"own classes": [entry.path for entry in test if entry.label not in hidden]}
    kinds |= {other.name: list(photos_under(other)) for other in others}
    if hidden:
        kinds["unseen classes"] = [entry.path for entry in test if entry.label in hidden]
    pool, opened = Pool(), partial(Photo, cache=Cache.for_one_pass(cache))
    answers = {
        kind: list(pool.map_photos(model.predict, map(opened, paths), "")) for kind, paths in kinds.items()
    }
    labels, own = np.array([e.label for e in test if e.label not in hidden]), answers["own classes"]
    right = model.classes[[answer.scores.argmax() for answer in own]] == labels
    unfamiliar = {kind: [answer.unfamiliar for answer in each] for kind, each in answers.items()}
    promise = (
        class_weights(labels) @ right,
        model.summary.expected_accuracy,
        *(model.summary.interval or [None] * 2),
    )
    return right, [answer.confidence for answer in own], unfamiliar, promise


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("lists", type=Path, nargs="+")
    parser.add_argument("--other", type=Path, action="append", default=[])
    parser.add_argument("--unseen", type=int, default=0)
    parser.add_argument("--cache", type=Path)
    arguments, rng = parser.parse_args(), np.random.default_rng(0)
    splits = [
        answers_of(folder, arguments.other, arguments.unseen, arguments.cache, rng)
        for folder in arguments.lists
    ]
    right, confidence = (np.concatenate([split[part] for split in splits]) for part in (0, 1))
    error = calibration_error(confidence, right)
    print(f"accuracy {right.mean():.3f}, confidence {confidence.mean():.3f}, calibration error {error:.3f}")
    real, stated, low, high = 100 * np.array([split[3] for split in splits], float).T
    print(f"mean recall {real.mean():.1f}, stated {stated.mean():.1f}", end="; ")
    print(
        f"{np.sum((low <= real) & (real <= high))} of {len(real)} in intervals {np.mean(high - low):.1f} wide"
    )
    for kind in splits[0][2]:
        shares = [np.mean(split[2][kind]) for split in splits]
        print(f"unfamiliar among {kind}: {np.mean(shares):.1%} (from {min(shares):.1%} to {max(shares):.1%})")

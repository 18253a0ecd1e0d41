"""Time train plus predict beside a peer, as whole processes, and time the command's start.

    python benchmarks/end_to_end.py --peer "COMMAND" [--peer ...] [--train "OPTIONS"] LISTS...

Each of LISTS is a folder with train.csv and test.csv, whose paths are absolute. A peer is run as
COMMAND TRAIN.csv TEST.csv and prints `path,label` rows. Download all weights first, and leave
the machine idle.
"""

import argparse
import csv
import io
import shlex
import tempfile
from pathlib import Path
from statistics import geometric_mean, mean, median

from processes import FOVEATE, measure


def labels_in(text):
    return {row["path"]: row["label"] for row in csv.DictReader(io.StringIO(text))}


def accuracy(output, truth):
    answers = labels_in(output)
    return mean(answers.get(path) == label for path, label in truth.items())


def main(peers, options, folders, model):
    ratios = [[] for _ in peers]
    for folder in folders:
        lists = folder / "train.csv", folder / "test.csv"
        truth = labels_in(lists[1].read_text())
        train = measure(FOVEATE, "train", lists[0], "-o", model, *shlex.split(options))
        predict = measure(FOVEATE, "predict", model, *truth, "--format", "csv")
        wall, cpu = train.seconds + predict.seconds, train.cpu_seconds + predict.cpu_seconds
        peak, right = max(train.megabytes, predict.megabytes), accuracy(predict.output, truth)
        line = f"{'/'.join(folder.parts[-2:]):20} {right:6.1%} {wall:5.1f} s (CPU {cpu:5.1f}) {peak:4.0f} MB"
        for peer, found in zip(peers, ratios, strict=True):
            theirs = measure(*shlex.split(peer), *lists)
            found.append(theirs.seconds / wall)
            line += f" | peer {accuracy(theirs.output, truth):6.1%} {theirs.seconds:5.1f} s"
            line += f" {found[-1]:4.1f}x (CPU {theirs.cpu_seconds / cpu:4.1f}x)"
        print(line, flush=True)
    for peer, found in zip(peers, ratios, strict=True):
        print(f"geometric mean {geometric_mean(found):.2f}x against {peer}")
    for name, words in {"--help": ["--help"], "one photo": ["predict", model, next(iter(truth))]}.items():
        print(f"{name:20} {median(measure(FOVEATE, *words).seconds for _ in range(5)):5.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("lists", type=Path, nargs="+")
    parser.add_argument("--peer", action="append", default=[])
    parser.add_argument("--train", default="", help="options for foveate train")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(arguments.peer, arguments.train, arguments.lists, Path(scratch, "model.foveate"))

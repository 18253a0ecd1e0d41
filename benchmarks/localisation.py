"""How often the box from `foveate attend --model` has an IoU of 0.5 with an annotated one.

    python benchmarks/localisation.py BOXES.csv LISTS...

BOXES.csv has path, x, y, width and height, matched by file name. Each of LISTS is a folder with
train.csv and test.csv. Only the test photos are scored, and no box is trained on.
"""

import csv
import json
import sys
import tempfile
from pathlib import Path
from statistics import mean

from processes import FOVEATE, measure


def rows_of(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def overlap(a, b):
    def area(left, top, right, bottom):
        return max(0, right - left) * max(0, bottom - top)

    shared = area(*map(max, a[:2], b[:2]), *map(min, a[2:], b[2:]))
    return shared / (area(*a) + area(*b) - shared)


def boxes_found(name, lists, scratch):
    model, photos = scratch / "model.foveate", [row["path"] for row in rows_of(lists / "test.csv")]
    measure(FOVEATE, "train", lists / "train.csv", "-o", model, "--filter", name)
    measure(FOVEATE, "attend", *photos, "--model", model, "-o", scratch)
    return map(json.loads, (scratch / "attention.jsonl").read_text().splitlines())


if __name__ == "__main__":
    truth = {}
    for row in rows_of(sys.argv[1]):
        x, y, width, height = (int(row[key]) for key in ("x", "y", "width", "height"))
        truth[Path(row["path"]).name] = x, y, x + width, y + height
    for name in ("glance", "recurring", "autoblur", "centre"):
        with tempfile.TemporaryDirectory() as folder:
            rows = [row for lists in sys.argv[2:] for row in boxes_found(name, Path(lists), Path(folder))]
        overlaps = [overlap(row["box"], truth[Path(row["path"]).name]) for row in rows]
        found = mean(iou >= 0.5 for iou in overlaps)
        print(f"{name:10} {found:6.1%} of {len(rows)}, mean IoU {mean(overlaps):.2f}")

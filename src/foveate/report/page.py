"""The report: one HTML file that needs no other file, and no network."""

import base64
import io
import os
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

import foveate
from foveate.arrays import Array
from foveate.evaluation.cases import Case, cases_of, likely_wrong_labels, worst_mistakes
from foveate.evaluation.metrics import Confusion, calibration_error
from foveate.evaluation.summary import Tests, compare
from foveate.photos.photo import Photo
from foveate.photos.pool import Pool
from foveate.repeats.near_duplicates import likeness_of
from foveate.report.findings import Findings, verdict
from foveate.report.pictures import overlay
from foveate.report.text import percent, plain, points
from foveate.report.wording import how_chosen, looks_at
from foveate.runtime.files import replacing

# Together these keep a report under 15 MB, whatever the photos.
_THUMBNAIL_BYTES, _THUMBNAILS, _THUMBNAIL_PIXELS = 7_000_000, 2_000, 15_000
_MISTAKES, _EXAMPLES, _OVERLAY_PIXELS = 16, 6, 70_000
_CLASSES_IN_MATRIX, _IN_CELL, _IN_ALL_CELLS = 100, 48, 12_000
_CARDS, _LISTED, _IN_SET = 48, 2_000, 6
_LONGEST_NAME = 120
_MIX_UPS = 8


def write_report(findings: Findings, path: Path, command: str, pool: Pool) -> None:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("foveate.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "percent": percent,
        "plain": lambda text: plain(str(text)),
        "thousands": "{:,}".format,
    }
    page = environment.get_template("report.html").render(_content(findings, pool), command=command)
    with replacing(path) as partial:
        partial.write_text(page, encoding="utf-8", errors="backslashreplace")


def _content(findings: Findings, pool: Pool) -> dict[str, Any]:
    trials, examples, album = findings.trials, findings.examples, _Album(findings.data)
    tests, cases = Tests.of(trials), list(cases_of(trials))
    confusion = Confusion.of(tests.labels, tests.answers)
    mistakes, doubted = worst_mistakes(trials), likely_wrong_labels(trials)
    copies = sorted(examples.sets_of_duplicates(), key=lambda members: -len(set(examples.labels[members])))
    typical = list({case.label: case for case in cases if case.answer == case.label}.values())[:_EXAMPLES]
    shown = _most_confused(confusion)
    cells = _cells(cases, confusion.labels[shown].tolist())
    album.draw(
        [case.photo for case in doubted[:_CARDS]]
        + [examples.photos[index] for members in copies[:_CARDS] for index in members[:_IN_SET]]
        + [case.photo for turn in zip_longest(*cells.values()) for case in turn if case],
        pool,
    )
    scores = {"With attention": trials, "The whole photo": findings.baseline} if findings.baseline else {}
    model = trials[0].model
    return {
        "version": foveate.__version__,
        "name": findings.data.resolve().name,
        "findings": findings,
        "verdict": verdict(findings),
        "accuracy": findings.estimate.mean_recall if findings.estimate else None,
        "how_chosen": how_chosen(model.summary),
        "model": model,
        "looks_at": looks_at(model),
        "calibration_error": calibration_error(tests.confidence, tests.right) if cases else None,
        "gain": _gain(findings),
        "scores": {name: Tests.of(each).right.mean() for name, each in scores.items()},
        "rivals": {name: Tests.of(each).right.mean() for name, each in findings.rivals.items()},
        "typical": _with_overlays(typical if findings.attends else [], pool),
        "classes": confusion.by_class(),
        "labels": confusion.labels[shown].tolist(),
        "matrix": (counts := confusion.counts[np.ix_(shown, shown)]).tolist(),
        "mix_ups": Confusion(confusion.labels[shown], counts).mix_ups(_MIX_UPS),
        "mistake_count": len(mistakes),
        "mistakes": _with_overlays(mistakes[:_MISTAKES], pool),
        "doubted": doubted,
        "copies": [
            (
                likeness_of(each.photos) if number < _LISTED else "",
                list(zip(each.photos, each.labels, strict=True)),
            )
            for number, each in enumerate(map(examples.take, copies))
        ],
        "limits": {"cards": _CARDS, "listed": _LISTED, "in_set": _IN_SET},
        "album": album,
        "cells": {
            key: [(album.number(c.photo), round(c.confidence, 2)) for c in cell]
            for key, cell in cells.items()
        },
    }


def _gain(findings: Findings) -> str | None:
    if not findings.baseline:
        return None
    gain, (low, high) = compare(findings.trials, findings.baseline)
    effect = "helped" if low > 0 else "cost accuracy" if high < 0 else "made no clear difference"
    return f"Attention {effect} here: {points(gain, (low, high))} against the whole photo, on the same tests."


def _most_confused(confusion: Confusion) -> Array:
    """The indices of the classes that the matrix has room for."""
    mistakes = confusion.counts.sum(axis=0) + confusion.counts.sum(axis=1) - 2 * confusion.counts.diagonal()
    return np.sort(np.argsort(-mistakes, kind="stable")[:_CLASSES_IN_MATRIX])


def _cells(cases: list[Case], labels: list[str]) -> dict[str, list[Case]]:
    """Some photos of each cell of the matrix, by "row,column", with the cells of mistakes first."""
    numbers = {label: number for number, label in enumerate(labels)}
    cells: dict[str, dict[Photo, Case]] = {}
    for case in sorted(cases, key=lambda case: (case.answer == case.label, -case.confidence)):
        if case.label in numbers and case.answer in numbers:
            cells.setdefault(f"{numbers[case.label]},{numbers[case.answer]}", {}).setdefault(case.photo, case)
    sizes = np.array([len(cell) for cell in cells.values()])
    most = next((n for n in range(_IN_CELL, 1, -1) if np.minimum(sizes, n).sum() <= _IN_ALL_CELLS), 1)
    return {key: list(cell.values())[:most] for key, cell in cells.items()}


def _with_overlays(cases: Sequence[Case], pool: Pool) -> list[tuple[Case, str]]:
    models = {case.photo: case.model for case in cases}

    def draw(photo: Photo) -> str:
        return _embedded(overlay(photo, models[photo].attend(photo), _OVERLAY_PIXELS))

    pictures = dict(zip(models, pool.map_photos(draw, list(models), "Drawing attention"), strict=True))
    return [(case, pictures[case.photo]) for case in cases]


def _embedded(picture: Image.Image) -> str:
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=72, optimize=True)
    return "data:image/jpeg;base64," + base64.b64encode(file.getvalue()).decode()


class _Album:
    """The names and thumbnails of photos, each held once however often the page shows it."""

    def __init__(self, data: Path) -> None:
        self._root = Path(os.path.abspath(data if data.is_dir() else data.parent))  # noqa: PTH100 (keeps links)
        self._numbers: dict[Photo, int] = {}
        self.entries: list[list[str]] = []

    def name(self, path: object) -> str:
        """A report is passed on, so it shows a path within DATA, or else only the last folder."""
        whole = Path(os.path.abspath(str(path)))  # noqa: PTH100
        within = whole.is_relative_to(self._root) and not Path.home().is_relative_to(self._root)
        name = plain(str(whole.relative_to(self._root) if within else Path(whole.parent.name, whole.name)))
        return name if len(name) <= _LONGEST_NAME else f"…{name[-_LONGEST_NAME:]}"

    def number(self, photo: Photo) -> int:
        if photo not in self._numbers:
            self._numbers[photo] = len(self.entries)
            self.entries.append([self.name(photo.source), ""])
        return self._numbers[photo]

    def draw(self, photos: list[Photo], pool: Pool) -> None:
        """Give thumbnails to the first photos, as far as there is room."""

        def thumbnail(photo: Photo) -> str:
            return _embedded(Image.fromarray(photo.read(photo.size_within(_THUMBNAIL_PIXELS))))

        photos, room = list(dict.fromkeys(photos))[:_THUMBNAILS], _THUMBNAIL_BYTES
        for photo, picture in zip(
            photos, pool.map_photos(thumbnail, photos, "Drawing thumbnails"), strict=True
        ):
            room -= len(picture)
            if room >= 0:
                self.entries[self.number(photo)][1] = picture

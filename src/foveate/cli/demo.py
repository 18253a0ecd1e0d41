"""foveate demo"""

from pathlib import Path

import numpy as np
from PIL import Image

from foveate.cli.console import say
from foveate.cli.reporting import reporter
from foveate.datasets.dataset import Dataset
from foveate.datasets.examples import load_examples
from foveate.datasets.lists import Entry
from foveate.datasets.synthetic import KINDS, beetle_pictures, shipped_backgrounds
from foveate.errors import InputError
from foveate.evaluation.protocol import own_split, score_model
from foveate.models.model import Model
from foveate.models.model_file import save_model
from foveate.outputs import DEMO, MODEL, REPORT, claim
from foveate.photos.photo import Photo
from foveate.photos.pool import Pool
from foveate.report.findings import Findings
from foveate.report.pictures import contact_sheet, overlay
from foveate.report.wording import explain
from foveate.runtime.cache import Cache
from foveate.training.options import Options
from foveate.training.train import train

_TRAIN, _TEST = 20, 12
_MODEL, _SHEET, _MARKER = "beetles.foveate", "where-it-looked.png", "SYNTHETIC.txt"
_REPORT = "report.html"
_NOTICE = "These pictures are synthetic: drawn beetles on photos that scikit-image and scikit-learn ship."


def run_demo(folder: Path, pool: Pool, seed: int) -> None:
    if not (folder / _MARKER).exists() and any(
        (folder / n).exists() for n in ("train", "test", _MODEL, _SHEET, _REPORT)
    ):
        raise InputError(f"{folder} holds files that the demo did not write; choose another folder with -o")
    with claim(folder / _MARKER, DEMO), claim(folder / _MODEL, MODEL), claim(folder / _REPORT, REPORT):
        (folder / _MARKER).write_text(f"{_NOTICE}\n")
        _show(folder, pool, seed)


def _show(folder: Path, pool: Pool, seed: int) -> None:
    say(_NOTICE)
    dataset = _draw(folder, seed)
    examples = load_examples(dataset.train + dataset.test, pool, Cache())
    training, test = own_split(examples, dataset.test_paths, trained=False)
    model = train(Options(), training, pool, seed).model
    save_model(model, folder / _MODEL)
    for line in ("", *explain(model), "", f"On {len(test)} held-out pictures:"):
        say(line)
    models = {
        "without attention": train(Options(method="deep", filter="none"), training, pool, seed).model,
        "with attention": model,
    }
    without, with_ = trials = [score_model(each, test, pool) for each in models.values()]
    for name, trial in zip(models, trials, strict=True):
        say(f"  {trial.outcome.accuracy():6.1%}  {name}")
    reporter(folder / _REPORT, pool)(Findings(folder, examples, [with_], [without]))
    shown = list(zip(test.photos, test.labels, strict=True))[: len(KINDS)]
    contact_sheet([[_tile(m, name, *pair) for pair in shown] for name, m in models.items()]).save(
        folder / _SHEET
    )
    say("")
    say(f"See where it looked: {folder / _SHEET}")
    say(f"Read the report: {folder / _REPORT}")
    say(f"Try the model: foveate predict {folder / _MODEL} {folder / 'test'}")


def _draw(folder: Path, seed: int) -> Dataset:
    entries: dict[str, list[Entry]] = {"train": [], "test": []}
    for index, (picture, kind, _) in enumerate(
        beetle_pictures(_TRAIN + _TEST, shipped_backgrounds(), np.random.default_rng(seed))
    ):
        split = "train" if index < _TRAIN * len(KINDS) else "test"
        path = folder / split / kind / f"{index:03}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        picture.save(path, quality=90)
        entries[split].append(Entry(str(path), kind))
    return Dataset(folder, entries["train"], entries["test"])


def _tile(model: Model, name: str, photo: Photo, label: str) -> tuple[Image.Image, str]:
    answer = model.classes[model.predict(photo).scores.argmax()]
    return overlay(
        photo, model.attend(photo)
    ), f"{name}: {answer} ({'right' if answer == label else 'wrong'})"

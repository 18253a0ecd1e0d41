"""Time every feature, through the command and through the library. Prints Markdown tables.

    python benchmarks/suite.py DATA [--only PART]... [--peer METHOD=COMMAND]... [--work DIR]

DATA is a folder of class folders, from which all the inputs are cut. A peer is run as
COMMAND TRAIN.csv TEST.csv. Download all weights first, and leave the machine idle.
"""

import argparse
import shlex
import subprocess
import sys
import tempfile
import time
import warnings
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from statistics import median

from photo_sets import crops, links, listed, mosaics
from processes import FOVEATE, measure

import foveate
from foveate.filters import FILTERS
from foveate.training.methods import METHODS

TRAIN, TEST, THOUSANDS = 120, 120, 2000
SMALL, MEDIUM = (300, 225), (640, 480)
WHOLE = ("--filter", "none")
CHEAP = ("--method", "deep", "--filter", "glance", "--set", "tokens=9", "--set", "first_look=9")


def seconds(function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def row(*cells):
    print(
        "|",
        " | ".join(f"{c:.{2 if c < 10 else 1}f}" if isinstance(c, float) else str(c) for c in cells),
        "|",
        flush=True,
    )


def each(*times):
    return " / ".join(f"{1000 * time:.0f}" for time in times)


def table(title, *columns):
    print(f"\n{title}\n")
    row(*columns)
    print("|---" + "|--:" * (len(columns) - 1) + "|")


class Suite:
    def __init__(self, data, work, peers):
        self.data, self.work, self.peers, self.models = data, work, peers, {}
        self.photos = sorted(data.glob("*/*"))
        self.training = crops(self.photos[::2], work / "training", TRAIN, MEDIUM)
        self.test = crops(self.photos[1::2], work / "test", TEST, MEDIUM)
        self.one = next(self.test.glob("*/*"))

    @cached_property
    def thousands(self):
        return crops(self.photos, self.work / "thousands", THOUSANDS, SMALL)

    def train(self, *options, data=None, env=None):
        self.models[options] = self.work / f"model {' '.join(map(str, options))}".replace("/", "-")[:200]
        return measure(FOVEATE, "train", data or self.training, "-o", self.models[options], *options, env=env)

    def model(self, *options):
        if options not in self.models:
            self.train(*options)
        return self.models[options]

    def predict(self, model, *words, env=None):
        return measure(FOVEATE, "predict", model, *words, "--format", "csv", env=env)

    def attend(self, model, *words):
        with tempfile.TemporaryDirectory(dir=self.work) as folder:
            return measure(FOVEATE, "attend", *words, "--model", model, "-o", folder)

    def fit(self, **options):
        photos, model = sorted(self.training.glob("*/*")), foveate.Classifier(**options)
        return model, seconds(model.fit, photos, [photo.parent.name for photo in photos])

    def methods(self):
        table(
            f"Seconds to train on {TRAIN} photos of 0.3 megapixels and to predict {TEST}; command / library.",
            *("Method", "Train", "Predict", "One photo", "One photo, first run", "Peer, train and predict"),
        )
        for method in ("auto", *METHODS):
            options = ("--method", method)
            trained, (model, fitted) = self.train(*options), self.fit(method=method)
            predicted = self.predict(path := self.model(*options), self.test)
            with tempfile.TemporaryDirectory() as empty:
                cold = {"NUMBA_CACHE_DIR": empty, "HF_ASSETS_CACHE": empty}
                first = self.predict(path, self.one, env=cold)
            peer = ""
            if method in self.peers:
                theirs = measure(*shlex.split(self.peers[method]), listed(self.training), listed(self.test))
                peer = f"{theirs.seconds:.1f}, {theirs.seconds / (trained.seconds + predicted.seconds):.1f}x"
            row(
                f"`{method}`",
                f"{trained.seconds:.1f} / {fitted:.1f}",
                f"{predicted.seconds:.1f} / {seconds(model.predict, sorted(self.test.glob('*/*'))):.1f}",
                f"{self.predict(path, self.one).seconds:.2f} / {seconds(model.predict, [self.one]):.2f}",
                first.seconds,
                peer,
            )

    def filters(self):
        some = sorted(self.test.glob("*/*"))[:40]
        table(
            f"Seconds with the method `deep`; command / library. `attend` is of {len(some)} photos.",
            "Filter",
            "Train",
            "`attend`",
        )
        for name in FILTERS:
            options = ("--method", "deep", "--filter", name)
            trained, (model, fitted) = self.train(*options), self.fit(method="deep", filter=name)
            drawn = self.attend(self.model(*options), *some)
            row(
                f"`{name}`",
                f"{trained.seconds:.1f} / {fitted:.1f}",
                f"{drawn.seconds:.1f} / {seconds(list, map(model.attend, some)):.1f}",
            )

    def sizes(self):
        sets = {
            "300 pixels": links(self.thousands, self.work / "small", 240),
            "0.3 megapixels": links(self.test, self.work / "medium", 240),
            "12 megapixels": links(
                mosaics(self.photos, self.work / "m12", 6, (4000, 3000)), self.work / "12", 96
            ),
            "48 megapixels": links(
                mosaics(self.photos, self.work / "m48", 2, (8000, 6000)), self.work / "48", 24
            ),
        }
        models = {
            "`--filter none`": self.model(*WHOLE),
            "`glance`": self.model("--method", "deep", "--filter", "glance"),
        }
        table(
            "Milliseconds a photo, without the start; command / library.",
            "Photos",
            *(f"`predict`, {n}" for n in models),
            "`attend`, `glance`",
        )
        for name, folder in sets.items():
            photos, cells = sorted(folder.iterdir()), []
            for path in models.values():
                (model := foveate.load(path)).predict(photos[:2])
                more = self.predict(path, folder).seconds - self.predict(path, *photos[:2]).seconds
                cells.append(each(more / (len(photos) - 2), seconds(model.predict, photos) / len(photos)))
            few = photos[: len(photos) // 3]
            more = self.attend(path, *few).seconds - self.attend(path, *few[:2]).seconds
            row(
                name,
                *cells,
                each(more / (len(few) - 2), seconds(list, map(model.attend, few)) / len(few)),
            )

    def cores(self):
        table(
            "Seconds for whole commands.",
            "Work",
            "`--jobs 1`",
            "`--jobs 2`",
            "Gain",
            "`--jobs 2`, BLAS allowed 8 threads",
        )
        whole, words = self.model(*WHOLE), self.model("--method", "bovw")
        works = {
            f"`predict`, {THOUSANDS} photos": lambda *jobs, env: self.predict(
                whole, self.thousands, *jobs, env=env
            ),
            f"`predict`, `bovw`, {THOUSANDS} photos": lambda *jobs, env: self.predict(
                words, self.thousands, *jobs, env=env
            ),
        }
        for count in (TRAIN, 10 * TRAIN):
            data = crops(self.photos[::2], self.work / f"training {count}", count, MEDIUM)
            works[f"`train`, `glance`, {count} photos"] = lambda *jobs, env, data=data: self.train(
                "--method", "deep", "--filter", "glance", *jobs, data=data, env=env
            )
        for name, work in works.items():
            runs = range(4 if f" {TRAIN} " in name else 1)  # a short run's time varies most
            one, two = (median(work("--jobs", jobs, env={}).seconds for _ in runs) for jobs in ("1", "2"))
            row(
                name,
                one,
                two,
                f"{one / two:.2f}x",
                work("--jobs", "2", env={"OPENBLAS_NUM_THREADS": "8"}).seconds,
            )

    def commands(self):
        table("Seconds for whole commands.", "Command", "Seconds")
        row("`--help`", median(measure(FOVEATE, "--help").seconds for _ in range(5)))
        row(
            "`import foveate; foveate.Classifier`",
            measure(sys.executable, "-c", "import foveate; foveate.Classifier").seconds,
        )
        row(f"`train --report`, {TRAIN} photos", self.train("--report", self.work / "report.html").seconds)
        row(f"`evaluate`, {TRAIN} photos", measure(FOVEATE, "evaluate", self.training).seconds)
        with tempfile.TemporaryDirectory(dir=self.work) as folder:
            row(
                f"`predict --sort-into`, {TEST} photos",
                self.predict(self.model(), self.test, "--sort-into", folder).seconds,
            )
            row("`demo`", measure(FOVEATE, "demo", "-o", Path(folder, "demo")).seconds)

    def streaming(self):
        table("A flat folder, and a `glance` model with 9 tokens.", "Command", "Photos", "Seconds", "MB")
        tiny = crops(self.photos, self.work / "tiny", 500, (128, 96))
        for verb in (self.predict, self.attend):
            for count in (5_000, 50_000):
                found = verb(self.model(*CHEAP), links(tiny, self.work / f"flat-{count}", count))
                row(f"`{verb.__name__}`", f"{count:,}", found.seconds, f"{found.megabytes:.0f}")

    def cluster(self):
        table(
            f"Seconds to predict {THOUSANDS} photos, here and on two one-thread workers on these cores.",
            "Model",
            "Local",
            "Cluster",
            "Overhead, ms a photo",
        )
        address, local = (
            "tcp://127.0.0.1:18786",
            ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"),
        )
        with ExitStack() as stack:
            for words in (
                ("scheduler", "--port", "18786"),
                *[("worker", address, "--nthreads", "1", "--no-nanny")] * 2,
            ):
                process = subprocess.Popen(
                    [sys.executable, "-m", "dask", *words, *local], stderr=subprocess.DEVNULL
                )
                stack.enter_context(process)
                stack.callback(process.kill)
            for name, model in {
                "9 tokens": self.model(*CHEAP),
                "`--filter none`": self.model(*WHOLE),
            }.items():
                self.predict(model, self.test, "--cluster", address)
                here, there = (
                    self.predict(model, self.thousands, *more).seconds
                    for more in ((), ("--cluster", address))
                )
                row(name, here, there, 1000 * (there - here) / THOUSANDS)

    def scale(self):
        table(
            "Training on DATA, and on ten distinct crops of each of its photos.",
            "Method",
            "Photos",
            "Seconds",
            "MB",
        )
        tenfold = crops(self.photos, self.work / "tenfold", 10 * len(self.photos))
        others = [(("--method", name, *WHOLE), tenfold) for name in ("fisher", "bovw", "scspm", "arlsvm")]
        for options, data in [((), self.data), ((), tenfold), *others]:
            found = self.train(*options, data=data)
            row(
                f"`{options[1] if options else 'auto'}`",
                f"{len(list(data.glob('*/*'))):,}",
                found.seconds,
                f"{found.megabytes:.0f}",
            )
            del self.models[options]


PARTS = ("methods", "filters", "sizes", "cores", "commands", "streaming", "cluster", "scale")

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", action="append", choices=PARTS)
    parser.add_argument("--peer", action="append", default=[], metavar="METHOD=COMMAND")
    parser.add_argument("--work", type=Path, help="keep the inputs here, for the next run on the same DATA")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        peers = dict(peer.split("=", 1) for peer in arguments.peer)
        suite = Suite(arguments.data.resolve(), (arguments.work or Path(scratch)).resolve(), peers)
        for part in arguments.only or PARTS:
            getattr(suite, part)()

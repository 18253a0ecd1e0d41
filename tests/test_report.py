"""The report, in real Chromium."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from commands import QUICK
from pictures import KINDS, noise, shape_picture
from PIL import Image, ImageOps
from playwright.sync_api import sync_playwright

from foveate.datasets.examples import gather
from foveate.evaluation.metrics import Outcome
from foveate.evaluation.protocol import Trial
from foveate.photos.photo import Photo
from foveate.photos.pool import Pool
from foveate.report.findings import Findings
from foveate.report.page import write_report

NAMES = ["<script>document.title='run'<", '"><img src=x onerror=alert(1)>', "=1+1 {{7*7}}"]
NO_NETWORK = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not program:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=NO_NETWORK)


@pytest.fixture
def opened(browser):
    """Open a file offline. Any request, dialog or error in it fails the test."""
    context, faults = browser.new_context(offline=True), []

    def open_page(path, width=1280):
        page = context.new_page()
        page.on("request", lambda r: r.url == path.as_uri() or r.url.startswith("data:") or faults.append(r))
        for event in ("pageerror", "dialog", "console"):
            page.on(event, lambda fault: faults.append(fault))
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(path.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        return page

    yield open_page
    context.close()
    assert not faults


@pytest.fixture(scope="module")
def messy(tmp_path_factory):
    """Hostile names, a wrong label in each class, a mirrored copy and an empty file."""
    folder, rng = tmp_path_factory.mktemp("messy"), np.random.default_rng(0)
    for number, name in enumerate(NAMES):
        (folder / name).mkdir()
        for index in range(20):
            shape_picture(KINDS[number], rng).save(folder / name / f"{index}.jpg")
        shape_picture(KINDS[number - 1], rng).save(folder / name / "<b>wrong.jpg")
    ImageOps.mirror(Image.open(folder / NAMES[0] / "0.jpg")).save(folder / NAMES[0] / "mirrored.png")
    (folder / NAMES[1] / "empty.jpg").touch()
    return folder


@pytest.mark.parametrize("width", [1280, 375])
@pytest.mark.parametrize("verb", ["train", "evaluate"])
def test_a_report_has_every_part_and_keeps_text_as_text(cli, opened, messy, tmp_path, verb, width):
    more = ("-o", "model") if verb == "train" else ("--repeats", 4)
    words = ("--method", "deep", "--filter", "autoblur", "--set", "tokens=36", "--report", "report.html")
    cli(verb, messy, *more, *words, cwd=tmp_path)
    page = opened(tmp_path / "report.html", width)
    assert page.title().endswith("foveate report") and page.inner_text("h1").startswith("This model")
    assert "against the whole photo" in page.inner_text("#attention")
    assert page.locator("#matrix tbody th").all_text_contents() == sorted(NAMES)
    assert page.locator("#labels .file").all_text_contents() == [
        text for text in page.locator("#labels .file").all_text_contents() if text.endswith("<b>wrong.jpg")
    ]
    assert page.locator("#labels img").count() == 3 and page.locator("#mistakes img").count() >= 1
    assert "mirrored.png" in page.inner_text("#files") and "the file is empty" in page.inner_text("#files")
    assert page.inner_text("#again pre").startswith(f"foveate {verb} ")
    page.locator("#matrix button:not(.right)").first.click()
    assert "<b>wrong.jpg" in page.inner_text("#cell")
    assert page.locator("#cell img").first.evaluate("image => image.decode().then(() => image.naturalWidth)")


def test_a_report_with_nothing_to_test_says_so(cli, opened, shapes, tmp_path):
    shutil.copytree(shapes, tmp_path / "data", ignore=shutil.ignore_patterns("[1-5].jpg"))
    cli("train", tmp_path / "data", "-o", tmp_path / "model", "--report", tmp_path / "report.html")
    assert "too few photos" in opened(tmp_path / "report.html").inner_text("h1")


def test_a_saved_model_is_not_praised_for_its_training_photos(cli, opened, shapes, quick_model, tmp_path):
    done = cli("evaluate", shapes, "--model", quick_model, "--report", tmp_path / "report.html")
    assert "learned from 18 of these 18" in done.stderr
    assert "cannot tell how good" in opened(tmp_path / "report.html").inner_text("h1")


def test_a_hundred_classes_and_ten_thousand_photos_stay_small(opened, fitted, tmp_path):
    pool, rng, classes = (
        Pool(),
        np.random.default_rng(0),
        np.array([f"class number {i:02}" for i in range(100)]),
    )
    Image.fromarray(noise(120, 160)).save(tmp_path / "noise.png")  # which compresses worst
    examples = gather(
        [Photo(tmp_path / "noise.png") for _ in range(10_000)],
        classes.repeat(100),
        pool,
        find_repeats=False,
    )
    scores = rng.dirichlet([0.005] * 100, 10_000)
    trial = Trial(fitted.model_, examples, Outcome(classes, scores, examples.labels, scores.argmax(axis=1)))
    write_report(Findings(Path(), examples, [trial]), tmp_path / "report.html", "foveate", pool)
    assert (tmp_path / "report.html").stat().st_size < 15e6
    page = opened(tmp_path / "report.html", 375)
    assert re.search(r"interval 0\.\d% to 1\.\d%", page.inner_text("body"))
    page.locator("#matrix button").last.click()
    assert "noise.png" in page.inner_text("#cell")


def test_swapped_labels_of_real_photos_are_listed(cli, real_data, tmp_path):
    paths = sorted((real_data / "birds").glob("*/*"))[::2]
    labels, swapped = [path.parent.name for path in paths], range(3, 300, 20)
    for index in swapped:
        labels[index] = paths[(index + 50 * (1 + index % 4)) % 300].parent.name
    (tmp_path / "list.csv").write_text(
        "path,label\n" + "".join(f"{p},{n}\n" for p, n in zip(paths, labels, strict=True))
    )
    cli(
        "evaluate",
        tmp_path / "list.csv",
        *QUICK[:4],
        "--set",
        "tokens=100",
        "--report",
        tmp_path / "report.html",
    )
    listed = (tmp_path / "report.html").read_text().split('id="labels"')[1].split("</section>")[0]
    assert np.mean([paths[index].name in listed for index in swapped]) >= 0.9
    assert listed.count("<figure") <= 20

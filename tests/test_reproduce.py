import json

import numpy as np
import pytest
from pictures import smooth_picture

from foveate.datasets.splits import train_test
from foveate.evaluation.paper_tables import TABLES, Column, recognise
from foveate.evaluation.reproduce import reproduce
from foveate.features.view import View
from foveate.photos.pool import Pool
from foveate.runtime.cache import Cache
from foveate.training.options import Options

QUICK = (Column("Quick", Options(method="bovw", paper=True, words=8)),)


def folder_of(root, classes, count):
    for number, name in enumerate(classes):
        (root / name).mkdir(parents=True)
        for index in range(count):
            smooth_picture((40, 40), number * count + index).save(root / name / f"{index}.png")
    return root


@pytest.mark.parametrize("name", TABLES)
def test_a_table_has_a_published_figure_for_each_column(name):
    assert {len(row) for row in TABLES[name].published.values()} == {len(TABLES[name].columns)}


@pytest.mark.parametrize("name", ["fidalgo-3", "fidalgo-5", "zhou-1"])
def test_a_table_runs_on_any_folder(cli, shapes, name):
    results = json.loads(cli("reproduce", name, shapes, "--repeats", 1, "--format", "json").stdout)["results"]
    assert list(dict.fromkeys(cell["column"] for cell in results)) == [c.name for c in TABLES[name].columns]
    assert all(cell["published"] is None for cell in results)
    assert np.mean([cell["mean"] for cell in results]) > 0.7


def test_markdown_has_the_controls_and_keeps_names_as_text(cli, tmp_path):
    data = folder_of(tmp_path / "set", ["a|b", "<i>"], 4)
    lines = cli("reproduce", "zhou-1", data, "--repeats", 2, "--controls", "--format", "markdown").stdout
    header, _, first, second, mean = lines.splitlines()[2:]
    assert "| Pyramid |" in header
    assert first.startswith(r"| \<i> |") and second.startswith(r"| a\|b |")
    assert mean.count("±") == 7


def test_only_a_papers_set_gets_its_figures_and_proportions(tmp_path):
    data = folder_of(tmp_path / "soccer", "abcdefg", 40)
    (cell,) = reproduce(TABLES["fidalgo-3"]._replace(columns=QUICK), data, Pool(), Cache(), 0, repeats=2)
    assert (cell.published, cell.published_sd) == (0.48, 0.0366)
    assert all((split * 7 * 15) == pytest.approx(round(split * 7 * 15)) for split in cell.splits)
    assert recognise("soccer", list("abcdefg") * 39) is None
    assert recognise("mine", list("abcdefg") * 40) is None


def test_a_run_with_a_cache_goes_on_where_it_stopped(shapes, tmp_path, monkeypatch):
    table, fits, fit = TABLES["fidalgo-3"]._replace(columns=QUICK), [], View.fit
    monkeypatch.setattr(View, "fit", lambda *arguments: fits.append(1) or fit(*arguments))
    list(reproduce(table, shapes, Pool(), Cache(tmp_path), 0, repeats=2))
    resumed = list(reproduce(table, shapes, Pool(), Cache(tmp_path), 0, repeats=3))
    assert len(fits) == 3
    assert resumed == list(reproduce(table, shapes, Pool(), Cache(), 0, repeats=3))


def test_training_photos_can_be_capped():
    labels = np.repeat([0, 1], [140, 40])
    training, test = train_test(labels, np.arange(180), 0.5, np.random.default_rng(0), most=50)
    assert np.bincount(labels[training]).tolist() == [50, 20]
    assert len(test) == 110

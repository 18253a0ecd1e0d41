"""Features without labels: Embedder, embed and search."""

import csv
import io
import os
import shutil

import numpy as np
import pytest
from commands import json_lines
from pictures import KINDS, noise, shape_picture
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.exceptions import NotFittedError
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline

import foveate
from foveate.errors import FoveateWarning, SettingError
from foveate.features import table
from foveate.photos.photo import Photo


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    """Shared by the searches, so that SigLIP reads each shape once."""
    return tmp_path_factory.mktemp("cache")


def test_an_embedder_clusters_photos_in_a_pipeline(labelled):
    pipeline = make_pipeline(foveate.Embedder(tokens=64), KMeans(3, n_init=10, random_state=0))
    assert adjusted_rand_score(labelled[1], clone(pipeline).fit_predict(labelled[0])) == 1


def test_an_embedder_gives_a_classifiers_features_and_needs_no_fit(labelled, quick_model):
    embedder, photos = foveate.Embedder(tokens=36), labelled[0][:3]
    np.testing.assert_array_equal(embedder.transform(photos), foveate.load(quick_model).transform(photos))
    assert embedder.transform([]).shape == (0, 384)
    assert embedder.set_output(transform="pandas").fit_transform(iter(photos)).shape == (3, 384)


def test_a_filter_that_learns_is_fitted_without_labels(labelled):
    embedder = foveate.Embedder(filter="glance", tokens=36)
    with pytest.raises(NotFittedError):
        embedder.transform(labelled[0])
    expected = foveate.Classifier("deep", "glance", tokens=36).fit_transform(*labelled)
    np.testing.assert_array_equal(embedder.fit_transform(labelled[0]), expected)
    with pytest.raises(SettingError, match="chooses by labels"):
        foveate.Embedder(filter="auto").fit(labelled[0])


def test_words_and_photos_share_a_space(labelled, cache):
    embedder = foveate.Embedder("siglip2", cache=cache)
    words = embedder.transform_words(["a red circle", "a blue grid", "a yellow triangle"])
    assert (embedder.transform(labelled[0][::6]) @ words.T).argmax(axis=1).tolist() == [0, 1, 2]


def test_embed_writes_the_librarys_features_and_replaces_only_its_own_file(cli, shapes, labelled, tmp_path):
    (tmp_path / "empty.jpg").touch()
    words = ("embed", tmp_path / "empty.jpg", shapes, "--set", "tokens=36", "-o")
    for _ in range(2):
        assert "empty.jpg" in cli(*words, tmp_path / "out.npz").stderr
    with np.load(tmp_path / "out.npz") as file:
        assert file.files == ["paths", "features"] and file["paths"].tolist() == list(map(str, labelled[0]))
        np.testing.assert_array_equal(file["features"], foveate.Embedder(tokens=36).transform(labelled[0]))
    np.savez(tmp_path / "mine.npz", paths=["a"], features=[[1]])
    assert "would replace" in cli(*words, tmp_path / "mine.npz", status=1).stderr


def test_a_large_table_lies_on_disk(monkeypatch):
    monkeypatch.setattr(table, "MEMORY_BYTES", 100)
    small, large = table.tabulate(([np.full(2, row), np.full(20, -row)] for row in range(4)), 3)
    assert isinstance(large, np.memmap) and not isinstance(small, np.memmap)
    assert small[:, 1].tolist() == (-large[:, 19]).tolist() == [0, 1, 2, 3]


def test_search_by_words_and_by_example_in_every_format(cli, shapes, cache, tmp_path):
    words = ("search", shapes, "--cache", cache, "--top", 6)
    rows = json_lines(cli(*words, "a yellow triangle", "--format", "jsonl").stdout)
    assert [list(row) for row in rows] == [["path", "score"]] * 6
    assert all("triangle" in row["path"] for row in rows)
    assert [row["score"] for row in rows] == sorted((row["score"] for row in rows), reverse=True)
    assert [tuple(row.values()) for row in rows] == foveate.search(
        shapes, "a yellow triangle", top=6, cache=cache
    )
    shape_picture("grid", np.random.default_rng(9)).save(tmp_path / "example.png")
    listed = csv.DictReader(
        io.StringIO(cli(*words, "--like", tmp_path / "example.png", "--format", "csv").stdout)
    )
    assert ["/grid/" in row["path"] for row in listed] == [True] * 6
    assert cli(*words, "red", "circle").stdout.count("/disc/") == 6


def test_a_second_search_opens_only_new_and_changed_photos(shapes, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    pile, opened = shutil.copytree(shapes / "disc", tmp_path / "pile"), []
    example = np.asarray(shape_picture(KINDS[2], np.random.default_rng(1)))

    def search():
        opened.clear()
        found = foveate.search(pile, like=example, top=99, backbone="dinov2-small")
        return [os.path.basename(path) for path, _ in found], sorted(opened)  # noqa: PTH119

    def noting(photo, source, cache=None, original=Photo.__init__):
        opened.extend([source.name] if hasattr(source, "name") else [])
        original(photo, source, cache)

    monkeypatch.setattr(Photo, "__init__", noting)
    first, _ = search()
    assert search() == (first, []) and (tmp_path / "cache/foveate").stat().st_mode & 0o77 == 0
    before = (pile / "0.jpg").stat()
    shutil.copy(shapes / "triangle/0.jpg", pile / "0.jpg")
    os.utime(pile / "0.jpg", ns=(before.st_atime_ns, before.st_mtime_ns))
    shutil.copy(shapes / "triangle/1.jpg", pile / "new.jpg")
    (pile / "1.jpg").unlink()
    (pile / "cut.jpg").write_bytes(b"\xff\xd8")
    with pytest.warns(FoveateWarning, match="skipped"):
        found, read = search()
    assert sorted(found[:2]) == ["0.jpg", "new.jpg"] and len(found) == 6
    assert read == ["0.jpg", "cut.jpg", "new.jpg"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "one of the two"),
        ({"words": "a", "like": noise(4, 4)}, "one of the two"),
        ({"words": " "}, "no words"),
        ({"words": "a", "top": 0}, "top must be"),
        ({"words": "a", "backbone": "dinov2-small"}, "knows no words"),
    ],
)
def test_a_search_that_makes_no_sense_is_refused(shapes, cache, arguments, cause):
    with pytest.raises(SettingError, match=cause):
        foveate.search(shapes, cache=cache, **arguments)

import unicodedata
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import smooth_picture
from PIL import ExifTags, Image
from trees import listed, touch

from foveate.datasets import dataset
from foveate.datasets.dataset import read_dataset
from foveate.datasets.examples import load_examples
from foveate.datasets.lists import Entry
from foveate.datasets.spreadsheet import protect, unprotect
from foveate.errors import FoveateWarning, InputError
from foveate.photos.pool import Pool


def test_the_first_level_is_the_class_and_clutter_is_ignored(tmp_path):
    touch(tmp_path, "cat/a.JPG", "cat/trip/b.jfif", "dog/c.png", "dog/c.xmp", "dog/._c.png", "dog/Thumbs.db")
    touch(tmp_path, ".DS_Store", "__MACOSX/cat/a.jpg", ".ipynb_checkpoints/a.jpg", "notes.txt")
    (tmp_path / "cat/loop").symlink_to(tmp_path)
    (tmp_path / "dog/self").symlink_to(tmp_path / "dog/self")
    with pytest.warns(FoveateWarning, match="leads nowhere"):
        found = listed(read_dataset(tmp_path).train, tmp_path)
    assert found == [("cat/a.JPG", "cat"), ("cat/trip/b.jfif", "cat"), ("dog/c.png", "dog")]


def test_split_folders_are_not_classes(tmp_path):
    touch(tmp_path, "train/a/1.jpg", "train/b/2.jpg", "val/a/3.jpg", "test/a/4.jpg")
    with pytest.warns(FoveateWarning, match="differ in these classes: b"):
        found = read_dataset(tmp_path)
    assert [entry.label for entry in found.train] == ["a", "b", "a"]
    assert listed(found.test, tmp_path) == [("test/a/4.jpg", "a")]


def test_a_class_may_be_called_train(tmp_path):
    touch(tmp_path, "train/steam/1.jpg", "car/2.jpg")
    assert {entry.label for entry in read_dataset(tmp_path).train} == {"train", "car"}


def test_accents_match_however_they_are_stored(tmp_path):
    composed, apart = (unicodedata.normalize(form, "café") for form in ("NFC", "NFD"))
    touch(tmp_path, f"train/{composed}/1.jpg", f"test/{apart}/2.jpg")
    found = read_dataset(tmp_path)
    assert found.train[0].label == found.test[0].label


@pytest.mark.parametrize(
    "text",
    [
        "path,label\nx/1.jpg,NA\nx/2.jpg,007\n",
        "\ufeff Path ;LABEL\r\nx\\1.jpg;NA\r\n;\r\n\r\nx\\2.jpg; 007 \r\n",
        'My photos, 2024\n\nnote\tlabel\tpath\n"a\nb"\tNA\tx/1.jpg\n\t007\tx/2.jpg',
        "Such as x/1.jpg\npath,label\nx/1.jpg,NA\npath,label\nx/2.jpg,007",
        'sep=,\r"path","label",,\r"x/1.jpg","NA",,\rx/2.jpg,007,,\r',
    ],
)
def test_lists_as_spreadsheets_save_them(tmp_path, text):
    touch(tmp_path, "x/1.jpg", "x/2.jpg")
    (tmp_path / "list.csv").write_bytes(text.encode())
    assert listed(read_dataset(tmp_path / "list.csv").train, tmp_path) == [
        ("x/1.jpg", "NA"),
        ("x/2.jpg", "007"),
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("path,label\na.jpg,café".encode("cp1252"), "not UTF-8"),
        ("path,label\na.jpg,x".encode("utf-16"), "not UTF-8"),
        (b"a.jpg,cat", "no header"),
        (b"path,label,label\na.jpg,x,y", "two columns named label"),
        (b"file,cat,dog\na.jpg,1,0\nb.jpg,0,1\nc.jpg,?,0", "line 4 has '.' under cat"),
        (b"path,label\n,cat", "line 2 has no path"),
        (b"path,label\na.jpg,gull, young", "line 2 has more cells"),
        (b'path,label\na.jpg,"cat\nb.jpg,dog', "quotes"),
    ],
)
def test_unclear_lists_name_their_cause(tmp_path, content, cause):
    (tmp_path / "list.csv").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_dataset(tmp_path / "list.csv")


def test_too_many_photos_are_refused(tmp_path):
    (tmp_path / "list.csv").write_text("path,label\n" + "list.csv,x\n" * (dataset.MAX_PHOTOS + 1))
    with pytest.raises(InputError, match="100,000"):
        read_dataset(tmp_path / "list.csv")


@given(st.text("'=+-@\t\r a1"))
def test_protected_text_is_never_a_formula_and_comes_back_whole(text):
    assert not protect(text).startswith(tuple("=+-@\t\r"))
    assert unprotect(protect(text)) == text


@pytest.mark.parametrize(
    ("group_by", "expected"), [(None, [0, 0, 2, 0]), ("folder", [0, 0, 0, 0]), ("time", [0, 0, 2, 0])]
)
def test_copies_folders_and_bursts_form_groups(tmp_path, group_by, expected):
    times = {"a/1.jpg": "10:00:00", "a/sub/2.jpg": "10:00:20", "a/sub/3.jpg": "15:00:00"}
    touch(tmp_path, *times, "b/copy.jpg")
    for seed, (name, time) in enumerate(times.items()):
        exif = Image.Exif()
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"2024:05:01 {time}"
        smooth_picture(seed=seed).save(tmp_path / name, exif=exif)
    (tmp_path / "b/copy.jpg").write_bytes((tmp_path / "a/1.jpg").read_bytes())
    assert load_examples(read_dataset(tmp_path).train, Pool(), group_by=group_by).groups.tolist() == expected


def test_grouping_by_folder_settles_which_level_holds_the_classes(tmp_path):
    touch(
        tmp_path, *(f"{kind}/{place}/{kind}.jpg" for kind in ("fox", "deer") for place in ("ford", "ridge"))
    )
    with pytest.raises(InputError, match="two ways"):
        read_dataset(tmp_path)
    found = read_dataset(tmp_path, dataset.Choices(subfolders_are_groups=True))
    assert {entry.label for entry in found.train} == {"fox", "deer"}


def test_a_class_that_is_out_of_reach_is_not_left_out_of_a_model(tmp_path, labelled, monkeypatch):
    entries = [Entry(str(path), label) for path, label in zip(*labelled, strict=True)]
    with pytest.raises(InputError, match="no photo of lost"):
        load_examples([*entries, Entry(str(tmp_path / "drive/1.jpg"), "lost")], Pool())
    touch(tmp_path, "open/1.jpg", "other/2.jpg", "denied/3.jpg")
    monkeypatch.setattr("os.access", lambda path, _: Path(path).name != "denied")  # nothing is denied to root
    with pytest.raises(InputError, match="may not read the class folder"):
        read_dataset(tmp_path)

"""Folders as people and tools lay them out."""

import os
import shutil
from pathlib import Path

import pytest
from trees import listed, touch

from foveate.datasets.dataset import read_dataset
from foveate.datasets.headers import Choices
from foveate.errors import FoveateWarning, InputError
from foveate.photos.folders import find_photos

pytestmark = pytest.mark.filterwarnings("error")
needs_pipes = pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="no named pipes")


def fill(root, *patterns, classes=("cat", "dog")):
    touch(root, *(f"{pattern.format(name)}/{name}.jpg" for pattern in patterns for name in classes))


def expected(*patterns, classes=("cat", "dog")):
    return sorted((f"{pattern.format(name)}/{name}.jpg", name) for pattern in patterns for name in classes)


def read(root, **choices):
    found = read_dataset(root, Choices(**choices))
    return sorted(listed(found.train, root)), sorted(listed(found.test, root))


@pytest.mark.parametrize(
    ("train", "test"),
    [
        (["Training/{}"], ["Testing/{}"]),
        (["seg_train/seg_train/{}"], ["seg_test/seg_test/{}"]),
        (["train_set/{}"], ["valid_set/{}"]),
        (["TrainImages/{}", "valSet/{}"], ["testset/{}"]),
        (["archive/pets/train/{}"], ["archive/pets/test/{}"]),
        (["train/{}/day", "train/{}/night"], ["test/{}/day"]),
        (["train/cam1/{}", "train/cam2/{}"], ["test/cam3/{}"]),
        (["{}/train"], ["{}/test"]),
        (["{}"], ["test/{}"]),
        (["archive/images/{}"], []),
        (["test/{}"], []),
        (["{}/day", "{}/night"], []),
        (["{}/2024-05-01", "{}/100CANON", "{}/Camera B"], []),
        (["site_1/{}", "site_2/{}"], []),
        (["{}/front", "{}/side view", "{}/Jan", "{}/February 2024", "{}/CT01"], []),
        (["Trainingsdaten/{}"], ["Testdaten/{}"]),
        (["Entraînement/{}"], ["Validação/{}"]),
        (["训练集/{}"], ["测试集/{}"]),
    ],
)
def test_splits_and_classes_are_found_by_shape(tmp_path, train, test):
    fill(tmp_path, *train, *test)
    assert read(tmp_path) == (expected(*train), expected(*test))


def test_classes_may_sound_like_splits(tmp_path):
    for number, classes in enumerate([("valid", "invalid"), ("bullet train", "test tube", "bus", "car")]):
        fill(tmp_path / str(number), "{}", classes=classes)
        assert read(tmp_path / str(number)) == (expected("{}", classes=classes), [])


@pytest.mark.parametrize("patterns", [["{}"], ["{}/cam1", "{}/cam2"]])
@pytest.mark.parametrize(
    "classes", [("train station", "test tube"), ("train", "test_tube", "car"), ("day", "night")]
)
def test_the_first_level_stays_the_class(tmp_path, classes, patterns):
    fill(tmp_path, *patterns, classes=classes)
    assert read(tmp_path) == (expected(*patterns, classes=classes), [])


@pytest.mark.parametrize(
    "rows", ["cat/cat.jpg,pet\ndog/dog.jpg,pet", "cat/cat.jpg,a\ncat/2.jpg,b\ndog/dog.jpg,c"]
)
def test_a_list_that_divides_nothing_is_no_rival_to_class_folders(tmp_path, rows):
    touch(tmp_path, "cat/cat.jpg", "cat/2.jpg", "dog/dog.jpg")
    (tmp_path / "notes.csv").write_text(f"file,tags\n{rows}")
    assert [label for _, label in read(tmp_path)[0]] == ["cat", "cat", "dog"]


def test_doubled_split_folders_take_their_labels_from_a_list(tmp_path):
    touch(tmp_path, "train/train/1.png", "train/train/2.png", "test/test/1.png")
    (tmp_path / "trainLabels.csv").write_text("id,label\n1,cat\n2,dog")
    assert read(tmp_path) == ([("train/train/1.png", "cat"), ("train/train/2.png", "dog")], [])


def test_variants_that_each_hold_splits_of_classes_are_not_the_classes(tmp_path):
    fill(tmp_path, "colour/train/{}", "colour/test/{}", "grey/train/{}", "grey/test/{}")
    with pytest.raises(InputError, match="cat, dog, use --class-level 3"):
        read(tmp_path)
    assert read(tmp_path, class_level=3)[1] == expected("colour/test/{}", "grey/test/{}")


def test_folders_that_read_two_ways_stop_until_told(tmp_path):
    fill(tmp_path, "zip/north/{}", "zip/south/{}")
    with pytest.raises(InputError, match=r"north, south, use --class-level 2.*cat, dog, use --class-level 3"):
        read(tmp_path)
    assert {label for _, label in read(tmp_path, class_level=2)[0]} == {"north", "south"}
    assert read(tmp_path, class_level=3) == (expected("zip/north/{}", "zip/south/{}"), [])


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["train/1.jpg", "valid/2.jpg", "test/3.jpg"], "have no labels"),
        (["train/images/1.jpg", "test/images/3.jpg"], "have no labels"),
        (["cat/1.jpg", "dog/2.jpg", "test/3.jpg"], "could be a class"),
        (["train/cat/1.jpg", "train/dog/2.jpg", "new/3.jpg", "old/4.jpg"], "two ways"),
        ([*(f"learn/{name}/1.jpg" for name in "abcde"), "exam/a/1.jpg", "exam/b/1.jpg"], "two ways"),
        (["seg_train/1.jpg", "seg_test/3.jpg"], "have no labels"),
        (["train/1.jpg", "test_public/3.jpg"], "have no labels"),
        (["part1/ok/1.jpg", "part1/bad/1.jpg", "part2/ok/1.jpg", "part2/bad/1.jpg"], "two ways"),
        (["1.jpg"], "no labelled photos"),
    ],
)
def test_splits_never_become_classes(tmp_path, names, cause):
    touch(tmp_path, *names)
    with pytest.raises(InputError, match=cause):
        read(tmp_path)


@pytest.mark.parametrize("folder", ["test", "test/test", "test/unknown", "seg_pred/seg_pred"])
def test_an_unlabelled_split_is_named_and_validation_is_held_out(tmp_path, folder):
    fill(tmp_path, "train/{}", "valid/{}", folder)
    assert read(tmp_path) == (expected("train/{}"), expected("valid/{}"))
    notes = " ".join(read_dataset(tmp_path).notes)
    assert "Left out 2 photos" in notes
    assert "validation split, of 2 photos, is held out" in notes


def test_spellings_of_a_folder_are_one_class(tmp_path):
    touch(tmp_path, "train/Roe deer/1.jpg", "train/Roe deer/2.jpg", "test/roe\xa0 deer/3.jpg")
    found = read_dataset(tmp_path)
    assert {entry.label for entry in found.train + found.test} == {"Roe deer"}
    assert "as one class, Roe deer" in found.notes[0]


@pytest.mark.parametrize("mark", [".foveate-sorted", "_review/unsure/2.jpg"])
def test_a_sorted_folder_is_read_only_when_named(tmp_path, mark):
    fill(tmp_path, "sorted/{}")
    touch(tmp_path, "new.jpg", f"sorted/{mark}", "sorted/_review/1.jpg")
    assert read(tmp_path / "sorted") == (expected("{}"), [])
    assert "_review" in read_dataset(tmp_path / "sorted").notes[0]
    with pytest.warns(FoveateWarning, match="--sort-into wrote"):
        assert list(find_photos([str(tmp_path)])) == [str(tmp_path / "new.jpg")]
    assert str(tmp_path / "sorted/cat/cat.jpg") in find_photos([str(tmp_path / "sorted")])


def test_what_attend_wrote_is_not_input(tmp_path):
    touch(tmp_path, "out/attention.jsonl", "out/masks/1.png", "out/crops/1.jpg", "out/overlays/1.jpg")
    touch(tmp_path, "crops/wheat.jpg")
    assert list(find_photos([str(tmp_path)])) == [str(tmp_path / "crops/wheat.jpg")]


def test_videos_are_counted(tmp_path):
    touch(tmp_path, "cat/1.jpg", "cat/1.MOV", "dog/2.jpg", "dog/trip/3.mp4", "4.avi")
    for look in (lambda: read_dataset(tmp_path), lambda: list(find_photos([str(tmp_path)]))):
        with pytest.warns(FoveateWarning, match="ignored 3 videos"):
            look()


def test_a_folder_that_vanishes_is_an_error(tmp_path):
    fill(tmp_path, "in/{}")
    photos = find_photos([str(tmp_path / "in")])
    next(photos)
    shutil.rmtree(tmp_path / "in")
    with pytest.raises(InputError, match="cannot list"):
        next(photos)
    with pytest.raises(InputError, match="does not exist"):
        list(find_photos([str(tmp_path / "in")]))


def test_each_of_many_class_folders_is_looked_at_a_few_times(tmp_path, monkeypatch):
    fill(tmp_path, "{}", classes=[f"class {number}" for number in range(300)])
    calls = []
    for name in ("stat", "lstat", "scandir"):
        real = getattr(os, name)
        monkeypatch.setattr(os, name, lambda *a, real=real, **k: calls.append(1) or real(*a, **k))
    assert len(read_dataset(tmp_path).train) == 300
    assert len(calls) < 300 * 30


@pytest.mark.skipif(
    os.pathconf("/", "PC_PATH_MAX") < 4096 if os.name == "posix" else True, reason="short paths"
)
def test_folders_nest_deeper_than_python_recurses(tmp_path):
    chain = [Path(tmp_path, *"a" * depth) for depth in range(1, 1101)]
    for folder in chain:
        folder.mkdir()
    photo = chain[-1] / "1.jpg"
    photo.touch()
    try:
        assert list(find_photos([str(tmp_path)])) == [str(photo)]
        assert [entry.path for entry in read_dataset(tmp_path).train] == [str(photo)]
    finally:  # rmtree recurses
        photo.unlink()
        for folder in reversed(chain):
            folder.rmdir()


@needs_pipes
def test_pipes_are_never_opened(tmp_path):
    fill(tmp_path, "{}")
    for name in ("cat/pipe.jpg", "pipe.csv"):
        os.mkfifo(tmp_path / name)
    assert read(tmp_path) == (expected("{}"), [])
    (tmp_path / "list.csv").write_text("path,label\ncat/pipe.jpg,cat\n")
    for data in ("pipe.csv", "list.csv"):
        with pytest.raises(InputError, match="is a pipe"):
            read_dataset(tmp_path / data)
    with pytest.raises(InputError, match="is a pipe"):
        list(find_photos([str(tmp_path / "cat/pipe.jpg")]))

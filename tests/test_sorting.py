import shutil
from pathlib import Path, PurePosixPath, PureWindowsPath

import pytest
from commands import contents
from hypothesis import example, given
from hypothesis import strategies as st
from pictures import smooth_picture
from predicting import predict

from foveate.cli.attend import run_attend
from foveate.cli.sorting import folder_names
from foveate.errors import FoveateWarning, InputError
from foveate.photos.folders import REVIEW, SORTED_MARK
from foveate.photos.pool import Pool


def test_photos_are_copied_once_and_nothing_is_replaced(cli, quick_model, shapes, tmp_path):
    inbox = tmp_path / "inbox"
    for name, source in {"a/0.jpg": "disc/0.jpg", "b/0.jpg": "disc/1.jpg", "g.jpg": "grid/0.jpg"}.items():
        (inbox / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(shapes / source, inbox / name)
    smooth_picture().save(inbox / "other.png")
    (inbox / "empty.jpg").touch()
    (inbox / "sorted/grid").mkdir(parents=True)
    (inbox / "sorted/grid/g.jpg").write_text("the user's own")
    before = contents(inbox)
    for _ in range(2):
        cli("predict", quick_model, inbox, "--sort-into", inbox / "sorted")
    after = contents(inbox)
    assert before.items() <= after.items() and len(after) == len(before) + 4
    assert sorted(contents(inbox / "sorted/disc").values()) == sorted([before["a/0.jpg"], before["b/0.jpg"]])
    assert before["g.jpg"] in contents(inbox / "sorted/grid").values()
    assert after[f"sorted/{REVIEW}/unfamiliar/other.png"] == before["other.png"]


def test_unsure_photos_are_set_apart(cli, quick_model, shapes, tmp_path):
    cli("predict", quick_model, shapes / "disc", "--sort-into", tmp_path, "--min-confidence", 1)
    assert sorted(contents(tmp_path)) == [
        SORTED_MARK,
        *(f"{REVIEW}/unsure/{index}.jpg" for index in range(6)),
    ]


@pytest.fixture
def flat(shapes, tmp_path):
    """Photos whose names clash within a class, and two files of the same content."""
    for index, path in enumerate([*sorted(shapes.glob("*/*")), shapes / "disc/0.jpg"]):
        (tmp_path / f"flat/{index:02}").mkdir(parents=True)
        shutil.copy(path, tmp_path / f"flat/{index:02}/{'photo' if index < 18 else 'twin'}.jpg")
    return tmp_path / "flat"


@pytest.mark.parametrize("marked", [True, False])
def test_copies_of_the_folders_get_no_second_copy(quick_model, flat, tmp_path, marked):
    predict(quick_model, flat, sort_into=tmp_path / "sorted")
    if not marked:
        (tmp_path / "sorted" / SORTED_MARK).unlink()
    before = contents(tmp_path / "sorted")
    for name in ("flat", "sorted"):
        shutil.copytree(tmp_path / name, tmp_path / f"{name}2", copy_function=shutil.copyfile)
    predict(quick_model, tmp_path / "flat2", sort_into=tmp_path / "sorted2")
    assert contents(tmp_path / "sorted2") == before and len(before) == 19 + marked


def test_another_model_or_threshold_is_refused(quick_model, model_file, shapes, tmp_path):
    predict(quick_model, shapes, sort_into=tmp_path)
    before = contents(tmp_path)
    for model, least in ((model_file, None), (quick_model, 1)):
        with pytest.raises(InputError, match="sorted with another"):
            predict(model, shapes, sort_into=tmp_path, min_confidence=least)
    with pytest.raises(InputError, match="being classified"):
        predict(quick_model, tmp_path / "disc", sort_into=tmp_path)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(("marked", "folder"), [(True, "a class of my own"), (False, "grid")])
def test_a_photo_that_lies_under_another_answer_stays_there(quick_model, shapes, tmp_path, marked, folder):
    predict(quick_model, shapes, sort_into=tmp_path)
    (tmp_path / folder).mkdir(exist_ok=True)
    (tmp_path / "disc/0.jpg").rename(tmp_path / folder / "moved.jpg")
    if not marked:
        (tmp_path / SORTED_MARK).unlink()
    before = contents(tmp_path)
    with pytest.warns(FoveateWarning, match="1 photos were in"):
        predict(quick_model, shapes, sort_into=tmp_path)
    assert contents(tmp_path) == before


def test_a_folder_with_the_users_photos_is_not_marked(quick_model, shapes, tmp_path):
    shutil.copytree(shapes / "disc", tmp_path / "inbox")
    predict(quick_model, tmp_path / "inbox", sort_into=tmp_path)
    assert (
        contents(tmp_path / "disc") == contents(tmp_path / "inbox") and not (tmp_path / SORTED_MARK).exists()
    )


def test_what_is_made_of_a_private_photo_is_private(quick_model, shapes, tmp_path):
    photo = Path(shutil.copy(shapes / "disc/0.jpg", tmp_path))
    photo.chmod(0o600)
    predict(quick_model, photo, sort_into=tmp_path / "out/sorted")
    run_attend([str(photo)], tmp_path / "out/seen", None, None, None, None, Pool(), None, 0)
    assert [path.stat().st_mode & 0o777 for path in tmp_path.glob("out/*/*/*")] == [0o600] * 4


@given(st.lists(st.text(max_size=80), unique=True))
@example(["../x", "..", ".", "", "/etc", "a/b", "a_b", "Cat", "cat", "CON", REVIEW, "C:\\x", "=1+1"])
def test_class_folders_stay_inside_and_apart(labels):
    names = folder_names(labels)
    assert len({name.casefold() for name in [*names, REVIEW]}) == len(labels) + 1
    for name in names:
        assert PurePosixPath(name).name == PureWindowsPath(name).name == name
        assert name and not name.startswith(".") and len(name.encode()) < 255

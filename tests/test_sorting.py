import shutil
from pathlib import PurePosixPath, PureWindowsPath

from commands import contents
from hypothesis import example, given
from hypothesis import strategies as st
from pictures import smooth_picture

from foveate.cli.sorting import REVIEW, folder_names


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
    assert sorted(contents(tmp_path)) == [f"{REVIEW}/unsure/{index}.jpg" for index in range(6)]


@given(st.lists(st.text(max_size=80), unique=True))
@example(["../x", "..", ".", "", "/etc", "a/b", "a_b", "Cat", "cat", "CON", REVIEW, "C:\\x", "=1+1"])
def test_class_folders_stay_inside_and_apart(labels):
    names = folder_names(labels)
    assert len({name.casefold() for name in [*names, REVIEW]}) == len(labels) + 1
    for name in names:
        assert PurePosixPath(name).name == PureWindowsPath(name).name == name
        assert name and not name.startswith(".") and len(name.encode()) < 255

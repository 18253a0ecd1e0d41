import csv
import shutil
import subprocess

import pytest
from commands import command, contents, json_lines, wait_for_lines
from predicting import predict

from foveate.cli.parameters import RowFormat
from foveate.cli.resume import Settings, row_file
from foveate.cli.rows import gists_in
from foveate.errors import InputError
from foveate.models.model import Model
from foveate.runtime.files import successor_of

pytestmark = pytest.mark.filterwarnings("ignore::foveate.errors.FoveateWarning")


@pytest.fixture
def inbox(shapes, tmp_path):
    return shutil.copytree(shapes, tmp_path / "inbox")


def interrupt():
    raise KeyboardInterrupt


def kill_midway(words, growing):
    with subprocess.Popen(command(*words)) as process:
        wait_for_lines(growing, 20, process)
        process.kill()


@pytest.mark.parametrize("name", ["rows.csv", "rows.jsonl"])
def test_a_killed_run_ends_with_each_photo_once(cli, quick_model, many_photos, tmp_path, name):
    words = ("predict", quick_model, many_photos, "-o", tmp_path / name)
    kill_midway(words, tmp_path / name)
    assert (tmp_path / name).read_text().count("\n") < 400
    for _ in range(2):
        cli(*words, "--resume")
    assert (tmp_path / name).read_text() == cli(*words[:3], "--format", name.split(".")[1]).stdout


def test_an_earlier_file_stays_whole_until_its_successor_is(cli, quick_model, many_photos, tmp_path):
    file = tmp_path / "rows.jsonl"
    cli("predict", quick_model, many_photos / "000.jpg", "-o", file)
    earlier = file.read_text()
    words = ("predict", quick_model, many_photos, "-o", file)
    kill_midway(words, successor_of(file))
    assert file.read_text() == earlier
    cli(*words, "--resume")
    assert len(json_lines(file.read_text())) == 400
    assert sorted(path.name for path in tmp_path.iterdir()) == ["rows.jsonl", "rows.jsonl.resume"]


@pytest.mark.parametrize("name", ["rows.csv", "rows.jsonl"])
def test_a_file_cut_at_any_byte_is_completed(quick_model, shapes, tmp_path, name):
    names, file = ['=a,"b".jpg', "new\nline.jpg", "é\r.jpg", "\udcff.jpg", "empty.jpg"], tmp_path / name
    for photo in names:
        (tmp_path / photo).write_bytes(b"" if photo == "empty.jpg" else (shapes / "disc/0.jpg").read_bytes())
    predict(quick_model, *(tmp_path / photo for photo in names), file=file)
    whole, everything = file.read_bytes(), list(gists_in(file))
    for length in range(whole.index(b"\n") + 1, len(whole)):
        file.write_bytes(whole[:length])
        with row_file(file, Settings("", RowFormat(name[5:]), 1, "")):  # which refuses a changed file
            said = list(gists_in(file))
        assert said == everything[: len(said)] and len(said) >= whole[:length].count(b"\n") - 2
    file.write_bytes(whole[: len(whole) // 2])
    predict(quick_model, *(tmp_path / photo for photo in names), file=file, resume=True)
    assert file.read_bytes() == whole


def test_a_resumed_run_ends_as_a_fresh_one_and_repeats_no_answer(quick_model, inbox, tmp_path, monkeypatch):
    file, fresh = tmp_path / "rows.csv", tmp_path / "fresh.csv"
    (inbox / "disc/3-link.jpg").symlink_to(tmp_path / "later.jpg")
    (inbox / "disc/4-damaged.jpg").touch()
    with pytest.raises(KeyboardInterrupt):
        predict(quick_model, inbox, file=file, top=2, midway=interrupt, after=16)
    shutil.copy(inbox / "grid/0.jpg", tmp_path / "later.jpg")
    shutil.copy(inbox / "grid/1.jpg", inbox / "disc/1.jpg")
    shutil.copy(inbox / "grid/2.jpg", inbox / "disc/0-new.jpg")
    (inbox / "disc/2.jpg").unlink()
    predict(quick_model, inbox, file=fresh, top=2)
    asked, answer = [], Model.predict
    monkeypatch.setattr(
        Model, "predict", lambda self, photo: asked.append(photo.source) or answer(self, photo)
    )
    predict(quick_model, inbox, file=file, top=2, resume=True)
    assert file.read_text() == fresh.read_text()
    again = ["0-new.jpg", "1.jpg", "3-link.jpg", "4-damaged.jpg"]
    assert sorted(asked) == [inbox / "disc" / n for n in again] + sorted(inbox.glob("triangle/[2-5].jpg"))


def test_resuming_with_other_photos_keeps_the_rows(quick_model, shapes, tmp_path):
    predict(quick_model, shapes, file=tmp_path / "rows.csv")
    with pytest.raises(InputError, match="12 photos that are not in INPUT"):
        predict(quick_model, shapes / "disc", file=tmp_path / "rows.csv", resume=True)
    assert (tmp_path / "rows.csv").read_text().count("\n") == 19


def test_sorting_may_be_added_on_resuming_but_not_dropped(quick_model, shapes, tmp_path):
    file = tmp_path / "rows.csv"
    predict(quick_model, shapes, sort_into=tmp_path / "fresh")
    with pytest.raises(KeyboardInterrupt):
        predict(quick_model, shapes, file=file, midway=interrupt)
    with pytest.raises(KeyboardInterrupt):
        predict(quick_model, shapes, file=file, resume=True, sort_into=tmp_path / "s", midway=interrupt)
    for _ in range(2):
        with pytest.raises(InputError, match="had --sort-into"):
            predict(quick_model, shapes, file=file, resume=True)
    predict(quick_model, shapes, file=file, resume=True, sort_into=tmp_path / "s")
    assert contents(tmp_path / "s") == contents(tmp_path / "fresh")


@pytest.mark.parametrize("lost", ["", "triangle", "triangle/*"])
def test_a_lost_drive_leaves_the_earlier_file_and_is_retried(quick_model, inbox, tmp_path, lost):
    file, paths = tmp_path / "done.csv", sorted(inbox.glob(lost)) if lost else [inbox]
    predict(quick_model, inbox, file=file)
    whole = file.read_bytes()

    def unplug():
        for index, path in enumerate(paths):
            path.rename(tmp_path / f"away{index}")

    with pytest.raises(InputError):
        predict(quick_model, inbox, file=file, midway=unplug, after=1)
    assert file.read_bytes() == whole
    for index, path in enumerate(paths):
        (tmp_path / f"away{index}").rename(path)
    predict(quick_model, inbox, file=file, resume=True)
    assert file.read_bytes() == whole


def test_a_link_to_an_unplugged_drive_costs_no_answers(quick_model, inbox, tmp_path):
    (inbox / "grid").rename(tmp_path / "drive")
    (inbox / "grid").symlink_to(tmp_path / "drive")
    predict(quick_model, inbox, file=tmp_path / "rows.csv")
    shutil.rmtree(tmp_path / "drive")
    with pytest.raises(InputError, match="cannot reach"):
        predict(quick_model, inbox, file=tmp_path / "rows.csv")
    assert (tmp_path / "rows.csv").read_text().count("\n") == 19
    (inbox / "grid").unlink()
    predict(quick_model, inbox, file=tmp_path / "rows.csv")
    assert (tmp_path / "rows.csv").read_text().count("\n") == 13


def test_a_broken_link_is_skipped_unless_it_costs_an_answer_or_there_are_many(quick_model, inbox, tmp_path):
    file = tmp_path / "rows.jsonl"
    (inbox / "link.jpg").symlink_to(tmp_path / "drive/0.jpg")
    for _ in range(2):
        predict(quick_model, inbox, file=file)
    assert [row["path"] for row in json_lines(file.read_text()) if row["error"]] == [str(inbox / "link.jpg")]
    shutil.copytree(inbox / "disc", tmp_path / "drive")
    predict(quick_model, inbox, file=file, resume=True)
    shutil.rmtree(tmp_path / "drive")
    with pytest.raises(InputError, match="cannot reach"):
        predict(quick_model, inbox, file=file)
    assert not any(row["error"] for row in json_lines(file.read_text()))
    for index in range(1, 6):
        (inbox / f"link{index}.jpg").symlink_to(tmp_path / f"drive/{index}.jpg")
    with pytest.raises(InputError, match="6 of 24 photos are missing"):
        predict(quick_model, inbox)


def test_only_the_model_that_began_a_file_goes_on_with_it(cli, quick_model, model_file, shapes, tmp_path):
    file = tmp_path / "rows.csv"
    cli("predict", quick_model, shapes / "disc", "-o", file, "--resume")
    before, words = file.read_bytes(), (shapes, "-o", file, "--resume")
    assert "a different model began" in cli("predict", model_file, *words, status=1).stderr
    assert "different --top" in cli("predict", quick_model, *words, "--top", 2, status=1).stderr
    assert file.read_bytes() == before
    cli("predict", quick_model, *words)
    assert len(list(csv.DictReader(file.read_text().splitlines()))) == 18
    (tmp_path / "rows.csv.resume").unlink()
    assert "no record" in cli("predict", quick_model, *words, status=1).stderr


def test_attend_writes_its_rows_as_it_goes(many_photos, tmp_path):
    kill_midway(("attend", many_photos, "-o", tmp_path), tmp_path / "attention.jsonl")
    rows = json_lines((tmp_path / "attention.jsonl").read_text())
    assert len(rows) < 400 and all((tmp_path / row["mask"]).exists() for row in rows)

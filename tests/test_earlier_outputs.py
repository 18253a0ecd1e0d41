"""Running a command again, over what an earlier run wrote."""

import os
import shutil
import subprocess

import pytest
from commands import command, contents
from predicting import predict

import foveate
from foveate.cli.attend import run_attend
from foveate.cli.embed import run_embed
from foveate.errors import InputError
from foveate.photos.pool import Pool
from foveate.training.options import Options

pytestmark = pytest.mark.filterwarnings("ignore::foveate.errors.FoveateWarning")
posix = pytest.mark.skipif(os.name != "posix", reason="needs links and permission bits")


def attend(photos, out):
    run_attend([str(photos)], out, "none", None, None, None, Pool(1), None, 0)


def embed(photos, out):
    run_embed([str(photos)], out / "a.npz", Options("deep", "none", tokens=16), None, Pool(1), None, 0)


@posix
@pytest.mark.parametrize("run", [attend, embed])
@pytest.mark.parametrize("linked", ["disc", "disc/0.jpg"])
def test_an_unplugged_drive_does_not_shorten_an_earlier_output(run, linked, shapes, tmp_path):
    photos, out = tmp_path / "photos", tmp_path / "out"
    photos.mkdir()
    shutil.copy(shapes / "grid/0.jpg", photos)
    shutil.copytree(shapes / "disc", tmp_path / "drive/disc")
    link = photos / f"linked{os.path.splitext(linked)[1]}"  # noqa: PTH122
    link.symlink_to(tmp_path / "drive" / linked)
    run(photos, out)
    before = contents(out)
    (tmp_path / "drive").rename(tmp_path / "away")
    with pytest.raises(InputError, match=r"cannot reach .*linked"):
        run(photos, out)
    assert contents(out) == before
    link.unlink()
    run(photos, out)
    assert contents(out) != before


def test_a_denied_folder_that_input_names_keeps_its_rows(quick_model, shapes, tmp_path, monkeypatch):
    inputs, rows, access = (shapes / "disc", shapes / "grid"), tmp_path / "rows.csv", os.access
    predict(quick_model, *inputs, file=rows)
    monkeypatch.setattr(os, "access", lambda path, mode: str(path) != str(inputs[1]) and access(path, mode))
    with pytest.raises(InputError, match=r"cannot reach .*grid"):
        predict(quick_model, *inputs, file=rows)


def test_attend_keeps_out_of_a_class_named_crops(shapes, tmp_path):
    shutil.copytree(shapes / "disc", tmp_path / "farm/crops")
    before = contents(tmp_path)
    with pytest.raises(InputError, match="photos that attend did not write"):
        attend(shapes / "grid", tmp_path / "farm")
    assert contents(tmp_path) == before
    attend(shapes / "grid", tmp_path / "out")
    (tmp_path / "out/attention.jsonl").unlink()
    attend(shapes / "grid", tmp_path / "out")


def test_rows_without_a_record_stop_the_run_at_the_first_that_differs(quick_model, shapes, tmp_path):
    rows = tmp_path / "rows.csv"
    predict(quick_model, shapes, file=rows)
    (tmp_path / "rows.csv.resume").unlink()
    rows.write_bytes(rows.read_bytes().replace(b",disc,", b",grid,", 1))
    before = contents(tmp_path)
    with pytest.raises(InputError, match="may be yours"):
        predict(quick_model, shapes, file=rows, midway=lambda: pytest.fail("the run went on"))
    assert contents(tmp_path) == before


@posix
@pytest.mark.parametrize("mode", [0o600, 0o666])
def test_rows_and_their_record_keep_the_permissions_that_the_rows_had(mode, quick_model, shapes, tmp_path):
    predict(quick_model, shapes / "disc", file=(rows := tmp_path / "rows.csv"))
    rows.chmod(mode)
    predict(quick_model, shapes / "disc", file=rows)
    assert [path.stat().st_mode & 0o777 for path in tmp_path.iterdir()] == [mode, mode]


@posix
@pytest.mark.parametrize("option", ["file", "sort_into"])
def test_a_loop_of_links_is_an_ordinary_error(option, quick_model, shapes, tmp_path):
    (loop := tmp_path / "loop").symlink_to("loop")
    with pytest.raises((OSError, InputError)):
        predict(quick_model, shapes, **{option: loop})


def test_a_run_goes_on_when_no_one_reads_its_warnings(quick_model, shapes, tmp_path):
    (tmp_path / "bad.jpg").write_text("no photo")
    reader, writer = os.pipe()
    os.close(reader)
    words = command("predict", quick_model, tmp_path, shapes, "-o", tmp_path / "rows.csv")
    subprocess.run(words, stderr=writer, check=True)
    os.close(writer)
    assert len((tmp_path / "rows.csv").read_text().splitlines()) == 20


def test_a_phrase_must_be_text():
    with pytest.raises(InputError, match="not None"):
        foveate.Embedder().transform_words(["a cat", None])

"""An output replaces only foveate's own file of that kind, and one run writes it at a time."""

import errno
import io
import json
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from commands import command, contents, json_lines, wait_for_lines
from predicting import predict

from foveate import outputs
from foveate.cli.attend import run_attend
from foveate.cli.console import emit
from foveate.cli.parameters import RowFormat
from foveate.errors import InputError, SettingError
from foveate.outputs import claim
from foveate.photos.pool import Pool

KINDS = [kind for kind in vars(outputs).values() if isinstance(kind, outputs.Kind)]
USERS_FILES = [
    b"path,label\na.jpg,fox\n",
    b'{"path": "a.jpg", "label": "fox"}\n',
    b"<!doctype html><p>foveate",
]
EDITS = {
    "a label": lambda text: text.replace(",disc,", ",grid,", 1).replace(': "disc"', ': "grid"', 1),
    "the last label, with no line end": lambda text: "disc".join(text.rsplit("triangle", 1)).rstrip(),
    "a row added": lambda text: text + ('{"path": "a", "label": "b"}\n' if text[0] == "{" else "a,b\n"),
    "a note": lambda text: text.replace("false,\n", "false,odd\n", 1).replace("null}", 'null, "a": 1}', 1),
}


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.noun)
def test_no_kind_replaces_the_users_files(kind, shapes, quick_model, tmp_path):
    model = [quick_model.read_bytes()] * (kind != outputs.MODEL)
    for content in (*USERS_FILES, *model, (shapes / "disc/0.jpg").read_bytes()):
        (tmp_path / "file").write_bytes(content)
        with pytest.raises(InputError, match="would replace"), claim(tmp_path / "file", kind):
            pass
        assert contents(tmp_path) == {"file": content}


def test_released_models_may_be_replaced(tmp_path):
    for model in Path(__file__).parent.glob("models/*/*.foveate"):
        with claim(Path(shutil.copy(model, tmp_path)), outputs.MODEL):
            pass


@pytest.mark.parametrize(
    ("name", "format"),
    [
        *((f"out.{suffix}", None) for suffix in ("json", "XLSX", "tsv", "parquet", "csv.gz", "html", "png")),
        ("out.json", RowFormat.JSONL),
        ("out.csv", RowFormat.TABLE),
    ],
)
def test_a_name_that_promises_another_format_is_refused(quick_model, shapes, tmp_path, name, format):
    with pytest.raises(SettingError, match="would hold"):
        predict(quick_model, shapes, file=tmp_path / name, format=format)
    assert not contents(tmp_path)


@pytest.mark.parametrize("name", ["rows.csv", "rows.jsonl", "rows.txt"])
def test_untouched_rows_are_replaced_by_any_model(quick_model, model_file, shapes, tmp_path, name):
    predict(quick_model, shapes, file=tmp_path / name, top=2)
    predict(model_file, shapes / "disc/0.jpg", file=tmp_path / name)
    assert "triangle" not in "".join(content.decode() for content in contents(tmp_path).values())
    assert set(contents(tmp_path)) == {name, f"{name}.resume"} - {"rows.txt.resume"}


def keep_settings_alone(journal):
    """As release 0.2.0 wrote it."""
    settings = json.loads(journal.read_text().split("\n")[1])
    journal.write_text(json.dumps({name: settings[name] for name in ("model", "format", "top")}) + "\n")


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("name", ["rows.csv", "rows.jsonl"])
@pytest.mark.parametrize("then", [Path.touch, Path.unlink, keep_settings_alone])
def test_corrected_rows_are_the_users_labels(quick_model, shapes, tmp_path, name, edit, then):
    file, photos = tmp_path / name, (shapes / "disc/0.jpg", shapes / "triangle/0.jpg")
    predict(quick_model, *photos, file=file)
    then(tmp_path / f"{name}.resume")
    file.write_text(corrected := EDITS[edit](file.read_text()))
    os.utime(file, (0, file.stat().st_mtime + 60))
    for resume in (False, True, False):
        with pytest.raises(InputError, match=r"choose another (output|file)"):
            predict(quick_model, *photos, file=file, resume=resume)
        assert file.read_text() == corrected


@pytest.mark.parametrize(("then", "again"), [(keep_settings_alone, "disc"), (Path.unlink, "")])
def test_untouched_rows_need_no_full_journal(quick_model, model_file, shapes, tmp_path, then, again):
    predict(quick_model, shapes, file=tmp_path / "rows.csv")
    then(tmp_path / "rows.csv.resume")
    predict(model_file, shapes / again, file=tmp_path / "rows.csv")
    predict(model_file, shapes / again, file=tmp_path / "fresh.csv")
    assert (tmp_path / "rows.csv").read_text() == (tmp_path / "fresh.csv").read_text()


def test_a_second_run_is_refused_and_a_killed_one_holds_nothing(quick_model, many_photos, shapes, tmp_path):
    file, folder = tmp_path / "rows.csv", tmp_path / "sorted"
    (tmp_path / "link.csv").symlink_to(file)
    words = command("predict", quick_model, *[many_photos] * 20, "-o", file, "--sort-into", folder)
    with subprocess.Popen(words) as process:
        try:
            wait_for_lines(file, 2, process)
            for wanted in ({"file": file}, {"file": tmp_path / "link.csv"}, {"sort_into": folder}):
                with pytest.raises(InputError, match="another run is writing"):
                    predict(quick_model, shapes, **wanted)
        finally:
            process.kill()
    predict(quick_model, shapes, file=file, sort_into=folder)
    assert file.read_text().count("\n") == 19 and not list(tmp_path.rglob("*.lock"))


def test_attend_claims_its_folder(shapes, tmp_path):
    words, index = (
        ([str(shapes / "disc")], tmp_path, None, None, None, None, Pool(), None, 0),
        tmp_path / "attention.jsonl",
    )
    with claim(index, outputs.ATTENTION), ThreadPoolExecutor(1) as pool:
        assert "another run" in str(pool.submit(run_attend, *words).exception())
    index.write_text("my notes")
    with pytest.raises(InputError, match="would replace"):
        run_attend(*words)
    assert contents(tmp_path) == {index.name: b"my notes"}


def test_rows_go_to_standard_output_by_its_name(quick_model, shapes, tmp_path):
    (tmp_path / "log").write_text("{}\n")
    with (tmp_path / "log").open("a") as log:
        words = command("predict", quick_model, shapes, "-o", "/dev/stdout", "--format", "jsonl")
        subprocess.run(words, stdout=log, check=True)
    assert len(json_lines((tmp_path / "log").read_text())) == 19 and list(contents(tmp_path)) == ["log"]


def test_a_file_that_another_program_holds_is_refused(tmp_path, monkeypatch):
    def open_as_on_windows(*_):
        raise PermissionError(errno.EACCES, "Permission denied")

    monkeypatch.setattr(Path, "open", open_as_on_windows)
    with pytest.raises(InputError, match="open in another program"), claim(tmp_path / "a.csv", outputs.CSV):
        pass


def test_a_pipe_that_closes_as_on_windows_is_no_error(tmp_path):
    class Closed(io.FileIO):
        def write(self, _):
            raise OSError(errno.EINVAL, "Invalid argument")

    with Closed(tmp_path / "pipe", "w") as stream:
        assert not emit("row", stream)

import csv
import shutil
import subprocess

import pytest
from commands import command, json_lines, wait_for_lines

from foveate.cli.parameters import RowFormat
from foveate.cli.resume import Output
from foveate.data.files import successor_of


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


@pytest.mark.parametrize("format", [RowFormat.CSV, RowFormat.JSONL])
def test_a_file_cut_at_any_byte_keeps_just_its_whole_rows(cli, quick_model, shapes, tmp_path, format):
    names, file = ['=a,"b".jpg', "new\nline.jpg", "é\r.jpg", "\udcff.jpg"], tmp_path / "rows"
    for name in names:
        shutil.copy(shapes / "disc/0.jpg", tmp_path / name)
    cli("predict", quick_model, *names, "-o", file, "--format", format, cwd=tmp_path)
    whole, counts = file.read_bytes(), []
    for length in range(len(whole) + 1):
        file.write_bytes(whole[:length])
        output = Output(file, {"format": format}, resume=True)
        assert [name in output.done for name in names] == [i < len(output.done) for i in range(4)]
        assert whole[: output.length].endswith(b"\n") or not output.length
        counts.append((len(output.done), output.length))
    assert len(set(counts)) == (6 if format == RowFormat.CSV else 5) and counts[-1] == (4, len(whole))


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

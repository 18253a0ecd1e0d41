import csv
import io
import json
import os
import pty
import shutil
import subprocess

import numpy as np
import pytest
from commands import QUICK, command, json_lines
from PIL import Image

import foveate
from foveate.cli.parameters import FILTER_HELP, METHOD_HELP
from foveate.filters import FILTERS
from foveate.outputs import DEMO, MODEL, REPORT, claim
from foveate.training.methods import METHODS


def test_the_command_trains_the_same_model_as_the_library(cli, shapes, model_file, tmp_path):
    output = cli("train", shapes, "-o", tmp_path / "new/model").stdout
    assert "3 classes from 18 photos" in output and "Expect about" in output
    assert "Classes: disc (6), grid (6), triangle (6)" in output and "dinov2" not in output
    assert (tmp_path / "new/model").read_bytes() == model_file.read_bytes()


def test_predict_gives_the_same_rows_in_every_format(cli, shapes, model_file, fitted, labelled, tmp_path):
    rows = json_lines(cli("predict", model_file, ".", "--format", "jsonl", "--top", 2, cwd=shapes).stdout)
    assert [row["path"] for row in rows] == [f"./{path.relative_to(shapes)}" for path in labelled[0]]
    assert [row["confidence"] for row in rows] == fitted.predict_proba(labelled[0]).max(axis=1).tolist()
    assert [row["top"][0]["label"] for row in rows] == [row["label"] for row in rows] == labelled[1]
    cli("predict", model_file, shapes, "-o", tmp_path / "rows.csv")
    table = list(csv.DictReader(io.StringIO((tmp_path / "rows.csv").read_text())))
    assert list(table[0]) == ["path", "label", "confidence", "unfamiliar", "error"]
    assert [row["label"] for row in table] == labelled[1]
    assert [
        line.split()[0] for line in cli("predict", model_file, shapes).stdout.splitlines()[1:]
    ] == labelled[1]


def test_an_unreadable_photo_is_named_and_skipped(cli, shapes, tmp_path):
    data = shutil.copytree(shapes, tmp_path / "data")
    (data / "disc/cut.jpg").write_bytes((data / "disc/0.jpg").read_bytes()[:2000])
    done = cli("train", data, "-o", tmp_path / "model", *QUICK)
    assert "cut.jpg: image file is truncated" in done.stderr and "18 photos" in done.stdout
    rows = json_lines(cli("predict", tmp_path / "model", data / "disc", "--format", "jsonl").stdout)
    assert [row["label"] for row in rows] == ["disc"] * 6 + [None] and "truncated" in rows[-1]["error"]
    assert (
        "no photo could be read" in cli("predict", tmp_path / "model", data / "disc/cut.jpg", status=1).stderr
    )


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        ("train nowhere -o m", 1, "nowhere does not exist"),
        ("train one -o m", 1, "only one class, 'disc'"),
        ("train DATA -o one", 1, "is a folder"),
        ("train DATA -o broken/m", 1, "cannot write"),
        ("train DATA -o one/disc/0.jpg", 1, "would replace"),
        ("train DATA", 2, "--output"),
        ("train DATA -o m --filter magic", 2, "unknown filter"),
        ("train DATA -o m --set magic=1", 2, "KEY=VALUE"),
        ("train DATA -o m --sigma 0.1", 2, "--filter signature"),
        ("predict broken DATA", 1, "not a foveate model"),
        ("predict nowhere DATA", 1, "no model file"),
        ("predict MODEL nowhere", 1, "nowhere does not exist"),
        ("predict MODEL DATA -o MODEL", 1, "would replace"),
        ("evaluate DATA --model MODEL --filter none", 2, "leave out"),
        ("evaluate DATA --train-size 2", 2, "between 0 and 1"),
        ("predict MODEL DATA --resume", 2, "-o"),
        ("predict MODEL DATA --resume -o rows.txt", 2, "--format csv"),
        ("predict MODEL DATA --min-confidence 0.5", 2, "--sort-into"),
        ("predict MODEL one --sort-into one", 1, "being classified"),
        ("predict MODEL DATA -o rows.json", 2, ".csv or .jsonl"),
        ("predict MODEL DATA unplugged", 1, "unplugged does not exist"),
        ("predict MODEL DATA pipe.jpg", 1, "is a pipe"),
        ("predict pipe.jpg DATA", 1, "no model file"),
        ("train DATA -o m --report MODEL", 1, "not a report"),
        ("predict MODEL DATA --sort-into broken/sorted", 1, "cannot write"),
        ("train DATA -o m --report m", 1, "would replace"),
        ("evaluate DATA --report broken/report.html", 1, "cannot write"),
        ("reproduce fidalgo-1 DATA", 2, "unknown table"),
        ("reproduce zhou-1 DATA nowhere", 1, "nowhere does not exist"),
        ("attend DATA -o out --filter auto", 2, "--model"),
    ],
)
def test_a_mistake_gets_one_line(cli, shapes, model_file, tmp_path, words, status, cause):
    shutil.copytree(shapes / "disc", tmp_path / "one/disc")
    (tmp_path / "broken").write_text("hello")
    os.mkfifo(tmp_path / "pipe.jpg")
    words = [{"DATA": shapes, "MODEL": model_file}.get(word, word) for word in words.split()]
    done = cli(*words, status=status, cwd=tmp_path, timeout=120)
    assert cause in done.stderr and done.stderr.count("\n") == 1 and not done.stdout


def test_users_text_stays_text(cli, shapes, tmp_path):
    names = ["=1+1", "[red]\x1b[2J", "<b>\nline"]
    for name, folder in zip(names, sorted(shapes.iterdir()), strict=True):
        shutil.copytree(folder, tmp_path / "data" / name)
    cli("train", tmp_path / "data", "-o", tmp_path / "model", *QUICK)
    table = cli("predict", tmp_path / "model", tmp_path / "data").stdout
    assert "\x1b" not in table and r"[red]\x1b[2J" in table and table.count("\n") == 19
    cli("predict", tmp_path / "model", tmp_path / "data", "-o", tmp_path / "rows.csv")
    assert ",'=1+1," in (tmp_path / "rows.csv").read_text()
    done = cli("evaluate", tmp_path / "rows.csv", "--model", tmp_path / "model", "--json")
    assert json.loads(done.stdout)["results"][0]["accuracy"] == 1


@pytest.mark.parametrize("choice", [(), ("--sigma", 0.08), ("--filter", "glance"), ("--model",)])
def test_attend_writes_files_that_agree(cli, shapes, model_file, fitted, tmp_path, choice):
    data = shutil.copytree(shapes, tmp_path / "data")
    for _ in range(2):  # the second run must not take the first one's pictures for photos
        cli("attend", data, "-o", data / "out", *choice, *([model_file] if "--model" in choice else []))
    rows = json_lines((data / "out/attention.jsonl").read_text())
    assert len({row["mask"] for row in rows}) == len(rows) == 18
    for row in rows:
        mask, (left, top, right, bottom) = Image.open(data / "out" / row["mask"]), row["box"]
        assert mask.size == Image.open(data / "out" / row["overlay"]).size == (160, 120)
        assert mask.getbbox() == (left, top, right, bottom)
        assert Image.open(data / "out" / row["crop"]).size == (right - left, bottom - top)
    if expected := {(): foveate.auto_blur, ("--model",): fitted.attend}.get(choice):
        assert (np.asarray(mask) > 0).tolist() == expected(row["path"]).mask.tolist()


def test_a_closed_pipe_ends_quietly(shapes, model_file):
    words = command("predict", model_file, *[shapes] * 20)
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 0


def test_a_terminal_gets_a_progress_bar_and_the_pipe_only_rows(shapes, model_file):
    ours, theirs = pty.openpty()
    words = command("predict", model_file, shapes, "--format", "jsonl")
    done = subprocess.run(words, stdout=subprocess.PIPE, stderr=theirs, env=os.environ | {"TERM": "xterm"})
    assert len(json_lines(done.stdout)) == 18 and b"Classifying" in os.read(ours, 10_000)
    os.close(ours)
    os.close(theirs)


def test_help_lists_every_choice_and_loads_nothing_heavy(cli):
    assert all(name in FILTER_HELP for name in FILTERS) and all(name in METHOD_HELP for name in METHODS)
    done = cli("--help", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "predict" in done.stdout and "typer" in done.stderr and "numpy" not in done.stderr


def test_the_demo_shows_what_attention_gains(cli, tmp_path):
    output = cli("demo", "-o", tmp_path).stdout
    without, with_ = (
        float(line.split("%")[0]) for line in output.splitlines() if line.endswith(" attention")
    )
    assert "synthetic" in output and with_ > without + 30
    assert Image.open(tmp_path / "where-it-looked.png").width > 1000
    assert "Attention helped here" in (tmp_path / "report.html").read_text()
    for name, kind in {"report.html": REPORT, "beetles.foveate": MODEL, "SYNTHETIC.txt": DEMO}.items():
        with claim(tmp_path / name, kind):  # as a second run does
            pass
    (tmp_path / "SYNTHETIC.txt").unlink()
    assert "did not write" in cli("demo", "-o", tmp_path, status=1).stderr

"""Helpers for tests that run the real command."""

import json
import signal
import sys
import time

QUICK = ("--method", "deep", "--filter", "none", "--set", "tokens=36")


def command(*words):
    return [sys.executable, "-m", "foveate", *map(str, words)]


def heed_ctrl_c():
    """For a child process: tests that run as a background job would pass on an ignored SIGINT."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def wait_for_lines(path, count, process):
    """Return once a running process has written `count` lines."""
    while not path.exists() or path.read_bytes().count(b"\n") < count:
        assert process.poll() is None
        time.sleep(0.005)


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}

"""Timing whole processes."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

FOVEATE = str(Path(sys.executable).with_name("foveate"))


class Measured(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    output: str


def measure(*command, env=None):
    """Run a command, and return its wall time, CPU time, peak memory and standard output."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=errors, env=os.environ | (env or {}))
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0)
        errors.seek(0)
        if status:
            sys.exit(f"{command[:3]} failed:\n{errors.read()}")
        megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        return Measured(seconds, usage.ru_utime + usage.ru_stime, megabytes, output.read())

"""A real Dask scheduler and real workers, each a process on loopback that these tests start and stop."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
from commands import command, contents, wait_for_lines
from distributed import Client

from foveate.errors import FoveateError
from foveate.photos.inputs import _Attempt
from foveate.runtime.cluster import cluster_map

LOCAL = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@contextmanager
def dask(*words, **options):
    with subprocess.Popen(
        [sys.executable, "-m", "dask", *words, *LOCAL], stderr=subprocess.DEVNULL, **options
    ) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    file = tmp_path_factory.mktemp("dask") / "scheduler.json"
    with dask("scheduler", "--port", "0", "--scheduler-file", file) as process:
        while not file.exists() or not file.read_text().endswith("}"):
            assert process.poll() is None
            time.sleep(0.05)
        yield json.loads(file.read_text())["address"]


@pytest.fixture
def worker(address, tmp_path):
    def start(**env):
        words = ("worker", address, "--no-nanny", "--nthreads", "1", "--local-directory", tmp_path / "dask")
        return dask(*words, env=os.environ | env, cwd="/")

    return start


def test_rows_are_those_of_a_local_run_even_if_a_worker_dies(
    cli, address, worker, quick_model, many_photos, tmp_path
):
    (tmp_path / "empty.jpg").touch()
    words, file = ("predict", quick_model, "empty.jpg", "missing.jpg", many_photos), tmp_path / "rows.csv"
    with worker() as doomed, worker(), Client(address) as client:
        client.wait_for_workers(2, timeout=60)
        with subprocess.Popen(command(*words, "-o", file, "--cluster", address), cwd=tmp_path) as process:
            wait_for_lines(file, 60, process)
            doomed.kill()
            assert file.read_text().count("\n") < 400
        assert process.returncode == 0
        left = client.run(lambda dask_worker: [name for name in dask_worker.plugins if "foveate" in name])
    assert list(left.values()) == [[]]
    assert file.read_text() == cli(*words, "--format", "csv", cwd=tmp_path).stdout


def test_attend_writes_the_same_files(cli, address, worker, model_file, shapes, tmp_path):
    with worker():
        cli("attend", shapes, "--model", model_file, "-o", "there", "--cluster", address, cwd=tmp_path)
    cli("attend", shapes, "--model", model_file, "-o", "here", cwd=tmp_path)
    here, there = contents(tmp_path / "here"), contents(tmp_path / "there")
    assert here == there and len(here) == 55


def test_the_function_goes_to_a_worker_once(address, worker):
    class Counter:
        calls = 0

        def __call__(self, item):
            self.calls += 1
            return self.calls

    with worker():
        assert sorted(cluster_map(Counter(), range(50), address)) == list(range(1, 51))


def test_a_worker_without_the_weights_says_so(cli, address, worker, quick_model, shapes, tmp_path):
    with worker(HF_HOME=str(tmp_path / "empty"), HF_HUB_OFFLINE="1"):
        done = cli("predict", quick_model, shapes, "--cluster", address, status=1)
    assert (
        "on the worker" in done.stderr and "FOVEATE_WEIGHTS" in done.stderr and done.stderr.count("\n") == 1
    )


def test_a_worker_without_the_paths_says_so(address, worker, tmp_path):
    with worker():
        with pytest.raises(FoveateError, match=r"on the worker.*a\.jpg is not there"):
            list(cluster_map(_Attempt(lambda photo: photo.size, None), [(tmp_path / "a.jpg", True)], address))
        with pytest.raises(FoveateError, match=r"cannot see.*out"):
            list(cluster_map(str, [1], address, [str(tmp_path / "out")]))


def test_a_worker_without_foveate_says_so(cli, address, worker, quick_model, shapes, tmp_path):
    (tmp_path / "foveate.py").write_text("raise ImportError")
    with worker(PYTHONPATH=str(tmp_path)):
        assert "lacks foveate" in cli("predict", quick_model, shapes, "--cluster", address, status=1).stderr


@pytest.mark.filterwarnings("ignore:Mismatched versions")
def test_a_worker_on_another_python_says_so(cli, address, worker, quick_model, shapes, tmp_path):
    """The worker only reports another version, since one Python is all that is sure to be installed."""
    (tmp_path / "sitecustomize.py").write_text(
        "import distributed.versions as v\n"
        "real = v.get_package_info\n"
        "v.get_package_info = lambda names: real(names) | {'python': '3.9.1.final.0'}\n"
    )
    with worker(PYTHONPATH=str(tmp_path)), Client(address) as client:
        client.wait_for_workers(1, timeout=60)
        done = cli("predict", quick_model, shapes, "--cluster", address, status=1)
    assert "runs Python 3.9; start it with Python 3.1" in done.stderr and done.stderr.count("\n") == 1

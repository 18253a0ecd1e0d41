import importlib
import sys
from contextlib import contextmanager

import pytest

SOURCE = """
from foveate.runtime.kernels import kernel

@kernel
def inner(x):
    return x + {}

@kernel
def outer(x):
    return 2 * inner(x)
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Import the kernels anew, as a later run would. Gives the answer, and whether the cache had the code."""
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "sums.py").write_text(SOURCE.format(1))

    def once():
        sys.modules.pop("sums", None)
        outer = importlib.import_module("sums").outer
        return outer(20), bool(outer._compiled.stats.cache_hits)

    yield once
    del sys.modules["sums"]


@contextmanager
def files_of_at_most(size):
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_cache_file_is_a_miss_and_is_mended(run, tmp_path, suffix):
    assert [run(), run()] == [(42, False), (42, True)]
    for damage in (lambda data: b"", lambda data: data[: len(data) // 2], lambda data: bytes(len(data))):
        for file in tmp_path.rglob(f"*.{suffix}"):
            file.write_bytes(damage(file.read_bytes()))
        assert [run(), run()] == [(42, False), (42, True)]


@pytest.mark.parametrize("room", [0, 2500], ids=["for nothing", "for the index alone"])
def test_a_full_disk_is_a_miss_and_leaves_no_older_code_in_use(run, tmp_path, room):
    run()
    (tmp_path / "sums.py").write_text(SOURCE.format(10))
    with files_of_at_most(room):
        found = run()
    assert [found, run(), run()] == [(60, False), (60, False), (60, True)]

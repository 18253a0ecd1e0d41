import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import noise

from foveate.photos.photo import Photo
from foveate.runtime.cache import Cache
from foveate.runtime.files import replacing
from foveate.runtime.parallel import parallel_map


def remembered(cache, pixels, value, key="work"):
    return Photo(pixels, cache).remember(key, lambda: (np.array([value]),))[0][0]


@pytest.mark.parametrize("memory_bytes", [0, 1000])
def test_work_is_keyed_by_content_and_settings(memory_bytes):
    cache = Cache(memory_bytes=memory_bytes)
    assert remembered(cache, noise(8, 8), 1) == 1
    assert remembered(cache, noise(8, 8), 2) == 1
    assert remembered(cache, noise(8, 8, seed=1), 3) == 3
    assert remembered(cache, noise(8, 8), 4, key="other") == 4


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:40], lambda b: b.replace(b"\x4d\0\0\0", b"\x4e\0\0\0")]
)
def test_a_folder_keeps_work_between_runs_and_a_broken_entry_is_a_miss(tmp_path, damage):
    remembered(Cache(tmp_path), noise(8, 8), 0x4D)
    assert remembered(Cache(tmp_path), noise(8, 8), 2) == 0x4D
    (entry,) = tmp_path.glob("*/*")
    entry.write_bytes(damage(entry.read_bytes()))
    assert remembered(Cache(tmp_path), noise(8, 8), 3) == 3


def fill(folder, keys):
    """One run, which uses entries of about 100 kB. Gives those that it had to compute."""
    cache, computed = Cache.for_one_pass(folder), []
    for key in keys:
        cache.remember(str(key), lambda key=key: computed.append(key) or (np.zeros(12_000),))
    return computed


def test_the_entries_used_longest_ago_go_and_the_users_files_stay(tmp_path, monkeypatch):
    monkeypatch.setenv("FOVEATE_CACHE_GB", "0.00102")
    (tmp_path / "ab").mkdir()
    (tmp_path / "ab/mine.npz").write_bytes(b"the user's")
    fill(tmp_path, range(10))
    assert fill(tmp_path, [0, 1, *range(10, 14)]) == [10, 11, 12, 13]
    assert fill(tmp_path, [0, 1, *range(7, 14), 2]) == [2]
    assert (tmp_path / "ab/mine.npz").exists()


@given(st.lists(st.lists(st.integers(0, 30), max_size=25), max_size=4))
def test_a_folder_never_outgrows_its_limit(tmp_path_factory, runs):
    folder = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FOVEATE_CACHE_GB", "0.001")
        for keys in runs:
            fill(folder, keys)
            assert sum(path.stat().st_size for path in folder.glob("*/*")) <= 10**6


def test_work_larger_than_the_limit_still_finds_part_of_itself(tmp_path, monkeypatch):
    monkeypatch.setenv("FOVEATE_CACHE_GB", "0.001")
    fill(tmp_path, range(20))
    assert fill(tmp_path, range(20)) == list(range(9, 20))


def test_an_interrupted_write_leaves_the_earlier_file_whole(tmp_path):
    (tmp_path / "file").write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "file") as partial:
        partial.write_text("ne")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_the_parallel_map_keeps_order_and_reads_only_a_little_ahead():
    endless = itertools.count()
    assert list(itertools.islice(parallel_map(lambda n: n * n, endless, 3), 5)) == [0, 1, 4, 9, 16]
    assert next(endless) < 30

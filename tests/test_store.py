import itertools

import numpy as np
import pytest
from pictures import noise

from foveate.photos.photo import Photo
from foveate.runtime.cache import Cache
from foveate.runtime.files import replacing
from foveate.runtime.parallel import parallel_map


def remembered(store, pixels, value, key="work"):
    return Photo(pixels, store).remember(key, lambda: (np.array([value]),))[0][0]


@pytest.mark.parametrize("memory_bytes", [0, 1000])
def test_work_is_keyed_by_content_and_settings(memory_bytes):
    store = Cache(memory_bytes=memory_bytes)
    assert remembered(store, noise(8, 8), 1) == 1
    assert remembered(store, noise(8, 8), 2) == 1
    assert remembered(store, noise(8, 8, seed=1), 3) == 3
    assert remembered(store, noise(8, 8), 4, key="other") == 4


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:40], lambda b: b.replace(b"\x4d\0\0\0", b"\x4e\0\0\0")]
)
def test_a_folder_keeps_work_between_runs_and_a_broken_entry_is_a_miss(tmp_path, damage):
    remembered(Cache(tmp_path), noise(8, 8), 0x4D)
    assert remembered(Cache(tmp_path), noise(8, 8), 2) == 0x4D
    (entry,) = tmp_path.glob("*/*")
    entry.write_bytes(damage(entry.read_bytes()))
    assert remembered(Cache(tmp_path), noise(8, 8), 3) == 3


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

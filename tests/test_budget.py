"""The bound on decoded pixels."""

import io
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from pictures import noise
from PIL import Image

from foveate.errors import UnreadablePhotoError
from foveate.photos import budget, photo
from foveate.photos.images import decode
from foveate.photos.photo import Photo
from foveate.photos.pool import Pool

SIDE = 200


def png(seed):
    Image.fromarray(noise(SIDE, SIDE, seed)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


@pytest.fixture
def alive(monkeypatch):
    """Leaves room for two photos, and lists how many were in memory after each decoding."""
    images, counts = [], []

    def counted(*arguments):
        decoded = decode(*arguments)
        images.append(weakref.ref(decoded.image))
        counts.append(sum(image() is not None for image in images))
        return decoded

    monkeypatch.setattr(budget, "BUDGET_PIXELS", 2 * SIDE**2)
    monkeypatch.setattr(photo, "decode", counted)
    return counts


def test_many_threads_stay_within_the_budget_and_decode_each_photo_once(alive, monkeypatch):
    monkeypatch.setattr(budget, "_GRACE_SECONDS", 30)
    pool = Pool(n_jobs=8)
    photos = [Photo(png(seed)) for seed in range(16)]
    results = list(pool.map_photos(lambda each: [each.read((9, 9)), each.read()][1], photos, ""))
    assert all((pixels == noise(SIDE, SIDE, seed)).all() for seed, pixels in enumerate(results))
    assert max(alive) <= 2 and len(alive) == len(photos)


def test_photos_that_are_never_released_block_nobody(alive, monkeypatch):
    monkeypatch.setattr(budget, "_GRACE_SECONDS", 0)
    hoarded = [photo.Photo(png(seed)) for seed in range(3)]
    assert [each.size for each in hoarded] == [(SIDE, SIDE)] * 3

    def pair(seed):
        one, other = photo.Photo(png(seed)), photo.Photo(png(seed))
        return np.array_equal(one.read(), other.read()) and np.array_equal(
            one.read(), noise(SIDE, SIDE, seed)
        )

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(pair, range(8)))
    assert (hoarded[0].read() == noise(SIDE, SIDE, 0)).all()


def test_a_photo_over_the_budget_is_read_and_a_failure_frees_its_room(monkeypatch):
    monkeypatch.setattr(budget, "BUDGET_PIXELS", 1)
    broken = photo.Photo(png(0)[:5000])
    with pytest.raises(UnreadablePhotoError):
        broken.read()
    with ThreadPoolExecutor(1) as pool:
        assert (pool.submit(photo.Photo(png(0)).read).result() == noise(SIDE, SIDE)).all()

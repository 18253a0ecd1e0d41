import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from pictures import KINDS, shape_picture

import foveate
from foveate.datasets.examples import gather
from foveate.papers.fidalgo.saliency import Signature
from foveate.papers.fidalgo.sarf import SarfIsm, SarfKv
from foveate.papers.shared.local import keypoints_of
from foveate.photos.photo import Photo
from foveate.photos.pool import Pool

PICTURES = [
    np.asarray(shape_picture(kind, np.random.default_rng(n), (240, 180))) for n, kind in enumerate(KINDS)
]


def regions_of(pixels):
    segments, salient = foveate.mean_shift(pixels), foveate.auto_blur(pixels).mask
    return [(segments == label) & salient for label in np.unique(segments[salient])]


@pytest.mark.parametrize("pixels", PICTURES)
def test_ism_keeps_the_regions_that_touch_a_seed(pixels):
    seeds = Signature(sigma=0.02).attend(foveate.Photo(pixels)).mask
    expected = np.any([region for region in regions_of(pixels) if (region & seeds).any()], axis=0)
    np.testing.assert_array_equal(SarfIsm().attend(foveate.Photo(pixels)).mask, expected)


@pytest.mark.parametrize("pixels", PICTURES)
def test_kv_keeps_the_regions_that_most_keypoints_vote_for(pixels):
    pool = Pool()
    fitted = SarfKv(words=16).fit_unsupervised(
        gather([Photo(p) for p in PICTURES], np.zeros(3), pool), pool, 0
    )
    centres, descriptors = keypoints_of(foveate.Photo(pixels), 7, 7, 0)
    figure, ground = (
        np.linalg.norm(descriptors[:, None] - fitted.learned[name].astype(float), axis=2).min(axis=1)
        for name in ("figure", "ground")
    )
    xs, ys = np.ceil(centres).astype(int).T
    kept = [r for r in regions_of(pixels) if 2 * (figure < ground)[r[ys, xs]].sum() > r[ys, xs].sum()]
    np.testing.assert_array_equal(fitted.attend(foveate.Photo(pixels)).mask, np.any(kept, axis=0))


def test_a_vote_that_keeps_nothing_falls_back_to_autoblur():
    words = np.zeros((2, 128), np.uint8)
    tied = SarfKv().having_learned(figure=words, ground=words)
    assert (tied.attend(foveate.Photo(PICTURES[0])).mask == foveate.auto_blur(PICTURES[0]).mask).all()


def test_kernels_are_cached_and_work_where_nothing_can_be_written(tmp_path):
    ignored = shutil.ignore_patterns("__pycache__")
    package = shutil.copytree(Path(foveate.__file__).parent, tmp_path / "foveate", ignore=ignored)
    blocker = package / "vision/__pycache__"
    blocker.touch()  # a file in the folder's place stops even root
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    environment |= {"HOME": str(blocker), "XDG_CACHE_HOME": str(blocker)}
    script = "import foveate, numpy; print(foveate.vision.sift.to_grey(numpy.full((1, 1, 3), 255, 'u1')))"
    command = [sys.executable, "-c", f"import foveate.vision.sift; {script}"]
    for writable in (False, True):
        assert subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).startswith("[[1.")
        assert bool(list(package.rglob("*.nbi"))) == writable
        if not writable:
            blocker.unlink()

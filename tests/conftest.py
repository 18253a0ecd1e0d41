import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from commands import command
from hypothesis import settings
from pictures import KINDS, shape_picture

import foveate

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real photo sets that FOVEATE_DATA names."""
    if not os.environ.get("FOVEATE_DATA"):
        pytest.skip("FOVEATE_DATA is not set")
    return Path(os.environ["FOVEATE_DATA"])


@pytest.fixture(scope="session")
def shapes(tmp_path_factory):
    """A folder of three classes with six easy pictures each."""
    folder, rng = tmp_path_factory.mktemp("shapes"), np.random.default_rng(0)
    for kind in KINDS:
        (folder / kind).mkdir()
        for index in range(6):
            shape_picture(kind, rng).save(folder / kind / f"{index}.jpg", quality=92)
    return folder


@pytest.fixture(scope="session")
def labelled(shapes):
    paths = sorted(shapes.glob("*/*.jpg"))
    return paths, [path.parent.name for path in paths]


@pytest.fixture(scope="session")
def fitted(labelled):
    return foveate.Classifier().fit(*labelled)


@pytest.fixture(scope="session")
def model_file(fitted, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "shapes.foveate"
    fitted.save(path)
    return path


@pytest.fixture(scope="session")
def quick_model(labelled, tmp_path_factory):
    """A model file that takes a few milliseconds a photo."""
    path = tmp_path_factory.mktemp("model") / "quick.foveate"
    foveate.Classifier(method="deep", filter="none", tokens=36).fit(*labelled).save(path)
    return path


@pytest.fixture(scope="session")
def many_photos(labelled, tmp_path_factory):
    """A folder of 400 links to the shapes: enough to interrupt a run in the middle."""
    folder = tmp_path_factory.mktemp("many")
    for index in range(400):
        (folder / f"{index:03}.jpg").symlink_to(labelled[0][index % 18])
    return folder


@pytest.fixture(scope="session")
def cli():
    """Run the real command in a process of its own, and check its exit status."""

    def run(*words, status=0, env=None, **options):
        done = subprocess.run(
            command(*words), capture_output=True, text=True, env=os.environ | (env or {}), **options
        )
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run

"""Model files that releases wrote must open, and answer as they did, in every later release.

Never regenerate these files. A new format version gets a folder of its own.
"""

import json
from pathlib import Path

import numpy as np
import pytest

import foveate
from foveate.recipes.methods import METHODS

MODELS = Path(__file__).parent / "models"


def test_every_method_has_one():
    assert set(METHODS) <= {path.stem for path in MODELS.glob("v1/*.foveate")}


@pytest.mark.parametrize(
    "path", sorted(MODELS.glob("*/*.foveate")), ids=lambda p: f"{p.parent.name}-{p.stem}"
)
def test_a_released_model_gives_its_answers(path):
    expected = json.loads(path.with_name("answers.json").read_text())[path.stem]
    found = foveate.load(path).predict_proba([MODELS / name for name in expected])
    # Int8 results differ a little between CPUs.
    np.testing.assert_allclose(found, list(expected.values()), atol=0.05)

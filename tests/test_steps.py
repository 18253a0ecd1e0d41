from dataclasses import replace

import numpy as np
import pytest
from pictures import shape_picture

import foveate
from foveate.filters import FILTERS
from foveate.networks import assets, runtime


def test_steps_are_equal_only_if_they_learned_the_same():
    blank = FILTERS["glance"]()
    first, again, other, reshaped = (
        blank.having_learned(mean=array) for array in (np.ones(4), np.ones(4), np.zeros(4), np.ones((2, 2)))
    )
    assert first == again and hash(first) == hash(again)
    assert len({blank, first, other, reshaped, replace(first, first_look=9), FILTERS["recurring"]()}) == 6


@pytest.mark.parametrize("change", ["code", "processor"])
def test_stored_work_is_not_shared_between_graphs(quick_model, tmp_path, monkeypatch, change):
    model, photo = foveate.load(quick_model), shape_picture("disc", np.random.default_rng(0))
    model.set_params(cache=tmp_path).model_.prepare()

    def stored():
        model.predict([photo])
        return len(list(tmp_path.rglob("*.npz")))

    before = stored()
    assert stored() == before
    if change == "code":
        monkeypatch.setattr(assets, "VERSION", "other")
    else:
        other = not runtime._saturates("int8")
        monkeypatch.setattr(runtime, "_saturates", lambda _: other)
    assert stored() == before + 1

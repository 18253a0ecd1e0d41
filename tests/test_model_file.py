import pickle

import numpy as np
import pytest
import safetensors.numpy

import foveate
from foveate.errors import InputError


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda content: content[: len(content) // 2], "truncated or damaged"),
        (lambda content: content[:-9] + bytes([content[-9] ^ 1]) + content[-8:], "truncated or damaged"),
        (lambda content: content.replace(b"triangle", b"triangla"), "truncated or damaged"),
        (lambda content: content.replace(b'version\\": 2', b'version\\": 9'), "newer release"),
        (lambda _: b"", "not a foveate model"),
        (lambda _: pickle.dumps({"a": 1}), "not a foveate model"),
        (lambda _: safetensors.numpy.save({"a": np.zeros(3)}), "not a foveate model"),
    ],
)
def test_a_bad_file_is_named_for_what_it_is(model_file, tmp_path, change, cause):
    (tmp_path / "bad").write_bytes(change(model_file.read_bytes()))
    with pytest.raises(InputError, match=cause):
        foveate.load(tmp_path / "bad")


def test_a_loaded_model_has_its_options_and_saves_the_same_bytes(fitted, model_file, tmp_path):
    loaded = foveate.load(model_file)
    assert loaded.get_params() == fitted.get_params()
    loaded.save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == model_file.read_bytes()

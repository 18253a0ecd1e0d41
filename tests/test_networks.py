"""Real weights throughout. benchmarks/check_graphs.py compares the graphs with PyTorch."""

import numpy as np
import pytest
from onnxruntime import InferenceSession
from pictures import shape_picture

import foveate
from foveate.arrays import unit_length
from foveate.encoders.deep import Dinov2
from foveate.networks.backbones import find_backbone
from foveate.networks.dinov2 import look_at
from foveate.networks.graph import Graph

PIXELS = np.asarray(shape_picture("disc", np.random.default_rng(1), (196, 140)))


@pytest.mark.parametrize("name", ["dinov2-small", "dinov2-base"])
def test_int8_stays_close_to_float32(name):
    rounded, exact = (look_at(PIXELS, find_backbone(name), precision) for precision in ("int8", "float32"))
    assert unit_length(rounded.summary) @ unit_length(exact.summary) > 0.99
    assert rounded.tokens.shape == (140, len(exact.summary))
    assert 0.5 < rounded.attention.sum() <= 1


@pytest.mark.parametrize("seed", range(3))
def test_weights_for_a_saturating_cpu_give_exact_sums_on_any(seed):
    rng, graph = np.random.default_rng(seed), Graph(int8=True, saturating=True)
    weight = rng.uniform(0.5, 1, (16, 64)).astype(np.float32) * rng.choice(np.float32([-1, 1]), (16, 1))
    output = graph.linear("x", weight, np.zeros(16, np.float32))
    session = InferenceSession(graph.serialise({"x": (np.float32, [1, 64])}, {"y": output}))
    (found,) = session.run(None, {"x": np.ones((1, 64), np.float32)})
    np.testing.assert_allclose(found[0], weight.sum(axis=1), rtol=0.005)


def test_dropped_patches_never_reach_the_network():
    keep = np.zeros((10, 14), bool)
    keep[2:8, 3:9] = True
    altered = np.where(np.kron(keep, np.ones((14, 14), bool))[..., None], PIXELS, 255 - PIXELS)
    first, second = (look_at(pixels, find_backbone(), "int8", keep) for pixels in (PIXELS, altered))
    assert len(first.tokens) == 36
    np.testing.assert_array_equal(first.summary, second.summary)


def test_a_small_object_gets_all_the_tokens_and_nothing_far_from_it_counts():
    grid = np.zeros((30, 40))
    grid[3:6, 5:9] = grid[7:10, 10:12] = 1
    pixels = np.kron(PIXELS, np.ones((4, 4, 1), np.uint8))
    photo, encoder = foveate.Photo(pixels), Dinov2(tokens=100)
    attention = foveate.Attention(photo.size, grid)
    used = encoder.used(photo, attention)
    assert used.box == attention.box
    assert (used.mask == attention.mask).mean() > 0.995
    altered = pixels.copy()
    altered[250:], altered[:, 300:] = 0, 255
    np.testing.assert_array_equal(
        encoder.encode(photo, attention), encoder.encode(foveate.Photo(altered), attention)
    )


def test_autoblur_cnn_as_in_the_paper(labelled):
    paths, labels = labelled
    model = foveate.Classifier(method="deep", filter="autoblur", backbone="vgg16", paper=True)
    assert model.fit(paths[::3], labels[::3]).score(paths[1::3], labels[1::3]) == 1
    features, used = model.transform(paths[:1]), model.attend(paths[0])
    assert features.shape == (1, 4096) and features.min() == 0 and np.linalg.norm(features) > 2
    left, top, right, bottom = used.box
    assert used.box == foveate.auto_blur(paths[0]).box and used.mask[top:bottom, left:right].all()

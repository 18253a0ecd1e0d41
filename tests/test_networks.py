"""Real weights throughout. benchmarks/check_graphs.py compares the graphs with PyTorch."""

import json
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
import tokenizers
from hypothesis import given, settings
from hypothesis import strategies as st
from pictures import shape_picture

import foveate
from foveate.arrays import l2_normalize
from foveate.encoders.deep import Vit
from foveate.errors import FoveateError
from foveate.networks.backbones import find_backbone
from foveate.networks.graph import Graph
from foveate.networks.runtime import start_session
from foveate.networks.text import embed_text, tokenize
from foveate.networks.vit import forward, forward_photo
from foveate.training.methods import make_plan
from foveate.training.options import Options

PIXELS = np.asarray(shape_picture("disc", np.random.default_rng(1), (196, 140)))
TESTS = Path(__file__).parent
PYTORCH = dict(np.load(TESTS / "pytorch.npz"))
PICTURES = [TESTS / "models" / f"{kind}.png" for kind in ("disc", "grid", "triangle")]
SIGLIP = find_backbone("siglip2")
each_precision = pytest.mark.parametrize(("precision", "floor"), [("float32", 0.9999), ("int8", 0.98)])


@each_precision
@pytest.mark.parametrize("name", ["dinov2-small", "siglip2"])
def test_pictures_give_pytorchs_vectors(name, precision, floor):
    backbone = find_backbone(name)
    for path, expected in zip(PICTURES, PYTORCH[name], strict=True):
        keep, patch = PYTORCH[f"{name} {path.stem}"], backbone.architecture.patch
        pixels = foveate.Photo(path).read((keep.shape[1] * patch, keep.shape[0] * patch))
        assert (
            l2_normalize(forward(pixels, backbone, precision, keep).pooled) @ l2_normalize(expected) > floor
        )


@each_precision
def test_phrases_give_pytorchs_vectors(precision, floor):
    vectors = embed_text(SIGLIP, precision, PYTORCH["phrases"].tolist())
    np.testing.assert_allclose((vectors * l2_normalize(PYTORCH["text"])).sum(axis=1), 1, atol=1 - floor)


def test_words_find_their_pictures():
    encoder, photos = Vit(backbone=SIGLIP), [foveate.Photo(path) for path in PICTURES]
    features = [encoder.encode(photo, foveate.Attention(photo.size, np.ones((1, 1)))) for photo in photos]
    words = embed_text(SIGLIP, "int8", ["a red disc", "a blue grid", "a yellow triangle \udcff"])
    assert (features @ words.T).argmax(axis=0).tolist() == [0, 1, 2]
    assert embed_text(SIGLIP, "int8", []).shape == (0, 768)
    assert forward_photo(photos[0], SIGLIP, "int8", encoder.tokens).attention.shape == (14, 14)
    with pytest.raises(FoveateError, match="knows no words"):
        embed_text(find_backbone(), "int8", ["a red disc"])


def test_the_trimmed_tokenizer_gives_the_ids_of_the_whole_one():
    whole = tokenizers.Tokenizer.from_file(str(SIGLIP.tokenizer()))
    whole = whole.compile() if hasattr(whole, "compile") else whole
    pieces = st.sampled_from(["roe deer", "ing", " ", "   ", "\n", "\t", "<eos>", "<0x41>", "▁"]) | st.text(
        max_size=3
    )

    @settings(max_examples=15)
    @given(st.lists(st.lists(pieces, max_size=5).map("".join), max_size=8))
    def check(phrases):
        assert tokenize(SIGLIP, phrases, 64) == [whole.encode(phrase).ids for phrase in phrases]

    check()


def test_stopping_early_gives_the_tokens_of_that_block(tmp_path):
    backbone = find_backbone()
    later = tuple(f"encoder.layer.{index}." for index in range(3, 12))
    weights = safetensors.numpy.load_file(backbone.weights())
    safetensors.numpy.save_file(
        {n: w for n, w in weights.items() if not n.startswith(later)}, tmp_path / "model.safetensors"
    )
    np.testing.assert_array_equal(
        forward(PIXELS, backbone, "int8", stop=2).patch_tokens,
        forward(PIXELS, find_backbone(tmp_path), "int8").patch_tokens,
    )


def test_a_folder_is_known_by_its_layout(tmp_path):
    (tmp_path / "model.safetensors").symlink_to(SIGLIP.weights())
    assert find_backbone(tmp_path).family == "siglip2"
    (tmp_path / "config.json").write_text(json.dumps({"vision_config": {"num_attention_heads": 16}}))
    with pytest.raises(FoveateError, match="laid out like none"):
        find_backbone(tmp_path)


@pytest.mark.parametrize("filter", ["auto", "none", "glance"])
def test_siglip_gets_its_tokens_and_leaves_the_first_look_to_dinov2(filter):
    views = [
        v for recipe in make_plan(Options(backbone="siglip2", filter=filter)).recipes for v in recipe.views
    ]
    assert min(view.encoder.tokens for view in views if view.encoder.name != "colour") == 196
    assert {getattr(view.filter, "backbone", find_backbone()).name for view in views} == {"dinov2-small"}


def test_a_siglip_model_is_saved_and_loaded(labelled, tmp_path):
    paths, labels = labelled
    model = foveate.Classifier(method="deep", filter="glance", backbone="siglip2").fit(
        paths[::3], labels[::3]
    )
    model.save(tmp_path / "model")
    loaded = foveate.load(tmp_path / "model")
    assert loaded.model_.recipe == model.model_.recipe
    assert str(loaded.model_.recipe) == "glance-144/siglip2-196"
    assert loaded.score(paths[1::6], labels[1::6]) == 1


@pytest.mark.parametrize("name", ["dinov2-small", "dinov2-base"])
def test_int8_stays_close_to_float32(name):
    rounded, exact = (forward(PIXELS, find_backbone(name), precision) for precision in ("int8", "float32"))
    assert l2_normalize(rounded.pooled) @ l2_normalize(exact.pooled) > 0.99
    assert rounded.patch_tokens.shape == (140, len(exact.pooled))
    assert 0.5 < rounded.attention.sum() <= 1


@pytest.mark.parametrize("seed", range(3))
def test_weights_for_a_saturating_cpu_give_exact_sums_on_any(seed):
    rng, graph = np.random.default_rng(seed), Graph(int8=True, saturating=True)
    weight = rng.uniform(0.5, 1, (16, 64)).astype(np.float32) * rng.choice(np.float32([-1, 1]), (16, 1))
    output = graph.linear("x", weight, np.zeros(16, np.float32))
    arrays = graph.serialise({"x": (np.float32, [1, 64])}, {"y": output})
    session = start_session(arrays)
    (found,) = session.run(None, {"x": np.ones((1, 64), np.float32)})
    np.testing.assert_allclose(found[0], weight.sum(axis=1), rtol=0.005)


def test_dropped_patches_never_reach_the_network():
    keep = np.zeros((10, 14), bool)
    keep[2:8, 3:9] = True
    altered = np.where(np.kron(keep, np.ones((14, 14), bool))[..., None], PIXELS, 255 - PIXELS)
    first, second = (forward(pixels, find_backbone(), "int8", keep) for pixels in (PIXELS, altered))
    assert len(first.patch_tokens) == 36
    np.testing.assert_array_equal(first.pooled, second.pooled)


@pytest.mark.parametrize("backbone", [find_backbone(), SIGLIP], ids=lambda backbone: backbone.name)
def test_a_small_object_gets_all_the_tokens_and_nothing_far_from_it_counts(backbone):
    grid = np.zeros((30, 40))
    grid[3:6, 5:9] = grid[7:10, 10:12] = 1
    pixels = np.kron(PIXELS, np.ones((4, 4, 1), np.uint8))
    photo, encoder = foveate.Photo(pixels), Vit(backbone=backbone, tokens=backbone.bearable(100))
    attention = foveate.Attention(photo.size, grid)
    used = encoder.used(photo, attention)
    assert used.box == attention.box
    assert (used.mask == attention.mask).mean() > 0.995
    altered = pixels.copy()
    altered[250:], altered[:, 300:] = 0, 255
    altered[150:185, 100:165] = 255  # in the box, but not in the mask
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

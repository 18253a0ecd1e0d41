"""Deep and float samples, and the TIFFs that hold them."""

import io

import imagecodecs
import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from pictures import smooth_picture

from foveate import read_image
from foveate.errors import UnreadablePhotoError

RGB = np.asarray(smooth_picture())
GREY = np.asarray(smooth_picture().convert("L"))
# Finer than 8 bits, as from a real sensor.
UNIT = np.clip((GREY + np.random.default_rng(0).uniform(-0.4, 0.4, GREY.shape)) / 255, 0, 1)
ORDINARY = {
    "10 bits": np.rint(UNIT * 1023).astype("u2"),
    "12 bits": np.rint(UNIT * 4095).astype("u2"),
    "16 bits": np.rint(UNIT * 65535).astype("u2"),
    "float": UNIT.astype("f4"),
    "float to 255": UNIT * 255,
}
UNUSUAL = {
    "centikelvin": (29315 + 1500 * UNIT).astype("u2"),
    "raw counts": (7800 + 90 * UNIT).astype("u2"),
    "small counts": (100 + 60 * UNIT).astype("u2"),
    "kelvin": (293.15 + 15 * UNIT).astype("f4"),
    "celsius": (-5 + 15 * UNIT).astype("f4"),
    "signed": (-900 + 700 * UNIT).astype("i2"),
    "reflectance": (0.02 + 0.03 * UNIT).astype("f4"),
    "radiance": (1e-6 * UNIT).astype("f4"),
    "32 bits": (3e9 + 1000 * UNIT).astype("u4"),
}
KINDS = ORDINARY | UNUSUAL


def tiff(values, **options):
    tifffile.imwrite(file := io.BytesIO(), values, **options)
    return file.getvalue()


def worst(a, b):
    assert a.shape == b.shape
    return np.abs(a.astype(int) - b).max()


@pytest.mark.parametrize("kind", ORDINARY)
def test_a_well_exposed_picture_equals_its_8_bit_twin(kind):
    assert worst(read_image(tiff(ORDINARY[kind]))[..., 0], GREY) <= (kind == "10 bits")


def test_a_dim_picture_widened_from_8_bits_returns_to_them():
    for dim in (RGB // 8, RGB // 8 + 100, np.full_like(RGB, 128), np.zeros_like(RGB)):
        for wide in (dim / 255, dim / np.float32(255), dim.astype("u2") * 257, dim.astype(int)):
            assert worst(read_image(wide), dim) == 0


@pytest.mark.parametrize("kind", UNUSUAL)
def test_a_narrow_range_keeps_its_contrast(kind):
    pixels = read_image(tiff(UNUSUAL[kind]))[..., 0]
    assert np.ptp(pixels) == 255 and np.corrcoef(pixels.ravel(), GREY.ravel())[0, 1] > 0.999


@pytest.mark.parametrize("kind", ["12 bits", "float", "centikelvin", "reflectance"])
def test_arrays_follow_the_rule_for_files(kind):
    assert worst(read_image(KINDS[kind]), read_image(tiff(KINDS[kind]))) == 0


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.sampled_from(list(KINDS)), st.sampled_from(["pixels", "line", "corner", "most"]), st.data())
def test_strays_never_set_the_scale(kind, where, data):
    clean = np.tile(KINDS[kind], (1, 4))
    if clean.dtype.kind == "f":
        strays = [np.nan, np.inf, -np.inf, -9999, 1e6, np.finfo(clean.dtype).min, np.finfo(clean.dtype).max]
    else:
        strays = [np.iinfo(clean.dtype).min, np.iinfo(clean.dtype).max]
    spoilt, hit = clean.copy(), np.zeros(clean.shape, bool)
    hit[
        {"pixels": np.s_[::9, ::11], "line": np.s_[:, 7], "corner": np.s_[:9, :9], "most": np.s_[:, 97:]}[
            where
        ]
    ] = 1
    spoilt[hit] = data.draw(st.sampled_from(strays))
    if where == "pixels":
        spoilt[30, 30], hit[30, 30] = data.draw(st.sampled_from(strays)), True
    assert worst(read_image(tiff(spoilt))[~hit], read_image(tiff(clean))[~hit]) <= 4


def test_hot_pixels_of_every_value_never_set_the_scale():
    rng, spoilt = np.random.default_rng(0), ORDINARY["12 bits"].copy()
    hit = rng.random(spoilt.shape) < 0.02
    spoilt[hit] = rng.integers(4096, 65536, hit.sum())
    assert worst(read_image(spoilt)[..., 0][~hit], GREY[~hit]) == 0


def test_declared_no_data_does_not_count_even_when_it_is_close():
    clean = np.tile(UNUSUAL["celsius"], (1, 2))
    spoilt = clean.copy()
    spoilt[:9, :9] = stray = np.float32(clean.max() + 2)
    declared = tiff(spoilt, extratags=[(42113, "s", 0, str(stray), True)])
    assert worst(read_image(declared)[9:], read_image(tiff(clean))[9:]) == 0


def test_a_small_bright_object_is_no_outlier():
    y, x = np.mgrid[-100:100, -100:100]
    values = np.random.default_rng(0).normal(100, 5, x.shape) + 3500 * np.exp(-(x**2 + y**2) / 18)
    assert worst(read_image(values.astype("u2"))[..., 0], np.rint(values * 255 / 4095)) <= 1


@pytest.mark.parametrize(("size", "side"), [(128, 2), (128, 6), (1024, 2)])
def test_sparse_spots_stand_out_from_a_noisy_background(size, side):
    rng, spots = np.random.default_rng(0), np.zeros((size, size))
    for y, x in rng.integers(0, size - side, (12, 2)):
        spots[y : y + side, x : x + side] = rng.uniform(2000, 3000)
    values = (spots + rng.poisson(100, spots.shape)).astype("u2")
    values[0, 0] = 65535
    pixels = read_image(values)[..., 0]
    assert np.percentile(pixels[spots == 0], 99) < 20 and pixels[spots > 0].min() > 120


DEEP = np.rint(RGB * (4095 / 255)).astype("u2")
PLANES, OPAQUE = np.moveaxis(DEEP, 2, 0), np.full(GREY.shape, 65535, "u2")
BANDS = {"photometric": "minisblack", "planarconfig": "contig"}
OVER_TIME = np.stack([PLANES, 0 * PLANES])


@pytest.mark.parametrize(
    ("values", "options"),
    [
        (RGB / np.float32(255), {"photometric": "rgb"}),
        (DEEP, {"compression": "lzw", "predictor": True}),
        (DEEP, {"bigtiff": True, "tile": (32, 32)}),
        (DEEP, BANDS),
        (RGB, BANDS),
        (RGB, {"compression": "lerc"}),
        (RGB, {"compression": "jpeg2000"}),
        (RGB, {"compression": "webp", "compressionargs": {"lossless": True}}),
        (PLANES, {"photometric": "rgb", "planarconfig": "separate"}),
        (np.dstack([DEEP, OPAQUE]), {"photometric": "rgb", "extrasamples": [2]}),
        (np.dstack([DEEP, OPAQUE // 16]), {"photometric": "rgb", "extrasamples": [1]}),
        (np.dstack([DEEP, DEEP]), {"photometric": "rgb", "extrasamples": [0, 0, 0]}),
        (np.rot90(DEEP), {"extratags": [(274, "H", 1, 6, True)]}),
        (4095 - DEEP, {"photometric": "miniswhite", "planarconfig": "contig"}),
        (OVER_TIME, {"imagej": True, "metadata": {"axes": "TCYX"}}),
        (np.moveaxis(RGB, 2, 0), {"imagej": True, "metadata": {"axes": "CYX"}}),
        (OVER_TIME.swapaxes(0, 1), {"ome": True, "photometric": "minisblack", "metadata": {"axes": "CZYX"}}),
    ],
)
def test_every_layout_gives_the_picture(values, options):
    assert worst(read_image(tiff(values, **options)), RGB) == 0


@pytest.mark.parametrize("values", [RGB, DEEP])
def test_a_preview_that_comes_first_is_passed_over(values):
    with tifffile.TiffWriter(file := io.BytesIO()) as writer:
        writer.write(RGB[::4, ::4], subfiletype=1, metadata=None)
        writer.write(values, metadata=None)
    assert worst(read_image(file.getvalue()), RGB) == 0


def test_a_little_more_light_never_changes_the_picture_much():
    ramp = np.tile(np.linspace(0, 1, 500), (3, 1))
    means = [read_image((ramp * top).astype("u2")).mean() for top in np.geomspace(600, 65535, 400)]
    assert np.abs(np.diff(means)).max() < 12 and min(means) > 55


def test_deep_colour_in_other_formats():
    netpbm = b"P6 96 64 65535\n" + DEEP.astype(">u2").tobytes()
    for content in (netpbm, imagecodecs.jpeg2k_encode(DEEP), imagecodecs.png_encode(DEEP)):
        assert worst(read_image(content), RGB) == 0


@pytest.mark.parametrize("white", [np.uint8(255), np.uint16(65535), np.float32(1)])
def test_white_is_zero(white):
    negative = ((255 - GREY) * (float(white) / 255)).astype(white.dtype)
    assert worst(read_image(tiff(negative, photometric="miniswhite"))[..., 0], GREY) == 0


def test_two_channels_are_magenta_and_green_but_frames_are_not_channels():
    channels, frames = (tiff(PLANES[:2], imagej=True, metadata={"axes": axes}) for axes in ("CYX", "ZYX"))
    assert worst(read_image(channels), RGB[..., [0, 1, 0]]) == 0
    assert worst(read_image(frames), RGB[..., [0, 0, 0]]) == 0


def test_more_than_three_channels_are_refused_with_their_number():
    five = np.dstack([DEEP, DEEP[..., :2]])
    for content in (
        tiff(five, **BANDS),
        tiff(np.moveaxis(five, 2, 0), imagej=True, metadata={"axes": "CYX"}),
    ):
        with pytest.raises(UnreadablePhotoError, match="5 channels"):
            read_image(content)


@pytest.mark.parametrize("channels", [[0], [0, 1, 2]])
def test_deep_alpha_has_its_own_scale_and_hides_what_is_under_it(channels):
    values = np.dstack([DEEP[..., channels], OPAQUE])
    values[:9] = np.random.default_rng(0).integers(0, 65536, values[:9].shape)
    values[:9, :, -1] = 0
    expected = np.broadcast_to(RGB[..., channels], RGB.shape).copy()
    expected[:9] = 128
    as_tiff = tiff(values, photometric="rgb" if channels[1:] else "minisblack", extrasamples=[2])
    for source in (values, as_tiff, imagecodecs.png_encode(np.ascontiguousarray(values))):
        assert worst(read_image(source), expected) == 0


@pytest.mark.parametrize("options", [{}, {"compression": "zlib"}, {"compression": "lzw"}, {"tile": (16, 16)}])
def test_a_truncated_deep_file_is_not_filled_in(options):
    for content in (tiff(DEEP, **options), imagecodecs.png_encode(DEEP)):
        with pytest.raises(UnreadablePhotoError) as raised:
            read_image(content[: len(content) * 3 // 4])
        assert raised.type is UnreadablePhotoError

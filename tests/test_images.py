import struct
import zlib

import numpy as np
import pytest
import tifffile
from pictures import noise, smooth_picture
from PIL import Image

import foveate
from foveate.errors import InputError, UnreadablePhotoError

UPRIGHT = smooth_picture()
STORED_AS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def difference(a, b):
    assert np.shape(a) == np.shape(b)
    return np.abs(np.asarray(a, float) - np.asarray(b)).mean()


def png(size, bits, data):
    """An RGB file of kinds that Pillow will not write."""

    def chunk(content):
        return struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", *size, bits, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT" + data) + chunk(b"IEND")


def save_turned(image, orientation, path):
    exif = Image.Exif()
    exif[274] = orientation
    image.transpose(STORED_AS[orientation]).save(path, exif=exif, quality=95)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
@pytest.mark.parametrize("orientation", STORED_AS)
def test_orientation_is_applied(tmp_path, orientation, suffix):
    path = tmp_path / f"photo.{suffix}"
    save_turned(UPRIGHT, orientation, path)
    assert difference(foveate.read_image(path), UPRIGHT) < 3
    with Image.open(path) as image:
        assert difference(foveate.read_image(image), UPRIGHT) < 3


def test_large_turned_jpeg_is_read_small_in_the_upright_frame(tmp_path):
    large = smooth_picture((2403, 1601))
    save_turned(large, 6, tmp_path / "large.jpg")
    photo, box = foveate.Photo(tmp_path / "large.jpg"), (1500, 200, 1900, 500)
    assert photo.size == large.size
    assert difference(photo.read((96, 64)), large.resize((96, 64))) < 3
    assert difference(photo.read((200, 150), box), large.resize((200, 150), box=box)) < 3
    assert difference(photo.read(box=box), large.crop(box)) < 3


@pytest.mark.parametrize(
    ("mode", "name", "options"),
    [
        ("RGB", "a.jpg", {"progressive": True}),
        ("RGB", "png-in-disguise.jpg", {"format": "PNG"}),
        ("RGB", "a.avif", {}),
        ("RGB", "a.heic", {}),
        ("RGB", "a.bmp", {}),
        ("CMYK", "a.jpg", {}),
        ("LAB", "a.tif", {}),
        ("RGB", "a.tif", {"save_all": True, "append_images": [Image.new("RGB", (96, 64))]}),
    ],
)
def test_formats_give_the_rgb_picture(tmp_path, mode, name, options):
    foveate.read_image(UPRIGHT)  # registers HEIC
    UPRIGHT.convert(mode).save(tmp_path / name, **options)
    assert difference(foveate.read_image(tmp_path / name), UPRIGHT) < 7


def test_a_gif_gives_exactly_its_palette_colours(tmp_path):
    indexed = UPRIGHT.quantize()
    indexed.save(tmp_path / "a.gif")
    assert difference(foveate.read_image(tmp_path / "a.gif"), indexed.convert("RGB")) == 0


@pytest.mark.parametrize(
    ("dtype", "white"), [("<u2", 65535), (">u2", 65535), ("<u2", 4095), ("<u2", 1023), ("f4", 1)]
)
def test_deep_grey_is_scaled_and_not_clipped(tmp_path, dtype, white):
    grey = UPRIGHT.convert("L")
    values = (np.asarray(grey) / 255 * white).astype(dtype)
    Image.fromarray(values).save(tmp_path / "deep.tif")
    assert difference(foveate.read_image(tmp_path / "deep.tif"), grey.convert("RGB")) < 0.5
    assert difference(foveate.read_image(values), grey.convert("RGB")) < 0.5


@pytest.mark.parametrize("bits", [10, 12, 16])
@pytest.mark.parametrize("kind", ["png", "<", ">", "zlib"])
def test_deep_colour_is_scaled_and_not_left_dark(tmp_path, kind, bits):
    values, path = np.rint(np.asarray(UPRIGHT) * ((2**bits - 1) / 255)).astype(np.uint16), tmp_path / "deep"
    if kind == "png":
        rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in values)
        path.write_bytes(png(UPRIGHT.size, 16, zlib.compress(rows)))
    else:
        tifffile.imwrite(path, values, **{"compression" if kind == "zlib" else "byteorder": kind})
    assert difference(foveate.read_image(path), UPRIGHT) < 0.6


def test_hidden_pixels_have_no_effect():
    alpha = np.zeros((20, 30, 1), np.uint8)
    first, second = (foveate.read_image(np.dstack([noise(20, 30, seed), alpha])) for seed in (0, 1))
    assert (first == second).all()


def test_arrays_of_every_kind_agree():
    pixels = np.asarray(UPRIGHT)
    opaque = np.dstack([pixels, np.full(pixels.shape[:2], 255, np.uint8)])
    for variant in (pixels / 255, pixels.astype(np.uint16) * 257, np.asfortranarray(pixels), opaque):
        assert (foveate.read_image(variant) == pixels).all()


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.full((4, 4), 200.0), r"\[0, 1\]"),
        (np.full((4, 4), np.nan), "NaN"),
        (np.zeros((3, 8, 8), np.uint8), "shape"),
        (np.zeros((0, 8, 3), np.uint8), "1 pixel"),
    ],
)
def test_bad_arrays_are_refused(array, cause):
    with pytest.raises(InputError, match=cause):
        foveate.read_image(array)


def test_unreadable_files_name_their_cause(tmp_path):
    Image.fromarray(noise(200, 200)).save(tmp_path / "whole.jpg")
    contents = {
        "truncated": (tmp_path / "whole.jpg").read_bytes()[:4000],
        "empty": b"",
        "not an image": b"hello",
    }
    for cause, content in contents.items():
        (tmp_path / "bad.jpg").write_bytes(content)
        with pytest.raises(UnreadablePhotoError, match=f"bad.jpg.*{cause}"):
            foveate.read_image(tmp_path / "bad.jpg")


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [16_000, 60_000])
def test_a_photo_over_the_limit_is_refused_from_its_header(tmp_path, side):
    (tmp_path / "huge.png").write_bytes(png((side, side), 8, b""))
    with pytest.raises(UnreadablePhotoError, match="250 megapixels"):
        foveate.read_image(tmp_path / "huge.png")


def test_real_format_samples(real_data):
    formats = real_data / "formats"
    for path in [*formats.glob("pngsuite/*.png"), *formats.glob("assorted/*")]:
        pixels = foveate.read_image(path)
        assert pixels.dtype == np.uint8 and pixels.shape[2] == 3
    for path in formats.glob("assorted/hopper.*"):
        assert difference(foveate.read_image(path), foveate.read_image(formats / "assorted/hopper.png")) < 12
    for path in formats.glob("exif/*.jpg"):
        assert difference(foveate.read_image(path), foveate.read_image(formats / "exif/Portrait_1.jpg")) < 3
    upright, turned, eight, ten = (
        foveate.read_image(formats / "assorted" / name)
        for name in ("kimono.avif", "kimono.rotate90.avif", "RGB_8__128x128.heif", "RGB_10__128x128.heif")
    )
    assert difference(upright, turned) < 8
    assert difference(eight, ten.swapaxes(0, 1)) < 8  # the same gradient, stored along the other axis
    for path in formats.glob("pngsuite/basi*.png"):
        assert (
            difference(foveate.read_image(path), foveate.read_image(str(path).replace("basi", "basn"))) == 0
        )
    little, big = (
        foveate.read_image(formats / f"assorted/16bit{order}.cropped.tif") for order in ("", ".MM")
    )
    assert (little == big).all() and little.std() > 3

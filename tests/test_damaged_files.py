"""Whole pixels are read whatever surrounds them, and missing ones are never made up."""

import io
import re
import struct

import numpy as np
import pytest
from pictures import noise, smooth_picture
from PIL import EpsImagePlugin, Image, PngImagePlugin

import foveate
from foveate.errors import UnreadablePhotoError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

PICTURE = Image.blend(smooth_picture(), Image.fromarray(noise(64, 96)), 0.2)
CODINGS = [{}, {"progressive": True}, {"restart_marker_rows": 1}, {"progressive": True, "subsampling": 0}]


def saved(format, picture=PICTURE, **options):
    picture.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def turned_exif(*other_tags):
    tags = b"".join(struct.pack("<HHI4s", *tag) for tag in [(274, 3, 1, b"\6"), *other_tags])
    return b"Exif\0\0II*\0" + struct.pack("<IH", 8, 1 + len(other_tags)) + tags + bytes(4)


def same(content, pixels):
    return np.array_equal(foveate.read_image(content), pixels)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP"])
def test_bad_exif_costs_at_most_the_orientation(format):
    clean = foveate.read_image(saved(format))
    for tag in [(282, 2, 3, b"72"), (282, 1, 1, b"7"), (0x8769, 4, 1, b"\xff\xff\xff\x7f")]:
        content = saved(format, exif=turned_exif(tag))
        assert same(content, np.rot90(clean, -1))
    for block in (b"Exif\0\0" + bytes(64), b"Exif\0\0II*\0\xff"):
        content = saved(format, exif=block, dpi=(72, 72))
        assert same(content, clean) and same(Image.open(io.BytesIO(content)), clean)


def test_large_or_broken_metadata_is_passed_over():
    (info := PngImagePlugin.PngInfo()).add_itxt("XML:com.adobe.xmp", "x" * 3_000_000, zip=True)
    assert same(saved("PNG", pnginfo=info, exif=turned_exif()), np.rot90(PICTURE, -1))
    (info := PngImagePlugin.PngInfo()).add_text("Title", "checked")
    assert same(saved("PNG", pnginfo=info).replace(b"checked", b"changed"), PICTURE)
    jpeg = saved("JPEG", exif=turned_exif())
    assert same(jpeg[:2] + b"\xff\xe0\0\6JFIF" + jpeg[2:], foveate.read_image(jpeg))


@pytest.mark.parametrize("options", CODINGS)
@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK"])
def test_a_jpeg_needs_no_end_marker(options, mode):
    whole = saved("JPEG", PICTURE.convert(mode), exif=turned_exif(), **options)
    for content in (whole[:-1], whole[:-2], whole[:-2] + bytes(500)):
        assert same(content, foveate.read_image(whole))


@pytest.mark.parametrize("options", CODINGS)
def test_a_jpeg_that_lacks_data_is_refused_wherever_it_was_cut(options):
    whole = saved("JPEG", **options)
    markers = [found.start() for found in re.finditer(rb"\xff[\xc4\xda\xd0-\xd7]", whole)]
    for end in [*range(3, len(whole) - 20, 53), *markers, *(start + 2 for start in markers)]:
        with pytest.raises(UnreadablePhotoError) as raised:
            foveate.read_image(whole[:end])
        assert raised.type is UnreadablePhotoError


def test_a_png_that_lacks_data_is_refused():
    whole = saved("PNG")
    assert same(whole[:-12], PICTURE)
    for end in range(3, len(whole) - 40, 499):
        with pytest.raises(UnreadablePhotoError):
            foveate.read_image(whole[:end])


def test_a_heic_is_read_from_its_main_image_and_not_its_thumbnail():
    foveate.read_image(PICTURE)  # registers HEIC
    large = smooth_picture((1792, 1152))
    content = saved("HEIF", large, thumbnails=[448], quality=20, enc_params={"preset": "ultrafast"})
    main = Image.open(io.BytesIO(content)).resize((112, 72), Image.Resampling.BICUBIC, reducing_gap=2.0)
    assert np.array_equal(foveate.Photo(content).read((112, 72)), main)


@pytest.mark.parametrize("format", ["EPS", "PCX", "ICO"])
def test_only_the_documented_formats_are_opened(tmp_path, monkeypatch, format):
    monkeypatch.setattr(EpsImagePlugin, "Ghostscript", lambda *_: pytest.fail("Ghostscript was run"))
    (tmp_path / "a.jpg").write_bytes(saved(format))
    with pytest.raises(UnreadablePhotoError, match="format that foveate does not read"):
        foveate.read_image(tmp_path / "a.jpg")


@pytest.mark.parametrize("format", ["BMP", "PPM", "TGA", "QOI", "JPEG2000", "TIFF"])
def test_the_documented_formats_are_opened(format):
    assert same(saved(format), PICTURE)

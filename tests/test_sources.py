"""The forms in which a photo may come, and what its headers say."""

import io
import math
import os
import struct
from datetime import UTC, datetime

import numpy as np
import pytest
from pictures import noise, smooth_picture
from PIL import Image

import foveate
from foveate.errors import InputError, UnreachablePhotoError, UnreadablePhotoError
from foveate.photos.capture import capture_of
from foveate.photos.sources import snapshot

PICTURE = smooth_picture()
STAMP, SECONDS = "2020:06:01 13:14:15", datetime(2020, 6, 1, 13, 14, 15, tzinfo=UTC).timestamp()
ORIGINAL, DIGITIZED, EDITED, SUBSECONDS, NOTE, SERIAL = 0x9003, 0x9004, 0x132, 0x9291, 0x927C, 0xA431
READERS = [foveate.read_image, lambda source: foveate.Photo(source).digest]


def tagged(inner, outer=(), format="JPEG"):
    exif, file = Image.Exif(), io.BytesIO()
    exif.update(outer)
    exif.get_ifd(0x8769).update(inner)
    PICTURE.save(file, format, exif=exif.tobytes())
    return file.getvalue()


def test_bytes_and_file_objects_are_the_same_photo_as_the_file(tmp_path):
    (path := tmp_path / "a.jpg").write_bytes(content := tagged({}, {274: 6}))
    (just_written := io.BytesIO()).write(content)
    with path.open("rb") as file:
        for source in (content, bytearray(content), just_written, file):
            assert (foveate.read_image(source) == foveate.read_image(path)).all()
            assert foveate.Photo(source).digest == foveate.Photo(path).digest
    with path.open() as text, pytest.raises(InputError, match="binary file"):
        foveate.read_image(text)


def test_a_snapshot_outlives_what_it_was_taken_of():
    buffer, file = noise(8, 8), io.BytesIO(content := tagged({ORIGINAL: STAMP}, {274: 6}))
    with Image.open(io.BytesIO(content)) as image:
        of_array, of_file, of_image = map(snapshot, (buffer, file, image))
    buffer[:] = 0
    file.close()
    image.close()
    assert (of_array == noise(8, 8)).all() and of_file == content
    assert (foveate.read_image(of_image) == foveate.read_image(content)).all()
    assert capture_of(of_image).time == SECONDS

    frames = [Image.new("RGB", (4, 4), colour) for colour in ("red", "blue")]
    frames[0].save(file := io.BytesIO(), "GIF", save_all=True, append_images=frames[1:])
    first = snapshot(gif := Image.open(file))
    gif.seek(1)
    assert (foveate.read_image(first) == frames[0]).all()
    assert (foveate.read_image(snapshot(gif)) == frames[1]).all()


@pytest.mark.parametrize("read", READERS)
def test_a_lost_file_is_unreachable(tmp_path, read):
    with pytest.raises(UnreachablePhotoError, match=r"gone\.jpg"):
        read(tmp_path / "gone.jpg")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
@pytest.mark.parametrize("read", READERS)
def test_a_pipe_is_refused_without_waiting(tmp_path, read):
    os.mkfifo(tmp_path / "pipe.jpg")
    with pytest.raises(UnreadablePhotoError, match="pipe or a device") as raised:
        read(tmp_path / "pipe.jpg")
    assert raised.type is UnreadablePhotoError
    assert math.isnan(capture_of(tmp_path / "pipe.jpg").time)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF"])
def test_capture_is_read_from_every_form(tmp_path, format):
    inner, outer = {ORIGINAL: STAMP, SUBSECONDS: "25", SERIAL: "77"}, {271: "Acme", 272: "Z "}
    (tmp_path / "a").write_bytes(content := tagged(inner, outer, format))
    for source in (tmp_path / "a", content, snapshot(Image.open(io.BytesIO(content)))):
        assert capture_of(source) == (SECONDS + 0.25, "Acme Z 77")


@pytest.mark.parametrize("blank", ["", "0000:00:00 00:00:00", "    :  :     :  :  "])
def test_the_time_of_editing_is_never_used(blank):
    edited = {EDITED: "2024:01:01 00:00:00"}
    assert capture_of(tagged({ORIGINAL: blank, DIGITIZED: STAMP}, edited)).time == SECONDS
    assert math.isnan(capture_of(tagged({ORIGINAL: blank}, edited)).time)


@pytest.mark.parametrize(
    "parts",
    [
        {0: b"\1\xf1", 22: struct.pack("<6H", 15, 14, 13, 6, 1, 2020), 42: b"S\0N\0", 86: b"pond"},
        {0: b"\1\xf1", 22: struct.pack(">6H", 15, 14, 13, 6, 1, 2020), 42: b"S\0N\0", 86: b"pond"},
        {0: b"RECONYXUF", 0x3B: struct.pack("<5BH", 15, 14, 13, 1, 6, 2020), 0x4B: b"SN", 0x5A: b"pond"},
        {0: b"RECONYXH2", 0x3E: struct.pack("<6H", 15, 14, 13, 1, 6, 2020), 0x7E: b"S\0N\0", 0x68: b"pond"},
        {0: b"RECONYXMF", 0x4E: struct.pack("<6H", 15, 14, 13, 6, 1, 2020), 0x8C: b"S\0N\0", 0x76: b"pond"},
        {0: b"RECONYXHF4K", 0x2F: struct.pack("<5BH", 15, 14, 13, 1, 6, 2020), 0x84: b"SN", 0x51: b"pond"},
    ],
)
def test_reconyx_maker_notes(parts):
    note = bytearray(200)
    for start, part in parts.items():
        note[start : start + len(part)] = part
    assert capture_of(tagged({NOTE: bytes(note)})) == (SECONDS, "SN pond")
    assert math.isnan(capture_of(tagged({NOTE: bytes(note[:24])})).time)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_capture_never_raises(tmp_path):
    pointer = struct.pack("<IHHHIiI", 8, 1, 0x8769, 9, 1, -5, 0)
    PICTURE.save(tmp_path / "a.jpg", exif=b"Exif\0\0II*\0" + pointer)
    for source in (tmp_path / "a.jpg", tmp_path / "gone.jpg", b"text", np.zeros((4, 4)), PICTURE):
        time, camera = capture_of(source)
        assert math.isnan(time) and camera == ""

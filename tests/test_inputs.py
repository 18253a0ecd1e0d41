"""Files as users bring them, from end to end. test_images and test_dataset cover each reader alone."""

import json
import resource
import shutil
import signal
import subprocess
import unicodedata

import numpy as np
import pytest
from commands import QUICK, command, heed_ctrl_c, json_lines
from pictures import KINDS, noise, shape_picture
from PIL import Image

import foveate
from foveate.errors import FoveateWarning, InputError

DISC = shape_picture("disc", np.random.default_rng(7))


def rows_by_name(cli, model, folder):
    rows = json_lines(cli("predict", model, folder, "--format", "jsonl").stdout)
    return {row["path"].rsplit("/", 1)[1]: row for row in rows}


def limited(kind, amount):
    def apply():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(kind, (amount, amount))

    return apply


def test_every_kind_of_file_gets_the_answer_of_the_plain_one(cli, quick_model, tmp_path):
    grey, exif = np.asarray(DISC.convert("L")), Image.Exif()
    exif[274] = 6
    hidden = np.dstack([DISC, np.full(grey.shape, 255, np.uint8)])
    hidden[:5] = noise(5, 160)[..., [0, 1, 2, 2]] * [1, 1, 1, 0]
    lossless = {
        "plain.png": (DISC, {}),
        "disguised.JPG": (DISC, {"format": "PNG"}),
        "plain.bmp": (DISC, {}),
        "plain.webp": (DISC, {"lossless": True}),
        "turned.png": (DISC.transpose(Image.Transpose.ROTATE_90), {"exif": exif}),
        "pages.tiff": (DISC, {"save_all": True, "append_images": [Image.new("RGB", DISC.size)]}),
    }
    greys = {
        "grey.png": (Image.fromarray(grey), {}),
        "grey16.png": (Image.fromarray(grey.astype(np.uint16) * 257), {}),
        "grey12.tif": (Image.fromarray(np.rint(grey * (4095 / 255)).astype(">u2")), {}),
        "float.tif": (Image.fromarray(grey / np.float32(255)), {}),
    }
    lossy = {name: (DISC, {"quality": 95}) for name in ("a.jfif", "a.avif", "a.heic", "a.gif")} | {
        "cmyk.jpg": (DISC.convert("CMYK"), {"progressive": True, "quality": 95}),
        "lab.tif": (DISC.convert("LAB"), {}),
        "alpha.png": (Image.fromarray(hidden), {}),
    }
    odd = {"flat.png": (60, 60), "dot.png": (1, 1), "strip.png": (20, 4000)}
    foveate.read_image(DISC)  # which registers HEIC
    for name, (picture, options) in (lossless | greys | lossy).items():
        picture.save(tmp_path / name, **options)
    for name, size in odd.items():
        Image.new("1", size).save(tmp_path / name)
    rows, model = rows_by_name(cli, quick_model, tmp_path), foveate.load(quick_model)
    assert {rows[name]["label"] for name in lossless | lossy} == {"disc"}
    assert (
        len({rows[name]["confidence"] for name in lossless})
        == len({rows[name]["confidence"] for name in greys})
        == 1
    )
    assert all(0 < rows[name]["confidence"] <= 1 for name in odd)
    arrays = [DISC, np.asarray(DISC), np.asarray(DISC) / 255, np.asfortranarray(DISC)]
    assert set(model.predict_proba(arrays).max(axis=1)) == {rows["plain.png"]["confidence"]}
    confidences = model.predict_proba([tmp_path / name for name in rows]).max(axis=1)
    assert confidences.tolist() == [row["confidence"] for row in rows.values()]


def test_an_empty_mask_falls_back_and_says_so(cli, tmp_path):
    Image.new("RGB", (50, 40), "teal").save(tmp_path / "flat.png")
    assert "the whole photo is used" in cli("attend", tmp_path / "flat.png", "-o", tmp_path / "out").stderr
    assert json.loads((tmp_path / "out/attention.jsonl").read_text())["box"] == [0, 0, 50, 40]


def test_a_48_megapixel_photo_is_decoded_only_as_large_as_needed(fitted, tmp_path):
    DISC.resize((8000, 6000)).save(tmp_path / "large.jpg")
    photo = foveate.Photo(tmp_path / "large.jpg")
    assert fitted.classes_[fitted.model_.predict(photo).scores.argmax()] == "disc"
    assert max(slot.value.image.width for slot in photo._decoded.values()) == 1000
    photo.read((200, 200), (4000, 3000, 4400, 3400))
    assert max(slot.value.image.width for slot in photo._decoded.values()) == 4000


def test_without_the_heic_extra_a_command_stops_at_once(cli, shapes, tmp_path):
    data = shutil.copytree(shapes, tmp_path / "data")
    (data / "disc/phone.HEIC").write_bytes(b"\0\0\0\x18ftypheic")
    (tmp_path / "pillow_heif.py").write_text("raise ImportError")
    done = cli("train", data, "-o", tmp_path / "model", status=1, env={"PYTHONPATH": str(tmp_path)})
    assert "1 of 19 photos" in done.stderr and "pip install" in done.stderr and done.stderr.count("\n") == 1


def test_classes_match_by_name_across_splits(cli, shapes, tmp_path):
    names = {"disc": "10", "grid": "2", "triangle": "café"}
    for kind, name in names.items():
        shutil.copytree(shapes / kind, tmp_path / "train" / name, ignore=shutil.ignore_patterns("0.jpg"))
        if kind != "disc":
            (folder := tmp_path / "test" / unicodedata.normalize("NFD", name)).mkdir(parents=True)
            shutil.copy(shapes / kind / "0.jpg", folder)
    done = cli("evaluate", tmp_path, *QUICK, "--json")
    assert (
        json.loads(done.stdout)["results"][0]["accuracy"] == 1
        and "differ in these classes: 10" in done.stderr
    )


def test_lopsided_classes_train_with_a_warning_and_their_recall_shows(cli, tmp_path):
    rng = np.random.default_rng(0)
    for kind, count in (*zip(KINDS, (500, 5, 1), strict=True), ("nothing", 0)):
        (tmp_path / kind).mkdir()
        for index in range(count):
            shape_picture(kind, rng).save(tmp_path / kind / f"{index}.jpg")
    done = cli("evaluate", tmp_path, *QUICK, "--repeats", 2, "--json")
    assert all(part in done.stderr for part in ("holds no photos", "little: triangle"))
    recalls = {row["label"]: row["recall"] for row in json.loads(done.stdout)["results"][0]["classes"]}
    assert recalls["grid"] == 1 and recalls["disc"] > 0.99


def test_the_library_refuses_one_class_and_warns_of_a_class_of_one(labelled):
    with pytest.raises(InputError, match="only one class"):
        foveate.Classifier().fit(labelled[0][:6], labelled[1][:6])
    with pytest.warns(FoveateWarning, match="one photo"):
        foveate.Classifier(method="deep", filter="none", tokens=36).fit(labelled[0][:7], labelled[1][:7])


@pytest.mark.parametrize("verb", ["train", "predict"])
def test_a_full_disk_leaves_the_earlier_file_whole(cli, shapes, quick_model, tmp_path, verb):
    words = (verb, *((shapes, *QUICK) if verb == "train" else (quick_model, shapes)), "-o", tmp_path / "out")
    cli(*words)
    earlier = (tmp_path / "out").read_bytes()
    done = cli(*words, status=1, preexec_fn=limited(resource.RLIMIT_FSIZE, 500))
    assert "too large" in done.stderr and done.stderr.count("\n") == 1
    assert (tmp_path / "out").read_bytes() == earlier


def test_ctrl_c_ends_without_a_traceback(quick_model, many_photos):
    words = command("predict", quick_model, many_photos, many_photos)
    with subprocess.Popen(
        words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, preexec_fn=heed_ctrl_c
    ) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert b"Traceback" not in process.communicate()[1]
    assert process.returncode == 130


@pytest.mark.parametrize(
    ("photos", "classes", "cause"), [(100_001, 2, "100,000 photos"), (1001, 1001, "limit is 1,000")]
)
@pytest.mark.parametrize("verb", ["train", "evaluate"])
def test_too_many_photos_or_classes_are_refused_in_little_memory(cli, tmp_path, verb, photos, classes, cause):
    (tmp_path / "list.csv").write_text(
        "path,label\n" + "".join(f"{i}.jpg,{i % classes}\n" for i in range(photos))
    )
    words = (verb, "list.csv", *("-o", "model") * (verb == "train"))
    assert (
        cause in cli(*words, status=1, cwd=tmp_path, preexec_fn=limited(resource.RLIMIT_DATA, 2**30)).stderr
    )
    with pytest.raises(InputError, match="limit"):
        foveate.Classifier().fit(["missing.jpg"] * photos, np.arange(photos) % classes)


def test_a_photo_over_the_limit_gets_an_error_row_in_little_memory(cli, quick_model, tmp_path):
    Image.new("1", (16_000, 16_000)).save(tmp_path / "huge.png")
    DISC.save(tmp_path / "small.png")
    words = ("predict", quick_model, tmp_path, "--format", "jsonl", "--jobs", 1)
    huge, small = json_lines(cli(*words, preexec_fn=limited(resource.RLIMIT_DATA, 700 * 2**20)).stdout)
    assert "250 megapixels" in huge["error"] and small["label"] == "disc"

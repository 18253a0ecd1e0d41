"""Lists as labelling tools, data sites and spreadsheets write them."""

import json
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from trees import listed, touch

from foveate.datasets.dataset import read_dataset
from foveate.datasets.headers import Choices
from foveate.datasets.labels import class_key, merge_spellings
from foveate.errors import FoveateWarning, InputError

pytestmark = pytest.mark.filterwarnings("error")

PHOTOS = ["images/a 1.jpg", "images/007.png", "images/c.JPG", "images/d.jpg"]
LABELS = ["cat", "dog", "cat", "dog"]
RIGHT = list(zip(PHOTOS, LABELS, strict=True))
UPLOADS = [f"/data/upload/3/0a1b2c3d-{name}" for name in ("a_1.jpg", "007.png", "c.JPG", "d.jpg")]


def write(path, header, *columns):
    rows = (",".join(map(str, row)) for row in zip(*columns, strict=True))
    path.write_text("\n".join([header, *rows]), encoding="utf-8")
    return path


def task(image, *labels, cancelled=False):
    result = [{"type": "choices", "from_name": "animal", "value": {"choices": list(labels)}}]
    return {
        "id": 1,
        "data": {"image": image},
        "annotations": [{"result": result, "was_cancelled": cancelled}],
    }


def write_workbook(path, sheets, merged=""):
    def cell(value):
        text = f'<c t="inlineStr"><is><t>{value}</t></is></c>'
        return text if isinstance(value, str) else f"<c><v>{value}</v></c>"

    with zipfile.ZipFile(path, "w") as book:
        main = (
            '<Relationship Id="w" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/'
        )
        book.writestr(
            "_rels/.rels", f'<Relationships>{main}officeDocument" Target="xl/workbook.xml"/></Relationships>'
        )
        names = "".join(f'<sheet name="{name}" r:id="{name}"/>' for name in sheets)
        book.writestr("xl/workbook.xml", f"<workbook><sheets>{names}</sheets></workbook>")
        links = "".join(
            f'{main.replace("w", name, 1)}worksheet" Target="worksheets/{name}.xml"/>' for name in sheets
        )
        book.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
        for name, rows in sheets.items():
            data = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
            merges = f'<mergeCells><mergeCell ref="{merged}"/></mergeCells>' if merged else ""
            book.writestr(
                f"xl/worksheets/{name}.xml", f"<worksheet><sheetData>{data}</sheetData>{merges}</worksheet>"
            )
    return path


@pytest.fixture
def root(tmp_path):
    touch(tmp_path, *PHOTOS)
    return tmp_path


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ("filename,class", [PHOTOS, LABELS]),
        ("Species,File Name,site", [LABELS, ["a 1.jpg", "007.png", "c.jpg", "d.jpg"], "wxyz"]),
        ("id,breed", [["a 1", "7", "c", "d"], LABELS]),
        (",Datei,Art", [range(4), PHOTOS, LABELS]),
        ("file,filepath,class_id,class_name", [[p[7:] for p in PHOTOS], PHOTOS, "0101", LABELS]),
        ("image,label", [[f"C:\\Users\\me\\{name}" for name in PHOTOS], LABELS]),
        ("image,label", [[f"/data/local-files/?d={p.replace(' ', '%20')}" for p in PHOTOS], LABELS]),
        ("annotation_id,annotator,choice,id,image", [range(4), "1111", LABELS, range(4), UPLOADS]),
        ("filename, cat, dog, Unlabeled", [PHOTOS, [" 1", " 0"] * 2, [" 0", " 1"] * 2, "0000"]),
    ],
)
def test_lists_with_one_reading_are_read_alone_or_in_their_folder(root, header, columns):
    for data in (write(root / "labels.csv", header, *columns), root):
        found = read_dataset(data)
        assert listed(found.train, root) == RIGHT
        assert found.notes[0].startswith(f"Read {root / 'labels.csv'}: photos from the column")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("metadata.jsonl", "\n".join(json.dumps({"file_name": p, "label": label}) for p, label in RIGHT)),
        (
            "min.json",
            json.dumps([{"image": p, "id": 1, "choice": c} for p, c in zip(UPLOADS, LABELS, strict=True)]),
        ),
        ("full.json", json.dumps([*map(task, UPLOADS, LABELS), task(UPLOADS[0], "dog", cancelled=True)])),
    ],
)
def test_json_exports(root, name, text):
    (root / name).write_text(text)
    assert listed(read_dataset(root).train, root) == RIGHT


def test_each_split_may_have_its_own_list(tmp_path):
    for split in ("train", "valid", "test"):
        touch(tmp_path, f"{split}/1.jpg", f"{split}/2.jpg")
        write(tmp_path / split / "_classes.csv", "filename,cat,dog", ["1.jpg", "2.jpg"], "10", "01")
    found = read_dataset(tmp_path)
    assert [entry.label for entry in found.train] == ["cat", "dog"] * 2
    assert listed(found.test, tmp_path) == [("test/1.jpg", "cat"), ("test/2.jpg", "dog")]


def test_a_competition_has_labels_only_for_its_training_photos(tmp_path):
    touch(tmp_path, *(f"{split}_images/{number}.jpg" for split in ("train", "test") for number in "123"))
    (tmp_path / "train_images/3.jpg").unlink()
    write(tmp_path / "train.csv", "id_code,diagnosis", "123", "010")
    write(tmp_path / "test.csv", "id_code", "123")
    write(tmp_path / "sample_submission.csv", "id_code,diagnosis", "123", "000")
    found = read_dataset(tmp_path)
    assert listed(found.train, tmp_path) == [
        ("train_images/1.jpg", "0"),
        ("train_images/2.jpg", "1"),
        ("3", "0"),
    ]
    assert not found.test
    assert found.notes[-1] == f"Left out 3 photos with no label in {tmp_path / 'test_images'}."


def test_splits_come_from_a_column_or_from_the_names_of_lists(root):
    one = write(root / "all.txt", "path,label,split", PHOTOS, LABELS, ["train", "train", "test", "test"])
    write(root / "train.csv", "path,label", PHOTOS[:2], LABELS[:2])
    write(root / "val.csv", "path,label", PHOTOS[2:], LABELS[2:])
    for found in map(read_dataset, (one, root)):
        assert (listed(found.train, root), listed(found.test, root)) == (RIGHT[:2], RIGHT[2:])


def test_columns_can_be_chosen(root):
    data = write(root / "list.csv", "photo,species,category,site", PHOTOS, LABELS, "wxyz", "aabb")
    for source in (data, root):
        with pytest.raises(
            InputError, match=r"species or category.*photo, species, category, site.*--label-column"
        ):
            read_dataset(source)
        found = read_dataset(source, Choices(label_column="Species", group_column="site")).train
        assert (listed(found, root), [entry.group for entry in found]) == (RIGHT, list("aabb"))
    with pytest.raises(InputError, match="no column kind"):
        read_dataset(data, Choices(label_column="kind"))


def test_a_list_beside_class_folders(tmp_path):
    photos = ["cat/1.jpg", "cat/2.jpg", "dog/3.jpg", "dog/4.jpg"]
    touch(tmp_path, *photos)
    write(tmp_path / "answers.csv", "path,label,confidence", photos, "xyxy", "1111")
    write(tmp_path / "numbers.csv", "path,label", photos, "0011")
    assert [entry.label for entry in read_dataset(tmp_path).train] == ["cat", "cat", "dog", "dog"]
    assert [entry.label for entry in read_dataset(tmp_path / "answers.csv").train] == list("xyxy")
    write(tmp_path / "ages.csv", "path,label", photos, ["old", "young"] * 2)
    with pytest.raises(InputError, match=r"two ways.*ages.csv as DATA.*--class-level 1"):
        read_dataset(tmp_path)
    assert len(read_dataset(tmp_path, Choices(class_level=1)).train) == 4


def test_a_label_never_goes_to_another_photo_of_the_same_name(tmp_path):
    touch(tmp_path, "x/1.jpg", "y/1.jpg", "y/2.jpg")
    with pytest.raises(InputError, match="could be"):
        read_dataset(write(tmp_path / "list.csv", "id,label", "12", "ab"))
    for prefix in ("", "/old/"):
        write(tmp_path / "list.csv", "path,label", [f"{prefix}x/1.jpg", f"{prefix}z/2.jpg"], "ab")
        first, second = read_dataset(tmp_path / "list.csv").train
        assert first.path == str(tmp_path / "x/1.jpg")
        assert second.path != str(tmp_path / "y/2.jpg")


def test_blank_and_repeated_rows_are_counted(root):
    a, b, c, d = PHOTOS
    data = write(
        root / "list.csv", "path,label", [a, a, b, c, c, d, d], ["cat", "Cat", "None", "", "nan", *"xy"]
    )
    with pytest.warns(FoveateWarning, match=r"1 photo with more than one label: .*d.jpg \(x, y\)"):
        found = read_dataset(data)
    assert listed(found.train, root) == [(a, "Cat"), (b, "None")]
    for said in ("2 rows with no label", "1 row that repeated", "as one class"):
        assert said in " ".join(found.notes)


def test_names_that_nearly_match_are_pointed_out(root):
    with pytest.warns(FoveateWarning, match="'heron', 'héron' apart"):
        read_dataset(write(root / "list.csv", "path,label", PHOTOS, ["heron", "héron", "A+", "A-"]))


def test_workbooks_read_as_the_sheet_shows(root):
    rows = [["My photos"], ["ID", "Class"], ["a 1", 7.0], [7, ""], ["c", 2.5], ["d", "007"]]
    data = write_workbook(root / "list.xlsx", {"notes": [["By", "me"]], "photos": rows}, merged="B3:B4")
    assert listed(read_dataset(data).train, root) == list(zip(PHOTOS, ["7", "7", "2.5", "007"], strict=True))
    with pytest.raises(InputError, match="sheets old and new"):
        read_dataset(write_workbook(data, {"old": rows, "new": rows}))
    data.write_text("path,label")
    with pytest.raises(InputError, match="cannot read the workbook"):
        read_dataset(data)


@settings(derandomize=True)
@given(st.lists(st.text("aAeé\u0301 \xa0\u200bß", max_size=4)))
def test_names_share_a_spelling_exactly_when_they_share_a_key(names):
    merged = merge_spellings(names)
    assert all((merged[a] == merged[b]) == (class_key(a) == class_key(b)) for a in names for b in names)
    assert merge_spellings(reversed(names)) == merged


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ("Image,Id", [PHOTOS, LABELS]),
        ("filepaths,labels,scientific name", [PHOTOS, LABELS, "wxyz"]),
        (
            "annotation_id,annotator,animal,id,image,lead_time",
            ["1234", "1111", LABELS, "1234", UPLOADS, "5678"],
        ),
    ],
)
def test_the_labels_are_told_from_other_columns(tmp_path, header, columns):
    touch(tmp_path, *PHOTOS)
    assert listed(read_dataset(write(tmp_path / "list.csv", header, *columns)).train, tmp_path) == RIGHT


def test_an_odd_value_does_not_undo_a_column_of_splits(tmp_path):
    touch(tmp_path, *PHOTOS)
    path = write(
        tmp_path / "list.csv", "path,label,split", PHOTOS, LABELS, ["train", "extra", "test", "test"]
    )
    assert listed(read_dataset(path).test, tmp_path) == RIGHT[2:]


def test_the_case_of_a_letter_tells_classes_apart(tmp_path):
    touch(tmp_path, *PHOTOS)
    labels = ["A", "a", "AA", "Aa"]
    with pytest.warns(FoveateWarning, match="apart"):
        found = read_dataset(write(tmp_path / "list.csv", "path,label", PHOTOS, labels))
    assert [entry.label for entry in found.train] == labels


def test_a_far_stray_cell_is_named_before_it_takes_memory(tmp_path):
    with zipfile.ZipFile(tmp_path / "list.xlsx", "w") as book:
        cells = '<c r="XFD900000" s="1"/><c r="ZZ999999" t="s"><v>1</v></c>'
        book.writestr(
            "xl/worksheets/sheet1.xml", f"<worksheet><sheetData><row>{cells}</row></sheetData></worksheet>"
        )
    with pytest.raises(InputError, match="out to ZZ999999"):
        read_dataset(tmp_path / "list.xlsx")

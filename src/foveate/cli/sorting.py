"""predict --sort-into: copies of the photos, in a folder for each class."""

import filecmp
import json
import os
import re
import shutil
import sqlite3
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from foveate.arrays import Array
from foveate.cli.console import note
from foveate.cli.rows import Verdict
from foveate.errors import InputError, warn
from foveate.outputs import SORTED, claim
from foveate.photos.folders import REVIEW, SORTED_MARK, has_photo_suffix
from foveate.photos.inputs import Outcome
from foveate.runtime.files import file_sha256, real_path, replacing, short_hash

_LONGEST_NAME = 50
_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


@contextmanager
def sorting(
    folder: Path, classes: Array, model: str, min_confidence: float, inputs: Sequence[str]
) -> Iterator[Callable[[Outcome[Verdict]], Outcome[Verdict]]]:
    """Claim a folder, and yield what copies a photo into it. `model` is the model's checksum."""
    names = folder_names([str(label) for label in classes.tolist()])
    mark, settings = (
        folder / SORTED_MARK,
        json.dumps({"model": model, "min_confidence": float(min_confidence)}),
    )
    # A folder without the mark may hold anything else too, such as the photos themselves.
    places = [folder] if mark.exists() else [folder / name for name in (*names, REVIEW)]
    roots = {real_path(place) for place in places}
    for path in (real_path(Path(name)) for name in inputs):
        if path == real_path(folder) or roots.intersection((path, *path.parents)):
            raise InputError(f"{folder} holds the photos being classified; sort into another folder")
    with claim(mark, SORTED), closing(sqlite3.connect("")) as index:
        copies = _Copies(places, index)
        if copies.count and mark.exists() and mark.read_text() != settings:
            raise InputError(
                f"{folder} was sorted with another model or --min-confidence, whose answers would be mixed "
                "with these; sort into another folder"
            )
        # The mark keeps a folder from being read as input, so it never goes on one of the user's own.
        to_mark = mark.exists() or not any(_photos_in(folder))
        counts: Counter[str] = Counter()

        def sort(outcome: Outcome[Verdict]) -> Outcome[Verdict]:
            if verdict := outcome.result:
                if to_mark and not counts:
                    with replacing(mark) as partial:
                        partial.write_text(settings)
                unsure = verdict.confidences[0] < min_confidence
                kind = "unfamiliar" if verdict.unfamiliar else "unsure" if unsure else "sorted"
                place = folder / (names[verdict.classes[0]] if kind == "sorted" else f"{REVIEW}/{kind}")
                counts[kind if _copy(Path(outcome.path), place, copies) else "elsewhere"] += 1
            return outcome

        yield sort
    note(
        f"Copied {counts['sorted']} photos into class folders, and {counts['unfamiliar']} "
        f"unfamiliar and {counts['unsure']} unsure ones into {folder / REVIEW}"
    )
    if counts["elsewhere"]:
        warn(f"{counts['elsewhere']} photos were in {folder} already, under another answer, and stay there")


class _Copies:
    """The photos that some folders held at the start, by content. Only those of a wanted size are read."""

    def __init__(self, folders: Sequence[Path], index: sqlite3.Connection) -> None:
        self._index = index
        index.execute("CREATE TABLE files (path, size, digest)")
        files = ((os.fsencode(p), p.stat().st_size) for folder in folders for p in _photos_in(folder))
        self.count = index.executemany("INSERT INTO files VALUES (?, ?, NULL)", files).rowcount
        index.execute("CREATE INDEX by_content ON files (size, digest)")

    def of(self, photo: Path) -> list[Path]:
        size = photo.stat().st_size
        if not self._index.execute("SELECT 1 FROM files WHERE size = ?", (size,)).fetchone():
            return []
        query = "SELECT rowid, path FROM files WHERE size = ? AND digest IS ?"
        for row, path in self._index.execute(query, (size, None)).fetchall():
            digest = file_sha256(Path(os.fsdecode(path)))
            self._index.execute("UPDATE files SET digest = ? WHERE rowid = ?", (digest, row))
        return [Path(os.fsdecode(path)) for _, path in self._index.execute(query, (size, file_sha256(photo)))]


def _copy(photo: Path, place: Path, copies: _Copies) -> bool:
    """See that `place` has a copy, unless another folder has one. No file is moved, changed or replaced."""
    earlier, stem = copies.of(photo), photo.stem[:_LONGEST_NAME]
    here = [copy for copy in earlier if place.exists() and copy.parent.samefile(place)]
    if earlier and not here:
        return False
    if any(re.fullmatch(rf"{re.escape(stem)}-[0-9a-f]{{12}}", copy.stem) for copy in here):
        return True
    place.mkdir(parents=True, exist_ok=True)
    target = place / photo.name
    while os.path.lexists(target):
        if target.is_file() and filecmp.cmp(target, photo, shallow=False):
            return True
        target = place / f"{stem}-{short_hash(f'{file_sha256(photo)} {target.name}')}{photo.suffix}"
    with replacing(target, durable=False, like=photo) as partial:
        shutil.copyfile(photo, partial)
        os.utime(partial, ns=(photo.stat().st_atime_ns, photo.stat().st_mtime_ns))
    return True


def _photos_in(folder: Path) -> Iterator[Path]:
    return (p for p in folder.rglob("[!.]*") if has_photo_suffix(p) and p.is_file())


def folder_names(labels: list[str]) -> list[str]:
    """A name for each label that stays inside its folder, and apart from the others, on any file system."""

    def key(name: str) -> str:
        return unicodedata.normalize("NFC", name).casefold()

    uses, names = Counter(map(key, [*labels, REVIEW])), []
    for label in labels:
        name = re.sub(r'[\x00-\x1f\x7f<>:"/\\|?*]|^[. ]|[. ]$', "_", label)[:_LONGEST_NAME]
        as_it_is = name == label != "" and uses[key(label)] == 1 and not _RESERVED.fullmatch(name)
        names.append(name if as_it_is else f"{name.replace('.', '_')}-{short_hash(label)}")
    return names

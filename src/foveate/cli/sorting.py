"""predict --sort-into: copies of the photos, in a folder for each class."""

import filecmp
import os
import re
import shutil
import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from foveate.data.files import prepare_folder, replacing, short_hash
from foveate.errors import InputError
from foveate.recipes.model import Answer

REVIEW = "_review"

_LONGEST_NAME = 50
_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


class Sorter:
    """Never moves, changes or replaces a file. Sorting the same photo again makes no second copy."""

    def __init__(
        self, folder: Path, classes: Sequence[object], min_confidence: float, inputs: Sequence[str]
    ) -> None:
        if any(Path(name).resolve() == folder.resolve() for name in inputs):
            raise InputError(
                f"{folder} is the folder being classified; sort into another, or into a subfolder"
            )
        prepare_folder(folder)
        self._folder, self._min_confidence = folder, min_confidence
        self._names = folder_names([str(label) for label in classes])
        self.counts: Counter[str] = Counter()

    def sort(self, photo: Path, answer: Answer) -> None:
        unsure = answer.probabilities.max() < self._min_confidence
        kind = "unfamiliar" if answer.unfamiliar else "unsure" if unsure else "sorted"
        folder = self._folder / (
            self._names[answer.scores.argmax()] if kind == "sorted" else f"{REVIEW}/{kind}"
        )
        folder.mkdir(parents=True, exist_ok=True)
        self.counts[kind] += 1
        target = folder / photo.name
        while os.path.lexists(target):
            if _is_copy(target, photo):
                return
            tag = short_hash(f"{photo.absolute()} {target.name}")
            target = folder / f"{photo.stem[:_LONGEST_NAME]}-{tag}{photo.suffix}"
        with replacing(target, durable=False) as partial:
            shutil.copyfile(photo, partial)
            os.utime(partial, ns=(photo.stat().st_atime_ns, photo.stat().st_mtime_ns))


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


def _is_copy(target: Path, photo: Path) -> bool:
    """Some file systems keep times only to two seconds."""
    rounded = target.is_file() and target.stat().st_mtime % 1 == 0
    alike = target.is_file() and abs(target.stat().st_mtime - photo.stat().st_mtime) <= (
        2 if rounded else 1e-6
    )
    return alike and filecmp.cmp(target, photo, shallow=False)

"""Finding the files that a list names."""

import itertools
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote

from foveate.datasets.labels import class_key
from foveate.datasets.names import TEST, TRAIN, split_of
from foveate.errors import InputError
from foveate.photos.folders import Walk, refuse_stream

_URL = re.compile(r"[a-z][a-z0-9]+://|/data/(?:upload|local-files)/")
_UPLOAD = re.compile(r"(?:.*/data/|^)upload/(?:\d+/)?([0-9a-f]{8}-)?([^/]+)")
_MOST_SEARCHED = 1_000_000

Parts = tuple[str, ...]


def locate(names: Sequence[str], hints: Sequence[tuple[str, str]], folder: Path, source: str) -> list[str]:
    """The path of each name, given with its label and split.

    Names are relative to the folder. Only if none is there are they looked for below it, so that a
    deleted photo's label never goes to another of the same name.
    """
    paths = [_as_written(name, folder) for name in names]
    missing = list(itertools.filterfalse(os.path.isfile, paths))
    for path in missing:
        refuse_stream(path)
    if not missing or len(missing) < len(paths):
        return paths
    uploaded = any(map(_UPLOAD.fullmatch, names))
    wanted = [_forms(name, uploaded) for name in names]
    files = _index(folder, {form[-1] for forms in wanted for form in forms}, uploaded)
    one_folder = len({forms[0][:-1] for forms in wanted}) == 1
    has_train = any(_split(parts) == TRAIN for found in files.values() for parts, _ in found)
    for index, (forms, (label, split)) in enumerate(zip(wanted, hints, strict=True)):
        form = next((form for form in forms if form[-1] in files), forms[0])
        scored = [(_overlap(form, parts), parts, path) for parts, path in files.get(form[-1], ())]
        found = [
            ((overlap, class_key(label) in parts[:-1], _split(parts) == (split or TRAIN)), path)
            for overlap, parts, path in scored
            if (one_folder or overlap >= min(2, len(form), len(parts)))
            and not (has_train and split == TRAIN and _split(parts) == TEST)
        ]
        top = max((rank for rank, _ in found), default=None)
        best = [path for rank, path in found if rank == top]
        if len(best) > 1:
            raise InputError(
                f"{names[index]} in {source} could be {best[0]} or {best[1]}; write whole paths in the list, "
                "or put it beside its photos"
            )
        paths[index] = best[0] if best else paths[index]
    return paths


def _as_written(name: str, folder: Path) -> str:
    """Lists travel between systems that differ in their slashes and in how they store accents."""
    portable = name.replace("\\", "/")
    spellings = (name, portable, *(unicodedata.normalize(form, portable) for form in ("NFC", "NFD")))
    paths = (str(folder / spelling) for spelling in dict.fromkeys(spellings))
    return next(filter(os.path.exists, paths), str(folder / name))


def _key(name: str, uploaded: bool) -> str:
    """Spreadsheets drop a number's leading zeros, and Label Studio a name's spaces and punctuation."""
    key = class_key(name)
    if uploaded:
        return re.sub(r"[^\w.-]", "", key.replace(" ", "_"))
    return key.lstrip("0") or "0" if key.isdigit() else key


def _forms(name: str, uploaded: bool) -> list[Parts]:
    """The parts of a name. Label Studio's copy of a photo has a prefix that the original lacks."""
    if upload := _UPLOAD.fullmatch(name):
        return [(_key(unquote(file), True),) for file in ((upload[1] or "") + upload[2], upload[2])]
    if _URL.match(name):
        name = unquote(name.partition("?d=")[2] or name.partition("?")[0])
    *folders, file = re.split(r"[/\\]+", name)
    return [(*(class_key(part) for part in folders if part != "."), _key(file, uploaded))]


def _index(folder: Path, wanted: set[str], uploaded: bool) -> dict[str, list[tuple[Parts, str]]]:
    """The photos below a folder whose names, with or without the suffix, are wanted."""
    files = defaultdict(list)
    for found in itertools.islice(Walk().photos(folder), _MOST_SEARCHED):
        path = Path(found)
        for key in wanted.intersection(_key(name, uploaded) for name in (path.name, path.stem)):
            files[key].append(((*map(class_key, path.parent.relative_to(folder).parts), key), str(path)))
    return dict(files)


def _overlap(first: Parts, second: Parts) -> int:
    """How many of their last parts are the same."""
    return sum(itertools.takewhile(bool, map(str.__eq__, reversed(first), reversed(second))))


def _split(parts: Parts) -> str:
    return next(filter(None, map(split_of, parts[:-1])), "")

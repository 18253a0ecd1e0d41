"""foveate attend"""

import json
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from foveate.cli.console import say
from foveate.datasets.examples import sample_of
from foveate.errors import InputError, SettingError, warn
from foveate.models.model_file import load_model
from foveate.outputs import ATTENTION, check_reach, claim
from foveate.photos.folders import photos_under
from foveate.photos.inputs import InputPhotos
from foveate.photos.photo import Photo
from foveate.photos.pool import Pool
from foveate.report.pictures import overlay
from foveate.runtime.blas import serial_blas
from foveate.runtime.cache import Cache
from foveate.runtime.files import growing, prepare_folder, replacing, short_hash
from foveate.steps.filter import Filter
from foveate.training.methods import make_filter
from foveate.training.options import Options
from foveate.vision.attention import Attention
from foveate.vision.resampling import resize_nearest

_KINDS = {"mask": ".png", "crop": ".jpg", "overlay": ".jpg"}
_OWN_NAME = re.compile(r"-[0-9a-f]{12}\.(png|jpg)$")


def run_attend(
    inputs: list[str],
    output: Path,
    filter: str | None,
    sigma: float | None,
    model: Path | None,
    cluster: str | None,
    pool: Pool,
    cache: Path | None,
    seed: int,
) -> None:
    folders = [output / f"{kind}s" for kind in _KINDS]
    chosen = load_model(model) if model else _named_filter(filter, sigma)
    photos = InputPhotos(inputs, skip=folders)
    index, done = output / "attention.jsonl", 0
    with claim(index, ATTENTION):
        check_reach(index, _photos_in(index), inputs)
        for folder in folders:
            # Beside an index, these folders are no longer searched for photos.
            if (
                folder.is_dir()
                and not index.exists()
                and not all(map(_OWN_NAME.search, photos_under(folder)))
            ):
                raise InputError(f"{folder} holds photos that attend did not write; choose another folder")
            prepare_folder(folder)
        learns = isinstance(chosen, Filter) and chosen.learns
        if learns or not cluster:
            chosen.prepare()
        if isinstance(chosen, Filter) and learns:
            with serial_blas():
                chosen = chosen.fit_unsupervised(sample_of(photos, pool, Cache(cache), seed), pool, seed)
        draw = partial(_draw, attend=chosen.attend, output=output.absolute())
        outcomes = photos.map(draw, pool, "Looking", cluster, cache=cache, writes_in=folders)
        with growing(index) as file, closing(outcomes):
            for path, _, row, _ in outcomes:
                if row:
                    done += 1
                    print(json.dumps({"path": path} | row), file=file, flush=True)
                    if row["fell_back"]:
                        warn(f"found no object in {path}, so the whole photo is used")
    say(f"Wrote a mask, a crop and an overlay for {done} of {photos.count} photos; see {index}")


def _photos_in(index: Path) -> Iterator[str]:
    with suppress(FileNotFoundError), index.open("rb") as file:
        for line in file:
            with suppress(ValueError, LookupError):  # a line that was cut off
                yield json.loads(line)["path"]


def _named_filter(name: str | None, sigma: float | None) -> Filter:
    if name == "auto":
        raise SettingError("auto chooses by labels, which attend has none of; train, then use --model")
    if sigma is not None and name not in (None, "signature"):
        raise SettingError(f"the filter {name} has no use for --sigma; use --filter signature")
    return make_filter(Options(filter=name or ("autoblur" if sigma is None else "signature"), sigma=sigma))


def _draw(photo: Photo, attend: Callable[[Photo], Attention], output: Path) -> dict[str, Any]:
    attention, source = attend(photo), Path(str(photo.source))
    # The hash keeps apart photos of the same name in different folders.
    name = re.sub(r"[^\w-]", "_", source.stem)[:48].lstrip("-")
    name += f"-{short_hash(source)}"
    files = {kind: f"{kind}s/{name}{suffix}" for kind, suffix in _KINDS.items()}
    mask = resize_nearest(attention.mask_grid * np.uint8(255), attention.size)
    _save(Image.fromarray(mask), output / files["mask"], source, "PNG", compress_type=zlib.Z_RLE)
    _save(Image.fromarray(photo.read(box=attention.box)), output / files["crop"], source, "JPEG", quality=92)
    _save(overlay(photo, attention), output / files["overlay"], source, "JPEG", quality=85)
    return {"box": attention.box, **files, "fell_back": attention.fell_back}


def _save(picture: Image.Image, path: Path, source: Path, format: str, **options: int) -> None:
    with replacing(path, durable=False, like=source) as unfinished:
        picture.save(unfinished, format, **options)

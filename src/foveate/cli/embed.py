"""foveate embed"""

import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np

from foveate.cli.console import note
from foveate.datasets.examples import sample_of
from foveate.features.files import embed_files
from foveate.outputs import FEATURES, FEATURES_MARK, check_reach, claim
from foveate.photos.inputs import InputPhotos
from foveate.photos.pool import Pool
from foveate.runtime.cache import Cache
from foveate.runtime.files import replacing
from foveate.training.methods import make_view
from foveate.training.options import Options


def run_embed(
    inputs: list[str],
    output: Path,
    options: Options,
    cluster: str | None,
    pool: Pool,
    cache: Path | None,
    seed: int,
) -> None:
    view = make_view(options)
    with claim(output, FEATURES):
        photos = InputPhotos(inputs)
        check_reach(output, _photos_in(output), inputs)
        if view.filter.learns:
            view = view.fit(sample_of(photos, pool, Cache(cache), seed), pool, seed)
        paths, features = embed_files(view, photos, pool, cache, cluster)
        with replacing(output) as partial, partial.open("wb") as file, zipfile.ZipFile(file, "w") as archive:
            for name, array in {"paths": np.array(paths), "features": features}.items():
                member = zipfile.ZipInfo(f"{name}.npy")
                member.extra = FEATURES_MARK
                with archive.open(member, "w", force_zip64=True) as stream:
                    np.save(stream, array)
    note(f"Wrote {features.shape[1]:,} features for each of {len(paths):,} photos to {output}")


def _photos_in(earlier: Path) -> list[str]:
    if earlier.is_file():
        with suppress(zipfile.BadZipFile), earlier.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            return list(archive["paths"])
    return []

"""foveate predict"""

import os
import sys
from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple

from foveate.cli.console import note
from foveate.cli.inputs import InputPhotos
from foveate.cli.parameters import RowFormat
from foveate.cli.resume import Output
from foveate.cli.rows import Rows
from foveate.cli.sorting import REVIEW, Sorter
from foveate.data import outputs
from foveate.data.run import Run
from foveate.errors import SettingError
from foveate.recipes.model_file import checksum_of, load_model

_FORMATS = {".csv": RowFormat.CSV, ".jsonl": RowFormat.JSONL}


class Wanted(NamedTuple):
    """What to do with the answers."""

    format: RowFormat | None
    file: Path | None
    resume: bool
    top: int
    sort_into: Path | None
    min_confidence: float | None


def run_predict(model_file: Path, inputs: list[str], wanted: Wanted, cluster: str | None, run: Run) -> None:
    format = wanted.format or _FORMATS.get(wanted.file.suffix.lower() if wanted.file else "", RowFormat.TABLE)
    with outputs.claim(wanted.file, getattr(outputs, format.name)):
        _predict(model_file, inputs, wanted, cluster, run)


def _predict(model_file: Path, inputs: list[str], wanted: Wanted, cluster: str | None, run: Run) -> None:
    if wanted.resume and not wanted.file:
        raise SettingError("--resume goes on with a file; name it with -o")
    if wanted.min_confidence is not None and not wanted.sort_into:
        raise SettingError("--min-confidence sets photos apart when sorting; add --sort-into")
    model, photos = (
        load_model(model_file),
        InputPhotos(inputs, skip=[wanted.sort_into] if wanted.sort_into else []),
    )
    format = wanted.format or _FORMATS.get(wanted.file.suffix.lower() if wanted.file else "", RowFormat.TABLE)
    rows = Rows(format, model.classes, wanted.top, terminal=not wanted.file and sys.stdout.isatty())
    output = sorter = None
    if wanted.file:
        settings = {"model": checksum_of(model_file), "format": format, "top": wanted.top}
        output = Output(wanted.file, settings, resume=wanted.resume)
    if wanted.sort_into:
        sorter = Sorter(wanted.sort_into, model.classes.tolist(), wanted.min_confidence or 0, inputs)
    header = "" if output and output.length else rows.header()
    with ExitStack() as stack:
        file = stack.enter_context(output.open()) if output else None
        results = photos.map(model.answer, run, "Classifying", cluster, done=output.done if output else ())
        for path, answer, error in stack.enter_context(closing(results)):
            if sorter and answer:  # before its row, so that a resumed run misses no copy
                sorter.sort(Path(path), answer)
            try:  # the header is held back, so that a model that cannot run prints nothing
                print(header + rows.line(path, answer, error), end="", file=file, flush=True)
            except BrokenPipeError:  # the reader, such as head, has all that it wants
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
                if not sorter:
                    return
            header = ""
    if sorter and wanted.sort_into:
        note(
            f"Copied {sorter.counts['sorted']} photos into class folders, and {sorter.counts['unfamiliar']} "
            f"unfamiliar and {sorter.counts['unsure']} unsure ones into {wanted.sort_into / REVIEW}"
        )

"""foveate predict"""

import sys
from collections.abc import Iterable
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import NamedTuple, TextIO

from foveate import outputs
from foveate.cli.console import emit
from foveate.cli.parameters import RowFormat
from foveate.cli.resume import Settings, row_file
from foveate.cli.rows import Rows, Verdict, verdict_of
from foveate.cli.sorting import sorting
from foveate.errors import SettingError
from foveate.models.model_file import load_model
from foveate.photos.inputs import InputPhotos, Outcome
from foveate.photos.pool import Pool
from foveate.runtime.files import file_sha256, is_descriptor, is_stream, open_text

_KINDS = {RowFormat.TABLE: outputs.TABLE, RowFormat.CSV: outputs.CSV, RowFormat.JSONL: outputs.JSONL}


class Wanted(NamedTuple):
    """What to do with the answers."""

    format: RowFormat | None
    file: Path | None
    resume: bool
    top: int
    sort_into: Path | None
    min_confidence: float | None


def run_predict(
    model_file: Path, inputs: list[str], wanted: Wanted, cluster: str | None, pool: Pool, cache: Path | None
) -> None:
    file = wanted.file if wanted.file and not (is_stream(wanted.file) or is_descriptor(wanted.file)) else None
    suffix = wanted.file.suffix.lower() if wanted.file else ""
    format = wanted.format or next((f for f in _KINDS if suffix in _KINDS[f].suffixes), RowFormat.TABLE)
    if wanted.resume and (not file or format == RowFormat.TABLE):
        raise SettingError("--resume needs a file of CSV or JSON Lines; add -o FILE.csv, or --format csv")
    if wanted.min_confidence is not None and not wanted.sort_into:
        raise SettingError("--min-confidence sets photos apart when sorting; add --sort-into")
    model, checksum = load_model(model_file), file_sha256(model_file)
    with ExitStack() as stack:
        stack.enter_context(outputs.claim(file, _KINDS[format]))
        rows = Rows(format, model.classes, wanted.top, terminal=not file and sys.stdout.isatty())
        photos = InputPhotos(inputs, skip=[wanted.sort_into] if wanted.sort_into else [])
        output = sort = None
        if file:
            settings = Settings(checksum, format, wanted.top, str(wanted.sort_into or ""))
            output = stack.enter_context(row_file(file, settings))
            output.check_reach(inputs)
            if wanted.resume:
                output.resume(photos)
        if wanted.sort_into:
            sorter = sorting(wanted.sort_into, model.classes, checksum, wanted.min_confidence or 0, inputs)
            sort = stack.enter_context(sorter)
        if not cluster:
            model.prepare()
        judge = partial(verdict_of, model=model, top=wanted.top)
        results = photos.map(
            judge, pool, "Classifying", cluster, cache=cache, recall=output.recall if output else None
        )
        outcomes: Iterable[Outcome[Verdict]] = stack.enter_context(closing(results))
        if sort:
            outcomes = map(sort, outcomes)
        if output:
            with output.writing(rows.header()) as write:
                for outcome in outcomes:
                    write(outcome, rows.line(outcome))
        else:
            stream = stack.enter_context(open_text(wanted.file)) if wanted.file else sys.stdout
            _stream(rows, outcomes, stream, to_the_end=bool(sort))


def _stream(rows: Rows, outcomes: Iterable[Outcome[Verdict]], stream: TextIO, *, to_the_end: bool) -> None:
    header = rows.header()  # held back, so that a model that cannot run prints nothing
    for outcome in outcomes:
        if not emit(header + rows.line(outcome), stream) and not to_the_end:
            return
        header = ""

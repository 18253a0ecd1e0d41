"""foveate predict"""

import os
import sys
from contextlib import ExitStack
from pathlib import Path

from foveate.cli.files import InputPhotos, prepare_output
from foveate.cli.parameters import RowFormat
from foveate.cli.rows import Rows
from foveate.data.files import replacing
from foveate.data.run import Run
from foveate.recipes.model_file import load_model

_FORMATS = {".csv": RowFormat.CSV, ".jsonl": RowFormat.JSONL}


def run_predict(
    model_file: Path, inputs: list[str], format: RowFormat | None, output: Path | None, top: int, run: Run
) -> None:
    model, photos = load_model(model_file), InputPhotos(inputs)
    format = format or _FORMATS.get(output.suffix.lower() if output else "", RowFormat.TABLE)
    rows = Rows(format, model.classes, top, terminal=not output and sys.stdout.isatty())
    with ExitStack() as stack:
        file = None
        if output:
            prepare_output(output, model_file, *map(Path, inputs))
            partial = stack.enter_context(replacing(output))
            file = stack.enter_context(
                partial.open("w", encoding="utf-8", errors="surrogateescape", newline="")
            )
        header = rows.header()  # held back, so that a model that cannot run prints nothing
        for result in photos.map(model.answer, run, "Classifying"):
            try:
                print(header + rows.line(*result), end="", file=file, flush=file is None)
            except BrokenPipeError:  # the reader, such as head, has all that it wants
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
                return
            header = ""

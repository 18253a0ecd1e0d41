"""foveate reproduce"""

import re
from pathlib import Path

from foveate.cli.console import note, say, say_json
from foveate.cli.parameters import TableFormat
from foveate.datasets.dataset import read_dataset
from foveate.errors import SettingError
from foveate.evaluation.paper_tables import TABLES
from foveate.evaluation.reproduce import Cell, reproduce
from foveate.photos.pool import Pool
from foveate.report.text import columns, plain, plus_minus
from foveate.runtime.cache import Cache


def run_reproduce(
    name: str,
    sets: list[Path],
    format: TableFormat,
    controls: bool,
    repeats: int | None,
    pool: Pool,
    cache: Cache,
    seed: int,
) -> None:
    if name not in TABLES:
        raise SettingError(f"unknown table {name!r}; use {', '.join(TABLES)}")
    table, cells = TABLES[name], []
    for data in sets:  # a mistake in the last set must not cost the hours that the first takes
        read_dataset(data)
    for data in dict.fromkeys(sets):
        for cell in reproduce(table, data, pool, cache, seed, controls=controls, repeats=repeats):
            cells.append(cell)
            note(f"{cell.row}, {cell.column}: {plus_minus(cell.mean, cell.sd)}")
    metric = "average_precision" if table.by_class else "balanced_accuracy"
    if format == TableFormat.JSON:
        results = [cell._asdict() for cell in cells]
        say_json({"table": name, "title": table.title, "metric": metric, "results": results})
        return
    rows = _rows(cells)
    caption = (
        f"{table.title}. {metric.replace('_', ' ').capitalize()} in per cent: "
        f"mean ± deviation of {repeats or table.repeats} splits."
    )
    for line in (caption, "", *(_markdown(rows) if format == TableFormat.MARKDOWN else columns(rows))):
        say(line)


def _rows(cells: list[Cell]) -> list[list[str]]:
    """Our row for each set or class, with the published one below it."""
    rows = [["", *dict.fromkeys(cell.column for cell in cells)]]
    for key in dict.fromkeys((cell.data, cell.row) for cell in cells):
        row = [cell for cell in cells if (cell.data, cell.row) == key]
        rows.append([key[1], *(plus_minus(cell.mean, cell.sd) for cell in row)])
        if row[0].published:
            published = (plus_minus(c.published, c.published_sd) if c.published else "" for c in row)
            rows.append([f"{key[1]}, published", *published])
    return rows


def _markdown(rows: list[list[str]]) -> list[str]:
    escaped = [[re.sub(r"([\\`*|<\[&~]|\b_|_\b)", r"\\\1", plain(text)) for text in row] for row in rows]
    lines = [f"| {' | '.join(row)} |" for row in escaped]
    return [lines[0], "|---" + "|--:" * (len(rows[0]) - 1) + "|", *lines[1:]]

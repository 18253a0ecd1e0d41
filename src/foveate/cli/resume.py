"""predict's output file, and the journal beside it that says what foveate wrote there.

The journal has a line of settings for each run, and then an entry for each row. It only grows until a run
is done, and then keeps that run alone. A resumed run writes every row again, from the answers in the
journal, so it ends as an uninterrupted one does. A row that the journal lacks is the user's.
"""

import json
import os
import shutil
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from foveate.cli.parameters import RowFormat
from foveate.cli.rows import Verdict, gist_of, gists_in
from foveate.errors import InputError
from foveate.outputs import JOURNAL, check_reach, claim, out_of_reach
from foveate.photos.inputs import Outcome, is_few
from foveate.runtime.files import create_like, growing, replacing

_ADVICE = "leave out --resume to start again, or choose another file"


class Settings(NamedTuple):
    model: str
    format: RowFormat
    top: int
    sort_into: str


@contextmanager
def row_file(path: Path, settings: Settings) -> Iterator["RowFile"]:
    journal = path.with_name(f"{path.name}.resume")
    # A nameless database lies in a temporary file, so any number of rows fit in memory.
    with claim(journal, JOURNAL), closing(sqlite3.connect("")) as index:
        yield RowFile(path, journal, settings, index)


class RowFile:
    def __init__(self, path: Path, journal: Path, settings: Settings, index: sqlite3.Connection) -> None:
        self._path, self._journal, self._settings, self._index = path, journal, settings, index
        self._began: dict[str, Any] = {}
        self._resumed = False
        index.execute("CREATE TABLE written (path, gist, PRIMARY KEY (path, gist)) WITHOUT ROWID")
        index.execute("CREATE TABLE answers (path PRIMARY KEY, stamp, verdict, listed)")
        if self._read_journal() == 1 and path.exists() and path.stat().st_mtime <= journal.stat().st_mtime:
            self._adopt()
        # Rows without a record may be replaced only by the same answers.
        index.execute("CREATE TABLE unrecorded (path, gist, PRIMARY KEY (path, gist)) WITHOUT ROWID")
        for photo, gist in self._foreign_rows():
            if self._has_answered(photo):
                raise self._changed()
            index.execute("REPLACE INTO unrecorded VALUES (?, ?)", (_key(photo), gist))

    def check_reach(self, inputs: Iterable[str]) -> None:
        if self._path.exists():
            answered = self._index.execute("SELECT DISTINCT path FROM written")
            check_reach(self._path, (os.fsdecode(path) for (path,) in answered), inputs)

    def resume(self, photos: Iterable[str]) -> None:
        """Let `recall` give the earlier answers, or refuse if they are another job's."""
        if not self._path.exists() or not self._path.stat().st_size:
            return
        if not self._began:
            raise InputError(f"no record says which model began {self._path}; {_ADVICE}")
        for name in ("model", "format", "top"):
            if self._began.get(name) != getattr(self._settings, name):
                what = "a different model" if name == "model" else f"a run with a different --{name}"
                raise InputError(f"{what} began {self._path}; {_ADVICE}")
        self._index.executemany("UPDATE answers SET listed = 1 WHERE path = ?", zip(map(_key, photos)))
        total, listed = self._index.execute("SELECT count(*), count(listed) FROM answers").fetchone()
        if not is_few(total - listed, total):
            raise InputError(
                f"{self._path} has rows for {total - listed} photos that are not in INPUT now; "
                f"bring them back, {_ADVICE}"
            )
        self._resumed = True

    def recall(self, photo: str, stamp: str | None) -> Verdict | None:
        """The earlier answer, if the run is resumed and the photo's file is as it was."""
        query = "SELECT verdict FROM answers WHERE path = ? AND stamp = ?"
        found = self._resumed and self._index.execute(query, (_key(photo), stamp)).fetchone()
        return Verdict(*json.loads(found[0])) if found else None

    @contextmanager
    def writing(self, header: str) -> Iterator[Callable[[Outcome[Verdict], str], None]]:
        """Yield what writes a photo's row. An earlier file is replaced once the block has succeeded."""
        start = self._journal.stat().st_size if self._journal.exists() else 0
        is_table, journal = self._settings.format == RowFormat.TABLE, None
        dropped = self._began.get("sort_into") if self._resumed and not self._settings.sort_into else None
        settings = self._settings._replace(sort_into=dropped or self._settings.sort_into)
        with growing(self._path) as file, ExitStack() as stack:

            def write(outcome: Outcome[Verdict], row: str) -> None:
                nonlocal header, journal
                if outcome.stamp is None and self._has_answered(outcome.path):
                    raise out_of_reach(self._path, outcome.path)
                if dropped and outcome.result and not self.recall(outcome.path, outcome.stamp):
                    raise InputError(f"the run that began {self._path} had --sort-into {dropped}; add that")
                gist = None if is_table else gist_of(row, self._settings.format)
                query = "SELECT 1 FROM unrecorded WHERE path = ? AND gist IS NOT ?"
                if self._index.execute(query, (_key(outcome.path), gist)).fetchone():
                    raise self._changed()
                if not is_table:
                    if not journal:
                        create_like(self._journal, self._path, exactly=True)
                        journal = stack.enter_context(self._journal.open("a", 1, "ascii"))
                        # A line of its own, even if the last run was cut off within one.
                        journal.write("\n" + _line(settings._asdict() | {"resumed": self._resumed}))
                    journal.write(_line([outcome.path, gist, outcome.stamp, outcome.result]))
                    self._vouch(outcome.path, gist)
                print(header + row, end="", file=file, flush=True)
                header = ""

            yield write
            if next(self._foreign_rows(), None) is not None:
                raise self._changed()
        if is_table:
            self._journal.unlink(missing_ok=True)
        elif start:
            with (
                replacing(self._journal) as partial,
                self._journal.open("rb") as old,
                partial.open("wb") as new,
            ):
                old.seek(start)
                shutil.copyfileobj(old, new)

    def _read_journal(self) -> int:
        """Returns the number of its lines."""
        count = 0
        with suppress(FileNotFoundError), self._journal.open("rb") as file:
            for line in file:
                count += 1
                with suppress(ValueError, TypeError):  # a line that was cut off
                    self._take(json.loads(line))
        return count

    def _take(self, entry: Any) -> None:
        if isinstance(entry, dict):
            self._began = entry
            if not entry.get("resumed"):
                self._index.execute("DELETE FROM answers")
            return
        photo, gist, stamp, verdict = entry
        self._vouch(photo, gist)
        if verdict:
            answer = _key(photo), stamp, json.dumps(verdict)
            self._index.execute("REPLACE INTO answers VALUES (?, ?, ?, NULL)", answer)

    def _adopt(self) -> None:
        """A journal of settings alone vouches for a file that has not changed since."""
        with self._journal.open("a", encoding="ascii") as journal:
            for photo, gist in gists_in(self._path):
                journal.write(_line([photo, gist, None, None]))
                self._vouch(photo, gist)

    def _vouch(self, photo: str, gist: str | None) -> None:
        if gist:
            self._index.execute("REPLACE INTO written VALUES (?, ?)", (_key(photo), gist))

    def _has_answered(self, photo: str) -> bool:
        return bool(self._index.execute("SELECT 1 FROM written WHERE path = ?", (_key(photo),)).fetchone())

    def _foreign_rows(self) -> Iterator[tuple[str, str]]:
        """The photo and gist of each row in the file that says what no run in the journal has said."""
        query = "SELECT 1 FROM written WHERE path = ? AND gist = ?"
        for photo, gist in gists_in(self._path):
            if gist and not self._index.execute(query, (_key(photo), gist)).fetchone():
                yield photo, gist

    def _changed(self) -> InputError:
        return InputError(
            f"{self._path} has labels that foveate has no record of writing, so they may be yours; "
            "choose another output, or move that file away"
        )


def _line(entry: Any) -> str:
    return json.dumps(entry) + "\n"


def _key(photo: str) -> bytes:
    return os.fsencode(os.path.abspath(photo))  # noqa: PTH100 (links stay apart, and no file is touched)

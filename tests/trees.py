"""Folders of empty files, for tests of what is found where."""

from pathlib import Path


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def listed(entries, root):
    return [(Path(entry.path).relative_to(root).as_posix(), entry.label) for entry in entries]

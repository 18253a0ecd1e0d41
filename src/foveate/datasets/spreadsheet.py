"""Keeping text as text in CSV files that a spreadsheet may open."""

import re

# Apostrophes are part of the pattern so that text which already begins with one comes back whole.
_FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r])")


def protect(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def unprotect(cell: str) -> str:
    """Undo `protect`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell

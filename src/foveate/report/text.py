"""Setting text and figures for people to read. Importing this loads nothing heavy."""


def plain(text: str) -> str:
    """Spell out the characters in a user's text that a terminal would obey, or that cannot be seen."""
    return "".join(c if c.isprintable() or c in "\u00a0\u200c\u200d\u3000" else ascii(c)[1:-1] for c in text)


def columns(rows: list[list[str]], left: int = 1) -> list[str]:
    """The lines of a table whose first `left` columns are set left, and the others right."""
    rows = [[plain(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    formats = [f"{'<' if index < left else '>'}{width}" for index, width in enumerate(widths)]
    return ["  ".join(map(format, row, formats)).rstrip() for row in rows]


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def plus_minus(mean: float, deviation: float | None) -> str:
    """A fraction and its deviation, in per cent."""
    return f"{100 * mean:.1f}" + ("" if deviation is None else f" ± {100 * deviation:.1f}")


def points(difference: float, interval: tuple[float, float]) -> str:
    """A difference in accuracy, and whether it is more than luck."""
    low, high = (f"{100 * end:+.1f}" for end in interval)
    doubt = ", so it may be chance" if interval[0] <= 0 <= interval[1] else ""
    return f"{100 * difference:+.1f} points (95% interval {low} to {high}{doubt})"

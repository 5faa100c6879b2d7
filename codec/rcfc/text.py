"""Text for people to read: users' words made harmless, counts and aligned tables."""

import re
from collections.abc import Iterable, Sequence

# Control characters, line separators, and the marks that reverse the direction of writing.
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def visible(text: str) -> str:
    """Spell out each character that a terminal would obey, as in \\x1b and \\n."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


def table(rows: Iterable[Sequence[object]], align: str = "") -> list[str]:
    """Lay rows of equal length out in columns, and return the lines.

    `align` has "<" for left or ">" for right for each column. Columns beyond it are set left.
    """
    cells = [[visible(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    formats = [f"{align[i : i + 1] or '<'}{width}" for i, width in enumerate(widths)]
    return ["  ".join(map(format, row, formats)).rstrip() for row in cells]

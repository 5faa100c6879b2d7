"""A contact sheet: each query beside its hits, in grey as the codec sees them."""

from collections.abc import Sequence
from functools import cache
from io import BytesIO
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont, ImageOps

from rcfc.errors import InputError
from rcfc.outputs import write_picture
from rcfc.photos import PHOTO_SUFFIXES, read_grey
from rcfc.search.hits import Hit

MAX_QUERIES = 20
MAX_HITS = 20

_HITS_PER_ROW = 5
_PICTURE = (200, 150)
_MARGIN = 10
_LINE = 16
_CELL = (_PICTURE[0] + _MARGIN, _PICTURE[1] + 2 * _LINE + 2 * _MARGIN)
_QUERY_COLOUR, _MATCH_COLOUR, _EMPTY_COLOUR = "#0072b2", "#009e73", "#eeeeee"


def write_sheet(path: Path, results: Sequence[tuple[Path, Sequence[Hit]]]) -> None:
    """Write a PNG of the first queries and their first hits."""
    cells: list[tuple[int, int, Path, str, str | None]] = []
    row = 0
    for query, hits in results[:MAX_QUERIES]:
        cells.append((0, row, query, "query", _QUERY_COLOUR))
        for place, hit in enumerate(hits[:MAX_HITS]):
            down, across = divmod(place, _HITS_PER_ROW)
            caption = f"{place + 1}.  {hit.score:.4f}  {hit.verdict}"
            colour = _MATCH_COLOUR if hit.match else None
            cells.append((1 + across, row + down, Path(hit.label), caption, colour))
        row = cells[-1][1] + 1
    size = (_MARGIN + (1 + _HITS_PER_ROW) * _CELL[0], _MARGIN + row * _CELL[1])
    sheet = Image.new("RGB", size, "white")
    pen, font, thumbnail = ImageDraw.Draw(sheet), ImageFont.load_default(12), cache(_thumbnail)
    for column, row, file, caption, colour in cells:
        x, y = _MARGIN + column * _CELL[0], _MARGIN + row * _CELL[1]
        sheet.paste(thumbnail(file), (x, y))
        if colour:
            pen.rectangle((x - 3, y - 3, x + _PICTURE[0] + 2, y + _PICTURE[1] + 2), None, colour, 3)
        name = ascii(file.name)[1:-1]
        while font.getlength(name) > _PICTURE[0]:
            name = "..." + name[4:]
        for line, text in enumerate((caption, name)):
            pen.text((x, y + _PICTURE[1] + 5 + line * _LINE), text, "black", font)
    png = BytesIO()
    sheet.save(png, "PNG", compress_level=1)
    write_picture(path, png.getvalue())


def _thumbnail(path: Path) -> Image.Image:
    text = "no picture"
    if path.suffix.lower() in PHOTO_SUFFIXES:
        try:
            picture = Image.fromarray(read_grey(path)).convert("RGB")
            picture = picture.resize([max(side, 8) for side in picture.size])
            return ImageOps.pad(picture, _PICTURE, color=_EMPTY_COLOUR)
        except InputError:
            text = "cannot be read"
    blank = Image.new("RGB", _PICTURE, _EMPTY_COLOUR)
    ImageDraw.Draw(blank).text((_PICTURE[0] / 2, _PICTURE[1] / 2), text, "grey", anchor="mm")
    return blank

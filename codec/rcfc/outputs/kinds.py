"""The kinds of file that we write, each with a way to tell one by its content.

A suffix proves nothing: a photo and a plot both end in .png, and a bundle and a ticket in .zip.
A kind that belongs to one format is defined beside that format; the common ones are here.
"""

import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

_HEAD_BYTES = 4096


@dataclass(frozen=True)
class Kind:
    name: str
    """With its article, as in "a model"."""
    recognises: Callable[[Path], bool]
    """Whether a regular file that is not empty is of this kind. To raise is to say no."""

    @classmethod
    def starting(cls, name: str, pattern: bytes) -> Self:
        """The files that start with a match of a regular expression, within their first 4 kB."""

        def recognises(path: Path) -> bool:
            with path.open("rb") as file:
                return re.match(pattern, file.read(_HEAD_BYTES), re.DOTALL) is not None

        return cls(name, recognises)

    def holds(self, path: Path) -> bool:
        try:
            return self.recognises(path)
        except Exception:
            # The file may be anything at all, so a parser may fail on it in any way.
            return False


# A PNG's signature and its header chunk have fixed lengths. Our mark is the chunk after them.
_PNG_HEADER_BYTES = 33
_MARK_TEXT = b"Software\0rcfc"
_MARK_BODY = b"tEXt" + _MARK_TEXT
_MARK = len(_MARK_TEXT).to_bytes(4) + _MARK_BODY + zlib.crc32(_MARK_BODY).to_bytes(4)

MODEL = Kind.starting("a model", rb"RCFM\x00")
PICTURE = Kind.starting(
    "a picture that rcfc drew", rb"(?=\x89PNG).{%d}%b" % (_PNG_HEADER_BYTES, re.escape(_MARK))
)


def marked(png: bytes) -> bytes:
    """The same picture, with the mark that tells it from a photo."""
    return png[:_PNG_HEADER_BYTES] + _MARK + png[_PNG_HEADER_BYTES:]

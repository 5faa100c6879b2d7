"""What a reference was made from, so that an index can tell when its file has changed.

The content decides: a file has changed if its digest has. The stamp only spares reading it, in the
way that build tools and version control do, when the file system vouches that nothing touched it.
"""

import os
import stat
import time
from typing import NamedTuple

from xxhash import xxh3_64, xxh3_64_intdigest

from rcfc.files import PathLike

# The coarsest clock of a file system, FAT's. A second write within one tick leaves no trace.
_TICK_NANOSECONDS = 2 * 10**9
_CHUNK_BYTES = 1 << 16

Status = tuple[int, int, int, int]
"""Size, time of writing, number and time of any change. Tools can restore only the first two."""


class Origin(NamedTuple):
    """Zero and the empty string stand for "not known"."""

    stamp: int = 0
    """A hash of the file's size, number and times."""
    digest: int = 0
    """A hash of the file's content."""
    extractor: str = ""
    """The extractor that made the features, if the file was a photo."""

    def describes(self, path: PathLike) -> bool:
        """Whether the file is known to hold what it held."""
        facts = status(path)
        if not self.digest or facts is None:
            return False
        return (self.stamp != 0 and self.stamp == stamp(facts)) or self.digest == digest(path)


UNKNOWN = Origin()


def status(path: PathLike) -> Status | None:
    """None for anything but a regular file. A pipe, for one, cannot be read twice."""
    try:
        facts = os.stat(path)  # noqa: PTH116
    except OSError:
        return None
    if not stat.S_ISREG(facts.st_mode):
        return None
    return facts.st_size, facts.st_mtime_ns, facts.st_ino, facts.st_ctime_ns


def stamp(facts: Status | None) -> int:
    if facts is None or abs(time.time_ns() - facts[-1]) < _TICK_NANOSECONDS:
        return 0
    return xxh3_64_intdigest(repr(facts).encode())


def digest(path: PathLike) -> int:
    """Zero for a file that cannot be read."""
    content = xxh3_64()
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            while chunk := file.read(_CHUNK_BYTES):
                content.update(chunk)
    except OSError:
        return 0
    return content.intdigest()

"""Reading a whole file, up to a stated size.

A path may lead to a huge file or to an endless device, so reading stops soon after the limit, and
every failure is an InputError that names the file. Writing is the job of `rcfc.outputs`.
"""

import os

from rcfc.errors import InputError

PathLike = str | os.PathLike[str]

# Above the largest stream of any kind: a signature at the largest k and d has 33,024 bytes.
MAX_STREAM_BYTES = 1 << 20

_READ_FLAGS = os.O_RDONLY | getattr(os, "O_BINARY", 0)
_FIRST_READ = 1 << 16


def read_limited(path: PathLike, limit: int, what: str) -> bytes:
    """Read a file that, being a `what`, has at most `limit` bytes."""
    try:
        # A small stream takes 4 µs this way, and 19 µs with `file.read(limit + 1)`, which also
        # sets the whole limit aside. That counts when an index or a check reads a million.
        descriptor = os.open(path, _READ_FLAGS)
        try:
            data = os.read(descriptor, _FIRST_READ)
            while len(data) <= limit and (more := os.read(descriptor, max(len(data), 1))):
                data += more
        finally:
            os.close(descriptor)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    if len(data) > limit:
        raise InputError(f"{path}: larger than {limit:,} bytes, the limit for a {what}")
    return data


def read_stream(path: PathLike) -> bytes:
    return read_limited(path, MAX_STREAM_BYTES, "stream")

"""The arrays in .npy and .npz files from elsewhere, for descriptors and for models alike.

NumPy does the reading. Nothing is unpickled, a .npy file is mapped so that its size costs no
memory, and an archive is refused before it unpacks to more than its limit. Errors leave naming the
file to the caller.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib.format import open_memmap
from numpy.lib.npyio import NpzFile
from numpy.typing import NDArray

from rcfc.errors import InputError

Array = NDArray[Any]


def read_npy(path: Path) -> Array:
    with _loading(".npy"):
        array = open_memmap(path, "r")  # type: ignore[no-untyped-call, unused-ignore]
    if path.stat().st_size > array.offset + array.nbytes:
        raise InputError(f"bytes follow its array of shape {array.shape}; save one array per file")
    return np.asarray(array)


def read_npz(
    file: IO[bytes], max_bytes: int, names: Collection[str] | None = None
) -> dict[str, Array]:
    """Return the arrays by their names in lower case: all, or those in `names`, or a sole one."""
    with _loading(".npz"), NpzFile(file, allow_pickle=False) as archive:
        sizes = [member.file_size for member in archive.zip.infolist()] if archive.zip else []
        wanted = {
            name: size
            for name, size in zip(archive.files, sizes, strict=True)
            if names is None or name.lower() in names or len(sizes) == 1
        }
        if sum(wanted.values()) > max_bytes:
            raise InputError(f"unpacks to over {max_bytes:,} bytes, the limit")
        return {name.lower(): np.asarray(archive[name]) for name in wanted}


@contextmanager
def _loading(suffix: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # zipfile, its decompressors and NumPy each have their own types.
        if "Python objects" in str(error) or "allow_pickle" in str(error):
            cause = "holds Python objects, which are never unpickled; save arrays of numbers"
        elif "greater than file size" in str(error):
            cause = "truncated: it is shorter than its header says; copy or save the file again"
        else:
            cause = f"not a readable {suffix} file, or truncated ({error}); save it again"
        raise InputError(getattr(error, "strerror", None) or cause) from error

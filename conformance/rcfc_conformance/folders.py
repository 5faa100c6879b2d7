"""Output folders that are written whole or not at all, and never over a user's files."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rcfc.errors import InputError


def check_vacant(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder}: exists and is not an empty folder; choose another")


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """A scratch folder whose content appears as `folder` only if the block finishes."""
    check_vacant(folder)
    # An empty folder that exists is kept: it may be a mount point, a link or the current one.
    home = folder if folder.exists() else folder.parent
    home.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=home, prefix=".") as scratch:
        draft = Path(scratch, "draft")
        draft.mkdir()
        yield draft
        if home is folder:
            for entry in list(draft.iterdir()):
                entry.rename(folder / entry.name)
        else:
            draft.rename(folder)

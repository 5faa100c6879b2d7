"""Names for a batch's outputs, such that none replaces an input or another output."""

import os
import unicodedata
from collections import Counter
from collections.abc import Mapping
from itertools import takewhile
from pathlib import Path

from rcfc.errors import InputError


def plan_outputs(files: Mapping[Path, str], folder: Path | None, suffix: str) -> list[Path]:
    """Name an output for each of the `files` of `find_files`: beside it, or below `folder`.

    a.jpg gives a.rcfc. Inputs that would share a name keep their own suffix (a.jpg.rcfc and
    a.png.rcfc), and below `folder`, if that is not enough, the folders that tell them apart.
    """
    if folder and folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: is a file, and several outputs need a folder")
    sources = list(files)
    whole = [folder / below if folder else path for path, below in files.items()]
    outputs = [path.with_suffix(suffix) for path in whole]
    clashing = _clashing(outputs)
    for i in clashing:
        outputs[i] = Path(f"{whole[i]}{suffix}")
    if folder and clashing and (clashing := _clashing(outputs)):
        full = [Path(os.path.normpath(sources[i].absolute())) for i in clashing]
        levels = zip(*(path.parent.parts for path in full), strict=False)
        common = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
        for i, path in zip(clashing, full, strict=True):
            outputs[i] = folder.joinpath(*path.parts[max(common, 1) : -1], path.name + suffix)
    if clashing and (clashing := _clashing(outputs)):
        rivals = [i for i in clashing if _key(outputs[i]) == _key(outputs[clashing[0]])]
        raise InputError(
            f"{' and '.join(str(sources[i]) for i in rivals)} would share the output "
            f"{outputs[rivals[0]]}; rename one"
        )
    if existing := {_identity(output): output for output in outputs if output.exists()}:
        for source in sources:
            if source.exists() and (output := existing.get(_identity(source))):
                raise InputError(f"{output}: is also an input; choose another output")
    return outputs


def _key(path: Path) -> str:
    """Many file systems ignore letter case, and how an accent is composed."""
    return unicodedata.normalize("NFC", os.path.realpath(path)).casefold()


def _clashing(outputs: list[Path]) -> list[int]:
    keys = list(map(_key, outputs))
    uses = Counter(keys)
    return [i for i, key in enumerate(keys) if uses[key] > 1]


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino

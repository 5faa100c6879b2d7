"""The list of cases that are expected to fail: ids or patterns, with anything around them."""

import re
from pathlib import Path

from rcfc.errors import InputError
from rcfc.files import read_limited
from rcfc_conformance.case import FRESH
from rcfc_conformance.operations import OPERATIONS
from rcfc_conformance.planning import matches
from rcfc_conformance.vectors import VectorSet

_MAX_BYTES = 16 << 20
_WORD = re.compile(r"""[^\s,;|"'`]+""")


def read_known_failures(path: Path, vectors: VectorSet) -> list[str]:
    """Every word that starts like a case id. Titles, reasons and # comments are passed over."""
    try:
        text = read_limited(path, _MAX_BYTES, "list of known failures").decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: is not UTF-8 text; save it as UTF-8") from error
    starts = (FRESH, "*/", *(f"{op}/" for op in OPERATIONS))
    ids = {case.id.lower() for case in vectors.cases}
    patterns = []
    for number, line in enumerate(text.splitlines(), 1):
        for word in _WORD.findall(line.split("#")[0].lower()):
            if not word.startswith(starts):
                continue
            if not (word in ids or word.startswith(FRESH) or any(matches(i, word) for i in ids)):
                raise InputError(f"{path}, line {number}: no case matches {word}")
            patterns.append(word)
    return patterns

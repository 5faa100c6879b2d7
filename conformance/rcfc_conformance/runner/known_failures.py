"""The list of cases that are expected to fail: an id or a pattern on each line, and any reason.

An entry excuses failures, so nothing may be taken for one by accident. A line has at most one, and
it stands first or in a cell of its own. An id in the middle of prose is reported, not guessed at.
"""

import re

from rcfc import InputError
from rcfc.toolkit import PathLike, read_limited
from rcfc_conformance.profiles import all_operations
from rcfc_conformance.protocol.terms import FRESH, OUTCOMES
from rcfc_conformance.runner.planning import matching
from rcfc_conformance.vectors.reading import VectorSet

_MAX_BYTES = 16 << 20
_COMMENT = re.compile(r"#|//")
_WORD = re.compile(r"""[^\s,;|"'`]+""")
# What may stand before an entry: bullets and numbers, and the outcome as our reports print it.
_LEAD_IN = re.compile(rf"[^a-z]*(?:(?:{'|'.join(OUTCOMES)})[^a-z]*)?")
_CELL_BEFORE = re.compile(r""".*[,;|\t][ "'`]*""")
_CELL_AFTER = re.compile(r"""[ "'`]*(?:[,;|\t].*)?""")


def read_known_failures(path: PathLike, vectors: VectorSet) -> list[str]:
    """The patterns, in lower case. Titles, reasons and comments are passed over."""
    try:
        text = read_limited(path, _MAX_BYTES, "list of known failures").decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: is not UTF-8 text; save it as UTF-8") from error
    starts = (FRESH, "*/", *(f"{name}/" for name in all_operations()))
    ids = {case.id.lower() for case in vectors.cases}
    patterns = []
    for number, whole in enumerate(text.lower().splitlines(), 1):
        line = _COMMENT.split(whole)[0]
        found = next((word for word in _WORD.finditer(line) if word[0].startswith(starts)), None)
        if found is None:
            continue
        pattern, before, after = found[0], line[: found.start()], line[found.end() :]
        in_own_cell = _CELL_BEFORE.fullmatch(before) and _CELL_AFTER.fullmatch(after)
        if not (_LEAD_IN.fullmatch(before) or in_own_cell):
            raise InputError(
                f"{path}, line {number}: {pattern} may be an entry or part of a reason; "
                "put it first on its line, or put # before the reason"
            )
        if not (matching(pattern, ids) or pattern.startswith(FRESH)):
            raise InputError(f"{path}, line {number}: no case matches {pattern}")
        patterns.append(pattern)
    return patterns

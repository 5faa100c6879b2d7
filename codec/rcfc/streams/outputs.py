"""Streams as outputs: which existing files a new stream may replace.

A bare stream has no mark of its own, and one or another of the legal shapes fits most short byte
strings. So a file counts as one only if it is valid in the shape that is being written or in that
of a shipped model, and looks like nothing else. A signature and a residual share their syntax, and
only their names tell them apart.
"""

from contextlib import suppress
from pathlib import Path

from rcfc.core.query.header import stated_model_id
from rcfc.core.signature import validate
from rcfc.errors import InputError, StreamError
from rcfc.files import read_stream
from rcfc.models import SHIPPED, load_model
from rcfc.outputs import Kind
from rcfc.streams import SUFFIXES, kind_by_suffix
from rcfc.streams.hints import foreign_likeness

QUERY = Kind("a query", lambda path: stated_model_id(read_stream(path)) is not None)


def bare_stream(kind: str, k: int, d: int) -> Kind:
    """The files that a signature or a residual of this shape may replace."""

    def recognises(path: Path) -> bool:
        data = read_stream(path)
        if foreign_likeness(data) or stated_model_id(data) is not None:
            return False
        shipped = map(load_model, SHIPPED)
        return _fits(data, k, d) or any(_fits(data, model.k, model.d) for model in shipped)

    return Kind(f"a {kind} with k={k}, d={d} or of a shipped model", recognises)


def check_name(path: Path, kind: str) -> None:
    """Refuse a stream that is named like a file of another kind, as which it would be read."""
    from rcfc.inputs import FEATURE_SUFFIXES

    if path.suffix.lower() in FEATURE_SUFFIXES:
        likeness = "a photo or descriptor file"
    elif (named := kind_by_suffix(path)) not in (None, kind):
        likeness = f"a {named}"
    else:
        return
    raise InputError(f"{path}: is named like {likeness}; a {kind} ends in {SUFFIXES[kind]}")


def _fits(data: bytes, k: int, d: int) -> bool:
    with suppress(StreamError):
        validate(data, k, d)
        return True
    return False

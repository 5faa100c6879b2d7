"""What a rejected stream looks like. A hint changes the message, and never the verdict.

Most invalid streams are valid ones that were read in the wrong shape or saved as text, and the
decoder's first fault says little about that.
"""

import re
from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from rcfc.core.cdvs import read_cdvs
from rcfc.core.model import LOCAL, MAGIC, Model
from rcfc.core.query.header import model_id, stated_model_id
from rcfc.core.signature import validate
from rcfc.errors import StreamError
from rcfc.models import SHIPPED, load_model
from rcfc.streams import BARE_KINDS, Assumed

# Of all legal shapes, one or another fits most byte strings. These are the ones that people use.
_USUAL_K = (8, 16, 32, 64, 96, 128, 192, 256, 384, 512, 1024, 2048)
_USUAL_D = (8, 16, 24, 32, 48, 64, 128)

_TEXT = re.compile(rb"(\xef\xbb\xbf)?[\t\n\r -~]{8,}")
_BITS = re.compile(r"[01\s,]+")
# Plain digits, a C array, or the first line of xxd, od or hexdump.
_HEX = re.compile(r"(?:0x|\\x|[0-9a-f\s,{};])+\Z|[0-9a-f]{6,8}:?(?: +[0-9a-f]{2,4}){4}", re.I)
_BASE64 = re.compile(r"[A-Za-z0-9+/\r\n]+={0,2}\s*")

_PHOTO = "a photo, which `rcfc encode` turns into a stream"
_OTHER_FILES = {
    MAGIC: "a model file",
    b"\x93NUMPY": "a NumPy array, which `rcfc encode` turns into a stream",
    b"\xff\xd8\xff\xe0": _PHOTO,
    b"\xff\xd8\xff\xe1": _PHOTO,
    b"\x89PNG": _PHOTO,
}


class Hint(NamedTuple):
    text: str
    suggestions: Mapping[str, object] = MappingProxyType({})
    """The arguments of a `Reader` that would fit."""


def explain(error: StreamError, data: bytes, assumed: Assumed) -> StreamError:
    """The same fault, with the assumption and any hint in its message."""
    detail = f"not a valid {assumed}: {error.detail}"
    if found := hint(data, assumed):
        return error.reworded(f"{detail}; {found.text}").suggesting(**found.suggestions)
    return error.reworded(detail)


def hint(data: bytes, assumed: Assumed) -> Hint | None:
    if not data:
        return Hint("the file is empty")
    if likeness := foreign_likeness(data):
        return Hint(f"it looks like {likeness}")
    return _container(data, assumed) or _other_shape(data, assumed)


def foreign_likeness(data: bytes) -> str | None:
    """What the data seems to be, if that is no stream of any kind."""
    known = (what for magic, what in _OTHER_FILES.items() if data.startswith(magic))
    return next(known, None) or _text(data)


def _text(data: bytes) -> str | None:
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        # Windows PowerShell writes redirected output as UTF-16.
        data = data.decode("utf-16", "replace").encode()
    if not _TEXT.fullmatch(data):
        return None
    text = data.decode("utf-8-sig")
    if _BITS.fullmatch(text) and "1" in text:
        return "bits written as text: pack them into bytes, most significant first"
    if _HEX.match(text):
        return "a hex dump: turn it into bytes, as `xxd -r` or `xxd -r -p` does"
    if _BASE64.fullmatch(text):
        return "base64 text: decode it to bytes"
    return "text, and a stream is binary"


def _container(data: bytes, assumed: Assumed) -> Hint | None:
    if assumed.kind != "cdvs" and _is_cdvs(data):
        return Hint("it looks like a CDVS file", {"kind": "cdvs"})
    stated = stated_model_id(data)
    if stated is None:
        return None
    kind = {} if assumed.kind == "query" else {"kind": "query"}
    if _has_id(assumed.model, stated):
        return Hint("it looks like a query", kind) if kind else None
    for model in map(load_model, SHIPPED):
        if _has_id(model, stated):
            return Hint(
                f"it looks like a query of model {model.name}", kind | {"model": model.name}
            )
    return Hint("it looks like a query of a model that is not shipped", kind | {"model": "FILE"})


def _has_id(model: Model | None, stated: int) -> bool:
    return model is not None and LOCAL in model.sections and model_id(model) == stated


def _is_cdvs(data: bytes) -> bool:
    try:
        return not read_cdvs(data).remarks
    except StreamError:
        return False


def _other_shape(data: bytes, assumed: Assumed) -> Hint | None:
    kind = {} if assumed.kind in BARE_KINDS else {"kind": "signature"}
    if not any(data) and (k := 8 * len(data)) in _USUAL_K:
        return Hint(f"it would parse, as empty, with k={k}", {**kind, "k": k})
    shapes = [(k, d) for k in _USUAL_K if (d := _fitting_d(data, k))]
    if not shapes:
        return None
    listed = " or ".join(f"k={k}, d={d}" for k, d in shapes)
    text = f"it would parse with {listed}, though that can be chance"
    return Hint(text, {**kind, "k": shapes[0][0], "d": shapes[0][1]})


def _fitting_d(data: bytes, k: int) -> int | None:
    count = int.from_bytes(data[: k // 8]).bit_count()
    d, rest = divmod(8 * len(data) - k, count or 1)
    if rest or d not in _USUAL_D:
        return None
    try:
        validate(data, k, d)
    except StreamError:
        return None
    return d

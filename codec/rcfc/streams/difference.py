"""Where two streams differ. Two streams of one kind are the same only if their bytes are."""

import hashlib
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rcfc.core.query.header import parts
from rcfc.core.signature import Signature, check_comparable
from rcfc.errors import InputError
from rcfc.streams import ParsedStream, report


class Flips(NamedTuple):
    gaussian: int
    first: str
    second: str
    dimensions: list[int]


@dataclass(frozen=True)
class Difference:
    """Each part is empty where the streams agree."""

    fields: dict[str, tuple[object, object]]
    """The two values of each field of the containers that differs."""
    only_first: list[int]
    only_second: list[int]
    flips: dict[str, list[Flips]]
    """For "words" and "variance_words", the Gaussians of both streams whose words differ."""
    notes: list[str]
    """What was not compared."""

    def __bool__(self) -> bool:
        return any((self.fields, self.only_first, self.only_second, *self.flips.values()))


def compare(first: ParsedStream, second: ParsedStream) -> Difference:
    kinds = {first.assumed.kind, second.assumed.kind}
    if len(kinds) > 1 and "residual" in kinds:
        raise InputError("a residual compares only with another residual; apply it first")
    ours, theirs = report.signatures(first), report.signatures(second)
    notes, fields = [], {}
    if len(kinds) == 1:
        fields = _differing_fields(first, second)
    else:
        notes.append("the kinds differ, so only their signatures were compared")
    if kinds == {"cdvs"} and first.signature.d != second.signature.d:
        notes.append("only one file has bit selection, so the words were not compared")
        ours = {}
    else:
        check_comparable(first.signature, second.signature)
    masks = first.signature.gaussians, second.signature.gaussians
    return Difference(
        fields,
        np.setdiff1d(*masks).tolist(),
        np.setdiff1d(*masks[::-1]).tolist(),
        {name: _flips(ours[name], theirs[name]) for name in ours if name in theirs},
        notes,
    )


def _flips(first: Signature, second: Signature) -> list[Flips]:
    shared, ours, theirs = np.intersect1d(first.gaussians, second.gaussians, return_indices=True)
    words = report.hex_words(first), report.hex_words(second)
    return [
        Flips(int(gaussian), words[0][a], words[1][b], np.flatnonzero(flipped).tolist())
        for gaussian, a, b in zip(shared, ours, theirs, strict=True)
        if (flipped := first.bits[a] ^ second.bits[b]).any()
    ]


def _differing_fields(
    first: ParsedStream, second: ParsedStream
) -> dict[str, tuple[object, object]]:
    ours, theirs = _fields(first), _fields(second)
    pairs = {name: (ours.get(name), theirs.get(name)) for name in ours | theirs}
    return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}


def _fields(stream: ParsedStream) -> dict[str, object]:
    """The header, and a hash of each part that is not compared word by word."""
    opaque = {}
    if stream.cdvs:
        opaque["local part"] = slice(len(stream.data) - stream.cdvs.unread_bytes, None)
    elif stream.query:
        opaque["local part"], opaque["global part"] = parts(stream.query.header)
    fields: dict[str, object] = {**report.header(stream)}
    for name, part in opaque.items():
        fields[f"{name} (SHA-256)"] = hashlib.sha256(stream.data[part]).hexdigest()
    return fields

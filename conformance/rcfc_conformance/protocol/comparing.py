"""Comparing a field of a reply with the right value, and saying how they differ.

JSON has one kind of number, so 1.0 is 1. Python also takes True for 1, which no adapter means.
"""

from rcfc.toolkit import counted
from rcfc_conformance.protocol.findings import printable


def same_value(got: object, expected: object) -> bool:
    if isinstance(expected, list):
        if not isinstance(got, list) or len(got) != len(expected):
            return False
        if got == expected and {bool, list}.isdisjoint(map(type, got)):
            return True
        return all(map(same_value, got, expected))
    return got == expected and isinstance(got, bool) == isinstance(expected, bool)


def value_difference(expected: object, got: object) -> tuple[str, int | None]:
    """The difference in words, and for arrays the first place at which it shows."""
    if not (isinstance(expected, list) and isinstance(got, list)):
        return f"is {printable(repr(got), 60)}, not {printable(expected, 60)}", None
    for place, (ours, theirs) in enumerate(zip(expected, got, strict=False)):
        if not same_value(theirs, ours):
            return f"entry {place} is {printable(theirs, 130)}, not {printable(ours, 130)}", place
    return f"has {len(got)} entries, not {len(expected)}", None


def byte_difference(expected: bytes, got: bytes) -> tuple[str, int]:
    """The difference in words, and the offset of the first bit that is wrong or missing."""
    size = min(len(expected), len(got))
    flipped = int.from_bytes(expected[:size]) ^ int.from_bytes(got[:size])
    text = f"{counted(flipped.bit_count(), 'bit')} wrong"
    if len(got) != len(expected):
        text += f", and {len(got)} bytes where {len(expected)} are right"
    return text, 8 * size - flipped.bit_length()

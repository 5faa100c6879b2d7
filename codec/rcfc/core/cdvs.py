"""The header and the global block of an MPEG CDVS descriptor file (spec/cdvs.md, informative).

The local descriptors that follow need tables of the Test Model, so they are neither decoded nor
checked. What is unusual but not known to be wrong is a remark, never an error.
"""

from dataclasses import dataclass
from typing import NamedTuple

from rcfc.core.signature import Bytes, Signature, as_bytes
from rcfc.errors import Fault

K = 512
VERSION = 1
LAST_MODE = 6
FILLER = 0b11

# The width of each field, in stream order (CDVS-1).
HEADER_FIELDS = {
    "version": 3,
    "mode": 8,
    "bit_selection": 1,
    "has_variance": 1,
    "has_relevance": 1,
    "filler": 2,
    "width": 16,
    "height": 16,
    "local_count": 16,
}
HEADER_BYTES = 8
_MASK_END = HEADER_BYTES + K // 8

TRUNCATED_HEADER = Fault("truncated-header", "CDVS-1")
UNKNOWN_VERSION = Fault("unknown-version", "CDVS-1")
UNKNOWN_MODE = Fault("unknown-mode", "CDVS-1")
TRUNCATED_MASK = Fault("truncated-mask", "CDVS-2")
TRUNCATED_WORDS = Fault("truncated-words", "CDVS-2")
ZERO_WORD = Fault("zero-word", "CDVS-2")


class GlobalSyntax(NamedTuple):
    """The syntax of the global block, which the header's flags decide (CDVS-2)."""

    present: bool
    d: int
    variance: bool


@dataclass(frozen=True)
class CdvsFile:
    """What can be read of a descriptor file without the Test Model's tables."""

    version: int
    mode: int
    bit_selection: int
    has_variance: int
    has_relevance: int
    filler: int
    width: int
    height: int
    local_count: int
    mean: Signature
    """k = 512. With bit selection d is 24, and a word can be all zero."""
    variance: Signature | None
    """The same Gaussians, whose words can be all zero; None if the file has no variance words."""
    unread_bytes: int
    """The size of the local part, which is not checked."""

    @property
    def header(self) -> dict[str, int]:
        return {name: getattr(self, name) for name in HEADER_FIELDS}

    @property
    def remarks(self) -> list[str]:
        """What the Test Model was never seen to write (CDVS-3)."""
        remarks = {
            f"the filler is {self.filler:02b}, not {FILLER:02b}": self.filler != FILLER,
            "the variance flag is set, but bit selection overrides it": (
                self.bit_selection and self.has_variance
            ),
            f"the file ends before its {self.local_count} local descriptors": (
                self.local_count and not self.unread_bytes
            ),
            "bytes follow a header that counts no local descriptors": (
                not self.local_count and self.unread_bytes
            ),
        }
        return [remark for remark, applies in remarks.items() if applies]


def read_cdvs(data: Bytes) -> CdvsFile:
    """Read the header and the global block, or raise the first fault in stream order."""
    data = as_bytes(data)
    header = read_header(data)
    if header.get("version", VERSION) != VERSION:
        raise UNKNOWN_VERSION.at(0, f"the CDVS version is {header['version']}, not {VERSION}")
    if header.get("mode", 0) > LAST_MODE:
        raise UNKNOWN_MODE.at(
            HEADER_FIELDS["version"], f"the CDVS mode is {header['mode']}, not 0 to {LAST_MODE}"
        )
    if len(data) < HEADER_BYTES:
        raise TRUNCATED_HEADER.at(
            8 * len(data), f"the file ends inside its header of {HEADER_BYTES} bytes"
        )
    syntax = global_syntax(header)
    if not syntax.present:
        empty = Signature.unpack(bytes(K // 8), K, syntax.d)
        return CdvsFile(**header, mean=empty, variance=None, unread_bytes=len(data) - HEADER_BYTES)

    if len(data) < _MASK_END:
        raise TRUNCATED_MASK.at(8 * len(data), f"the file ends inside its mask of {K} bits")
    mask = data[HEADER_BYTES:_MASK_END]
    count, word_size = int.from_bytes(mask).bit_count(), syntax.d // 8
    means_end = _MASK_END + count * word_size
    end = means_end + (count * word_size if syntax.variance else 0)
    if not header["bit_selection"]:
        for start in range(_MASK_END, means_end, word_size):
            if data.startswith(bytes(word_size), start):
                raise ZERO_WORD.at(8 * start, "a mean word is all zero, which means absent")
    if len(data) < end:
        raise TRUNCATED_WORDS.at(
            8 * len(data),
            f"the mask selects {count} Gaussians, whose words end at byte {end}, "
            f"but the file has {len(data)}",
        )
    variances = mask + data[means_end:end]
    return CdvsFile(
        **header,
        mean=Signature.unpack(data[HEADER_BYTES:means_end], K, syntax.d),
        variance=Signature.unpack(variances, K, syntax.d) if syntax.variance else None,
        unread_bytes=len(data) - end,
    )


def read_header(data: bytes) -> dict[str, int]:
    """The header fields that lie wholly within `data`, unchecked."""
    head = data[:HEADER_BYTES]
    value, left = int.from_bytes(head), 8 * len(head)
    header = {}
    for name, width in HEADER_FIELDS.items():
        left -= width
        if left >= 0:
            header[name] = (value >> left) & ((1 << width) - 1)
    return header


def global_syntax(header: dict[str, int]) -> GlobalSyntax:
    selected = header["bit_selection"]
    return GlobalSyntax(
        present=header["local_count"] > 0,
        d=24 if selected else 32,
        variance=bool(header["has_variance"] and not selected),
    )

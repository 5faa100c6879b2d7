"""A supplied file as an encoder's answer: the signature stream in it, and the budget that it had.

A CDVS file holds a signature stream as its mask and mean words. An encoder that keeps every
Gaussian above a threshold has no budget, so its stream is judged at its own size (LVL-9).
"""

from typing import NamedTuple

import rcfc
from rcfc import InputError, Model, StreamError
from rcfc.toolkit import Reader, read_stream, stream_size

_CDVS_SHAPE = (512, 32)
_CDVS_HEADER_BITS = 64
# The bytes of a whole file in the modes that keep a set number of Gaussians.
_FILE_BYTES_BY_MODE = {1: 512, 2: 1024, 3: 2048}


class Supplied(NamedTuple):
    stream: bytes
    budget: int
    own_size: bool
    """Whether it had no budget, so that `budget` is its own size."""
    first_bit: int = 0
    """Where the stream starts in the file."""


def read_supplied(path: str, reader: Reader, budget: int | None) -> Supplied:
    """Raises InputError for a file that cannot be judged. An invalid one is left to the judge."""
    kind, model, first_bit = reader.assume(path).kind, reader.model, 0
    if kind not in ("signature", "cdvs"):
        raise InputError(f"{path}: only a signature is judged against its input, not a {kind}")
    stream = read_stream(path)
    if kind == "cdvs":
        stream, budget = _mean_words(path, stream, reader.stated_model, budget)
        first_bit = _CDVS_HEADER_BITS
    if budget is None:
        # Room for one word at least, or an empty stream would be right for any input.
        return Supplied(stream, max(len(stream), stream_size(1, model.k, model.d)), True, first_bit)
    return Supplied(stream, budget, False, first_bit)


def _mean_words(
    path: str, data: bytes, model: Model | None, budget: int | None
) -> tuple[bytes, int | None]:
    if model is None or (model.k, model.d) != _CDVS_SHAPE:
        raise InputError(
            f"{path}: a CDVS file is judged against its encoder's own tables, "
            "imported as a model with k=512 and d=32"
        )
    try:
        file = rcfc.read_cdvs(data)
    except StreamError:
        return b"", budget
    if file.bit_selection:
        raise InputError(
            f"{path}: its words have 24 bits, and no model says which axes those are; "
            "only a mode with words of 32 bits can be judged"
        )
    # The size of a mode is shared with the local part, so it is no budget for the mean words.
    has_budget = file.mode in _FILE_BYTES_BY_MODE and budget != _FILE_BYTES_BY_MODE[file.mode]
    return bytes(file.mean), budget if has_budget else None

"""The signature stream: k mask bits, then one word of d sign bits per selected Gaussian.

The fixed-length residual has the same syntax, so this is its reader and writer too.
"""

from dataclasses import dataclass, field
from operator import index
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from rcfc.errors import Fault, InputError

if TYPE_CHECKING:
    from rcfc.core.model import Model

MAX_K = 2048
MAX_D = 128
DEFAULT_K, DEFAULT_D = 128, 32

TRUNCATED_MASK = Fault("truncated-mask", "STR-1")
TRUNCATED_WORDS = Fault("truncated-words", "STR-3")
TRAILING_BYTES = Fault("trailing-bytes", "STR-3")
ZERO_WORD = Fault("zero-word", "STR-4")

Bytes = bytes | bytearray | memoryview


@dataclass(frozen=True, slots=True)
class Signature:
    """A decoded signature. Make one with `decode` or `from_matrix`."""

    k: int
    d: int
    data: bytes = field(repr=False)
    gaussians: NDArray[np.intp] = field(compare=False)
    """The indices of the n selected Gaussians, rising."""
    bits: NDArray[np.uint8] = field(compare=False, repr=False)
    """Shape (n, d): 1 where the component is above zero."""

    def __bytes__(self) -> bytes:
        return self.data

    def __len__(self) -> int:
        return len(self.gaussians)

    @property
    def words(self) -> NDArray[np.uint8]:
        """Shape (n, d / 8): `bits` as the stream packs them."""
        return np.frombuffer(self.data, np.uint8, offset=self.k // 8).reshape(-1, self.d // 8)

    @property
    def matrix(self) -> NDArray[np.uint8]:
        """Shape (k, d): one row of bits per Gaussian, all zero where it is absent (STR-4)."""
        matrix = np.zeros((self.k, self.d), np.uint8)
        matrix[self.gaussians] = self.bits
        return matrix

    @classmethod
    def from_matrix(cls, matrix: NDArray[np.uint8] | NDArray[np.bool_]) -> Self:
        return cls.unpack(pack(matrix), *matrix.shape)

    @classmethod
    def unpack(cls, data: bytes, k: int, d: int) -> Self:
        """Split a stream whose length is known to fit its mask."""
        bits = np.unpackbits(np.frombuffer(data, np.uint8))
        gaussians = np.flatnonzero(bits[:k])
        bits.flags.writeable = gaussians.flags.writeable = False
        return cls(k, d, data, gaussians, bits[k:].reshape(-1, d))


def pack(matrix: NDArray[np.uint8] | NDArray[np.bool_]) -> bytes:
    """Write the stream of a k × d bit matrix (STR-1, STR-2)."""
    # NumPy compares byte strings without their trailing zeros, so only a zero word equals b"".
    words = np.packbits(matrix).view(f"S{matrix.shape[1] // 8}")
    present = words != b""
    return np.packbits(present).tobytes() + bytes(words[present].data)


def decode(data: Bytes, k: int = DEFAULT_K, d: int = DEFAULT_D) -> Signature:
    """Read a signature stream strictly: whatever is accepted re-encodes to the same bytes."""
    check_shape(k, d)
    data = as_bytes(data)
    validate(data, k, d)
    return Signature.unpack(data, k, d)


def validate(data: bytes, k: int, d: int) -> int:
    """Return the number of Gaussians in a stream, or raise its first fault in stream order."""
    mask_size, word_size = k >> 3, d >> 3
    if len(data) < mask_size:
        raise TRUNCATED_MASK.at(8 * len(data), f"the stream ends inside its mask of {k} bits")
    count = int.from_bytes(data[:mask_size]).bit_count()
    size = mask_size + count * word_size
    zero = bytes(word_size)
    found = data.find(zero, mask_size, size)
    while found >= 0:
        slot, misalignment = divmod(found - mask_size, word_size)
        if not misalignment:
            raise ZERO_WORD.at(8 * found, f"word {slot} is all zero, which means absent")
        found = data.find(zero, found + word_size - misalignment, size)
    if len(data) != size:
        fault = TRUNCATED_WORDS if len(data) < size else TRAILING_BYTES
        raise fault.at(
            8 * min(len(data), size),
            f"the mask selects {count} Gaussians, which take {size} bytes, "
            f"but the stream has {len(data)}",
        )
    return count


def as_bytes(data: object) -> bytes:
    if not isinstance(data, Bytes | Signature):
        raise InputError(f"a stream is bytes, not {type(data).__name__}")
    return bytes(data)


def whole_number(value: int, name: str) -> int:
    try:
        return index(value)
    except TypeError:
        raise InputError(f"{name} must be a whole number, not {value!r}") from None


def check_shape(k: int, d: int) -> None:
    """Enforce the limits of MOD-2 on k and d."""
    for name, value, limit in (("k", k, MAX_K), ("d", d, MAX_D)):
        if whole_number(value, name) % 8 or not 8 <= value <= limit:
            raise InputError(f"{name} must be a multiple of 8 from 8 to {limit}, not {value}")


def settle_shape(model: "Model | None", k: int | None, d: int | None) -> tuple[int, int]:
    """The k and d that are stated, or else the model's, or else the default ones."""
    usual_k, usual_d = (model.k, model.d) if model else (DEFAULT_K, DEFAULT_D)
    shape = (usual_k if k is None else k, usual_d if d is None else d)
    check_shape(*shape)
    if model and shape != (model.k, model.d):
        raise InputError(f"model {model.name} has k={model.k}, d={model.d}; leave out k and d")
    return shape


def check_comparable(first: Signature, second: Signature) -> None:
    for signature in (first, second):
        if not isinstance(signature, Signature):
            raise InputError(f"expected a Signature from decode(), not {type(signature).__name__}")
    if (first.k, first.d) != (second.k, second.d):
        raise InputError(
            f"signatures with k={first.k}, d={first.d} and k={second.k}, d={second.d} "
            "cannot be compared"
        )


def capacity(budget: int | None, k: int, d: int) -> int:
    """The most Gaussians that fit in `budget` bytes, mask included (ENC-9). None admits all."""
    if budget is None:
        return k
    budget = whole_number(budget, "the budget")
    if 8 * budget < k:
        raise InputError(f"a budget of {budget} bytes is less than the {k // 8} of the mask")
    return min(k, (8 * budget - k) // d)


def stream_size(count: int, k: int, d: int) -> int:
    """The bytes of a stream with `count` Gaussians."""
    return (k + count * d) // 8

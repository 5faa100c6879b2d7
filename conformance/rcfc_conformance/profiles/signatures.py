"""Signatures and descriptors inside requests, which most profiles read and write.

`SignatureOperation` is the base of the operations whose result is a signature stream. It locates a
wrong bit by its Gaussian and axis, and lets a report draw the result.
"""

import io
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

import rcfc
from rcfc import Signature, StreamError
from rcfc.toolkit import DESCRIPTOR_LENGTH, write_descriptors
from rcfc_conformance.profiles.draws import Descriptors
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.findings import Finding, first_difference
from rcfc_conformance.protocol.judging import Result
from rcfc_conformance.protocol.messages import Fields, Hex, Reply
from rcfc_conformance.protocol.operation import Operation, RequestT
from rcfc_conformance.protocol.terms import PASS
from rcfc_conformance.specification.program import Program

NO_LIMIT = 2**31 - 1
# No limit either, but 0 in any narrower type, and in 32 bits once it is multiplied by 8.
WRAPS = 2**30
ENCODER_STEPS = ("preprocess", "project", "posteriors", "sum_gradients", "selection_keys")


def descriptors_of(request: Fields) -> Descriptors:
    data = bytes.fromhex(request["descriptors"])
    return np.frombuffer(data, np.uint8).reshape(-1, DESCRIPTOR_LENGTH)


def _as_file(suffix: str, request: Fields) -> bytes:
    write_descriptors(file := io.BytesIO(), f".{suffix}", descriptors_of(request))
    return file.getvalue()


DESCRIPTOR_FORMS: Mapping[str, Callable[[Fields], bytes]] = {
    suffix: partial(_as_file, suffix) for suffix in ("bvecs", "npy", "txt")
}


def signature_of(request: Fields, stream: Hex) -> Signature:
    return rcfc.decode(bytes.fromhex(stream), request["k"], request["d"])


def signatures_of(request: Fields, *fields: str) -> list[Signature]:
    return [signature_of(request, request[field]) for field in fields]


def spec_matrix(spec: Program, request: Fields, stream: Hex) -> Any:
    """A signature as the specification's program reads it."""
    return spec.read_stream(bytes.fromhex(stream), request["k"], request["d"])


def spec_rows(request: Fields) -> list[bytes]:
    """Descriptors as the specification's program takes them."""
    data, size = bytes.fromhex(request["descriptors"]), DESCRIPTOR_LENGTH
    return [data[start : start + size] for start in range(0, len(data), size)]


def read_leniently(data: bytes, k: int, d: int) -> Signature | None:
    """Read a stream whose length fits its mask, zero words and all."""
    fits = 8 * len(data) == k + d * int.from_bytes(data[: k // 8]).bit_count()
    return Signature.unpack(data, k, d) if fits else None


def answered_signature(result: Result) -> Signature:
    """The stream of a result that passed the interoperable level. Any other counts as empty."""
    k, d = result.case.shape
    data = result.reply.bytes_of("stream") if result.reply and result.outcome == PASS else None
    return rcfc.decode(data or bytes(k // 8), k, d)


class SignatureOperation(Operation[RequestT]):
    results: tuple[str, ...] = ("stream",)
    byte_results: tuple[str, ...] = ("stream",)
    signature_results: tuple[str, ...] = ("stream",)
    """The results that are signature streams. Reports draw the last."""

    def locate_bytes(self, case: Case, field: str, got: bytes) -> Finding:
        finding = super().locate_bytes(case, field, got)
        if field not in self.signature_results:
            return finding
        try:
            theirs = rcfc.decode(got, *case.shape)
        except StreamError:
            return finding
        ours, offset = signature_of(case.input, case.expected[field]), finding.bit_offset or 0
        if offset < ours.k:
            text, gaussian = first_difference(ours.gaussians.tolist(), theirs.gaussians.tolist())
            return Finding(field, finding.clause, text, gaussian=gaussian, bit_offset=offset)
        slot, axis = divmod(offset - ours.k, ours.d)
        gaussian = int(ours.gaussians[slot])
        text = f"{finding.text}; the first is Gaussian {gaussian}, axis {axis}"
        return Finding(field, finding.clause, text, gaussian=gaussian, axis=axis, bit_offset=offset)

    def bit_matrix(self, case: Case, reply: Reply) -> NDArray[np.uint8] | None:
        signature = read_leniently(reply.bytes_of(self.signature_results[-1]) or b"", *case.shape)
        return None if signature is None else signature.matrix

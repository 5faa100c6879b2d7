"""Queries whose parts have a chosen length, up to the 65,535 bytes that a header can state (QRY-3).

Rare symbols take 16 bits each, so even 300 descriptors can fill a local part. A model whose parts
cannot be so long gets the longest that it has.
"""

from bisect import bisect_left
from collections.abc import Iterator

import numpy as np

import rcfc
from rcfc.toolkit import (
    DESCRIPTOR_LENGTH,
    HEADER_BYTES,
    POINTS,
    TRUSTS,
    WIDTHS,
    Grid,
    Table,
    local_codec,
    unpack_header,
)
from rcfc_conformance.profiles.draws import Descriptors, draw_signature
from rcfc_conformance.profiles.query import invalid
from rcfc_conformance.profiles.query.hard.residuals import Draft
from rcfc_conformance.profiles.query.hard.symbols import Quantisers, cover, samples_of
from rcfc_conformance.profiles.query.maker import FULL, Maker, stream_of
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.terms import LEAST_CAPACITY

LONGEST = 2**WIDTHS.local_bytes - 1
FIRST_NEGATIVE = 2 ** (WIDTHS.local_bytes - 1)
"""The least length that is negative as a signed number of the field's width."""

_WHY = "A length that is kept in too few bits or read as signed, or a buffer that is too small."
_CLIMBING_STEPS = 24
_MOST_SHIFT = 20


def costly_row(maker: Maker) -> Descriptors:
    """One descriptor whose symbols at the top level are nearly all rare."""
    sent, samples = Quantisers(maker.model, maker.top_level), samples_of(maker.model)
    rows = 255 * maker.rng.randint(0, 2, (64, DESCRIPTOR_LENGTH), np.uint8)
    row = rows[[sent.bits(sent.symbols(rows)).sum(axis=0).argmax()]]
    for _ in range(_CLIMBING_STEPS):
        changes = sent.tables.analysis[sent.axes] * (samples[255 - row] - samples[row])
        bits = sent.bits(sent.quantise(sent.coefficients(row) + changes)).sum(axis=0)
        if bits.max() <= sent.bits(sent.symbols(row)).sum():
            break
        row[0, bits.argmax()] ^= 255
    return row


def long_local(
    maker: Maker, name: str, rows: Descriptors, most: int, size: int
) -> tuple[Case, Case]:
    """A local part of `size` bytes, from at most `most` descriptors: these rows, over and over.

    The count brings it near, and the bits of the positions make up the rest.
    """
    sent = Quantisers(maker.model, maker.top_level)
    symbols = sent.symbols(rows)[:, np.arange(most) % len(rows)]

    def length(count: int, extra_bits: int) -> int:
        part = sent.assembler(symbols[:, :count], *_positions(count, extra_bits)).local
        return len(local_codec(maker.model).write(part))

    count = 1 + bisect_left(range(2, most + 1), size, key=lambda count: length(count, 0))
    extras = range((_MOST_SHIFT + 1) * count - 1)
    extra = bisect_left(extras, size, key=lambda extra: length(count, extra))
    grid, cells = _positions(count, extra - (length(count, extra) > size))
    choices = {"form": FULL, "level": sent.level, "cells": cells, **grid._asdict()}
    return maker.query(name, "QRY-3", _WHY, rows[:count], -(-count // len(rows)), **choices)


def _positions(count: int, extra_bits: int) -> tuple[Grid, Table]:
    """Positions that take this many bits more than one each."""
    shift, ones = divmod(extra_bits, count)
    cells = np.zeros(count, np.int64)
    cells[-1] = ones << shift
    return Grid(count << max(shift - 15, 0), 1 << min(shift, 15), 1), cells


def long_global(maker: Maker, name: str, crowd: Descriptors, size: int) -> tuple[Case, Case]:
    """A coded residual of `size` bytes, alone and in a query: full trust in wrong guesses."""
    sent, point = Quantisers(maker.model, maker.top_level // 2), len(POINTS) - 1
    symbols = sent.symbols(crowd)
    symbols = symbols[:, _filling(maker, sent.assembler(symbols).features.descriptors)]
    assembler = sent.assembler(symbols, point=point)
    draft = Draft(maker, assembler.features.descriptors, point, (TRUSTS - 1, TRUSTS - 1))
    places = np.arange(draft.guesses.size).reshape(draft.guesses.shape)

    def flips(count: int) -> Table:
        return draft.all_present((places < count).astype(np.int64))

    def code(trusts: tuple[int, int], count: int) -> bytes:
        return draft.prediction.write_coded(draft.original(flips(count)).matrix > 0, trusts)

    # A flip takes two bytes, so another trust in the mask may be needed for the last one.
    for mask_trust in reversed(range(TRUSTS)):
        trusts = mask_trust, TRUSTS - 1
        count = bisect_left(range(1, places.size + 1), size + 1, key=lambda n: len(code(trusts, n)))
        if count == places.size or len(code(trusts, count)) == size:
            break
    writing, _ = Draft(maker, draft.rows, point, trusts).cases(name, "ARI-4", _WHY, flips(count))
    return writing, maker.reading(
        name, "QRY-3", _WHY, assembler.packet("coded", stream_of(writing))
    )


def _filling(maker: Maker, rows: Descriptors) -> list[int]:
    """Few of the rows, which leave little doubt about any Gaussian."""
    k = maker.model.k
    # Only where a residual can pass 32,767 bytes do its last few matter.
    most = LEAST_CAPACITY if 2 * k * (maker.model.d + 1) >= FIRST_NEGATIVE else 24
    posteriors = rcfc.trace(rows, maker.model).posteriors
    reached = posteriors >= posteriors.max(axis=0).clip(1, 2**17)
    return cover(np.where(reached, np.arange(k), k), np.arange(k + 1) < k, most)


def every_gaussian(maker: Maker) -> Iterator[Case]:
    """The longest global part of the other forms, which no encoder of ours would write."""
    model, why = maker.model, "Room for only as many Gaussians as the point's rate has."
    sent = Quantisers(model, maker.top_level // 3)
    assembler = sent.assembler(sent.symbols(maker.rows(2)))
    for form in ("full", "fixed"):
        stream = bytes(draw_signature(maker.rng, model.k, model.d, model.k))
        yield maker.reading(f"every-gaussian-{form}", "QRY-6", why, assembler.packet(form, stream))


def misstated(maker: Maker, packet: bytes, bits: list[int]) -> Iterator[Case]:
    """Invalid queries whose lengths are right but for a multiple of one of these powers of two."""
    header, why = unpack_header(packet), "Lengths that are compared or added in too few bits."
    for bit in bits:
        stream = packet + bytes(1 << bit)
        yield invalid.decoding(f"extended-by-bit-{bit}", "QRY-3", why, maker.model, stream)
    sizes = {"local_bytes": header.local_bytes, "global_bytes": header.global_bytes}
    for name, fields in (
        ("local", ["local_bytes"]),
        ("global", ["global_bytes"]),
        ("both", list(sizes)),
    ):
        changed = header._replace(**{field: sizes[field] ^ FIRST_NEGATIVE for field in fields})
        stream = bytes(changed) + packet[HEADER_BYTES:]
        yield invalid.decoding(f"top-bit-of-{name}", "QRY-3", why, maker.model, stream)

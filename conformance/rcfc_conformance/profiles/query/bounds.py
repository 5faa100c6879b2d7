"""What one model allows a query's values to be, as lemmas for the analysis of its code.

The tables of widths hold for every valid model, and a trained one stays far inside them. Each bound
here follows from the model's own tables, or from an invariant that the specification states.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from rcfc import Model
from rcfc.toolkit import (
    DESCRIPTOR_LENGTH,
    FORMS,
    HEADER_BYTES,
    MAX_SENT,
    POINTS,
    TRUSTS,
    WIDTHS,
    local_tables,
)
from rcfc_conformance.profiles.query.excuses import excuse_harmless
from rcfc_conformance.profiles.residual.bounds import assume_applying
from rcfc_conformance.profiles.signature_decoder.bounds import (
    any_stream,
    assume_shape,
    excuse_within,
    read_valid,
)
from rcfc_conformance.profiles.signature_encoder import bounds as encoder
from rcfc_conformance.profiles.signature_encoder.following import RUNNING_SUM
from rcfc_conformance.profiles.signatures import NO_LIMIT
from rcfc_conformance.specification.abstract import BYTE, Items, Record, Value, exactly
from rcfc_conformance.specification.program import model_file
from rcfc_conformance.specification.spans import Span, unsigned

if TYPE_CHECKING:
    from rcfc_conformance.specification.analysis import Analysis
    from rcfc_conformance.specification.proof import Domain

_TRUST, _POINT = Span(0, TRUSTS - 1), Span(0, len(POINTS) - 1)
_LARGEST_SAMPLE = 4087


def explore_encoding(analysis: Analysis, domain: Domain) -> None:
    loaded, side = _begin(analysis, domain), unsigned(WIDTHS.width)
    choices = {
        "form": Span(0, len(FORMS) - 1),
        "point": _POINT,
        "level": Span(0, local_tables(domain.model).top_level),
        "cell": Span(1, unsigned(WIDTHS.cell).high),
        "width": side,
        "height": side,
        "cells": Items(Span(0, side.high**2 - 1), Span(0, min(domain.capacity, MAX_SENT))),
        "corrections": Span(0, NO_LIMIT),
        "mask_trust": _TRUST,
        "sign_trust": _TRUST,
    }
    analysis.call("write_query", _rows(domain.capacity), Record(choices), loaded)


def explore_decoding(analysis: Analysis, domain: Domain) -> None:
    analysis.call("read_query", any_stream(), _begin(analysis, domain))


def explore_coded(analysis: Analysis, domain: Domain, writing: bool) -> None:
    loaded, rows = _begin(analysis, domain), _rows(min(domain.capacity, MAX_SENT))
    prediction, local = analysis.call("Prediction", rows, loaded, _POINT), loaded.fields["local"]
    original = read_valid(analysis, domain.model.k, domain.model.d)
    if writing:
        analysis.call("write_coded", original, prediction, (_TRUST, _TRUST), local)
    else:
        analysis.call("read_coded", any_stream(), prediction, local)
        analysis.call("write_stream", original)


def _rows(most: int) -> Items:
    return Items(Items(BYTE, DESCRIPTOR_LENGTH), Span(0, most))


def _begin(analysis: Analysis, domain: Domain) -> Value:
    model = domain.model
    analysis.assume(encoder.lemmas(model.tables, domain.capacity))
    assume_shape(analysis, model.k, model.d)
    assume_applying(analysis, model.k)
    analysis.assume(_container(model) | _local(model) | _coder(model))
    excuse_within(analysis, _sites(model, min(domain.capacity, MAX_SENT)))
    excuse_harmless(analysis, model)
    return analysis.load("QueryModel", model_file(model))


def _container(model: Model) -> dict[str, Span]:
    fields = {name: unsigned(bits) for name, bits in WIDTHS._asdict().items()}
    checked = fields | {
        "point": _POINT,
        "level": Span(0, local_tables(model).top_level),
        "cell": Span(1, fields["cell"].high),
    }
    # `read_header` fills the header in a loop, which hides what each field holds.
    uses = {
        "read_header": (fields, "version model_id point level cell form global_bytes"),
        "split_query": (fields, "local_bytes global_bytes"),
        "read_query": (checked, "point form"),
        "read_local": (checked, "level"),
        "read_positions": (checked, "descriptor_count cell"),
        "grid_of": (checked, "cell"),
    }
    return {
        f"{function}: header[{name!r}]": spans[name]
        for function, (spans, names) in uses.items()
        for name in names.split()
    } | {
        "grid_of: (header[side] + cell - 1) // cell": fields["width"],
        "write_query/to_bytes: start + 8": Span(8, 8 * HEADER_BYTES),
        "grid_of: header[side]": fields["width"],
        "read_global: len(read_stream(data, model.tables.k, model.tables.d))": exactly(model.k),
        "read_global: len(read_coded(data, prediction, model.local))": exactly(model.k),
        # Choices that overflow a field are the caller's mistake.
        "write_query: len(local_part)": fields["local_bytes"],
        "write_query: len(global_part)": fields["global_bytes"],
        "write_query/to_bytes/to_number: len(bits)": exactly(8),
    }


def _local(model: Model) -> dict[str, Span]:
    tables = local_tables(model)
    terms = tables.analysis * (np.array([0, _LARGEST_SAMPLE])[:, None, None] - tables.centre)
    lows, highs = terms.min(axis=0).clip(max=0), terms.max(axis=0).clip(min=0)
    reaches = (tables.alphabet - 1) * tables.half_step
    reach, limit = int(reaches.max()), int((tables.alphabet * tables.half_step).max()) << 10
    spread, centre = reach * np.abs(tables.synthesis).sum(axis=0), tables.centre << 13
    return {
        "analyse: sum((weight * (sample - centre) for weight, sample, centre in terms))": Span(
            int(lows.sum(axis=1).min()), int(highs.sum(axis=1).max())
        ),
        "quantisers: g - 1": Span(0, len(tables.half_step) - 1),
        "quantise: alphabet * half": Span(0, limit),
        "reconstruct: (2 * row[t] + 1 - len(frequencies)) * half_step": Span(-reach, reach),
        "reconstruct: total + value * weight": Span(
            int((centre - spread).min()), int((centre + spread).max())
        ),
        # The cells are sorted.
        "position_bits: cell - previous": unsigned(32),
        # The count is not 0, and the grid has under 2³² cells.
        "gap_shift: count": Span(1, MAX_SENT),
        # The last cell is in the grid, and a code of 65,535 bytes has under 2²⁰ ones.
        "position_bits: gap >> shift": Span(0, 2 * MAX_SENT),
        "read_positions: cell += 1 << shift": unsigned(52),
        "read_positions: cell += reader.number(shift)": unsigned(52),
        "read_positions: cell // columns": unsigned(WIDTHS.height),
        "read_positions: cell % columns * header['cell']": unsigned(WIDTHS.width),
        "read_positions: cell // columns * header['cell']": unsigned(WIDTHS.height),
    }


def _coder(model: Model) -> dict[str, Span]:
    """The table of widths of ARI-1 to ARI-3."""
    whole, low, digit = Span(1, 1 << 32), unsigned(33), Span(0, 512)
    return {
        "write_code: width >> 16": Span(1 << 8, 1 << 16),
        "write_code: sum(frequencies[:symbol])": unsigned(16),
        "write_code: low + unit * sum(frequencies[:symbol])": low,
        "write_code: low": low,
        "write_code: width << 8": Span(1 << 16, (1 << 32) - 1),
        "write_code: digit": digit,
        "write_code: digit + carry": digit,
        "CodeReader: self.width << 8": whole,
        "CodeReader: self.width": whole,
        "CodeReader: self.value": unsigned(32),
        "CodeReader: self.value << 8": unsigned(32),
        "CodeReader: (self.value << 8) + byte": unsigned(32),
        "CodeReader: self.value -= self.width": unsigned(32),
        "CodeReader: len(self.data)": unsigned(20),
        # A decision reads at most two bytes, and a code has under 2²¹ decisions.
        "CodeReader: self.position += 1": unsigned(23),
        "read_coded: reader.number(7)": _TRUST,
        "CodeReader/to_number: len(bits)": Span(0, 31),
        # No margin exceeds its whole.
        "sign_beliefs: whole - quarter_log(part)": unsigned(8),
        "mask_beliefs: quarter_log(2 * k) - quarter_log(abs(2 * (rank - count) + 1))": Span(
            0, 4 * model.k.bit_length()
        ),
        "quarter_log: x >> shift": Span(0, 7),
    }


def _sites(model: Model, most_sent: int) -> dict[str, Span]:
    """A prediction has fewer descriptors than an original, though one function sums for both."""
    gradient = encoder.lemmas(model.tables, most_sent)[RUNNING_SUM]
    magnitude = Span(0, int(gradient.magnitude) >> 12)
    whole = Span(0, model.d * magnitude.high + local_tables(model).noise_floor)
    return {
        "Prediction: sum_gradients(reconstructed, model.tables)": gradient,
        "sign_beliefs: abs(value) >> 12": magnitude,
        "sign_beliefs: sum(magnitudes)": whole,
        "sign_beliefs: sum(magnitudes) + local.noise_floor": whole,
        # It is shifted only while it is under 2²⁴.
        "write_code: width": unsigned(24),
        "bits_of: number >> place": unsigned(32),
    }

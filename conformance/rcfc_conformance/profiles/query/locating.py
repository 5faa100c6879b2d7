"""Parsing a wrong query or coded residual to its first wrong field, descriptor or symbol.

One wrong decision changes all the rest of an arithmetic code, so the first wrong byte says little.
A code that is still valid is decoded whole and compared by its content. Any other is followed along
the right decisions until it leaves them, which happens at or soon after the fault.
"""

from typing import NamedTuple

import numpy as np

import rcfc
from rcfc import Model, StreamError
from rcfc.toolkit import (
    FORMS,
    HEADER_BYTES,
    TOTAL,
    TRUST_BITS,
    WIDTHS,
    Grid,
    LocalPart,
    Prediction,
    local_codec,
    parts,
    unpack_header,
)
from rcfc_conformance.profiles.examining import Symptom, each
from rcfc_conformance.profiles.signatures import descriptors_of
from rcfc_conformance.protocol.messages import Fields
from rcfc_conformance.protocol.stages import Values
from rcfc_conformance.specification.program import Program

ENCODING = ("ENC-2", "ENC-3", "ENC-4", "ENC-5", "ENC-6", "ENC-7", "ENC-8", "ENC-10", "MOD-2")
PREDICTING = each(ENCODING, 0.5) | {"QRY-4": 0.5, "MOD-4": 0.3}
ORIGINAL = Symptom(
    "the query carries another signature than the original",
    {"QRY-5": 1} | each(ENCODING, 0.8) | each(("MOD-4", "STR-1", "STR-2", "ENC-1"), 0.4),
)

# A coefficient is near an edge within this share of a step.
_NEAR = 0.02


class Location(NamedTuple):
    place: str
    """The first thing that is wrong, in words."""
    symptom: Symptom


def locate_in_query(request: Fields, model: Model, ours: bytes, theirs: bytes) -> Location:
    header, stated = unpack_header(ours), unpack_header(theirs)
    if len(theirs) < HEADER_BYTES:
        return Location("the header is cut short", Symptom("the header is wrong", {"QRY-1": 1}))
    # The last two fields are lengths, which follow from the parts.
    for name, right, got in zip(WIDTHS._fields[:-2], header, stated, strict=False):
        if got != right:
            support = {"QRY-1": 1, "QRY-5": 0.3}
            if name == "model_id":
                support = {"QRY-2": 1, "QRY-1": 0.2, "MOD-1": 0.2}
            symptom = Symptom(f"the header's `{name}` is wrong", support)
            return Location(f"the header's {name} is {got}, not {right}", symptom)
    (local, rest), (their_local, their_rest) = parts(header), parts(stated)
    if their_rest.stop != len(theirs) or theirs[HEADER_BYTES:] == ours[HEADER_BYTES:]:
        support = {"QRY-3": 1, "QRY-1": 1, "QRY-5": 0.4}
        place = f"the header states parts of {stated.local_bytes} and {stated.global_bytes} bytes"
        return Location(place, Symptom("the header's lengths do not fit the parts", support))
    grid = Grid(header.width, header.height, header.cell)
    part = local_codec(model).read(ours[local], grid, header.level, header.descriptor_count)
    if theirs[their_local] != ours[local]:
        return _in_local_part(request, model, part, ours[local], theirs[their_local])
    form = FORMS[header.form]
    if form != "coded":
        return _in_plain_part(form, model, ours[rest], theirs[their_rest])
    count = model.tables.point_counts[header.point]
    prediction = Prediction(local_codec(model).reconstruct(part), model, count)
    place, symptom = locate_in_coded(prediction, ours[rest], theirs[their_rest])
    if symptom is _OTHER_SIGNATURE:
        symptom = ORIGINAL
    elif "QRY-4" in symptom.support:
        # The coder wrote the local part rightly, and the prediction now rests on LOC-4.
        more = {"LOC-4": 0.8, "QRY-4": 0.8, "QRY-5": 0.3, "ARI-1": 0.2}
        symptom = Symptom(symptom.text, {**symptom.support, **more})
    return Location(f"the local part is right; {place}", symptom)


_OTHER_SIGNATURE = Symptom(
    "the code is valid, and holds another signature",
    {"ARI-4": 1, "ARI-3": 0.8, "ARI-1": 0.3, "STR-2": 0.3, "STR-1": 0.3} | PREDICTING,
)


def locate_in_coded(prediction: Prediction, ours: bytes, theirs: bytes) -> Location:
    matrix, trusts = prediction.read_coded(ours)
    departure = _departure(theirs, prediction.intervals(matrix, trusts))
    if found := _in_coder("the coded residual", departure, ours, theirs):
        return found
    assert departure is not None
    if departure < 2 * TRUST_BITS:
        support = {"ARI-4": 1, "ARI-1": 0.6, "QRY-5": 0.1}
        symptom = Symptom("the coded residual goes wrong in its trusts", support)
        return Location("the coded residual starts with other trusts", symptom)
    present = matrix.any(axis=1, keepdims=True)
    coded = np.hstack([np.ones_like(present), present.repeat(matrix.shape[1], axis=1)])
    gaussian, column = np.argwhere(coded)[departure - 2 * TRUST_BITS]
    what = f"sign {column - 1}" if column else "the mask bit"
    place = f"the coded residual goes wrong at or shortly before {what} of Gaussian {gaussian}"
    try:
        prediction.read_coded(theirs)
    except StreamError:
        support = {"ARI-3": 1, "ARI-4": 0.9, "ARI-1": 0.6, "LOC-1": 0.3} | PREDICTING
        text = "the coded residual is made with other odds"
        if not any(trusts):
            text += ", even at trusts of 0, where doubts play no part"
            support |= {"ARI-4": 1, "ARI-3": 0.3}
        return Location(place, Symptom(text, support))
    return Location(place, _OTHER_SIGNATURE)


def _departure(code: bytes, decisions: Values) -> int | None:
    """The first of the right decisions that a code does not hold."""
    spec = Program()
    reader = spec.CodeReader(code)
    for index, (start, frequency) in enumerate(decisions.tolist()):
        try:
            if reader.symbol([start, frequency, TOTAL - start - frequency]) != 1:
                return index
        except spec.StreamError:
            return index
    return None


def _in_coder(part: str, departure: int | None, ours: bytes, theirs: bytes) -> Location | None:
    """The faults that show in the bytes, whatever the decisions mean."""
    # Other odds for the last few decisions can look like any of these.
    support = {"ARI-1": 1, "ARI-3": 0.12, "ARI-4": 0.12}
    if departure is None:
        symptom = Symptom("a code holds the right decisions, and ends otherwise", support)
        return Location(f"{part} holds the right decisions, and ends otherwise", symptom)
    if len(ours) == len(theirs) and ours > theirs:
        lacking = (int.from_bytes(ours) - int.from_bytes(theirs)).to_bytes(len(ours))
        if max(lacking) == 1:
            symptom = Symptom("a code is too low by just 1 in some bytes: a lost carry", support)
            return Location(f"byte {lacking.index(1)} of {part} lacks a carry", symptom)
    if ours[:-1] == theirs[: len(ours) - 1] and len(theirs) <= len(ours) and len(ours) > 3:
        symptom = Symptom("only the last byte of a code is wrong", support)
        return Location(f"only the last byte of {part} is wrong", symptom)
    return None


def _in_plain_part(form: str, model: Model, ours: bytes, theirs: bytes) -> Location:
    place = f"the local part is right; the global part, in the {form} form, is not"
    if form == "skipped":
        return Location(place, Symptom("a skipped part is not empty", {"QRY-5": 1, "QRY-3": 0.7}))
    if form == "full":
        return Location(place, ORIGINAL)
    right = rcfc.decode(ours, model.k, model.d)
    try:
        got = rcfc.decode(theirs, model.k, model.d)
    except StreamError:
        support = each(("RES-2", "STR-1", "STR-2", "STR-4", "ENC-10", "QRY-5"))
        return Location(place, Symptom("the fixed-length residual is invalid", support))
    shared = np.intersect1d(right.gaussians, got.gaussians)
    support = PREDICTING | {"RES-1": 0.6, "LOC-4": 0.8, "QRY-4": 0.8, "QRY-5": 0.6}
    if np.array_equal(right.matrix[shared], got.matrix[shared]):
        text = "the fixed-length residual corrects other rows"
        return Location(place, Symptom(text, {"RES-2": 1} | support))
    text = "the fixed-length residual holds other corrections"
    return Location(place, Symptom(text, support | {"QRY-4": 1, "STR-2": 0.4, "STR-1": 0.2}))


def _in_local_part(
    request: Fields, model: Model, part: LocalPart, ours: bytes, theirs: bytes
) -> Location:
    codec, count = local_codec(model), len(part.cells)
    departure = _departure(theirs, codec.intervals(part))
    try:
        got = codec.read(theirs, part.grid, part.level, count)
    except StreamError:
        got = None
    # A change in the last symbols of a valid code is as likely the quantiser's as the coder's.
    in_coder = _in_coder("the local part", departure, ours, theirs)
    if got and np.array_equal(got.cells, part.cells):
        found = _in_symbols(request, model, part, got)
        if in_coder:
            support = {**found.symptom.support, "ARI-1": 1}
            return Location(found.place, Symptom(found.symptom.text, support))
        return found
    if in_coder:
        return in_coder
    assert departure is not None
    if got and np.array_equal(got.symbols, part.symbols):
        t = int(np.flatnonzero(got.cells != part.cells)[0])
        place = f"descriptor {t} is sent in cell {got.cells[t]}, not {part.cells[t]}"
        support = {"LOC-5": 1, "LOC-6": 0.3, "ARI-1": 0.2}
        return Location(place, Symptom("the symbols are right, and the cells are not", support))
    after_positions = departure - len(part.grid.intervals(part.cells))
    if after_positions < 0:
        support = {"LOC-5": 1, "ARI-1": 0.5, "LOC-6": 0.3}
        symptom = Symptom("the local part goes wrong in its positions", support)
        return Location(f"the local part goes wrong at bit {departure} of the positions", symptom)
    row, t = divmod(after_positions, count)
    axis = np.flatnonzero(codec.tables.grades(part.level))[row]
    place = f"the local part goes wrong at or shortly before axis {axis} of descriptor {t}"
    support = {"LOC-3": 1, "ARI-1": 0.9, "LOC-6": 0.7, "LOC-1": 0.5, "LOC-2": 0.05}
    if not row:
        text = "the local part is invalid from its first axis on"
        return Location(place, Symptom(text, support | {"LOC-5": 0.7}))
    text = "the local part starts rightly, and turns invalid among the symbols"
    return Location(place, Symptom(text, support | {"LOC-5": 0.1}))


def _in_symbols(request: Fields, model: Model, part: LocalPart, got: LocalPart) -> Location:
    """The code is valid and the cells are right, so the symbols are what the encoder meant."""
    codec = local_codec(model)
    axes, columns = np.nonzero(got.symbols != part.symbols)
    right, wrong = part.symbols[axes, columns], got.symbols[axes, columns]
    place = (
        f"{len(axes):,} of the symbols are wrong; the first is axis {axes[0]} of descriptor "
        f"{columns[0]} as sent, which is {wrong[0]}, not {right[0]}"
    )
    if sorted(got.symbols.T.tolist()) == sorted(part.symbols.T.tolist()):
        return Location(place, Symptom("descriptors are sent in another order", {"LOC-6": 1}))
    order = np.argsort(request["cells"], kind="stable")
    coefficients = codec.analyse(descriptors_of(request)[order])[axes, columns]
    grades = codec.tables.grades(part.level)[axes] - 1
    alphabets = codec.tables.alphabet[grades]
    steps = coefficients / (codec.tables.half_step[grades] << 11) + alphabets / 2
    from_edge, errors = np.abs(steps - np.rint(steps)), wrong - right
    if ((steps < 0) | (steps >= alphabets)).all():
        text, support = "only coefficients beyond the steps get wrong symbols", {"LOC-3": 1.0}
        support["LOC-2"] = 0.3
    elif not from_edge.any():
        text, support = "only coefficients on an edge get wrong symbols", {"LOC-3": 1, "LOC-2": 0.4}
    elif from_edge.max() < _NEAR and np.abs(errors).max() == 1:
        text = "only coefficients very near an edge get wrong symbols"
        support = {"LOC-2": 1, "LOC-3": 0.6}
    elif np.abs(errors).max() == 1 and (
        np.ptp(errors) == 0 or np.ptp(errors * np.sign(coefficients)) == 0
    ):
        text = "wrong symbols are all one step off, in the same way"
        support = {"LOC-3": 1, "LOC-2": 0.5, "LOC-1": 0.1}
    else:
        text = "the code is valid, and its symbols are those of other coefficients"
        support = {"LOC-2": 1, "LOC-3": 0.35, "LOC-1": 0.4, "LOC-6": 0.25}
    return Location(place, Symptom(text, support))

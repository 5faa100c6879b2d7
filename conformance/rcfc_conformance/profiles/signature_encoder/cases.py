"""The `encode` cases that need no search: counts, extreme rows, rates, budgets and photos."""

from collections.abc import Iterator, Mapping

import numpy as np

import rcfc
from rcfc import Model
from rcfc.toolkit import DESCRIPTOR_LENGTH, MAX_DESCRIPTORS, stream_size
from rcfc_conformance.profiles.draws import Descriptors, Random, draw_descriptors
from rcfc_conformance.profiles.signature_encoder.operations import ENCODE
from rcfc_conformance.profiles.signatures import NO_LIMIT, WRAPS
from rcfc_conformance.protocol.case import Case, make_case
from rcfc_conformance.protocol.terms import LEAST_CAPACITY

_EVERY_STAGE = "MOD-1 MOD-2 ENC-2 ENC-3 ENC-4 ENC-5 ENC-6 ENC-7 ENC-8 ENC-10 STR-1 STR-2"
# Enough descriptors to give most Gaussians a word, and few enough to keep the files small.
FEW = 12


def encode_case(
    name: str,
    clauses: str,
    looks_for: str,
    model: Model,
    rows: Descriptors,
    count: int | None = None,
    *,
    budget: int | None = None,
    repeat: int = 1,
) -> Case:
    """A case with room for `count` Gaussians, or for all, unless `budget` is given."""
    budget = budget or stream_size(model.k if count is None else count, model.k, model.d)
    return make_case(
        name, ENCODE, clauses.split(), looks_for, model, repeat, descriptors=rows, budget=budget
    )


def edges(model: Model, rng: Random, pool: Descriptors) -> Iterator[Case]:
    """What every model gets: the smallest inputs, and the largest values."""
    half = model.k // 2
    one = draw_descriptors(rng, pool, 1)
    why = "A crash, a division by zero or a word, where the answer is a mask of zeros."
    yield encode_case("no-descriptors", "ENC-1 STR-1", why, model, one[:0])
    why = "Any stage, on an input that is small enough to follow."
    yield encode_case("one-descriptor", _EVERY_STAGE, why, model, one)
    why = "A division by the sum of a blank descriptor, or a blank descriptor that is skipped."
    yield encode_case("all-0", "ENC-1 ENC-2", why, model, np.zeros_like(one), half)
    why = "Bytes read as signed, or a sum of components that overflows."
    yield encode_case("all-255", "ENC-1 ENC-2", why, model, np.full_like(one, 255), half)
    why = "A preprocessed value of 2^20, which needs 21 bits, and sums as small as 1."
    spikes = np.zeros((4, DESCRIPTOR_LENGTH), np.uint8)
    spikes[range(4), (0, 1, 64, 127)] = 1, 2, 128, 255
    yield encode_case("single-components", "ENC-2", why, model, spikes)
    why = "A wrong entry in a table of roots."
    ramp = rng.permutation(256).astype(np.uint8).reshape(2, DESCRIPTOR_LENGTH)
    yield encode_case("every-byte", "ENC-1 ENC-2", why, model, ramp)
    far = extreme_rows(model)
    why = "Projections and distances that overflow or saturate, and shifts by 32 or more."
    yield encode_case("largest-values", "MOD-3 ENC-3 ENC-4 ENC-5", why, model, far)
    why = "Gradients or keys that overflow at the 300 descriptors that hardware is sized for."
    yield encode_case(
        "largest-sums", "MOD-3 ENC-6 ENC-8", why, model, far[:1], half, repeat=LEAST_CAPACITY
    )
    why = "Any stage, on a few ordinary descriptors."
    rows = draw_descriptors(rng, pool, FEW)
    yield encode_case("few-descriptors", _EVERY_STAGE, why, model, rows, half)
    why = "A result that depends on the order of the descriptors."
    yield encode_case("few-descriptors-reversed", "ENC-6", why, model, rows[::-1], half)


def budgets(model: Model, rng: Random, pool: Descriptors) -> Iterator[Case]:
    mask, word = model.k // 8, model.d // 8
    middle, full = (stream_size(count, model.k, model.d) for count in (model.k // 4, model.k))
    sizes = [
        ("bare-mask", mask, "A word where only the mask fits, or a count of 0 taken as no limit."),
        ("one-word", mask + word, "A budget that leaves the mask out, or a wrong best Gaussian."),
        ("all-but-one", full - 1, "A selection that is skipped when nearly everything fits."),
        ("cfv", full, "A Gaussian that is dropped although all of them fit."),
        ("beyond-cfv", full + word + 1, "Padding up to the budget, or more than k words."),
        ("no-limit", NO_LIMIT, "A budget in bits that overflows 32 bits."),
        ("low-bits-small", WRAPS + mask, "A budget that is kept in 16 bits, or in bits in 32."),
    ]
    if word > 1:
        sizes += [
            ("under-one-word", mask + word - 1, "A count that is rounded up, or at least 1."),
            ("byte-over", middle + 1, "A count that is rounded up, or padding to the budget."),
            ("byte-short", middle - 1, "A count that is rounded to the nearest."),
        ]
    rows = draw_descriptors(rng, pool, FEW)
    for name, budget, why in sizes:
        yield encode_case(f"budget-{name}", "ENC-9 ENC-10", why, model, rows, budget=budget)


def rates(model: Model, rng: Random, pool: Descriptors) -> Iterator[Case]:
    why = "A wrong number or choice of Gaussians at one of the model's rates."
    for name, budget in (*model.point_bytes.items(), ("reference", model.reference_bytes)):
        rows = draw_descriptors(rng, pool, FEW)
        yield encode_case(f"rate-{name}", "MOD-4 ENC-9 ENC-10", why, model, rows, budget=budget)


def photos(model: Model, pictures: Mapping[str, Descriptors]) -> Iterator[Case]:
    """Each picture as it is, at the model's rates in turn."""
    sizes = (*model.point_bytes.values(), model.reference_bytes)
    for number, (name, rows) in enumerate(pictures.items()):
        why, budget = "Any stage, on the descriptors of a real picture.", sizes[number % len(sizes)]
        yield encode_case(f"photo-{name}", _EVERY_STAGE, why, model, rows, budget=budget)


def long_inputs(model: Model, rng: Random, pool: Descriptors) -> Iterator[Case]:
    rows = draw_descriptors(rng, pool, LEAST_CAPACITY + 33)
    why = "Descriptors after the 300th that are ignored, or a last block that is lost."
    yield encode_case("more-than-300", "ENC-1 ENC-6", why, model, rows, model.k // 2)


def largest_count(model: Model, rng: Random, pool: Descriptors) -> Iterator[Case]:
    rows = np.vstack([extreme_rows(model)[:1].repeat(3, axis=0), draw_descriptors(rng, pool, 2)])
    why = "Buffers, counters and sums that are too small for 65,535 descriptors."
    repeat = MAX_DESCRIPTORS // len(rows)
    yield encode_case(
        "largest-count", "ENC-1 ENC-6 ENC-8 MOD-3", why, model, rows, model.k // 2, repeat=repeat
    )


def axis_rows(model: Model) -> Descriptors:
    """For each axis the descriptor that takes it furthest up, and then those that take it down."""
    parts = np.vstack([model.tables.projection, -model.tables.projection]).clip(min=0)
    if model.tables.preprocessing == "root":
        # r has unit length, so y is largest where r is parallel to the row.
        rows = 255 * parts**2 // np.maximum(parts.max(axis=1, keepdims=True), 1) ** 2
    else:
        rows = 255 * (parts > 0)
    return np.asarray(rows, np.uint8)


def extreme_rows(model: Model) -> Descriptors:
    """The descriptors that take an axis furthest up or down, the furthest of all first."""
    rows = axis_rows(model)
    y = rcfc.trace(rows, model).projected
    highest, lowest = (np.argsort(-(sign * y).max(axis=1), kind="stable")[:3] for sign in (1, -1))
    chosen = np.concatenate([highest, lowest])
    chosen = chosen[np.argsort(-np.abs(y[chosen]).max(axis=1), kind="stable")]
    extremes: Descriptors = rows[chosen]
    return extremes

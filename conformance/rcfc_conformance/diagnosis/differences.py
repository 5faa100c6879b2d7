"""Naming the way in which an array of integers differs from the right one.

Each kind is a relation that holds for every value, so it is said only where it explains them all.
"""

from collections.abc import Iterator

import numpy as np

from rcfc_conformance.protocol.stages import Comparison, Values

_TAIL = 64


def kind_of_difference(stage: Comparison) -> str | None:
    """Words that follow "it", such as "wraps at 48 bits"."""
    if stage.theirs is None or not stage.fits or stage.agrees:
        return None
    if not np.isfinite(stage.theirs).all():
        return "holds values that are not finite"
    ours, theirs = stage.ours.astype(object), stage.theirs.astype(object)
    if stage.theirs.dtype.kind == "f" and not (theirs % 1).any():
        theirs = np.vectorize(int, otypes=[object])(theirs)
    kinds = [next(_by_value(ours, theirs), None), next(_by_place(ours != theirs), None)]
    return ", and ".join(kind for kind in kinds if kind) or None


def _by_value(ours: Values, theirs: Values) -> Iterator[str]:
    wrong = ours != theirs
    right, got = ours[wrong], theirs[wrong]
    errors = got - right
    if not got.any():
        yield "is zero where it should not be"
    if (got == -right).all():
        yield "has the opposite sign"
    if all(isinstance(error, int) for error in errors):
        width = min((error & -error).bit_length() - 1 for error in errors)
        if width >= 8 and np.abs(theirs).max() < 2**width:
            yield f"wraps at {width} bits"
        for kind in (np.float32, np.float64):
            if all(int(kind(value)) == held for value, held in zip(right, got, strict=True)):
                yield f"is rounded to {kind.__name__}"
    if (np.clip(ours, theirs.min(), theirs.max()) == theirs).all() and np.abs(errors).max() > 1:
        yield f"saturates at {max(got, key=abs):,}"
    if np.abs(errors).max() == 1 and np.abs(ours).max() > 1:
        way = {1: "1 too high", -1: "1 too low"}.get(errors.sum() / len(errors), "off by 1")
        where = " and only below zero" if (right < 0).all() and (ours > 0).any() else ""
        yield f"is {way} where it is wrong{where}, as from another rounding"
    if len(errors) > 2 and len(set(errors)) == 1:
        yield f"is off by {errors[0]:,} wherever it is wrong"
    if sorted(ours.flat) == sorted(theirs.flat):
        yield "has the right values in another order"
    if all(isinstance(error, int) for error in errors) and width >= 16:
        yield f"is off by multiples of 2^{width}, as when a value on the way to it wraps"
    scale = np.abs(ours).max()
    if scale and (share := np.abs(errors).max() / scale) < 1e-3:
        yield f"is off by at most {share:.0e} of its largest value, as from a loss of precision"
    if scale and len(errors) > 2:
        factor = theirs.flat[np.abs(ours).argmax()] / ours.flat[np.abs(ours).argmax()]
        if np.abs(theirs - factor * ours).max() <= 1 + abs(factor):
            yield f"is {factor:.4g} times the right value"
    if (right < 0).all() and len(errors) > 8 and (ours > 0).any():
        yield "is wrong only below zero"


def _by_place(wrong: Values) -> Iterator[str]:
    for axis, size in enumerate(wrong.shape):
        places = np.unique(np.nonzero(wrong)[axis])
        noun = "entries" if wrong.ndim == 1 else ("rows", "columns")[min(axis, 1)]
        is_telling = wrong.sum() > 2 * len(places) or len(places) > 2
        if is_telling and size - places[0] <= min(_TAIL, size // 2, 2 * len(places)):
            yield f"is wrong only in the last {size - places[0]} of its {size} {noun}"

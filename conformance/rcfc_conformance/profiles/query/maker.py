"""Making the valid cases of the `query` profile from a few choices, with defaults for the rest.

Cases come in pairs: one asks for a stream to be written, and the other for that stream to be read.
"""

from typing import Any

from rcfc import Model, Signature
from rcfc.toolkit import FORMS, POINTS, TRUSTS, Grid, local_tables, unpack_header
from rcfc_conformance.profiles.draws import (
    Descriptors,
    Random,
    between,
    draw_descriptors,
    draw_neighbour,
)
from rcfc_conformance.profiles.query.fitting import fitting_query
from rcfc_conformance.profiles.query.operations import (
    APPLY_CODED,
    DECODE_QUERY,
    ENCODE_QUERY,
    MAKE_CODED,
    prediction_of,
)
from rcfc_conformance.protocol.case import Case, make_case

FULL, SKIPPED, FIXED, CODED = range(len(FORMS))

_LOCAL = ["LOC-6", "LOC-1", "LOC-3", "LOC-4", "LOC-5", "QRY-1", "QRY-2", "QRY-3", "QRY-4"]
_CODED = ["ARI-4", "ARI-3", "QRY-4"]
_ANY_CORRECTIONS = 2**31 - 1


def stream_of(case: Case) -> bytes:
    return bytes.fromhex(case.expected["stream"])


class Maker:
    """Makes cases in pairs: one that writes a stream, and one that reads it."""

    def __init__(self, model: Model, rng: Random, pool: Descriptors) -> None:
        self.model, self.rng, self.pool = model, rng, pool
        self.top_level = local_tables(model).top_level

    def rows(self, count: int) -> Descriptors:
        return draw_descriptors(self.rng, self.pool, count)

    def drawn_choices(self, number: int, most: int) -> dict[str, Any]:
        rng, total = self.rng, between(self.rng, most // 2, most)
        grid = Grid(between(rng, 1, 2000), between(rng, 1, 2000), between(rng, 1, 40))
        return grid._asdict() | {
            "rows": self.rows(total),
            "cells": [between(rng, 0, grid.cells - 1) for _ in range(between(rng, 1, total))],
            "form": (CODED + number) % len(FORMS),
            "point": between(rng, 0, len(POINTS) - 1),
            "level": between(rng, 0, self.top_level),
            "corrections": between(rng, 0, self.model.k),
            "mask_trust": between(rng, 0, TRUSTS - 1),
            "sign_trust": between(rng, 0, TRUSTS - 1),
        }

    def query(
        self,
        name: str,
        clause: str,
        why: str,
        rows: Descriptors | None = None,
        repeat: int = 1,
        **choices: object,
    ) -> tuple[Case, Case]:
        """By default three descriptors of four are sent, on a grid of 80 × 60 cells."""
        fields: dict[str, Any] = {
            "descriptors": self.rows(4) if rows is None else rows,
            "form": CODED,
            "point": 3,
            "level": self.top_level // 3,
            "cell": 8,
            "width": 640,
            "height": 480,
            "cells": [3001, 17, 1234],
            "corrections": _ANY_CORRECTIONS,
            "mask_trust": 36,
            "sign_trust": 48,
        } | choices
        shared = _LOCAL + _CODED if fields["form"] == CODED else _LOCAL
        clauses = list(dict.fromkeys([clause, "QRY-5", "LOC-2", "ARI-1", *shared]))
        writing = fitting_query(
            make_case(name, ENCODE_QUERY, clauses, why, self.model, repeat, **fields)
        )
        return writing, self.reading(name, clause, why, stream_of(writing))

    def plain(
        self, name: str, clause: str, why: str, rows: Descriptors, level: int
    ) -> tuple[Case, Case]:
        """A query that is only the symbols of these rows, in their order."""
        choices = {"form": SKIPPED, "point": 0, "level": level, "cells": [0] * len(rows)}
        return self.query(name, clause, why, rows, 1, **choices, **Grid()._asdict())

    def reading(self, name: str, clause: str, why: str, stream: bytes) -> Case:
        """The case that reads a valid query."""
        shared = _LOCAL + _CODED if unpack_header(stream).form == CODED else _LOCAL
        first = "QRY-6" if clause in ("QRY-5", "LOC-2", "ARI-1") else clause
        clauses = list(dict.fromkeys([first, "QRY-6", "ARI-2", *shared]))
        return make_case(name, DECODE_QUERY, clauses, why, self.model, stream=stream)

    def residual(
        self,
        name: str,
        clause: str,
        why: str,
        rows: Descriptors | None = None,
        point: int = 3,
        trusts: tuple[int, int] = (36, 48),
        original: Signature | str = "near",
    ) -> tuple[Case, Case]:
        """`original` may be "near" to the prediction, the "same", or its "opposite"."""
        rows = self.rows(3) if rows is None else rows
        predicted = prediction_of(rows, self.model, point).signature
        if isinstance(original, str):
            original = {
                "near": draw_neighbour(self.rng, predicted),
                "same": predicted,
                "opposite": Signature.from_matrix(1 - predicted.matrix),
            }[original]
        shared: dict[str, Any] = {"descriptors": rows, "point": point}
        stated: dict[str, Any] = {
            "original": original,
            "mask_trust": trusts[0],
            "sign_trust": trusts[1],
        }
        clauses = list(dict.fromkeys([clause, *_CODED]))
        writing = make_case(
            name, MAKE_CODED, [*clauses, "ARI-1"], why, self.model, **shared, **stated
        )
        shared["residual"] = stream_of(writing)
        return writing, make_case(name, APPLY_CODED, [*clauses, "ARI-2"], why, self.model, **shared)

"""Random requests of the `query` profile, for fuzzing.

A decoder's input is the answer to a random request to the encoder, damaged or not. Some requests
have one of the hard shapes instead, which no such draw would ever reach.
"""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from rcfc.toolkit import FORMS, POINTS, TRUSTS, WIDTHS, Grid, local_tables
from rcfc_conformance.profiles.draws import between
from rcfc_conformance.profiles.query import hard
from rcfc_conformance.profiles.query.fitting import fitting_query
from rcfc_conformance.profiles.query.maker import Maker
from rcfc_conformance.profiles.query.operations import (
    APPLY_CODED,
    DECODE_QUERY,
    ENCODE_QUERY,
    MAKE_CODED,
)
from rcfc_conformance.protocol.case import Case, make_case
from rcfc_conformance.protocol.messages import Fields
from rcfc_conformance.protocol.operation import AnyOperation

if TYPE_CHECKING:
    from rcfc_conformance.profiles.random_requests import RequestDrawer

_Draw = Callable[["RequestDrawer"], Fields]

_MOST_DESCRIPTORS = 60


def _coding(drawer: "RequestDrawer") -> Fields:
    return {
        "descriptors": drawer.descriptors(_MOST_DESCRIPTORS),
        "point": drawer.number(0, len(POINTS) - 1),
        "mask_trust": drawer.number(0, TRUSTS - 1),
        "sign_trust": drawer.number(0, TRUSTS - 1),
    }


def _encode_query(drawer: "RequestDrawer") -> Fields:
    fields = _coding(drawer)
    width, height = (drawer.number(0, 2**bits - 1) for bits in (WIDTHS.width, WIDTHS.height))
    cell = drawer.number(1, 2**WIDTHS.cell - 1)
    cells = max(Grid(width, height, cell).cells, 1)
    sent = len(fields["descriptors"]) - drawer.bulk(len(fields["descriptors"]))
    choices = {
        **fields,
        "form": drawer.number(0, len(FORMS) - 1),
        "level": drawer.number(0, local_tables(drawer.model).top_level),
        "width": width,
        "height": height,
        "cell": cell,
        "cells": [drawer.number(0, cells - 1) for _ in range(sent)],
        "corrections": drawer.number(0, drawer.k),
    }
    return fitting_query(make_case("", ENCODE_QUERY, (), "", drawer.model, 1, **choices)).input


def _make_coded(drawer: "RequestDrawer") -> Fields:
    return {**_coding(drawer), "original": drawer.signature()}


def _apply_coded(drawer: "RequestDrawer") -> Fields:
    fields = _make_coded(drawer)
    residual = drawer.damaged(drawer.answer(MAKE_CODED, fields))
    return {"descriptors": fields["descriptors"], "point": fields["point"], "residual": residual}


def _decode_query(drawer: "RequestDrawer") -> Fields:
    return {"stream": drawer.damaged(drawer.answer(ENCODE_QUERY, _encode_query(drawer)))}


def _request(operation: AnyOperation, ordinary: _Draw, drawer: "RequestDrawer") -> Fields:
    """An ordinary request, or one from any of the hard shapes that have this operation."""
    if drawer.wants_hard_shape():
        maker = Maker(drawer.model, drawer.rng(), drawer.scope.pool)
        for number in maker.rng.permutation(len(hard.SHAPES)).tolist():
            cases = hard.SHAPES[number](maker, drawer.scope.max_descriptors)
            own: list[Case] = [case for case in cases if case.operation is operation]
            if own:
                return own[between(maker.rng, 0, len(own) - 1)].request
    return ordinary(drawer)


REQUESTS: dict[AnyOperation, _Draw] = {
    ENCODE_QUERY: partial(_request, ENCODE_QUERY, _encode_query),
    DECODE_QUERY: partial(_request, DECODE_QUERY, _decode_query),
    MAKE_CODED: partial(_request, MAKE_CODED, _make_coded),
    APPLY_CODED: partial(_request, APPLY_CODED, _apply_coded),
}

"""The two ways in which a picture encoder may be limited, and what each does to its cases.

A camera app gives a stream and nothing else. It is then asked for the stream of every picture whose
features it would have been asked for, with no limit of bytes, so that as much as possible shows.
A device that is handed luma never meets PIC-2. Giving it the grey of a colour picture would let it
pass a clause that it has not implemented, so it gets no colour picture at all.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rcfc import Model
from rcfc.toolkit import DEFAULT_MODEL
from rcfc_conformance.profiles.picture_encoder.operations import ENCODE_PICTURE, EXTRACT
from rcfc_conformance.profiles.profile import Limit
from rcfc_conformance.profiles.signatures import NO_LIMIT
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.terms import FRESH


def as_stream(case: Case, model: Model) -> Case:
    """The picture of a case of `extract`, as a case of `encode-picture`."""
    return replace(
        case,
        id=f"{FRESH * case.fresh}{ENCODE_PICTURE.name}/{model.name}/{case.name}",
        operation=ENCODE_PICTURE,
        model=model,
        input={"k": model.k, "d": model.d, **case.input, "budget": NO_LIMIT},
        known_answer=None,
    )


def _streams_alone(cases: Sequence[Case], models: Sequence[Model]) -> Iterator[Case]:
    """The extractor is the same for every model, so one with long streams stands for all."""
    model = max(models, key=lambda model: (model.name == DEFAULT_MODEL, model.k * model.d))
    return (as_stream(case, model) if case.operation is EXTRACT else case for case in cases)


def _grey_alone(cases: Sequence[Case], models: Sequence[Model]) -> Iterator[Case]:
    return (case for case in cases if case.input["channels"] == 1)


STREAMS = Limit(
    "streams",
    "streams only",
    lambda placeholders: placeholders.isdisjoint({"op", "request"}),
    _streams_alone,
    (EXTRACT,),
)
GREY = Limit(
    "grey",
    "grey pictures only",
    lambda placeholders: "input.pgm" in placeholders,
    _grey_alone,
)

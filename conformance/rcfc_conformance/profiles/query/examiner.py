"""Reading the failures of the query operations.

The four operations overlap, and that is what locates a fault. The writers share ARI-1 and the
readers ARI-2, only two have a local part, and all four predict with the signature encoder.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import SimpleNamespace

import rcfc
from rcfc.toolkit import DESCRIPTOR_LENGTH, FORMS, Grid, unpack_header
from rcfc_conformance.profiles.draws import Descriptors
from rcfc_conformance.profiles.examining import (
    Earlier,
    Examiner,
    Support,
    Symptom,
    Trait,
    each,
    fewer_descriptors,
    picked,
    shorter,
)
from rcfc_conformance.profiles.query.locating import ENCODING, PREDICTING
from rcfc_conformance.profiles.query.operations import ENCODE_QUERY, MAKE_CODED, spec_model
from rcfc_conformance.profiles.signature_examiner import SYNTAX, fewer_gaussians
from rcfc_conformance.profiles.signatures import spec_rows
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.judging import Result
from rcfc_conformance.protocol.messages import Fields
from rcfc_conformance.specification.program import Program

_TRUSTS = ("mask_trust", "sign_trust")
_CONTAINER = ("QRY-1", "QRY-2", "QRY-3", "RES-1", *SYNTAX[:2])
_READING_CODED = {"ARI-3": 1, "ARI-4": 1, "ARI-2": 0.8, "LOC-1": 0.3} | PREDICTING
_BY_FORM: Mapping[str, Support] = {
    "full": each(SYNTAX, 0.6) | {"QRY-6": 1},
    "skipped": {"QRY-6": 1},
    "fixed": each(SYNTAX, 0.4) | {"RES-3": 1, "RES-1": 0.7, "QRY-6": 0.7},
    "coded": _READING_CODED | {"QRY-6": 0.3},
}


class QueryExaminer(Examiner):
    steps: tuple[str, ...] = (*ENCODING, "ARI-4", "MOD-4")
    two_sided = (*Examiner.two_sided, "ARI-4", "LOC-3", "LOC-5", "LOC-6", "QRY-1", "QRY-3")
    model_clauses = ("LOC-1", "MOD-2", "MOD-1")
    stateful: tuple[str, ...] = (
        "ENC-6",
        "ARI-4",
        "ARI-1",
        "ARI-2",
        "QRY-4",
        "LOC-3",
        "LOC-4",
        "LOC-5",
    )
    unstaged: tuple[str, ...] = ("ARI-2", "ARI-4", "ENC-7", "ENC-10", "QRY-4")
    restaged: tuple[str, ...] = ("reconstructed", "gradients", "keys", "guesses", "doubts")

    def stage_support(self, name: str, reported: Iterable[str]) -> Support:
        support = dict(super().stage_support(name, reported))
        if name == "gradients" or "QRY-4" in support:
            support |= each(ENCODING[:5]) | {"MOD-2": 0.5}
        if name in ("guesses", "doubts"):
            support |= {"QRY-4": 0.3, "MOD-4": 0.3, "ENC-7": 0.3, "ENC-10": 0.3}
        if name == "coded_decisions":
            support |= {"ARI-4": 0.6} | each(("QRY-5", *ENCODING), 0.2)
        if name == "local_decisions":
            support |= each(("LOC-3", "LOC-5", "LOC-6"), 0.3)
        return support

    def restage(self, spec: Program, case: Case, name: str, earlier: Earlier) -> object:
        model, choices = spec_model(spec, case.model), _choices(case)
        if name == "gradients":
            rows = earlier("reconstructed") if "form" in choices else spec_rows(case.request)
            return spec.sum_gradients(rows, model.tables)
        if name == "keys":
            return spec.selection_keys(earlier("gradients"), model.tables)
        if name in ("guesses", "doubts"):
            count, gradients = model.tables.point_counts[choices["point"]], earlier("gradients")
            masks = spec.mask_beliefs(
                SimpleNamespace(count=count, gradients=gradients, keys=earlier("keys"))
            )
            rows = zip(masks, gradients, strict=True)
            beliefs = [[mask, *spec.sign_beliefs(row, model.local)] for mask, row in rows]
            return [[belief[name == "doubts"] for belief in row] for row in beliefs]
        if name == "position_bits":
            return spec.position_bits(sorted(choices["cells"]), spec.grid_of(choices)[1])
        sent = spec.quantisers(choices["level"], model.local)
        if name == "reconstructed":
            symbols = earlier("symbols")
            return [spec.reconstruct(t, symbols, sent, model) for t in range(choices["count"])]
        if name == "coefficients":
            rows = spec_rows(case.request)
            samples = [spec.to_samples(rows[t], model) for t in earlier("order")]
            return [[spec.analyse(one, axis, model.local) for one in samples] for axis, *_ in sent]
        return [
            [spec.quantise(value, half_step, len(frequencies)) for value in row]
            for row, (_, half_step, frequencies) in zip(earlier("coefficients"), sent, strict=False)
        ]

    def traits(self, case: Case) -> Iterator[Trait]:
        choices = _choices(case)
        yield from (Trait("k", case.shape[0]), Trait("d", case.shape[1]))
        yield Trait("the point", choices["point"], ("MOD-4", "QRY-4", "QRY-1"))
        for trust in _TRUSTS:
            if trust in choices and "form" not in choices:
                yield Trait(f"`{trust}`", choices[trust], ("ARI-4", "ARI-3"))
        if "form" not in choices:
            yield Trait("the number of descriptors", case.descriptor_count, ("QRY-4", "ARI-3"))
            return
        data = bytes.fromhex(case.input.get("stream") or case.expected["stream"])
        header, grid = unpack_header(data), Grid(*(choices[n] for n in ("width", "height", "cell")))
        users = tuple(_BY_FORM[FORMS[header.form]])
        yield Trait("the form", header.form, (*users, "QRY-5", "RES-2", "LOC-4"))
        yield Trait("the level", header.level, ("LOC-3", "LOC-4", "LOC-2", "LOC-1"))
        yield Trait("the number of cells", grid.cells, ("LOC-5",))
        yield Trait("the longer side", max(header.width, header.height), ("LOC-5", "QRY-1"))
        yield Trait("the width modulo `cell`", header.width % header.cell, ("LOC-5",))
        yield Trait("`cell`", header.cell, ("LOC-5", "QRY-1"))
        yield Trait("the number of descriptors sent", choices["count"], ("QRY-1", "LOC-6", "LOC-5"))
        yield Trait("the length of the local part", header.local_bytes, ("QRY-3", "QRY-1"))
        yield Trait("the length of the global part", header.global_bytes, ("QRY-3", "QRY-1"))
        if "cells" in choices:
            unsent = case.descriptor_count - choices["count"]
            sharing = choices["count"] - len(set(choices["cells"]))
            yield Trait("the number of descriptors not sent", unsent, ("QRY-5", "QRY-4"))
            yield Trait("the number of repeated cells", sharing, ("LOC-6", "LOC-5"))

    def effort(self, case: Case) -> int:
        choices = _choices(case)
        axes = min(choices.get("level", 0) // 8, DESCRIPTOR_LENGTH)
        each_sent = case.shape[0] * case.shape[1] + axes * DESCRIPTOR_LENGTH
        return super().effort(case) + int(choices.get("count", 0) * each_sent)


def _choices(case: Case) -> Fields:
    """The choices of QRY-5 that a request states or holds, and the `count` that it sends."""
    if "stream" in case.input:
        header = unpack_header(bytes.fromhex(case.input["stream"]))
        return header._asdict() | {"count": header.descriptor_count}
    return {**case.input, "count": len(case.input.get("cells", ()))}


class EncodeQueryExaminer(QueryExaminer):
    steps = (*QueryExaminer.steps, *_CONTAINER, "ARI-1", "RES-2")
    unstaged = ("ENC-7", "ENC-10", "QRY-4", *ENCODING)
    restaged = (*QueryExaminer.restaged, "coefficients", "symbols", "position_bits")

    def symptom(self, result: Result) -> Symptom:
        data = result.reply.bytes_of("stream") if result.reply else None
        if data is None:
            return super().symptom(result)
        return ENCODE_QUERY.locate(result.case, data).symptom

    def simpler(self, case: Case) -> Iterator[Fields]:
        request, cells = case.request, case.input["cells"]
        for kept in shorter(case.descriptor_count):
            descriptors = picked(request["descriptors"], kept)
            sent = [cells[t] for t in kept if t < len(cells)]
            yield {**request, "descriptors": descriptors, "cells": sent}
        if FORMS[request["form"]] != "skipped":
            yield {**request, "form": FORMS.index("skipped")}
        if request["width"] and request["height"]:
            yield {**request, "width": 0, "height": 0, "cells": [0] * len(cells)}
        if level := request["level"]:
            yield from ({**request, "level": lower} for lower in (0, level // 2, 7 * level // 8))


class MakeCodedExaminer(QueryExaminer):
    steps = (*QueryExaminer.steps, "ARI-1", *SYNTAX[:2])
    unstaged = ()

    def symptom(self, result: Result) -> Symptom:
        data = result.reply.bytes_of("stream") if result.reply else None
        if data is None:
            return super().symptom(result)
        return MAKE_CODED.locate(result.case, data).symptom

    def simpler(self, case: Case) -> Iterator[Fields]:
        yield from fewer_descriptors(case.request)
        yield from fewer_gaussians(case.request, ("original",))

    def probes(self, case: Case, pool: Descriptors) -> Iterator[Fields]:
        """With trusts of 0 every context is 0, whatever the doubts are."""
        yield {**case.request, "mask_trust": 0, "sign_trust": 0}

    def cleared_by(self, probes: Sequence[Result]) -> Symptom | None:
        if (
            not probes
            or probes[-1].findings
            or any(probes[-1].case.input[name] for name in _TRUSTS)
        ):
            return None
        text = "With both trusts at 0, where doubts play no part, a failing `make-coded` passes."
        return Symptom(text, {"ARI-4": 0.7, "ARI-1": 0.7})


class ApplyCodedExaminer(QueryExaminer):
    steps = (*QueryExaminer.steps, *SYNTAX[:2])

    def symptom(self, result: Result) -> Symptom:
        support = _READING_CODED | each(SYNTAX[:2], 0.5)
        return Symptom("the code is accepted, and read as another signature", support)

    def rejecting(self, case: Case) -> Support:
        return _READING_CODED | {"ARI-2": 1}

    def simpler(self, case: Case) -> Iterator[Fields]:
        """The codes of simpler requests to write one."""
        prediction = MAKE_CODED.prediction(case)
        mask_trust, sign_trust = prediction.read_coded(bytes.fromhex(case.input["residual"]))[1]
        making = {"mask_trust": mask_trust, "sign_trust": sign_trust, **case.request}
        making["original"] = case.expected["stream"]
        for request in (*fewer_descriptors(making), *fewer_gaussians(making, ("original",))):
            residual = MAKE_CODED.answer(request, case.model)["stream"]
            yield {**case.request, "descriptors": request["descriptors"], "residual": residual}


class DecodeQueryExaminer(QueryExaminer):
    steps = (*QueryExaminer.steps, *_CONTAINER, *SYNTAX[2:], "RES-3")
    unstaged = (*QueryExaminer.unstaged, "LOC-5")

    def symptom(self, result: Result) -> Symptom:
        field = next(finding.aspect for finding in result.findings if finding.aspect != "stage")
        if field in ("x", "y"):
            support = {"LOC-5": 1, "QRY-1": 0.15, "ARI-2": 0.15, "QRY-6": 0.1}
            return Symptom("the query is accepted, and the positions are wrong", support)
        if field == "reconstructed":
            support = {"LOC-4": 1, "LOC-1": 0.3} | each(("LOC-3", "LOC-6", "ARI-2"), 0.15)
            return Symptom("the positions are right, and the reconstruction is not", support)
        if field == "predicted":
            support = each(ENCODING, 0.8) | {"QRY-4": 1, "MOD-4": 0.5, "STR-1": 0.3, "STR-2": 0.3}
            return Symptom("the reconstruction is right, and the prediction is not", support)
        if field == "signature":
            form = FORMS[result.case.expected["form"]]
            text = f"the prediction is right, and the signature from the {form} form is not"
            return Symptom(text, _BY_FORM[form])
        return Symptom(f"the header's `{field}` is misread", {"QRY-1": 1, "QRY-6": 0.2})

    def rejecting(self, case: Case) -> Support:
        form = FORMS[case.expected["form"]]
        support = {clause: 0.8 * share for clause, share in _BY_FORM[form].items()}
        support |= each(("ARI-2", "LOC-5", "QRY-1", "QRY-3")) | each(("LOC-3", "QRY-2"), 0.8)
        support |= each(("LOC-6", "LOC-1"), 0.5)
        return support | ({"LOC-4": 0.6} if form == "coded" else {})

    def simpler(self, case: Case) -> Iterator[Fields]:
        """The queries of simpler requests to write the descriptors that this one gives."""
        assert case.model
        query, choices = (
            rcfc.decode_query(bytes.fromhex(case.input["stream"]), case.model),
            _choices(case),
        )
        grid, answer = Grid(choices["width"], choices["height"], choices["cell"]), case.expected
        cells = [
            (y * grid.columns + x) // grid.cell
            for x, y in zip(answer["x"], answer["y"], strict=True)
        ]
        mask_trust, sign_trust = query.trusts or (0, 0)
        writing = {**choices, "k": case.shape[0], "d": case.shape[1], "cells": cells}
        writing |= {"mask_trust": mask_trust, "sign_trust": sign_trust}
        writing |= {"descriptors": answer["reconstructed"], "corrections": case.shape[0]}
        written = Case(case.id, ENCODE_QUERY, (), "", case.model, writing)
        for request in EncodeQueryExaminer(ENCODE_QUERY).simpler(written):
            yield {**case.input, **ENCODE_QUERY.answer(request, case.model)}

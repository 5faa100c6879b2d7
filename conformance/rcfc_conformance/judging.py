"""The outcome of one case, and what exactly is wrong with a failed one."""

from collections.abc import Iterator
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

import rcfc
from rcfc.errors import InputError, StreamError
from rcfc.streams.report import counted
from rcfc_conformance.case import Case
from rcfc_conformance.drivers import Response
from rcfc_conformance.findings import Finding, first_difference, printable
from rcfc_conformance.levels import Reference
from rcfc_conformance.operations import Message
from rcfc_conformance.operations.signature import STAGES, descriptors_of
from rcfc_conformance.terms import (
    CRASHED,
    EXACT,
    FAIL,
    NO_LEVEL,
    NOT_RUN,
    PASS,
    UNSUPPORTED,
    reaches,
)

# Below the exact level, a stage diverges when it is off by this share of its largest value.
_STAGE_TOLERANCE = 0.01

_BYTE_FIELDS = ("signature", "descriptors")

_references: WeakKeyDictionary[Case, Reference] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Result:
    case: Case
    outcome: str
    reply: Message | None = None
    findings: tuple[Finding, ...] = ()
    """A stream that passes below the exact level has findings too."""
    level: str = NO_LEVEL
    margin: float = 0.0
    note: str = ""


def judge(case: Case, response: Response | None, level: str) -> Result:
    """`level` applies to the signature encoder. All else is exact."""
    if response is None:
        return Result(case, NOT_RUN)
    reply = response.reply
    if reply is None:
        return Result(case, response.outcome, note=response.note)
    # First, so that an error beside a rejection is still a crash.
    for field, outcome in (("error", CRASHED), ("unsupported", UNSUPPORTED)):
        if says(reply, field):
            return Result(case, outcome, reply, note=f"it said: {printable(reply[field])}")
    if agrees(reply, case.expected):
        return Result(case, PASS, reply, level=EXACT)
    if case.op != "encode" or says(reply, "rejected") or (data := bytes_of(reply)) is None:
        return Result(case, FAIL, reply, tuple(_differences(case, reply)))
    reference = reference_of(case)
    if reference.stream.hex() != case.expected["stream"]:
        raise InputError(f"our own codec fails {case.id} here, so this installation cannot judge")
    assessment = reference.assess(data)
    outcome, findings = PASS, assessment.findings
    if not reaches(assessment.level, level):
        outcome, findings = FAIL, (*_diverging_stage(reference, reply, level), *findings)
    return Result(case, outcome, reply, findings, assessment.level, assessment.margin)


def reference_of(case: Case) -> Reference:
    if case not in _references:
        assert case.model
        _references[case] = Reference(
            descriptors_of(case.request), case.model, case.input["budget"]
        )
    return _references[case]


def says(reply: Message, field: str) -> bool:
    """Whether a field is there. Serialisers often write an absent one as null or false."""
    return reply.get(field) is not None and reply[field] is not False


def agrees(reply: Message, expected: Message) -> bool:
    if "rejected" in expected or says(reply, "rejected"):
        return "rejected" in expected and says(reply, "rejected")
    return all(_same(reply.get(field), value) for field, value in expected.items())


def bytes_of(reply: Message, field: str = "stream") -> bytes | None:
    try:
        return bytes.fromhex(reply[field])
    except (KeyError, TypeError, ValueError):
        return None


def _same(got: object, expected: object) -> bool:
    if isinstance(expected, str):
        return isinstance(got, str) and got.lower() == expected.lower()
    if isinstance(expected, list):
        if not isinstance(got, list) or len(got) != len(expected):
            return False
        if got == expected and bool not in map(type, got) and list not in map(type, got):
            return True
        return all(map(_same, got, expected))
    # In Python, True equals 1.
    return got == expected and isinstance(got, bool) == isinstance(expected, bool)


def _differences(case: Case, reply: Message) -> Iterator[Finding]:
    expected, clause = case.expected, case.clauses[0]
    if "rejected" in expected:
        text = f"accepted an invalid stream ({expected['rejected']})"
        yield Finding("rejection", expected["clause"], text, bit_offset=expected["bit_offset"])
    elif says(reply, "rejected"):
        yield Finding("rejection", clause, f"rejected valid input: {printable(reply['rejected'])}")
    else:
        for field, value in expected.items():
            if field not in reply:
                yield Finding(field, clause, "the reply lacks this field")
            elif not _same(reply[field], value):
                yield _difference(case, field, reply)


def _difference(case: Case, field: str, reply: Message) -> Finding:
    expected, got, clause = case.expected[field], reply[field], case.clauses[0]
    if isinstance(expected, str) and field in (case.operation.output, *_BYTE_FIELDS):
        data = bytes_of(reply, field)
        if data is None or data.hex() == expected:
            return Finding(field, clause, f"not plain hexadecimal: {printable(got, 60)}")
        return _byte_difference(case, field, bytes.fromhex(expected), data)
    if isinstance(expected, list) and isinstance(got, list):
        for place, (ours, theirs) in enumerate(zip(expected, got, strict=False)):
            if not _same(theirs, ours):
                text = f"entry {place} is {printable(theirs, 130)}, not {printable(ours, 130)}"
                gaussian = case.expected["gaussians"][place] if case.op == "decode" else None
                return Finding(field, clause, text, gaussian=gaussian)
        return Finding(field, clause, f"has {len(got)} entries, not {len(expected)}")
    return Finding(field, clause, f"is {printable(repr(got), 60)}, not {printable(expected, 60)}")


def _byte_difference(case: Case, field: str, expected: bytes, got: bytes) -> Finding:
    size = min(len(expected), len(got))
    flipped = int.from_bytes(expected[:size]) ^ int.from_bytes(got[:size])
    offset, gaussian, axis = 8 * size - flipped.bit_length(), None, None
    text = f"{counted(flipped.bit_count(), 'bit')} wrong"
    if len(got) != len(expected):
        text += f", and {len(got)} bytes where {len(expected)} are right"
    try:
        ours, theirs = (rcfc.decode(data, *case.shape) for data in (expected, got))
    except StreamError:
        return Finding(field, case.clauses[0], text, bit_offset=offset)
    if offset < ours.k:
        text, gaussian = first_difference(ours.gaussians.tolist(), theirs.gaussians.tolist())
    else:
        slot, axis = divmod(offset - ours.k, ours.d)
        gaussian = int(ours.gaussians[slot])
        text += f"; the first is Gaussian {gaussian}, axis {axis}"
    return Finding(field, case.clauses[0], text, NO_LEVEL, None, gaussian, axis, offset)


def _diverging_stage(reference: Reference, reply: Message, level: str) -> Iterator[Finding]:
    """The first of the reported intermediate values that is wrong."""
    stages = reply.get("stages")
    if not isinstance(stages, dict) or not len(reference.descriptors):
        return
    trace = rcfc.trace(reference.descriptors, reference.model, reference.budget)
    reported = [name for name in STAGES if name in stages]
    for name in reported:
        ours = getattr(trace, name)
        try:
            theirs = np.array(stages[name], np.int64 if level == EXACT else np.float64)
        except (OverflowError, TypeError, ValueError):
            theirs = np.empty(0)
        if theirs.shape != ours.shape:
            yield Finding("stage", STAGES[name], f"{name} is not {ours.shape} 64-bit numbers")
            return
        slack = 0 if level == EXACT else _STAGE_TOLERANCE * np.abs(ours).max()
        wrong = np.argwhere(~(np.abs(theirs - ours) <= slack))
        if len(wrong):
            place = tuple(wrong[0].tolist())
            text = (
                f"{name} diverges first, in {len(wrong):,} of {ours.size:,} values: "
                f"{name}{''.join(f'[{i}]' for i in place)} is {theirs[place]}, not {ours[place]}"
            )
            gaussian = {"posteriors": place[-1], "gradients": place[0], "keys": place[0]}.get(name)
            yield Finding("stage", STAGES[name], text, gaussian=gaussian)
            return
    if reported:
        clause = STAGES[reported[-1]]
        yield Finding("stage", clause, f"all agree up to {reported[-1]}, so the fault comes later")

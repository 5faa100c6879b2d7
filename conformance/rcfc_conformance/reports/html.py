"""One self-contained page: no script, and nothing loaded from elsewhere."""

import base64
import io

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from rcfc_conformance.diagnosis.evidence import read_leniently
from rcfc_conformance.findings import level_line
from rcfc_conformance.judging import Result, bytes_of
from rcfc_conformance.operations import Message
from rcfc_conformance.reports import command_line, failures
from rcfc_conformance.terms import OUTCOMES
from rcfc_conformance.verdict import Judgement

_FAILURES_PICTURED = 12
# Told apart by lightness as well as by hue.
_COLOURS = {
    "absent from both": (255, 255, 255),
    "right, 0": (226, 230, 235),
    "right, 1": (170, 178, 188),
    "wrong bit": (200, 30, 30),
    "Gaussian missing": (20, 70, 160),
    "Gaussian extra": (245, 185, 60),
}


def render_html(report: Message, judgement: Judgement) -> str:
    results = {result.case.id: result for result in judgement.results}
    wrong = failures(report)
    pictured = wrong[:_FAILURES_PICTURED]
    pages = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined
    )
    return pages.get_template("report.html").render(
        report=report,
        outcomes=OUTCOMES,
        level_line=level_line,
        command=command_line(report["implementation"].get("command", [])),
        pictured=[(entry, _picture(results[entry["id"]])) for entry in pictured],
        others=wrong[len(pictured) :],
        colours=_COLOURS,
    )


def _picture(result: Result) -> Message | None:
    """The d × k matrix, with the bits that differ, where both answers can be laid out as one."""
    ours, theirs = (_matrix(result, reply) for reply in (result.case.expected, result.reply))
    if ours is None or theirs is None:
        return None
    in_ours, in_theirs = (matrix.any(axis=1, keepdims=True) for matrix in (ours, theirs))
    kinds = np.select(
        [~in_ours & ~in_theirs, ~in_theirs, ~in_ours, ours != theirs],
        [0, 4, 5, 3],
        1 + ours.astype(int),
    )
    buffer = io.BytesIO()
    Image.fromarray(np.array(list(_COLOURS.values()), np.uint8)[kinds.T]).save(buffer, "PNG")
    k, d = result.case.shape
    return {"data": base64.b64encode(buffer.getvalue()).decode(), "k": k, "d": d}


def _matrix(result: Result, reply: Message | None) -> np.ndarray | None:
    k, d = result.case.shape
    if reply is None:
        return None
    if result.case.op == "decode":
        return _decoded_matrix(reply, k, d)
    data = bytes_of(reply) or bytes_of(reply, "signature")
    signature = read_leniently(data or b"", k, d)
    return None if signature is None else signature.matrix


def _decoded_matrix(reply: Message, k: int, d: int) -> np.ndarray | None:
    matrix = np.zeros((k, d), np.uint8)
    try:
        for gaussian, word in zip(reply["gaussians"], reply["words"], strict=True):
            matrix[gaussian] = [digit == "1" for digit in word]
    except (LookupError, TypeError, ValueError):
        return None
    return matrix

"""The report as one page that stands alone: no script, and nothing loaded from elsewhere.

Nothing on it is folded away, so that a print or a PDF holds all that the screen does.
"""

import base64
import io
from typing import NamedTuple

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from rcfc_conformance.protocol.findings import printable
from rcfc_conformance.protocol.judging import Result
from rcfc_conformance.protocol.messages import Reply
from rcfc_conformance.protocol.terms import OUTCOMES
from rcfc_conformance.reports.check_report import CheckReport
from rcfc_conformance.reports.report import Report
from rcfc_conformance.runner.record import command_line

_FAILURES_PICTURED = 6
# Told apart by lightness as well as by hue.
_COLOURS = {
    "absent from both": (255, 255, 255),
    "right, 0": (226, 230, 235),
    "right, 1": (170, 178, 188),
    "wrong bit": (200, 30, 30),
    "Gaussian missing": (20, 70, 160),
    "Gaussian extra": (245, 185, 60),
}


class _Picture(NamedTuple):
    data: str
    """A PNG, in base 64."""
    k: int
    d: int


def render_html(report: Report | CheckReport) -> str:
    pages = Environment(
        loader=PackageLoader(__package__, "pages"), autoescape=True, undefined=StrictUndefined
    )
    pages.filters["visible"] = printable
    if isinstance(report, CheckReport):
        return pages.get_template("check.html").render(report=report)
    wrong = report.failures
    return pages.get_template("run.html").render(
        report=report,
        outcomes=OUTCOMES,
        command=command_line(report.implementation.command),
        pictured=[(case, _picture(case.result)) for case in wrong[:_FAILURES_PICTURED]],
        others=wrong[_FAILURES_PICTURED:],
        colours=_COLOURS,
    )


def _picture(result: Result) -> _Picture | None:
    """The d × k matrix, with the bits that differ, where both answers can be laid out as one."""
    case = result.case
    ours = case.operation.bit_matrix(case, Reply(case.expected))
    theirs = case.operation.bit_matrix(case, result.reply) if result.reply else None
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
    return _Picture(base64.b64encode(buffer.getvalue()).decode(), *case.shape)

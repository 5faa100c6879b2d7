"""Whether a stream alone is well-formed. This needs no model's tables, and loads no Numba."""

from rcfc import InputError, StreamError
from rcfc.toolkit import Reader, read_stream
from rcfc.toolkit import check as check_stream
from rcfc_conformance.protocol.findings import check_budget
from rcfc_conformance.protocol.terms import DOES_NOT_CONFORM
from rcfc_conformance.reports.check_report import INVALID, NOT_CHECKED, WELL_FORMED, StreamReport


def check_syntax(path: str, reader: Reader, budget: int | None) -> StreamReport:
    try:
        assumed, data = reader.assume(path), read_stream(path)
        count = check_stream(data, assumed)
    except InputError as error:
        return StreamReport(path, NOT_CHECKED, messages=[str(error)])
    except StreamError as error:
        return StreamReport(path, INVALID, assumed, [str(error)], error=error.with_traceback(None))
    if budget is not None and (finding := check_budget(data, budget)):
        return StreamReport(
            path, DOES_NOT_CONFORM, assumed, [str(finding)], count, findings=[finding]
        )
    messages = ["only the header and the global part were read"] if assumed.kind == "cdvs" else ()
    return StreamReport(path, WELL_FORMED, assumed, messages, count)

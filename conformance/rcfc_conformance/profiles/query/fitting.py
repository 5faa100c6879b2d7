"""Choices that fit a query's header, whatever the model.

Each part of a query has at most 65,535 bytes. Whether some choices stay within that depends on the
model's tables, so cases state what they would like, and get the nearest that can be written.
"""

from dataclasses import replace

from rcfc import InputError
from rcfc.toolkit import FORMS
from rcfc_conformance.protocol.case import Case


def fitting_query(case: Case) -> Case:
    """This `encode-query` case, with its level halved until the query fits.

    If the global part is what overflows, the full form takes its place. That always fits.
    """
    wanted = case.input
    levels = [wanted["level"] >> n for n in range(wanted["level"].bit_length() + 1)]
    for form in (wanted["form"], FORMS.index("full")):
        for level in levels:
            tried = replace(case, input={**wanted, "form": form, "level": level})
            try:
                return replace(tried, known_answer=tried.expected)
            except InputError as error:
                refusal = error
    raise refusal

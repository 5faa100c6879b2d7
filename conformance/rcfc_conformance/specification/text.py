"""The pages of the specification: their clauses, and the code under each.

The folder spec/ is the one source. A wheel carries a copy of it beside this module, and a checkout
is read in place. A new page needs no registration.
"""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

_PACKAGED = Path(__file__).with_name("pages")
FOLDER = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[3] / "spec"
CONVENTIONS = "README.md"

_CLAUSE = re.compile(r"^### ([A-Z]{3}-\d+) (.+)$", re.MULTILINE)
_CODE = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
_LINK = re.compile(r"\]\(([\w-]+\.md)\)")


class Listing(NamedTuple):
    clause: str
    """Empty for the conventions, whose helpers belong to whichever clause calls them."""
    code: str


@cache
def pages() -> Mapping[str, str]:
    """The text of each page by its file name, in the order in which a reader is led to them."""
    unread = {path.name: path.read_text(encoding="utf-8") for path in sorted(FOLDER.glob("*.md"))}
    ordered = {CONVENTIONS: unread.pop(CONVENTIONS)}
    for linked in _LINK.findall(ordered[CONVENTIONS]):
        # A page such as query.md is continued by those named query-*.md.
        family = [name for name in unread if name.startswith(linked.removesuffix(".md") + "-")]
        ordered |= {name: unread.pop(name) for name in (linked, *family) if name in unread}
    return ordered | unread


@cache
def titles() -> Mapping[str, str]:
    """The title of each normative clause, by its id."""
    return dict(_CLAUSE.findall("\n".join(pages().values())))


def listings() -> Iterator[Listing]:
    """Code that opens a page, before any clause, joins its clauses and counts under the last."""
    for name, page in pages().items():
        headings = list(_CLAUSE.finditer(page))
        for code in _CODE.finditer(page):
            before = [heading for heading in headings if heading.start() < code.start()] or headings
            if name == CONVENTIONS or before:
                yield Listing(before[-1][1] if before else "", code[1])


def source() -> str:
    """The whole program, exactly as the pages have it."""
    return "\n\n".join(listing.code for listing in listings())

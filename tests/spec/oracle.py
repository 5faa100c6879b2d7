"""The specification as a program: its Python blocks, run in one namespace."""

import re
from functools import cache
from pathlib import Path
from types import SimpleNamespace

SPEC = Path(__file__).parents[2] / "spec"
_BLOCK = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
_CLAUSE = re.compile(r"^### ([A-Z]{3}-\d+) (.+)$", re.MULTILINE)

# No golden vector reaches these pages yet, so the tests of coverage and mutation leave them out.
WITHOUT_VECTORS = {"extractor.md"}


def pages():
    """The text of each page, the conventions first."""
    paths = sorted(SPEC.glob("*.md"), key=lambda path: (path.name != "README.md", path.name))
    return {path.name: path.read_text(encoding="utf-8") for path in paths}


def _text(left_out):
    return "\n".join(text for name, text in pages().items() if name not in left_out)


def clauses():
    """Each clause's title, by id."""
    return dict(_CLAUSE.findall(_text(WITHOUT_VECTORS)))


def source(left_out=WITHOUT_VECTORS):
    return "\n\n".join(_BLOCK.findall(_text(left_out)))


def run(code):
    namespace = {}
    exec(code, namespace)
    return SimpleNamespace(**namespace)


@cache
def load():
    return run(compile(source(left_out=()), "<spec>", "exec"))


spec = load()


def tables_of(model):
    return spec.Tables(spec.read_sections(bytes(model))["SIGN"])

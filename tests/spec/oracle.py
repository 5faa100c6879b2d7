"""The specification as a program: its Python blocks, run in one namespace."""

import re
from functools import cache
from pathlib import Path
from types import SimpleNamespace

SPEC = Path(__file__).parents[2] / "spec"
_BLOCK = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
_CLAUSE = re.compile(r"^### ([A-Z]{3}-\d+) (.+)$", re.MULTILINE)


def pages():
    """The text of each page, the conventions first."""
    paths = sorted(SPEC.glob("*.md"), key=lambda path: (path.name != "README.md", path.name))
    return {path.name: path.read_text(encoding="utf-8") for path in paths}


def clauses():
    """Each clause's title, by id."""
    return dict(_CLAUSE.findall("\n".join(pages().values())))


def source():
    return "\n\n".join(_BLOCK.findall("\n".join(pages().values())))


def run(code):
    namespace = {}
    exec(code, namespace)
    return SimpleNamespace(**namespace)


@cache
def load():
    return run(compile(source(), "<spec>", "exec"))


spec = load()


def tables_of(model):
    return spec.Tables(spec.read_sections(bytes(model))["SIGN"])

"""The specification's code exactly as it is written, with nothing remembered or replaced."""

from types import SimpleNamespace

from rcfc_conformance.specification.text import FOLDER, pages, source

__all__ = ["SPEC", "pages", "run", "source", "spec", "tables_of"]

SPEC = FOLDER


def run(code):
    namespace = {}
    exec(code, namespace)
    return SimpleNamespace(**namespace)


spec = run(source())


def tables_of(model):
    return spec.Tables(spec.read_sections(bytes(model))["SIGN"])

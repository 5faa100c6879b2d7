"""A pytest plugin: a test that takes `rcfc_case` becomes one test for each case of a run.

    def test_conforms(rcfc_case):
        rcfc_case.check()

pytest loads this module in every project that has our package installed. So it imports nothing but
pytest, and the suite is loaded only when a test asks for `rcfc_case`.
"""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from rcfc_conformance.pytest_plugin.session import CaseUnderTest, Session

# Each is an option, such as --rcfc-model, and a setting of the ini file, such as rcfc_model.
SETTINGS = {
    "adapter": "the command that starts the adapter",
    "function": "MODULE:NAME of a function to call in place of a command",
    "level": "exact (the default), tolerant or interoperable",
    "max_descriptors": "the number of descriptors that it must take",
    "vectors": "a set from `rcfc-conform generate`",
    "known_failures": "a file of the cases that are expected to fail",
    "seed": "repeat the fresh cases of an earlier session",
    "timeout": "the seconds allowed for one answer",
    "reject_status": "the exit status by which a per-file command rejects a stream",
}
LIST_SETTINGS = {"model": "a model that must pass", "profile": "a profile that must pass"}

_SEED = pytest.StashKey[str]()
_SESSION: pytest.StashKey[Session] = pytest.StashKey()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("rcfc", "RCFC conformance")
    for name, text in SETTINGS.items():
        group.addoption(f"--rcfc-{name.replace('_', '-')}", help=text)
        parser.addini(f"rcfc_{name}", text)
    for name, text in LIST_SETTINGS.items():
        group.addoption(f"--rcfc-{name}", action="append", help=f"{text}; repeatable")
        parser.addini(f"rcfc_{name}", text, type="args")
    text = "run the command once for each case"
    group.addoption("--rcfc-per-file", action="store_true", help=text)
    parser.addini("rcfc_per_file", text, type="bool")


def pytest_configure(config: pytest.Config) -> None:
    # Workers of xdist must all collect the same fresh cases, so they get the controller's seed.
    shared = getattr(config, "workerinput", {}).get("rcfc_seed")
    config.stash[_SEED] = shared or os.urandom(16).hex()


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    node.workerinput["rcfc_seed"] = node.config.stash[_SEED]


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "rcfc_case" not in metafunc.fixturenames:
        return
    config = metafunc.config
    if _SESSION not in config.stash:
        from rcfc_conformance.pytest_plugin.session import Session

        names = [f"rcfc_{name}" for name in (*SETTINGS, *LIST_SETTINGS, "per_file")]
        settings = {name: config.getoption(name) or config.getini(name) for name in names}
        config.stash[_SESSION] = Session(settings, config.stash[_SEED])
        config.add_cleanup(config.stash[_SESSION].close)
    metafunc.parametrize("rcfc_case", config.stash[_SESSION].parameters(), indirect=True)


@pytest.fixture
def rcfc_case(request: pytest.FixtureRequest) -> CaseUnderTest:
    """One case of the RCFC conformance suite. `check()` asks it, and fails with our findings."""
    case: CaseUnderTest = request.param
    return case

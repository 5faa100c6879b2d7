import pytest

from rcfc_conformance import diagnosis


@pytest.fixture(autouse=True)
def no_time_for_searches(monkeypatch):
    """Many tests run a failing implementation. Only those that ask for it get the dear sources."""
    monkeypatch.setattr(diagnosis, "SECONDS", 0)

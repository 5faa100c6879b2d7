"""Models as files that an implementation can open, and whole requests that name them.

One path always holds the same model, so an adapter may cache by it.
"""

import tempfile
import threading
from pathlib import Path
from typing import Self

from rcfc import Model
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.messages import Fields


class ModelFiles:
    """A temporary folder in which each model is written when it is first asked for."""

    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="rcfc-", ignore_cleanup_errors=True)
        self._paths: dict[Model, str] = {}
        self._lock = threading.Lock()

    def path(self, model: Model) -> str:
        with self._lock:
            if model not in self._paths:
                path = Path(self._folder.name, f"{len(self._paths)}.rcfm").absolute()
                path.write_bytes(bytes(model))
                self._paths[model] = path.as_posix()
            return self._paths[model]

    def request(self, case: Case, wire_id: str) -> Fields:
        return full_request(case, wire_id, self.path(case.model) if case.model else "")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._folder.cleanup()


def full_request(case: Case, wire_id: str, model_file: str) -> Fields:
    model = {"model": case.model.name, "model_file": model_file} if case.model else {}
    return {"id": wire_id, "op": case.operation.name, **model, **case.request}

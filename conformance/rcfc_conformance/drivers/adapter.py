"""An adapter is the user's way to an implementation: a command, or a Python function.

`Adapter.connect` is the one place where drivers are started, and it ends every process when its
block ends. `Subject` is what a report says about the adapter.
"""

import hashlib
import os
import shlex
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Final, Self

from rcfc import InputError
from rcfc.toolkit import DEFAULT_MODEL, PathLike
from rcfc_conformance.drivers import Driver
from rcfc_conformance.drivers.child import Family
from rcfc_conformance.drivers.in_process import InProcessDriver, Responder, function_name
from rcfc_conformance.drivers.model_files import ModelFiles
from rcfc_conformance.drivers.per_file import PerFileDriver, placeholders
from rcfc_conformance.drivers.pipe import PipeDriver
from rcfc_conformance.profiles import DEFAULT_PROFILE, get_profile
from rcfc_conformance.protocol.claim import Claim
from rcfc_conformance.protocol.terms import REJECT_STATUS, TIMEOUT

Target = str | Sequence[PathLike] | Responder | None
"""A command, as one line or as its words; a function; or None for our own codec."""

PIPE: Final = "pipe"
PER_FILE: Final = "one process per file"
IN_PROCESS: Final = "in process"
OFFLINE: Final = "offline"
SELF_TEST: Final = "self-test"

# -P keeps a folder named like one of our packages from standing in for it.
_OUR_ADAPTER = (sys.executable, "-P", "-m", "rcfc_conformance", "serve")


@dataclass(frozen=True)
class Subject:
    way: str
    command: Sequence[str] = ()
    files: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of the program, and of each argument that names a file."""
    reject_status: int | None = None


@dataclass(frozen=True)
class Adapter:
    way: str
    command: tuple[str, ...] = ()
    function: Responder | None = None
    timeout: float = TIMEOUT
    reject_status: int = REJECT_STATUS

    @classmethod
    def of(
        cls,
        target: Target,
        per_file: bool = False,
        timeout: float = TIMEOUT,
        reject_status: int = REJECT_STATUS,
    ) -> Self:
        if target is None or callable(target):
            if per_file:
                raise InputError("only a command of yours can run once for each case")
            return cls(IN_PROCESS if target else SELF_TEST, (), target, timeout)
        if isinstance(target, os.PathLike):
            target = [target]
        words = split_command(target) if isinstance(target, str) else list(map(str, target))
        if not words:
            raise InputError("the adapter's command is empty")
        return cls(PER_FILE if per_file else PIPE, tuple(words), None, timeout, reject_status)

    def subject(self) -> Subject:
        if self.function:
            return Subject(self.way, [function_name(self.function)])
        status = self.reject_status if self.way == PER_FILE else None
        return Subject(self.way, list(self.command), _hash_files(self.command), status)

    @contextmanager
    def connect(
        self, jobs: int = 1, profiles: Sequence[str] = (), models: Sequence[str] = ()
    ) -> Iterator[list[Driver]]:
        """Give `jobs` drivers. The last arguments make the claim of an adapter that has no `hello`.

        `profiles` are those that the user stated, and `models` those that there are.
        """
        with ModelFiles() as model_files, closing(Family(self.timeout)) as family:
            drivers = [self._driver(family, model_files, profiles, models) for _ in range(jobs)]
            yield drivers
            for driver in drivers:
                driver.close()

    def _driver(
        self, family: Family, files: ModelFiles, profiles: Sequence[str], models: Sequence[str]
    ) -> Driver:
        if self.function:
            stated = Claim(tuple(profiles), function_name(self.function)) if profiles else None
            return InProcessDriver(self.function, files, stated)
        if self.way != PER_FILE:
            return PipeDriver(self.command or _OUR_ADAPTER, family, files)
        claim = Claim(tuple(profiles) or (DEFAULT_PROFILE,), Path(self.command[0]).name)
        wanted = placeholders(self.command)
        limits = (limit for name in claim.profiles for limit in get_profile(name).limits)
        claim = replace(claim, limited_to=tuple(x.name for x in limits if x.implied_by(wanted)))
        # A command that is told no model has just one: the default, or the first.
        if wanted.isdisjoint({"model", "model_file", "request"}):
            only = (DEFAULT_MODEL,) if DEFAULT_MODEL in models else tuple(models[:1])
            claim = replace(claim, models=only)
        return PerFileDriver(self.command, family, files, claim, self.reject_status)


def split_command(line: str) -> list[str]:
    """A command's words, split at spaces outside quotes. No shell is involved."""
    try:
        # On Windows a backslash separates folders.
        return shlex.split(line.replace("\\", "/") if os.name == "nt" else line)
    except ValueError as error:
        raise InputError(f"{line}: {error}") from error


def _hash_files(command: Sequence[str]) -> dict[str, str]:
    hashes = {}
    for word in [shutil.which(word) or word for word in command[:1]] + list(command[1:]):
        with suppress(OSError):
            if Path(word).is_file():
                with Path(word).open("rb") as file:
                    hashes[word] = hashlib.file_digest(file, "sha256").hexdigest()
    return hashes

"""How a command ends: its exit status, and the one line that says what went wrong.

Status 1 is a verdict on the user's streams, and scripts act on it. Python and click both use 1 for
any trouble at all, so every exception is caught here first and given its true status.
"""

import os
import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import click

from rcfc.errors import Error, StreamError
from rcfc.text import visible

EXIT_DIFFERS = 1
EXIT_UNABLE = 2
_EXIT_BY_SIGNAL = 128
EXIT_INTERRUPTED = _EXIT_BY_SIGNAL + signal.SIGINT

_TRACEBACK_VARIABLE = "RCFC_TRACEBACK"
_ENDING_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


class Terminated(KeyboardInterrupt):
    """A signal asked us to end. It unwinds as Ctrl-C does, so that everything is cleaned up."""

    def __init__(self, number: int) -> None:
        super().__init__(number)
        self.status = _EXIT_BY_SIGNAL + number


def describe(error: BaseException) -> str:
    """An error's message, with the arguments that it suggests spelled as options."""
    words = []
    for name, value in (error.suggestions if isinstance(error, Error) else {}).items():
        words.append(f"-{name}" if len(name) == 1 else "--" + name.replace("_", "-"))
        if value is not True:
            words.append(str(value))
    return f"{error}; try {' '.join(words)}" if words else str(error)


@contextmanager
def ending_cleanly() -> Iterator[None]:
    """Turn whatever the block raises into a message on standard error and an exit status."""
    try:
        with _unwinding_on_signals():
            yield
    except click.exceptions.Exit:
        raise
    except click.UsageError as error:
        if not isinstance(error, click.exceptions.NoArgsIsHelpError):
            error.message = visible(error.message)  # type: ignore[misc]
        with suppress(OSError):
            error.show()
        _leave(EXIT_UNABLE)
    except BrokenPipeError:
        # The reader has left, as `head` does, and wants no message.
        _leave(EXIT_UNABLE)
    except (Exception, KeyboardInterrupt) as error:
        message, status = _explain(error)
        with suppress(OSError):
            if os.environ.get(_TRACEBACK_VARIABLE):
                traceback.print_exc()
            for line in (f"error: {message}", *getattr(error, "__notes__", ())):
                click.echo(visible(line), err=True)
        _leave(status)


def _explain(error: BaseException) -> tuple[str, int]:
    if isinstance(error, StreamError):
        return str(error), EXIT_DIFFERS
    if isinstance(error, Error | OSError | click.ClickException):
        return describe(error), EXIT_UNABLE
    if isinstance(error, MemoryError):
        return "out of memory", EXIT_UNABLE
    if isinstance(error, KeyboardInterrupt):
        return "interrupted", error.status if isinstance(error, Terminated) else EXIT_INTERRUPTED
    place = traceback.extract_tb(error.__traceback__)[-1]
    return (
        f"a fault in rcfc itself: {type(error).__name__}: {str(error)[:300]} "
        f"({Path(place.filename).name}, line {place.lineno}; {_TRACEBACK_VARIABLE}=1 shows more)"
    ), EXIT_UNABLE


def _leave(status: int) -> None:
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            # Python would try again as it exits, and then replace our status with its own.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    raise click.exceptions.Exit(status)


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    """A signal that is ignored, as under nohup, or that a host program handles, is left alone."""
    is_main = threading.current_thread() is threading.main_thread()
    ours = [n for n in _ENDING_SIGNALS if is_main and signal.getsignal(n) is signal.SIG_DFL]

    def unwind(number: int, _frame: object) -> None:
        # A closing terminal sends its signal twice, and the second must not cut the cleaning short.
        signal.signal(number, lambda *_: None)
        raise Terminated(number)

    for number in ours:
        signal.signal(number, unwind)
    try:
        yield
    finally:
        for number in ours:
            signal.signal(number, signal.SIG_DFL)

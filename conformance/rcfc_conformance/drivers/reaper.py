"""Ending the processes that a run started, even when the runner itself is killed.

Every child gets an environment variable, which its descendants inherit. That finds them when they
have left its process group. Run as a program, this module waits until its input ends, which the
system sees to however the runner dies, and then ends every process that has the variable.
"""

import sys
from contextlib import suppress


def kill_marked(variable: str, value: str | None = None) -> None:
    """End the processes whose environment has this variable, with this value if one is given."""
    import psutil

    for process in psutil.process_iter():
        with suppress(psutil.Error):
            mark = process.environ().get(variable)
            if mark is not None and value in (None, mark):
                process.kill()


if __name__ == "__main__":
    sys.stdin.buffer.read()
    kill_marked(sys.argv[1])

import os
import signal
import subprocess
import sys

import click
import pytest
from click.testing import CliRunner

import rcfc
from rcfc.cli import main
from rcfc.cli.common import Commands

WAITING = """
import sys, time, click
from rcfc.cli.ending import ending_cleanly
from rcfc.outputs import creating

@click.command()
def wait():
    with ending_cleanly(), creating(sys.argv[1]):
        print(flush=True)
        time.sleep(60)
wait([])
"""


@pytest.mark.parametrize(
    "error", [EOFError(), KeyError("k"), AssertionError(), click.Abort(), click.FileError("f")]
)
def test_a_fault_of_ours_is_status_2_and_one_line(error):
    def fail():
        raise error

    result = CliRunner().invoke(Commands(homes={}, callback=fail, invoke_without_command=True))
    assert result.exit_code == 2
    assert result.stderr.startswith("error: ") and result.stderr.count("\n") == 1


@pytest.mark.parametrize("command", ["--help", "model list"])
def test_a_closed_pipe_is_status_2_and_silent(command):
    reading, writing = os.pipe()
    os.close(reading)
    words = [sys.executable, "-m", "rcfc", *command.split()]
    result = subprocess.run(words, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (result.returncode, result.stderr) == (2, b"")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_unwinds_and_leaves_no_partial_file(tmp_path, number):
    with subprocess.Popen(
        [sys.executable, "-c", WAITING, tmp_path / "out"],
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as child:
        child.stdout.readline()
        assert list(tmp_path.iterdir())
        child.send_signal(number)
        assert child.wait() == 128 + number
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("command", ["decode {}", "decode {}.missing", "decode {} {}"])
def test_control_characters_in_a_name_are_spelled_out(tmp_path, command):
    path = tmp_path / "a\x1b]0;title\x07\r\x9b\u202e.rcfc"
    path.write_bytes(bytes(16))
    output = CliRunner().invoke(main, [word.format(path) for word in command.split()]).output
    assert r"a\x1b]0;title\x07\r\x9b\u202e.rcfc" in output
    assert output.replace("\n", "").isprintable()


def test_all_errors_share_a_base():
    assert issubclass(rcfc.StreamError, rcfc.Error) and issubclass(rcfc.InputError, rcfc.Error)
    assert issubclass(rcfc.InputError, ValueError)

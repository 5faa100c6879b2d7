"""Running `rcfc-conform` from tests."""

import json
import sys
from pathlib import Path

from click.testing import CliRunner

from rcfc_conformance.cli import main

UNRULY = [sys.executable, "-S", str(Path(__file__).with_name("unruly.py"))]


def conform(*arguments, status=0, env=None):
    result = CliRunner().invoke(main, list(map(str, arguments)), env=env, catch_exceptions=False)
    assert result.exit_code == status, result.output[-3000:]
    return result


def report(command, *arguments, **options):
    return json.loads(conform(command, "--json", *arguments, **options).stdout)


def not_passed(document):
    return {case["id"]: case for case in document["cases"] if case["outcome"] != "pass"}

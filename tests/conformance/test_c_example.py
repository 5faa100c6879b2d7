"""The C implementation, which was written from the specification alone."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.conformance.commands import report

SOURCES = Path(__file__).parents[2] / "conformance" / "examples" / "c"


def build(folder, flags, sources=SOURCES):
    if not shutil.which("cc"):
        pytest.skip("needs a C compiler named cc")
    strict = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-pedantic"]
    files = sorted(sources.glob("*.c"))
    subprocess.run(["cc", *strict, *flags.split(), *files, "-o", folder / "adapter"], check=True)
    return folder / "adapter"


@pytest.mark.parametrize(
    "flags", ["-O0", "-O3 -march=native", "-O1 -fsanitize=undefined -fno-sanitize-recover=all"]
)
def test_conforms_at_the_exact_level(tmp_path, flags):
    document = report("run", "--timeout", 300, "--", build(tmp_path, flags))
    assert (document["verdict"], document["level_reached"]) == ("conforms", "exact")
    assert len(document["profiles"]) == 7

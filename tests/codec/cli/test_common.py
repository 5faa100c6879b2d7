import numpy as np
import pytest
from click.testing import CliRunner

import rcfc
from rcfc.cli import main


@pytest.mark.parametrize(
    "command",
    [
        "encode rows.npy -o",
        "query encode rows.npy -o",
        "query decode a.rcfq -o",
        "residual make a.rcfc a.rcfc -o",
        "residual apply a.rcfc a.rcfr -o",
        "inspect a.rcfc --png",
        "diff a.rcfc a.rcfc --png",
    ],
)
def test_no_output_replaces_the_model(model, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    rows = np.full((2, 128), 9, np.uint8)
    np.save("rows.npy", rows)
    (tmp_path / "a.rcfc").write_bytes(rcfc.encode(rows, model))
    (tmp_path / "a.rcfr").write_bytes(bytes(16))
    (tmp_path / "a.rcfq").write_bytes(rcfc.encode_query(rows, model))
    (tmp_path / "mine.rcfm").write_bytes(bytes(model))
    result = CliRunner().invoke(main, [*command.split(), "mine.rcfm", "--model", "./mine.rcfm"])
    assert result.exit_code == 2
    assert ("so it is kept" if "--png" in command else "is also an input") in result.stderr
    assert (tmp_path / "mine.rcfm").read_bytes() == bytes(model)

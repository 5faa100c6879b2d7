import pytest

from rcfc.errors import InputError
from rcfc.files import read_limited


@pytest.mark.parametrize("size", [0, 1, 65_536, 65_537, 300_000])
def test_reads_up_to_the_limit_and_no_further(tmp_path, size):
    path = tmp_path / "file"
    path.write_bytes(b"\r\n\x1a" * size)
    assert read_limited(path, 3 * size, "thing") == path.read_bytes()
    if size:
        with pytest.raises(InputError, match="limit for a thing"):
            read_limited(path, 3 * size - 1, "thing")


def test_errors_name_the_file(tmp_path):
    with pytest.raises(InputError, match="missing: No such file"):
        read_limited(tmp_path / "missing", 1, "thing")

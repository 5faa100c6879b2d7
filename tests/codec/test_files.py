import pytest

from rcfc.errors import InputError
from rcfc.files import protect_inputs, read_limited, replacing, write_file


@pytest.mark.parametrize("size", [0, 1, 65_536, 65_537, 300_000])
def test_reads_up_to_the_limit_and_no_further(tmp_path, size):
    path = tmp_path / "file"
    path.write_bytes(b"\r\n\x1a" * size)
    assert read_limited(path, 3 * size, "thing") == path.read_bytes()
    if size:
        with pytest.raises(InputError, match="limit for a thing"):
            read_limited(path, 3 * size - 1, "thing")


def test_an_interrupted_write_leaves_the_old_file_alone(tmp_path):
    path = tmp_path / "file"
    write_file(path, "old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("file", "old")]


def test_errors_name_the_file(tmp_path):
    with pytest.raises(InputError, match="missing: No such file"):
        read_limited(tmp_path / "missing", 1, "thing")
    with pytest.raises(InputError, match="cannot write"):
        write_file(tmp_path, b"")


def test_an_input_is_protected_under_another_name(tmp_path):
    write_file(tmp_path / "a" / "file", b"")
    with pytest.raises(InputError, match="also an input"):
        protect_inputs(tmp_path / "a" / ".." / "a" / "file", [tmp_path / "a" / "file"])

import pytest


@pytest.fixture
def file(tmp_path):
    """Write text, bytes or lines to a file, and return its path."""

    def write(*lines, name="input.csv"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        is_bytes = isinstance(lines[0], bytes)
        path.write_bytes(lines[0] if is_bytes else "".join(f"{line}\n" for line in lines).encode())
        return path

    return write

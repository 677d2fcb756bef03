import pytest

from gastropath.sheets import to_csv


@pytest.fixture
def sheet(tmp_path):
    """Writes a table from its columns."""

    def write(name, /, **columns):
        path = tmp_path / f"{name}.csv"
        path.write_bytes(to_csv(list(columns), zip(*columns.values(), strict=True)))
        return path

    return write

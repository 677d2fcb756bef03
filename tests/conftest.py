import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """The folder of public data. It is not part of the project."""
    folder = os.environ.get("GASTROPATH_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("GASTROPATH_DATA does not name the folder of public data")
    return Path(folder)

"""A core install, which lacks the optional libraries."""

import subprocess
import sys

import pytest

from gastropath import GastropathError, extras

WITHOUT_EXTRAS = """
import sys
sys.modules.update(dict.fromkeys(["distributed", "lifelines", "matplotlib", "pandas", "torch"]))
from gastropath import *
print(analyze.__name__)
"""


def test_all_can_be_imported():
    assert subprocess.check_output([sys.executable, "-c", WITHOUT_EXTRAS]).strip() == b"analyze"


def test_the_remedy_names_this_python_and_the_libraries(monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    with pytest.raises(GastropathError, match=r'-m pip install "distributed>=[\d.]+"$') as refused:
        extras.require_extra("--scheduler", "cluster")
    assert sys.executable in str(refused.value)

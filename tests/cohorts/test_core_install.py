"""`survival` and `agreement` without the libraries of the `cohort` extra."""

import subprocess
import sys

_PROGRAM = """
import sys
sys.modules.update(dict.fromkeys(["lifelines", "matplotlib", "pandas", "scipy", "statsmodels"]))
import gastropath, pytest
assert hasattr(gastropath, "survival") and hasattr(gastropath, "agreement") and dir(gastropath)
with pytest.raises(gastropath.GastropathError, match="`survival` needs .* pip install"):
    gastropath.survival("patients.csv", "out", time="months", event="died")
with pytest.raises(gastropath.GastropathError, match="`agreement` needs .* pip install"):
    gastropath.agreement("reader.csv", "out")
"""


def test_they_can_be_looked_up_and_name_the_remedy_when_called(tmp_path):
    subprocess.run([sys.executable, "-c", _PROGRAM], cwd=tmp_path, check=True)

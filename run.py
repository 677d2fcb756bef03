"""Set up a private environment in `.venv`, then run a Gastropath command or the tests.

python run.py demo
python run.py test
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
EXTRAS = {
    "test": "[test]",
    "train": "[train]",
    "evaluate": "[train]",
    "agreement": "[cohort]",
    "survival": "[cohort]",
}


def install(extras: str) -> None:
    """Once for each set of extras, and again when the requirements change."""
    stamp = ENVIRONMENT / f"installed{extras}.toml"
    requirements = (ROOT / "pyproject.toml").read_bytes()
    if stamp.exists() and stamp.read_bytes() == requirements:
        return
    print("Installing Gastropath and what it needs. This takes a few minutes.", flush=True)
    if not PYTHON.exists():
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    pip = [str(PYTHON), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if subprocess.call([*pip, "--editable", f".{extras}"], cwd=ROOT):
        sys.exit("The installation failed. It needs Python 3.11 or later, and the internet.")
    stamp.write_bytes(requirements)


def main(arguments: list[str]) -> int:
    command = arguments[0] if arguments else ""
    install(EXTRAS.get(command, "[cluster]" if "--scheduler" in arguments else ""))
    if command == "test":
        return subprocess.call([str(PYTHON), "-m", "pytest", *arguments[1:]], cwd=ROOT)
    return subprocess.call([str(PYTHON), "-m", "gastropath", *arguments])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

"""Set up a private environment in `.venv`, then run a Gastropath command or the tests.

python run.py demo
python run.py test
"""

from __future__ import annotations

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
PLATFORM_CHECK = ROOT / "installer" / "platforms.py"
EXTRAS = {
    "test": "[test]",
    "train": "[train]",
    "evaluate": "[train]",
    "agreement": "[cohort]",
    "survival": "[cohort]",
}


def succeeds(*arguments: str | Path) -> bool:
    """Whether the environment's Python runs these arguments without an error."""
    try:
        return subprocess.run([PYTHON, *arguments], capture_output=True).returncode == 0
    except OSError:
        return False


def create() -> None:
    """In place of whatever another Python, or an attempt that failed, has left."""
    if subprocess.call([sys.executable, PLATFORM_CHECK]):
        sys.exit(1)
    try:
        venv.create(ENVIRONMENT, clear=True, with_pip=True, symlinks=os.name != "nt")
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(
            f"{ENVIRONMENT} could not be made ({error}). Check that the folder is writable. "
            "Debian and Ubuntu need the package python3-venv."
        )


def install(extras: str) -> None:
    """Once for each set of extras, and again when the requirements change."""
    stamp = ENVIRONMENT / f"installed{extras}.toml"
    requirements = (ROOT / "pyproject.toml").read_bytes()
    usable = succeeds(PLATFORM_CHECK)
    if usable and stamp.exists() and stamp.read_bytes() == requirements:
        return
    if not (usable and succeeds("-c", "import pip")):
        create()
    print("Installing Gastropath and what it needs. This takes a few minutes.", flush=True)
    options = ["--quiet", "--disable-pip-version-check", "--prefer-binary"]
    command = [str(PYTHON), "-m", "pip", "install", *options, "--editable", f".{extras}"]
    if subprocess.call(command, cwd=ROOT):
        sys.exit("The installation failed, for the reason above. It needs the internet.")
    stamp.write_bytes(requirements)


def main(arguments: list[str]) -> int:
    command = arguments[0] if arguments else ""
    install(EXTRAS.get(command, "[cluster]" if "--scheduler" in arguments else ""))
    if command == "test":
        return subprocess.call([str(PYTHON), "-m", "pytest", *arguments[1:]], cwd=ROOT)
    return subprocess.call([str(PYTHON), "-m", "gastropath", *arguments])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

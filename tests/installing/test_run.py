"""`run.py` and the installer, up to the point where they need the internet."""

import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from platforms import NEWEST_PYTHON, OLDEST_PYTHON, Computer, this_computer, why_unsupported

ROOT = Path(__file__).parents[2]
posix = pytest.mark.skipif(os.name == "nt", reason="it uses shell scripts")


@pytest.mark.parametrize(
    ("computer", "words"),
    [
        (Computer((3, 9), "Darwin", "arm64", (15, 1)), "this is 3.9"),
        (Computer((3, 15), "Windows", "win-amd64"), "this is 3.15"),
        (Computer((3, 12), "Windows", "win-arm64"), "Python for x64"),
        (Computer((3, 12), "Darwin", "x86_64", (15, 1)), "Intel Macs"),
        (Computer((3, 12), "Darwin", "arm64", (13, 7)), "this is 13.7"),
        (Computer((3, 12), "Linux", "aarch64", (2, 36)), "x86-64"),
        (Computer((3, 12), "Linux", "x86_64", (2, 17)), "glibc 2.28"),
        (Computer((3, 12), "Linux", "x86_64"), "glibc 2.28"),
        (Computer((3, 12), "FreeBSD", "amd64"), "this is FreeBSD"),
    ],
)
def test_a_computer_without_wheels_is_told_why(computer, words):
    assert words in why_unsupported(computer)


@pytest.mark.parametrize(
    "computer",
    [
        this_computer(),
        Computer((3, 11), "Windows", "win-amd64"),
        Computer((3, 14), "Darwin", "arm64", (14, 0)),
    ],
)
def test_the_others_are_supported(computer):
    assert why_unsupported(computer) == ""


def test_pip_knows_the_same_pythons():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    assert project["requires-python"] == f">=3.{OLDEST_PYTHON[1]},<3.{NEWEST_PYTHON[1] + 1}"


@pytest.fixture
def copy(tmp_path):
    """A project that pip turns down at once, without the internet."""
    folder = tmp_path / "a folder"
    shutil.copytree(ROOT / "installer", folder / "installer")
    for name in ("run.py", "install.sh"):
        shutil.copy(ROOT / name, folder)
    (folder / "pyproject.toml").write_text("[")
    return folder


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def run(*command, **variables):
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)


@posix
def test_an_environment_of_a_wrong_python_is_replaced(copy):
    python = copy / ".venv" / "bin" / "python"
    script(python, "exit 1")
    shutil.copy(copy / "pyproject.toml", copy / ".venv" / "installed.toml")
    assert "for the reason above" in run(sys.executable, copy / "run.py", "demo").stderr
    assert run(python, "-c", "import pip, sys; print(sys.version)").stdout.strip() == sys.version


def test_a_wrong_python_leaves_no_environment(copy, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import platform\nplatform.system = lambda: 'BeOS'")
    ended = run(sys.executable, copy / "run.py", "demo", PYTHONPATH=str(tmp_path))
    assert (ended.returncode, ended.stdout) == (1, "")
    assert "this is BeOS" in ended.stderr
    assert not (copy / ".venv").exists()


@posix
@pytest.mark.parametrize(("status", "words"), [(0, "is ready"), (1, "is not ready")])
def test_the_installer_gets_uv_and_ends_in_qupath(copy, tmp_path, status, words):
    commands = tmp_path / ".local" / "bin"
    script(commands / "gastropath", f'echo "gastropath $*"; exit {status}')
    script(
        tmp_path / "uv",
        f'case "$1 $2" in run*) shift 4; exec "{sys.executable}" "$@";; '
        f'"tool dir") echo "{commands}";; esac',
    )
    script(tmp_path / "tools" / "curl", f'echo \'cp "$HOME/uv" "{commands}"\'')
    for name in ("sh", "cp", "dirname"):
        (tmp_path / "tools" / name).symlink_to(shutil.which(name))
    variables = {"HOME": str(tmp_path), "PATH": str(tmp_path / "tools"), "XDG_BIN_HOME": ""}
    ended = run("sh", copy / "install.sh", "--folder", "here", UV="uv", **variables)
    assert ended.returncode == status
    assert "gastropath install --folder here" in ended.stdout
    assert words in ended.stdout + ended.stderr

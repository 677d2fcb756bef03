"""The faults that only Windows has."""

import ctypes
import site
import sys

import pytest

from gastropath import GastropathError, windows


@pytest.fixture
def prefix(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    monkeypatch.setattr(site, "getuserbase", lambda: str(tmp_path / "user"))
    for name in ("msvcp140.dll", "msvcp140_1.dll"):
        (tmp_path / name).touch()
    return tmp_path


def test_our_own_cpp_runtime_is_loaded_by_its_whole_path(prefix, monkeypatch):
    loaded = []
    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.setattr(ctypes, "WinDLL", loaded.append, raising=False)
    windows.load_cpp_runtime()
    assert loaded == [str(prefix / "msvcp140.dll"), str(prefix / "msvcp140_1.dll")]


def test_a_missing_cpp_runtime_is_named(prefix):
    assert str(prefix) in windows.check_windows()
    (prefix / "msvcp140.dll").unlink()
    with pytest.raises(GastropathError, match="runtime is missing"):
        windows.check_windows()


def test_the_stores_python_is_named(prefix, monkeypatch):
    store = r"C:\Program Files\WindowsApps\PythonSoftwareFoundation.Python.3.12"
    monkeypatch.setattr(sys, "base_prefix", store)
    with pytest.raises(GastropathError, match="Microsoft Store's Python"):
        windows.check_windows()

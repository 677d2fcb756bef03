"""Which of several QuPaths is used."""

import platform
from types import SimpleNamespace

import paquo
import pytest

from gastropath import GastropathError
from gastropath.qupath.application import find_every_qupath, find_qupath

INTEL, ARM = b"\xcf\xfa\xed\xfe\x07\x00\x00\x01", b"\xcf\xfa\xed\xfe\x0c\x00\x00\x01"
LAYOUTS = {
    "Linux": ("lib/app", "lib/runtime/lib/server/libjvm.so"),
    "Darwin": ("Contents/app", "Contents/runtime/Contents/Home/lib/libjli.dylib"),
    "Windows": ("app", "runtime/bin/server/jvm.dll"),
}


@pytest.fixture
def add(tmp_path, monkeypatch):
    """Lays out an empty QuPath in one of two usual places."""
    settings = SimpleNamespace(
        qupath_dir="",
        qupath_search_dirs=[tmp_path / "a", tmp_path / "b"],
        qupath_search_dir_regex=paquo.settings.qupath_search_dir_regex,
        qupath_search_conda=False,
    )
    monkeypatch.setattr(paquo, "settings", settings)

    def add(name, version, system, java=b""):
        monkeypatch.setattr(platform, "system", lambda: system)
        app, library = (tmp_path / name / part for part in LAYOUTS[system])
        app.mkdir(parents=True)
        library.parent.mkdir(parents=True)
        library.write_bytes(java)
        for jar in (f"qupath-core-{version}.jar", f"qupath-core-processing-{version}.jar"):
            (app / jar).touch()
        return tmp_path / name

    return add


@pytest.mark.parametrize("system", LAYOUTS)
def test_the_newest_is_taken_wherever_it_lies(add, tmp_path, system):
    add("a/QuPath-0.4.4", "0.4.4", system)
    older = add("a/QuPath-0.5.1", "0.5.1", system)
    newest = add("b/QuPath", "0.7.0", system)
    add("b/QuPath-0.7.0-rc1", "0.7.0-rc1", system)
    (tmp_path / "b" / "QuPath projects").mkdir()
    assert [found.folder for found in find_every_qupath()] == [newest, older]
    assert find_qupath().version == "0.7"


def test_apple_silicon_passes_over_the_intel_build(add, monkeypatch):
    monkeypatch.setattr(platform, "machine", lambda: "arm64")
    add("a/QuPath-0.7.0-x64.app", "0.7.0", "Darwin", INTEL)
    with pytest.raises(GastropathError, match="for Intel Macs"):
        find_qupath()
    native = add("a/QuPath-0.6.0-arm64.app", "0.6.0", "Darwin", ARM)
    assert find_qupath().folder == native

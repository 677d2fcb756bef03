import os
import shutil
import signal
from pathlib import Path

import pytest
import tifffile
from hypothesis import settings

import browsers
from gastropath.models.manifest import ONNX_FILE, SHIPPED, read_manifest
from gastropath.resources import bundled
from gastropath.slides import Window, open_slide
from gastropath.storage.tables import to_csv

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def apart_from_the_users_files(tmp_path_factory):
    """Tests read no laboratory's settings, and add nothing to its log."""
    folder = tmp_path_factory.mktemp("user")
    (folder / "settings.toml").touch()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GASTROPATH_SETTINGS", str(folder / "settings.toml"))
        patch.setenv("XDG_STATE_HOME", str(folder))
        yield


@pytest.fixture(scope="session", autouse=True)
def children_hear_ctrl_c():
    """A shell starts a background job deaf to it, and its children would be so too."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def data():
    """The folder of public data. It is not part of the project."""
    folder = os.environ.get("GASTROPATH_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("GASTROPATH_DATA does not name the folder of public data")
    return Path(folder)


@pytest.fixture
def sheet(tmp_path):
    """Writes a table from its columns."""

    def write(name, /, **columns):
        path = tmp_path / f"{name}.csv"
        path.write_bytes(to_csv(list(columns), zip(*columns.values(), strict=True)))
        return path

    return write


@pytest.fixture(scope="session")
def small_slide(tmp_path_factory):
    """Half a millimetre of drawn mucosa."""
    path = tmp_path_factory.mktemp("slide") / "small.tif"
    with open_slide(bundled("sample_projects") / "metaplasia" / "slide.tif") as slide:
        pixels = slide.read(Window(4800, 700, 1024, 768, 1))
    size = {"resolution": (2e4, 2e4), "resolutionunit": "CENTIMETER"}
    tifffile.imwrite(path, pixels, tile=(256, 256), photometric="rgb", **size)
    return path


@pytest.fixture
def slides(small_slide, tmp_path):
    """Copies the slide, once for each name."""

    def copy(*names):
        for name in names:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(small_slide, tmp_path / name)
        return list(names)

    return copy


@pytest.fixture(scope="session")
def finds(tmp_path_factory):
    """Lesion models that find one class wherever the shipped one sees no artefact."""
    folders, shipped = {}, read_manifest(SHIPPED / "lesions")
    for label, name in {"M": "Differentiated", "N": "Negative"}.items():
        folders[label] = tmp_path_factory.mktemp("model")
        shutil.copy(SHIPPED / "lesions" / ONNX_FILE, folders[label])
        classes = ["Negative" if own == "Artefact" else name for own in shipped.classes]
        changes = {"classes": classes, "version": name}
        shipped.model_copy(update=changes).save(folders[label])
    return folders


@pytest.fixture(scope="session", params=browsers.NAMES)
def started_browser(request, tmp_path_factory):
    downloads = tmp_path_factory.mktemp("downloads")
    environment = os.environ | {"TZ": browsers.TIME_ZONE}
    with browsers.start(request.param, downloads, environment) as driver:
        driver.downloads = downloads
        yield driver


@pytest.fixture
def browser(started_browser):
    """Each of the two browsers, with a fresh tab."""
    driver = started_browser
    first = driver.current_window_handle
    driver.switch_to.new_window("tab")
    yield driver
    for handle in set(driver.window_handles) - {first}:
        driver.switch_to.window(handle)
        driver.close()
    driver.switch_to.window(first)

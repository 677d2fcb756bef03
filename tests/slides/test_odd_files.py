"""Slides and pictures that their readers would misread, or crash on."""

import io
import struct
import zlib

import cv2
import numpy as np
import pytest
import simplejpeg
import tifffile
from PIL import Image

from abuse import fuzz, mutated_bytes, refusals
from gastropath import GastropathError
from gastropath.slides import Window, open_slide

PINK = (200, 90, 160)
SCAN = np.full((256, 384, 3), PINK, np.uint8)
LABEL = np.full((128, 192, 3), (0, 255, 0), np.uint8)
TILED = {"tile": (128, 128), "compression": "zlib"}
REDUCED = {**TILED, "subfiletype": 1}
APERIO = "Aperio Image Library\n"


def tiff(*pages):
    with tifffile.TiffWriter(stream := io.BytesIO()) as writer:
        for pixels, options in pages:
            writer.write(pixels, metadata=None, **options)
    return stream.getvalue()


def jpeg_page(tile, missing=(), **options):
    encoded = simplejpeg.encode_jpeg(np.full((128, 128, 3), tile, np.uint8), 95, "RGB", "444")
    tiles = (b"" if n in missing else encoded for n in range(6))
    layout = {"shape": SCAN.shape, "dtype": np.uint8, "tile": (128, 128), "subsampling": (1, 1)}
    return tiles, {**layout, "compression": "jpeg", **options}


def leica(objective="<objectiveSettings><objective>20</objective></objectiveSettings>"):
    def image(page, size, view):
        return (
            f'<image><pixels><dimension {size} ifd="{page}"/></pixels><view {view}/>'
            f"<scanSettings>{objective}<illuminationSettings><illuminationSource>brightfield"
            "</illuminationSource></illuminationSettings></scanSettings></image>"
        )

    whole = 'sizeX="768000" sizeY="512000"'
    view = 'sizeX="192000" sizeY="128000" offsetX="50000" offsetY="30000"'
    xml = (
        f'<scn xmlns="http://www.leica-microsystems.com/scn/2010/10/01"><collection {whole}>'
        + image(0, 'sizeX="192" sizeY="128"', f'{whole} offsetX="0" offsetY="0"')
        + image(1, 'sizeX="384" sizeY="256"', view)
        + "</collection></scn>"
    )
    return tiff((LABEL, {**TILED, "description": xml}), (SCAN, TILED))


@pytest.fixture
def opened(tmp_path):
    def opened(content, name="slide.tif"):
        (tmp_path / name).write_bytes(content)
        return open_slide(tmp_path / name, 0.5)

    return opened


@pytest.mark.parametrize(
    "content",
    [
        tiff(
            (SCAN, {**TILED, "description": APERIO}),
            (LABEL, {"subfiletype": 1, "description": APERIO + "label 192x128"}),
            (LABEL.repeat(4, 0).repeat(4, 1), {"subfiletype": 9, "description": APERIO + "macro"}),
        ),
        tiff((SCAN, TILED), (LABEL[:, :128], REDUCED)),
        tiff((SCAN, TILED), (LABEL, {**REDUCED, "description": "Label"})),
        tiff((SCAN, TILED), (LABEL, {}), (SCAN[::2, ::2], REDUCED)),
        tiff((SCAN, {}), (LABEL, {})),
        leica(),
    ],
    ids=range(6),
)
def test_a_label_or_macro_picture_is_never_the_slide(opened, content):
    with opened(content) as slide:
        assert (slide.width, slide.height) == (384, 256)
        for downsample in (1, 2, 4, 16):
            assert np.abs(slide.read(Window(3, 3, 4, 4, downsample)) - np.array(PINK)).max() < 3


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (tiff((LABEL, {}), (SCAN, TILED)), "such as a label"),
        (leica().replace(b"</scn>", b"      "), "such as a label"),
        (leica(objective=""), "makes OpenSlide crash"),
        (tiff((SCAN[..., 0], TILED)), "no colour"),
        (tiff((SCAN.astype(np.float32), {"photometric": "rgb"})), "8 to 16 bits"),
        (cv2.imencode(".png", SCAN.astype(np.uint16) * 16)[1].tobytes(), "12-bit"),
        (tiff((SCAN, {"extratags": [(274, "H", 1, 3, True)]})), "turned"),
    ],
    ids=range(7),
)
def test_what_would_be_misread_is_refused(opened, content, cause):
    with pytest.raises(GastropathError, match=cause):
        opened(content)


def test_missing_tiles_are_glass_and_do_not_move_the_origin(opened):
    with opened(tiff(jpeg_page(PINK, missing=(0, 3)))) as slide:
        assert (slide.width, slide.origin) == (384, (0, 0))
        glass, tissue = slide.read(Window(127, 9, 2, 1, 1))[0]
    assert glass.tolist() == [255] * 3
    assert tissue.tolist() == pytest.approx(PINK, abs=3)


def test_tiles_whose_markers_contradict_the_file_follow_their_markers(opened):
    content = tiff(jpeg_page(PINK, photometric="rgb", compressionargs={"outcolorspace": "RGB"}))
    with opened(content) as slide:
        assert slide.read(Window(9, 9, 1, 1, 1))[0, 0].tolist() == pytest.approx(PINK, abs=3)


def test_pictures_are_read_as_stored_in_8_bits(opened):
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(SCAN).save(turned := io.BytesIO(), "JPEG", exif=exif)
    deep = cv2.imencode(".png", SCAN[..., ::-1].astype(np.uint16) * 257)[1].tobytes()
    for slide in (opened(turned.getvalue(), "a.jpg"), opened(deep, "a.png")):
        assert (slide.width, slide.height) == (384, 256)
        assert slide.read(Window(9, 9, 1, 1, 1))[0, 0].tolist() == pytest.approx(PINK, abs=3)


def retagged(content, **values):
    with tifffile.TiffFile(stream := io.BytesIO(content)) as file:
        for name, value in values.items():
            file.pages.first.tags[name].overwrite(value)
    return stream.getvalue()


def circular(content):
    with tifffile.TiffFile(io.BytesIO(content)) as file:
        end = file.pages.next_page_offset
    return content[:end] + content[4:8] + content[end + 4 :]


def test_picture_bombs_are_refused_quickly(tmp_path):
    png = cv2.imencode(".png", SCAN)[1].tobytes()
    header = b"IHDR" + struct.pack(">II", 60_000, 60_000) + png[24:29]
    tiled, huge = tiff((SCAN, TILED)), {"ImageWidth": 2**30, "ImageLength": 2**30}
    long = {"ImageWidth": 6 * 2**20, "ImageLength": 16, "TileWidth": 2**20, "TileLength": 16}
    cases = {
        "a.png": (png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:], "large"),
        "script.png": ("%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "what its name says"),
        "strips.tif": (retagged(tiff((SCAN, {})), **huge), "too large"),
        "tiles.tif": (retagged(tiled, **huge), "do not fit"),
        "tile.tif": (retagged(tiled, TileWidth=2**16, TileLength=2**16), "do not fit"),
        "circle.tif": (circular(tiff((SCAN, {}), (LABEL, {}))), "in a circle"),
        "long.tif": (retagged(tiled, **long), "too large"),
    }
    assert refusals(open_slide, cases, tmp_path, 0.5) == {}


def read_corner(path):
    with open_slide(path, 0.5) as slide:
        slide.read(Window(0, 0, 40, 40, 4))


SAMPLES = {
    "tiles.tif": tiff((SCAN, TILED), (SCAN[::2, ::2], REDUCED)),
    "strips.tif": tiff((SCAN[:16, :16], {"compression": "zlib"})),
    "jpeg.tif": tiff(jpeg_page(PINK)),
    "planes.tif": tiff((np.moveaxis(SCAN[:16, :16], 2, 0), {"photometric": "rgb"})),
    "a.png": cv2.imencode(".png", SCAN[:16, :16])[1].tobytes(),
    "a.jpg": cv2.imencode(".jpg", SCAN[:16, :16])[1].tobytes(),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_is_read_or_refused_in_words(tmp_path, name):
    assert fuzz(read_corner, tmp_path / name, SAMPLES[name], mutated_bytes, 100) < 100

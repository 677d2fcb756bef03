"""DICOM slides, from any of their files or from their folder."""

from pathlib import Path

import imagecodecs
import numpy as np
import pytest
from pydicom import Dataset, FileMetaDataset, uid
from pydicom.encaps import encapsulate

from abuse import fuzz, mutated_bytes
from gastropath import GastropathError
from gastropath.cases.fingerprints import shows, take_fingerprint
from gastropath.cases.slide_folder import cases_in_folder
from gastropath.slides import Window, open_slide
from gastropath.slides.dicom import dicom_slides_among
from gastropath.slides.files import picture_slide
from gastropath.slides.levels import JpegLevel, OpenSlideLevel, shrink

TILE = 256


def dataset(**values):
    made = Dataset()
    for name, value in values.items():
        setattr(made, name, value)
    return made


def write_level(
    path, pixels, mpp, series="1.2.3", kind="VOLUME", stored="YCBCR", tagged="YBR_FULL_422", parts=1
):
    height, width = pixels.shape[:2]
    padded = np.pad(pixels, ((0, -height % TILE), (0, -width % TILE), (0, 0)))
    frames = [
        imagecodecs.jpeg8_encode(padded[y : y + TILE, x : x + TILE], 90, outcolorspace=stored)
        for y in range(0, height, TILE)
        for x in range(0, width, TILE)
    ]
    spacing = dataset(PixelSpacing=[round(mpp / 1000, 9)] * 2)
    level = dataset(
        SOPClassUID=uid.VLWholeSlideMicroscopyImageStorage,
        SOPInstanceUID=uid.generate_uid(),
        SeriesInstanceUID=series,
        ImageType=["ORIGINAL", "PRIMARY", kind, "NONE"],
        DimensionOrganizationType="TILED_FULL",
        TotalPixelMatrixColumns=width,
        TotalPixelMatrixRows=height,
        Columns=TILE,
        Rows=TILE,
        NumberOfFrames=len(frames),
        SamplesPerPixel=3,
        PhotometricInterpretation=tagged,
        PlanarConfiguration=0,
        BitsAllocated=8,
        BitsStored=8,
        HighBit=7,
        PixelRepresentation=0,
        SharedFunctionalGroupsSequence=[dataset(PixelMeasuresSequence=[spacing])],
        PixelData=encapsulate(frames, parts),
    )
    level.file_meta = FileMetaDataset()
    level.file_meta.TransferSyntaxUID = uid.JPEGBaseline8Bit
    level.save_as(path, enforce_file_format=True)


@pytest.fixture
def folder(tmp_path, piece):
    (folder := tmp_path / "B-17").mkdir()
    write_level(folder / "a", piece[:TILE, :TILE], 20, kind="LABEL")
    write_level(folder / "b.dcm", shrink(piece, 4), 4)
    write_level(folder / "c.dcm", piece, 1)
    (folder / "notes.txt").write_text("Not DICOM")
    return folder


def error_of(slide, piece):
    return np.abs(slide.read(Window(0, 0, 900, 700, 1)).astype(int) - piece).mean()


@pytest.mark.parametrize("name", ["", "a", "b.dcm", "c.dcm"])
def test_any_file_or_the_folder_gives_the_slide(folder, piece, name):
    with open_slide(folder / name) as slide:
        assert (slide.name, slide.width, slide.height, slide.mpp) == (name or "B-17", 900, 700, 1)
        assert [type(level) for level in slide.levels] == [JpegLevel] * 2
        assert error_of(slide, piece) < 3
        assert shows(slide, take_fingerprint(picture_slide(piece, 1), slide.outline))


def test_two_slides_in_a_folder_are_kept_apart(folder, piece):
    write_level(folder / "d.dcm", piece[::-1], 1, series="1.2.4")
    assert [path.name for path in dicom_slides_among(folder.iterdir())] == ["c.dcm", "d.dcm"]
    for name, pixels in (("b.dcm", piece), ("d.dcm", piece[::-1])):
        with open_slide(folder / name) as slide:
            assert error_of(slide, pixels) < 3
    with pytest.raises(GastropathError, match="a folder of 2 DICOM slides"):
        open_slide(folder)


def test_a_batch_takes_each_slide_once_and_names_it_after_its_own_folder(folder, piece, tmp_path):
    for series in ("1.2.4", "1.2.5"):
        write_level(tmp_path / series, piece, 1, series=series)
    cases, unused = cases_in_folder(tmp_path, None, tmp_path / "out")
    slides = {case.case: Path(case.slides[0].path).name for case in cases}
    assert slides == {"1.2.4": "1.2.4", "1.2.5": "1.2.5", "B-17": "c.dcm"}
    assert unused == ["B-17/notes.txt"]


@pytest.mark.parametrize(("stored", "tagged"), [("YCBCR", "RGB"), ("RGB", "YBR_FULL_422")])
def test_a_mistagged_colour_space_is_read_rightly(tmp_path, piece, stored, tagged):
    write_level(tmp_path / "a.dcm", piece, 1, stored=stored, tagged=tagged)
    with open_slide(tmp_path) as slide:
        assert error_of(slide, piece) < 3


def test_frames_in_several_parts_are_left_to_openslide(tmp_path, piece):
    write_level(tmp_path / "a.dcm", piece, 1, parts=2)
    with open_slide(tmp_path) as slide:
        assert isinstance(slide.levels[0], OpenSlideLevel)
        assert error_of(slide, piece) < 3


def test_a_cut_level_is_refused(folder):
    (folder / "c.dcm").write_bytes((folder / "c.dcm").read_bytes()[:-2000])
    with pytest.raises(GastropathError, match=r"c\.dcm is damaged"):
        open_slide(folder / "b.dcm")


def read_corner(path):
    with open_slide(path) as slide:
        slide.read(Window(0, 0, 9, 9, 2))


def test_a_damaged_file_is_read_or_refused_in_words(tmp_path):
    write_level(path := tmp_path / "a.dcm", np.full((TILE, TILE, 3), 240, np.uint8), 1)
    assert 0 < fuzz(read_corner, path, path.read_bytes(), mutated_bytes, 150) < 150

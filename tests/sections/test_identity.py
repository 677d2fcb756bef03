import base64
import zlib

import cv2
import numpy as np
import pytest
import shapely

from gastropath.cases.findings_fit import findings_fit
from gastropath.cases.fingerprints import shows, take_fingerprint
from gastropath.objects import PathObject
from gastropath.objects.fingerprint import LONGEST_TEXT, Fingerprint
from gastropath.objects.vocabulary import (
    GLAND,
    GOBLET_CELL,
    LYMPHOCYTE,
    MODEL_CALL,
    SUSPECTED_CARCINOMA,
)
from gastropath.slides.files import picture_slide

PINK = np.array([215, 150, 200])
SIDE = 700


def tissue(seed, side=SIDE, margin=100):
    """A square of mottled pink on glass."""
    noise = np.random.default_rng(seed).normal(size=(side, side))
    darkness = cv2.GaussianBlur(noise, (0, 0), 2)
    pixels = (PINK + 20 * darkness[..., None] / darkness.std()).clip(0, 255).astype(np.uint8)
    return np.pad(pixels, ((margin, margin), (margin, margin), (0, 0)), constant_values=243)


def fingerprint_of(pixels, mpp=4.0):
    slide = picture_slide(pixels, mpp)
    return take_fingerprint(slide, slide.outline)


def test_a_resection_fits_in_the_text_and_comes_back():
    fingerprint = fingerprint_of(tissue(0, 2000), mpp=16)
    text = fingerprint.to_text()
    assert text.isascii() and len(text) <= LONGEST_TEXT
    assert Fingerprint.from_text(text) == fingerprint


def test_scattered_crumbs_fit_in_the_text():
    slide = picture_slide(tissue(0, 2000), 8)
    centres = np.random.default_rng(0).uniform(100, 2100, (600, 2))
    fingerprint = take_fingerprint(slide, shapely.MultiPoint(centres).buffer(12))
    assert len(fingerprint.to_text()) <= LONGEST_TEXT
    assert shows(slide, fingerprint)


def test_damaged_text_is_refused():
    text = fingerprint_of(tissue(0)).to_text()
    huge = "1:" + base64.b64encode(zlib.compress(bytes(5_000_000))).decode()
    for damaged in ("", "1:", "1:é", text[:-8], text[:99] + text[103:], text + text, huge):
        with pytest.raises(ValueError):
            Fingerprint.from_text(damaged)


def test_the_same_slide_is_accepted_in_another_form():
    pixels = tissue(0)
    fingerprint = fingerprint_of(pixels)
    jpeg = cv2.imdecode(cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 60])[1], 1)
    assert shows(picture_slide(jpeg, 4), fingerprint)
    assert shows(picture_slide(pixels // 2 + 100, 4), fingerprint)
    assert shows(picture_slide(pixels, 1), fingerprint)


def test_another_section_with_the_same_outline_is_refused():
    fingerprint = fingerprint_of(tissue(0))
    next_section = tissue(0) // 2 + tissue(1) // 2
    for pixels in (next_section, tissue(1), np.full((50, 50, 3), 243, np.uint8)):
        assert shows(picture_slide(pixels, 4), fingerprint) is False


def test_glass_in_a_loose_box_costs_no_detail():
    tight, loose = (fingerprint_of(tissue(0, 300, margin)) for margin in (0, 1200))
    assert loose.pixels.shape == tight.pixels.shape


@pytest.mark.parametrize("box", [(0, 0, 90, 90), (200, 200, 220, 220), (-90, -90, -9, -9)])
def test_too_little_tissue_tells_nothing(box):
    slide = picture_slide(tissue(0), 4)
    text = take_fingerprint(slide, shapely.box(*box)).to_text()
    assert shows(slide, Fingerprint.from_text(text)) is None


def found(geometry, classification):
    return PathObject(geometry, "detection", classification, measurements={MODEL_CALL: 1})


def drawn(seed, classification):
    """A slide at 1 µm/px with discs on it, and the objects that a model would make of them."""
    radius, colour = {LYMPHOCYTE: (3, 80), GOBLET_CELL: (6, 240), GLAND: (25, 110)}[classification]
    pixels = tissue(seed)
    centres = np.random.default_rng(seed).integers(130, 770, (2000 // radius, 2))
    for centre in centres.tolist():
        cv2.circle(pixels, centre, radius, (colour,) * 3, cv2.FILLED)
    shapes = shapely.MultiPoint(centres + 0.5)
    parts = shapely.get_parts(shapes.buffer(radius)) if classification == GLAND else [shapes]
    return picture_slide(pixels, 1), [found(part, classification) for part in parts]


@pytest.mark.parametrize("classification", [LYMPHOCYTE, GOBLET_CELL, GLAND])
def test_findings_fit_their_own_slide_only(classification):
    slide, objects = drawn(0, classification)
    other, _ = drawn(1, classification)
    assert findings_fit(slide, objects) is True
    assert findings_fit(other, objects) is False


def test_a_suspected_area_tells_only_if_it_lies_on_glass():
    slide = picture_slide(tissue(0), 1)
    assert (
        findings_fit(slide, [found(shapely.box(200, 200, 400, 400), SUSPECTED_CARCINOMA)]) is None
    )
    assert findings_fit(slide, [found(shapely.box(0, 0, 90, 400), SUSPECTED_CARCINOMA)]) is False


def test_a_pathologists_objects_tell_nothing():
    gland = PathObject(shapely.box(0, 0, 90, 400), classification=GLAND)
    assert findings_fit(picture_slide(tissue(0), 1), [gland]) is None

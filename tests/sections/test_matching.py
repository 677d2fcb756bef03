from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from gastropath.cases.fingerprints import take_fingerprint
from gastropath.objects.fingerprint import Fingerprint
from gastropath.resources import bundled
from gastropath.scoring.matching import Candidate, Matches, match_sections
from gastropath.slides import Window, open_slide
from gastropath.slides.files import picture_slide
from gastropath.slides.pieces import find_pieces
from gastropath.slides.tissue import find_tissue

MPP = 8.0
SIDE = 260
GLASS = 243


def always(*_):
    return True


@cache
def sample(name="metaplasia"):
    """A sample slide's look-alike pieces: each as a candidate, and alone on a square of glass."""
    candidates, pictures = [], []
    with open_slide(bundled("sample_projects") / name / "slide.tif") as slide:
        for piece in find_pieces(slide, find_tissue(slide))[0]:
            candidates.append(Candidate(take_fingerprint(slide, piece), slide.mpp, 0))
            middle = Window.around(piece.centroid, MPP / slide.mpp)
            window = replace(middle, width=0, height=0).padded(SIDE // 2)
            pixels = slide.read(window)
            pixels[window.mask(piece) == 0] = GLASS
            pictures.append(pixels)
    return candidates, pictures


def level(piece, degrees=0.0, stain=1.0, mirrored=False):
    matrix = cv2.getRotationMatrix2D((SIDE / 2, SIDE / 2), degrees, 1)
    matrix[0] *= 0.97
    pixels = cv2.warpAffine(sample()[1][piece], matrix, (SIDE, SIDE), borderValue=(GLASS,) * 3)
    pixels = (GLASS * (pixels / GLASS) ** stain).clip(0, 255).astype(np.uint8)
    return pixels[:, ::-1].copy() if mirrored else pixels


def candidate(pixels, slide=0, region=None):
    picture = picture_slide(pixels, MPP)
    return Candidate(take_fingerprint(picture, region or picture.outline), MPP, slide)


def square(place):
    return shapely.box(place * SIDE, 0, (place + 1) * SIDE, SIDE)


@settings(max_examples=15)
@given(st.floats(0, 360), st.floats(0.6, 1.4), st.booleans(), st.permutations(range(4)))
def test_levels_match_at_any_rotation_and_in_any_order(degrees, stain, mirrored, order):
    pictures = [level(0), level(0, degrees, stain, mirrored), level(1), level(2, degrees)]
    candidates = [candidate(pixels, slide) for slide, pixels in enumerate(pictures)]
    assert match_sections(candidates, always) == Matches([(0, 1)], [])
    shuffled = match_sections([candidates[index] for index in order], always)
    assert shuffled == Matches([tuple(sorted((order.index(0), order.index(1))))], [])


def test_many_levels_form_one_group_for_each_piece():
    candidates = [candidate(level(n % 2, 29 * n), n) for n in range(12)]
    sure = match_sections(candidates, always).sure
    assert len(sure) == 10
    assert all(first % 2 == second % 2 for first, second in sure)


def test_look_alike_pieces_in_a_grid_stay_apart():
    others = [replace(each, slide=1) for each in sample("carcinoma")[0]]
    assert match_sections(sample()[0] + others, always) == Matches([], [])


def test_forbidden_pairs_are_not_matched():
    candidates = [candidate(level(0, 40 * n), n) for n in range(3)]
    assert match_sections(candidates, lambda *pair: pair == (0, 2)) == Matches([(0, 2)], [])


def test_a_place_beside_a_matched_piece_is_only_a_hint():
    slides = [np.hstack([level(0), level(other)]) for other in (1, 2)]
    candidates = [candidate(slides[n], n, square(place)) for n in (0, 1) for place in (0, 1)]
    assert match_sections(candidates, always) == Matches([(0, 2)], [(1, 3)])


def test_part_of_a_piece_is_found_by_its_place():
    pixels = np.hstack([level(0), level(1)])
    end = shapely.box(SIDE, 0, SIDE + 105, SIDE)
    candidates = [candidate(pixels, 0, square(0)), candidate(pixels, 0, square(1))]
    candidates += [candidate(pixels, 1, square(0)), candidate(pixels, 1, end)]
    assert match_sections(candidates, always).sure == [(0, 2), (1, 3)]


@pytest.mark.parametrize("shape", [(1, 1), (1, 512), (300, 2), (9, 9), (512, 512)])
@pytest.mark.parametrize("mpp", [0.01, 0.5, 20])
def test_featureless_sections_are_never_sure(shape, mpp):
    plain = Fingerprint(np.ones(shape, np.uint8), 0, 0, 32.0)
    assert not match_sections([Candidate(plain, mpp, n) for n in range(2)], always).sure


def test_no_sections_give_no_matches():
    assert match_sections([], always) == Matches([], [])

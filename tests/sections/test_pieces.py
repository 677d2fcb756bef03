import cv2
import numpy as np
import pytest
import shapely

from gastropath.slides.files import picture_slide
from gastropath.slides.pieces import find_pieces
from gastropath.slides.tissue import find_tissue

MPP = 8.0


def parted(*discs, bridge=0, tear=0):
    """Of a slide with discs of tissue in a row, each as its x and radius in pixels."""
    mask = np.zeros((300, 700), np.uint8)
    for x, radius in discs:
        cv2.circle(mask, (x, 150), radius, 1, cv2.FILLED)
    mask[150 : 150 + bridge, 150:350] = 1
    mask[:, 150 : 150 + tear] = 0
    texture = np.random.default_rng(0).normal(0, 12, (*mask.shape, 1))
    pixels = np.where(mask[..., None], np.add((200, 130, 190), texture), 243)
    slide = picture_slide(pixels.clip(0, 255).astype(np.uint8), MPP)
    tissue = find_tissue(slide)
    pieces, crumbs = find_pieces(slide, tissue)
    assert sum(part.area for part in pieces + crumbs) == pytest.approx(tissue.area)
    assert shapely.union_all(pieces + crumbs).area == pytest.approx(tissue.area)
    return pieces, crumbs


def test_touching_pieces_are_parted_from_left_to_right():
    pieces, crumbs = parted((150, 100), (332, 80), (474, 60))
    assert [piece.centroid.x for piece in pieces] == pytest.approx([150, 332, 474], abs=3)
    assert not crumbs


def test_a_waist_is_not_cut():
    assert len(parted((150, 90), (350, 90), bridge=25)[0]) == 1


def test_a_tear_is_not_cut():
    assert len(parted((150, 120), tear=4)[0]) == 1


def test_a_crumb_is_no_piece_unless_nothing_is_larger():
    assert [len(parts) for parts in parted((150, 100), (400, 15))] == [1, 1]
    assert [len(parts) for parts in parted((150, 10), (400, 15))] == [1, 1]


def test_glass_has_no_pieces():
    assert parted() == ([], [])

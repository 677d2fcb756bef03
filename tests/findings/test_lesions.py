import numpy as np
import pytest

from gastropath import GastropathError
from gastropath.findings.lesion_map import find_lesions, in_groups
from gastropath.findings.plan import Plan
from gastropath.models.manifest import SHIPPED, read_manifest
from gastropath.models.scan import Scan
from gastropath.slides.files import picture_slide

CLASSES = ["NG", "Artefact", "GINH", "TACG2", "PCC"]


class Painted:
    """A model with lesion codes as classes, whose answer is painted in the red channel."""

    def __init__(self):
        shipped = read_manifest(SHIPPED / "lesions")
        settings = shipped.settings | {"subtype": 0.8}
        self.manifest = shipped.model_copy(update={"classes": CLASSES, "settings": settings})

    def load(self):
        return lambda pixels: np.eye(len(CLASSES))[pixels[16::32, 16::32, 0]].transpose(2, 0, 1)


def findings(*patches):
    squares = np.zeros((24, 24), np.uint8)
    for name, rows, columns in patches:
        squares[rows, columns] = CLASSES.index(name)
    slide = picture_slide(np.kron(squares, np.ones((32, 32), np.uint8))[..., None].repeat(3, 2), 2)
    found = find_lesions(Scan(slide, Painted()), slide.outline)
    return {
        (o.classification, o.geometry.area / 32**2, o.measurements.get("Isolated")) for o in found
    }


def test_the_cascade_takes_its_classes_from_the_manifest():
    assert findings(
        ("Artefact", np.s_[:2], np.s_[:3]),
        ("GINH", np.s_[4:9], np.s_[:4]),
        ("PCC", np.s_[12:18], np.s_[:6]),
        ("TACG2", 22, 22),
    ) == {
        ("Artefact", 6, None),
        ("Suspected: Dysplasia: GINH", 20, 0),
        ("Suspected: Carcinoma: PCC", 36, 0),
        ("Suspected: Carcinoma: TACG2", 1, 1),
    }


def test_a_carcinoma_of_two_types_gets_no_subtype():
    both = findings(("PCC", np.s_[:6], np.s_[:3]), ("TACG2", np.s_[:6], np.s_[3:6]))
    assert both == {("Suspected: Carcinoma", 36, 0)}


def test_an_unknown_class_is_refused():
    with pytest.raises(GastropathError, match="“Polyp”"):
        in_groups(["NG", "Polyp"], "benign")


def test_a_model_that_can_call_nothing_benign_is_refused(tmp_path):
    shipped = read_manifest(SHIPPED / "lesions")
    shipped.model_copy(update={"classes": ["GINH", "Tumor"]}).save(tmp_path)
    with pytest.raises(GastropathError, match="no benign class"):
        Plan.of("lesions", [tmp_path])

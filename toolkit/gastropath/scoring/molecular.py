"""Whether a carcinoma's tissue is enough for molecular testing. Each piece is judged alone."""

from collections.abc import Iterator

import cv2
import numpy as np

from gastropath.objects.model import inside
from gastropath.objects.vocabulary import Role
from gastropath.rules.carcinoma import adequate_for_molecular_testing
from gastropath.rules.shares import percent
from gastropath.scoring.case_tissue import CaseTissue
from gastropath.scoring.result import Molecular
from gastropath.sections.contents import Points
from gastropath.sections.section import Section

_SQUARE_UM = 60
"""Nuclei in squares that touch are in one piece of tissue."""


def molecular_of(tissue: CaseTissue) -> Molecular:
    """That of the best piece."""
    sections = [*tissue.sections, *tissue.other_tissue]
    involved = [s for s in sections if not s.clip(s.on.region("carcinoma")).is_empty]
    counted = [section for section in involved if section.has_nuclei]
    pieces = [piece for s in counted for piece in _pieces(s, tissue.title_of(s))]
    best = max(pieces, key=_merit, default=None)
    if best and (best.adequate or len(counted) == len(involved)):
        return best
    return Molecular(reason="nuclei were not counted in the carcinoma")


def _merit(piece: Molecular) -> tuple[object, ...]:
    return piece.adequate, piece.adequate and not piece.after_macrodissection, piece.tumour_cells


def _pieces(section: Section, title: str) -> Iterator[Molecular]:
    """Tumour cells are the nuclei in the carcinoma that are not lymphocytes."""
    others = section.cells[Role.OTHER_NUCLEUS]
    nuclei = np.concatenate([others, section.cells[Role.LYMPHOCYTE]])
    piece_of = _piece_labels(nuclei * section.on.slide.mpp)
    marked = inside(section.on.region("carcinoma"), nuclei)
    tumour = marked & (np.arange(len(nuclei)) < len(others))
    for label in np.unique(piece_of[marked] if marked.any() else piece_of[:1]):
        here = piece_of == label
        cells = int((tumour & here).sum())
        of_piece = percent(cells, int(here.sum()))
        of_marked_area = percent(cells, int((marked & here).sum()))
        as_it_is = adequate_for_molecular_testing(cells, of_piece)
        dissected = adequate_for_molecular_testing(cells, of_marked_area)
        yield Molecular(
            adequate=dissected,
            after_macrodissection=dissected and not as_it_is,
            best_fragment=title,
            tumour_cells=cells,
            tumour_percent=round(of_piece, 2),
            marked_area_percent=round(of_marked_area, 2),
        )


def _piece_labels(xy_um: Points) -> np.ndarray:
    columns, rows = ((xy_um - xy_um.min(0)) // _SQUARE_UM).astype(int).T
    occupied = np.zeros((rows.max() + 1, columns.max() + 1), np.uint8)
    occupied[rows, columns] = 1
    _, labels = cv2.connectedComponents(occupied)
    return np.asarray(labels[rows, columns])

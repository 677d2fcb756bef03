"""Glands: outlined by the U-Net, and counted."""

from gastropath.findings.finding import Finding, Found, Readout, Search
from gastropath.findings.gland_shapes import find_glands
from gastropath.objects.vocabulary import Role
from gastropath.part import Part
from gastropath.sections.biopsy import Biopsy
from gastropath.sections.contents import area_mm2
from gastropath.sections.facts import CaseFacts


class GlandMeasures(Part):
    """All null where glands were not looked for, or the tissue was refused."""

    glands: int | None = None
    gland_area_mm2: float | None = None
    glands_by_pathologist: int | None = None
    glands_left_out: int | None = None
    """As neoplastic, or for lying in an artefact."""
    glands_in_suspected_areas: int | None = None


class _Glands(Finding):
    step = "glands"
    activity = "Finding glands"
    roles = (Role.GLAND, Role.GOBLET_CELL)
    readouts = (Readout("glands", "glands", "Glands"),)

    def detect(self, search: Search, found: Found) -> None:
        found.objects += find_glands(search.scan, search.region)

    def measure(self, biopsy: Biopsy, facts: CaseFacts) -> GlandMeasures:
        if not any(section.has_gland_findings for section in biopsy.sections):
            return GlandMeasures()
        counted = biopsy.glands
        outlined = sum(len(section.glands) for section in biopsy.sections)
        return GlandMeasures(
            glands=len(counted),
            gland_area_mm2=round(area_mm2(counted), 4),
            glands_by_pathologist=sum(gland.by_pathologist for gland in counted),
            glands_left_out=outlined - len(counted),
            glands_in_suspected_areas=sum(gland.in_suspected_area for gland in counted),
        )


GLANDS = _Glands()

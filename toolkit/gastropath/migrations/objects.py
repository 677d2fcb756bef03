"""Objects of earlier releases."""

from gastropath.objects import PathObject
from gastropath.objects.vocabulary import CELL_ROLES, MODEL_CALL, role_of


def with_cell_calls(objects: list[PathObject]) -> list[PathObject]:
    """For an analysis, which has to replace our sets of cells where a project holds them unmarked.

    A pathologist's points are annotations.
    """
    return [
        item.measured({MODEL_CALL: 1})
        if item.kind == "detection"
        and not (item.is_area or item.measurements)
        and role_of(item) in CELL_ROLES
        else item
        for item in objects
    ]

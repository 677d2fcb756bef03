"""The case's ICD-10 code, from the lesions that are present."""

from collections.abc import Iterable
from typing import Literal

from gastropath.objects.lesions import LESIONS

Code = Literal["K29.7", "D13.1", "D00.2", "C16.9"]

BY_SEVERITY: tuple[Code, ...] = ("K29.7", "D13.1", "D00.2", "C16.9")
NO_NEOPLASM: Code = "K29.7"
_DYSPLASIA: dict[str, Code] = {"GINL": "D13.1", "GINH": "D00.2"}


def code_of(lesion_code: str) -> Code | None:
    """None for what is not a neoplasm."""
    return "C16.9" if LESIONS[lesion_code].group == "carcinoma" else _DYSPLASIA.get(lesion_code)


def severity(code: Code | None) -> int:
    return -1 if code is None else BY_SEVERITY.index(code)


def worst(codes: Iterable[Code | None]) -> Code | None:
    return max(codes, key=severity, default=None)


def slide_class(code: Code) -> Literal["M", "D", "N"]:
    return "M" if code in ("C16.9", "D00.2") else "D" if code == "D13.1" else "N"

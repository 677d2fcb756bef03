"""What people say about a case and its biopsies. It is stored in the biopsies' metadata."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from gastropath.errors import GastropathError
from gastropath.objects import PathObject
from gastropath.objects.outlines import PREFIX
from gastropath.rules.olgim import Averaging

Grade = Annotated[int, Field(ge=0, le=3)]
_GRADE = "a whole number from 0 to 3"


class Facts(BaseModel):
    """Each field is kept under the metadata key `gastropath.<field>`."""

    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    @classmethod
    def checked(cls, **values: Any) -> Self:
        """From values as people type them. Empty ones count as not given."""
        given = {key: value for key, value in values.items() if value is not None and value != ""}
        try:
            return cls(**given)
        except ValidationError as error:
            problem = error.errors()[0]
            name = str(problem["loc"][0])
            wanted = getattr(cls.model_fields.get(name), "description", None)
            remedy = f"it must be {wanted}" if wanted else problem["msg"].lower()
            raise GastropathError(
                f"“{problem['input']}” is not a possible {name.replace('_', ' ')}: {remedy}."
            ) from error

    @classmethod
    def stored_on(cls, annotations: Iterable[PathObject]) -> Self:
        values: dict[str, str] = {}
        for annotation in annotations:
            for name in cls.model_fields:
                text = annotation.metadata.get(PREFIX + name, "").strip()
                if text and values.setdefault(name, text) != text:
                    raise GastropathError(
                        f"The biopsies disagree on the {name.replace('_', ' ')}: "
                        f"“{values[name]}” and “{text}” (on {annotation.label}). Enter it again."
                    )
        return cls.checked(**values)

    def metadata(self) -> Mapping[str, str]:
        """For `PathObject.noted`. What is at its default is removed."""
        stated = self.model_dump(exclude_defaults=True)
        return {PREFIX + name: str(stated.get(name, "")) for name in type(self).model_fields}


class CaseFacts(Facts):
    case: str = ""
    age: int | None = Field(None, ge=1, le=120, description="a whole number of years from 1 to 120")
    patient_name: str = ""
    patient_id: str = ""
    date_of_birth: str = ""
    case_comment: str = ""
    synthetic: bool = False
    share_by: Literal["area", "count"] = "area"
    """Whether a biopsy's score follows the share of gland area or of the number of glands."""
    averaging: Averaging = "scores"
    """Whether a compartment averages its biopsies' scores or their percentages."""


class BiopsyFacts(Facts):
    """The Sydney items are the pathologist's alone. None prints as not assessed."""

    score_override: Grade | None = Field(None, description=_GRADE)
    override_reason: str = ""
    comment: str = ""
    h_pylori: Grade | None = Field(None, description=_GRADE)
    activity: Grade | None = Field(None, description=_GRADE)
    atrophy: Grade | None = Field(None, description=_GRADE)
    metaplasia_type: Literal["complete", "incomplete", "mixed"] | None = None


_ENTERED = (
    *BiopsyFacts.model_fields,
    "patient_name",
    "patient_id",
    "date_of_birth",
    "case_comment",
)


def of_another_case(biopsy: PathObject, case: str) -> bool:
    """Whether its facts were stored under another number: a wrong one, or another slide's."""
    stored = biopsy.metadata.get(PREFIX + "case", "").strip().casefold()
    return bool(case) and stored not in ("", case.casefold())


def stray_entries(biopsies: Iterable[PathObject], case: str) -> str | None:
    """A sentence on what a pathologist entered under a number other than `case`, if anything."""
    entries = {
        f"{biopsy.label} ({', '.join(names)})"
        for biopsy in biopsies
        if of_another_case(biopsy, case)
        and (names := [n.replace("_", " ") for n in _ENTERED if PREFIX + n in biopsy.metadata])
    }
    listed = "; ".join(sorted(entries))
    return (
        f"Entries on {listed} were made under a case number other than {case}." if listed else None
    )

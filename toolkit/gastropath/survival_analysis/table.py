"""From a sheet to the patients' times, events and variables."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self, get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gastropath.errors import GastropathError
from gastropath.scoring.fitted import Measure, Variable, bands
from gastropath.storage.tables import LeftOut, Sheet, fold, listed
from gastropath.survival_analysis.estimates import Unit

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

MOST_LEVELS = 12
PER_YEAR: dict[Unit, float] = {"days": 365.25, "weeks": 365.25 / 7, "months": 12, "years": 1}
_EVERYBODY = "All patients"
_PATIENT = (
    *("patient id", "patient", "patient identifier", "bcr_patient_barcode", "case", "case id"),
    *("cases.case_id", "case number", "id"),
)
_EVENTS = {
    **dict.fromkeys(("1", "yes", "y", "true", "dead", "died", "death", "deceased", "event"), 1.0),
    **dict.fromkeys(("0", "no", "n", "false", "alive", "living", "censored"), 0.0),
}
_HEADINGS: dict[Measure, tuple[str, ...]] = {
    "age": ("age years", "diagnosis age", "age at diagnosis"),
    "til_index": ("til index %",),
    "high_grade_percent": ("high grade share",),
}


@dataclass(frozen=True)
class Study:
    """What the user asks of a table: the options of `survival`."""

    times: Sequence[str]
    event: str
    group: str | None
    cuts: Sequence[float]
    search: bool
    strata: str | None
    covariates: Sequence[str]
    unit: Unit | None
    horizon: float | None
    event_value: str | None
    measures: Mapping[str, str]

    def __post_init__(self) -> None:
        if not self.times:
            raise GastropathError("Name the column of times with --time.")
        if not self.group and (self.search or self.cuts or self.strata):
            raise GastropathError("--cut, --search and --strata need a --group. Give one.")
        if self.search and self.cuts:
            raise GastropathError("Give either --cut or --search, not both.")
        if not all(map(math.isfinite, self.cuts)):
            raise GastropathError("--cut must be a number, such as 65.")
        if self.unit not in (None, *PER_YEAR):
            raise GastropathError(f"“{self.unit}” is not a unit. Use one of {listed(PER_YEAR)}.")
        if unknown := set(self.measures.values()) - set(get_args(Measure)):
            raise GastropathError(
                f"“{unknown.pop()}” is not a figure of a case. Write --measure COLUMN=FIGURE, "
                f"with one of {listed(get_args(Measure))}."
            )

    @property
    def columns(self) -> list[str]:
        named = [*self.times, self.event, self.group, self.strata, *self.covariates, *self.measures]
        return [column for column in named if column]


@dataclass(frozen=True)
class Factor:
    variable: Variable
    values: Floats
    """Numbers, or positions in the variable's levels. NaN where the cell is empty."""

    def among(self, chosen: Mask) -> Self:
        """For the `chosen` patients, without the named levels that none of them has."""
        values = self.values[chosen]
        variable = self.variable
        if variable.levels and not variable.cuts:
            present = np.unique(values[~np.isnan(values)])
            levels = [variable.levels[int(n)] for n in present]
            variable = variable.model_copy(update={"levels": levels})
            values = np.where(np.isnan(values), np.nan, np.searchsorted(present, values))
        return replace(self, variable=variable, values=values)

    def split(self, cuts: Sequence[float]) -> Self:
        variable = self.variable.model_copy(update={"cuts": list(cuts), "levels": bands(cuts)})
        values = np.searchsorted(cuts, self.values).astype(float)
        if empty := [name for n, name in enumerate(variable.levels) if n not in values]:
            raise GastropathError(
                f"No patient has a “{variable.column}” {empty[0]}. Choose a --cut between "
                f"{self.values.min():g} and {self.values.max():g} that leaves no group empty."
            )
        return replace(self, variable=variable, values=values)


@dataclass(frozen=True)
class Patients:
    """Those with a time, an event and a group."""

    rows: NDArray[np.int_]
    time: Floats
    event: Floats
    unit: Unit | None
    group: Factor
    strata: Factor | None
    covariates: list[Factor]
    left_out: list[LeftOut]

    def time_of(self, years: int) -> float | None:
        return years * PER_YEAR[self.unit] if self.unit else None


def patients_of(sheet: Sheet, study: Study) -> Patients:
    """Rows without a time, an event or a group are left out. A patient may have only one."""
    sheet = _each_patient_once(sheet, study)
    event = np.array(_events(sheet, study), float)
    time = _times(sheet, study.times, event)
    timed = " or ".join(map(sheet.heading, study.times))
    needed = {timed: time, sheet.heading(study.event): event}
    if study.group:
        group = _factor(sheet, study, study.group, study.search or bool(study.cuts))
        needed[group.variable.column] = group.values
    else:
        group = Factor(Variable(column="", levels=[_EVERYBODY]), np.zeros(len(time)))
    kept, left_out = _complete(sheet, needed)
    _refuse_bias(sheet.name, event, time, kept)
    strata = _factor(sheet, study, study.strata, False) if study.strata else None
    covariates = [
        _factor(sheet, study, column, sheet.is_numeric(column)).among(kept)
        for column in dict.fromkeys(map(sheet.heading, study.covariates))
    ]
    return Patients(
        rows=np.array(sheet.rows)[kept],
        time=time[kept],
        event=event[kept],
        unit=study.unit or _unit(timed),
        group=group.among(kept),
        strata=strata.among(kept) if strata else None,
        covariates=covariates,
        left_out=[*sheet.passed_over, *left_out],
    )


def _each_patient_once(sheet: Sheet, study: Study) -> Sheet:
    """The GDC repeats a patient's row for each treatment. Rows that differ are refused."""
    if not sheet.has(_PATIENT) or (study.group and _is_patient(sheet, study.group)):
        return sheet
    columns = [sheet.keys(_PATIENT, unique=False), *map(sheet.texts, study.columns)]
    is_repeat = pd.Series(zip(*columns, strict=True)).duplicated()
    sheet = sheet.among((~is_repeat).tolist(), "the same patient and values as an earlier row")
    sheet.keys(_PATIENT)
    return sheet


def _is_patient(sheet: Sheet, column: str) -> bool:
    return sheet.heading(column) == sheet.heading(_PATIENT)


def _times(sheet: Sheet, columns: Sequence[str], event: Floats) -> Floats:
    """The latest of each row. Columns that only events have are the only source for events."""
    if len({_unit(sheet.heading(column)) for column in columns} - {None}) > 1:
        raise GastropathError(f"{listed(columns)} are in different units. Convert one of them.")
    times = pd.DataFrame(
        {column: sheet.numbers(column, least=0) for column in columns}, dtype=float
    )
    is_event = event == 1
    of_events = times[is_event].notna().any() & times[event == 0].isna().all()
    if of_events.any():
        times.loc[is_event, ~of_events] = np.nan
    return np.asarray(times.max(axis=1))


def _refuse_bias(name: str, event: Floats, time: Floats, kept: Mask) -> None:
    """Without most of the events, or of the censored patients, the curves would mislead."""
    for status, who in ((1, "events"), (0, "patients without an event")):
        own = event == status
        if 2 * (timeless := np.isnan(time[own]).sum()) > own.sum():
            raise GastropathError(
                f"In {name}, {timeless} of the {own.sum()} {who} have no time. If theirs is in "
                "another column, as in TCGA's tables, give --time for each of the two."
            )
    events = event == 1
    if 2 * (lost := (events & ~kept).sum()) > events.sum():
        raise GastropathError(
            f"In {name}, {lost} of the {events.sum()} events have no time or no group. Fill those "
            "in, or remove the rows if you mean to study only the others."
        )


def _complete(sheet: Sheet, columns: Mapping[str, Floats]) -> tuple[Mask, list[LeftOut]]:
    kept = np.ones(len(sheet.rows), bool)
    left_out = []
    for column, values in columns.items():
        if rows := np.array(sheet.rows)[kept & np.isnan(values)].tolist():
            left_out.append(LeftOut(sheet=sheet.name, rows=rows, reason=f"no “{column}”"))
        kept &= ~np.isnan(values)
    if not kept.any():
        raise GastropathError(
            f"No row of {sheet.name} has all of {listed(columns)}. Check the columns' names."
        )
    return kept, left_out


def _unit(heading: str) -> Unit | None:
    words = re.findall("[a-z]+", fold(heading))
    named = [unit for unit in PER_YEAR if unit in words]
    return named[0] if len(named) == 1 else None


def _event(text: str) -> float:
    coded = re.fullmatch(r"([01])(?:[.,]0*|\s*:.*)", text)
    return _EVENTS[coded[1] if coded else fold(text)]


def _events(sheet: Sheet, study: Study) -> list[float | None]:
    if study.event_value is None:
        _refuse_reversed(sheet, study.event)
        wanted = "1 or 0, yes or no, dead or alive (or name the event with --event-value)"
        return sheet.values(study.event, _event, wanted)
    labels = sheet.labels(study.event)
    meant = fold(study.event_value)
    present = sorted({fold(label) for label in labels if label})
    if meant not in present or len(present) > 2:
        raise GastropathError(
            f"--event-value needs a column with “{study.event_value}” and one other value, but "
            f"“{sheet.heading(study.event)}” has {listed(present)}. Change one of them."
        )
    return [None if label is None else float(fold(label) == meant) for label in labels]


def _refuse_reversed(sheet: Sheet, column: str) -> None:
    """Under “censored” or “alive”, 1 and yes may well mean that there was no event."""
    heading = sheet.heading(column)
    reversing = re.search("censor|cnsr|alive|living", fold(heading))
    ticked = any(re.fullmatch(r"1([.,]0*)?|y|yes|true", fold(t)) for t in set(sheet.texts(column)))
    if reversing and ticked and not re.search("dead|death|died|deceased|event", fold(heading)):
        raise GastropathError(
            f"In a column headed “{heading}”, 1 or yes could mean an event or none. "
            "Name the value that marks an event with --event-value."
        )


def _factor(sheet: Sheet, study: Study, column: str, numeric: bool) -> Factor:
    heading = sheet.heading(column)
    if numeric:
        variable = Variable(column=heading, measure=_measure(sheet, study, heading))
        return Factor(variable, np.array(sheet.numbers(column), float))
    labels = _labels(sheet, column)
    levels = sorted({label for label in labels if label is not None}, key=_natural)
    if len(levels) > MOST_LEVELS and column != study.strata:
        remedy = "Split it with --cut X or --search" if sheet.is_numeric(column) else "Merge some"
        raise GastropathError(
            f"“{heading}” has {len(levels)} different values, and {MOST_LEVELS} groups are the "
            f"most that can be compared. {remedy}."
        )
    position = {level: float(n) for n, level in enumerate(levels)}
    values = np.array([position.get(label or "") for label in labels], float)
    return Factor(Variable(column=heading, levels=levels), values)


def _labels(sheet: Sheet, column: str) -> list[str | None]:
    """Where all are numbers, 1 and 1.0 are the same label."""
    labels = sheet.labels(column)
    if all(re.fullmatch(r"-?(0|[1-9]\d*)([.,]\d+)?", label) for label in set(labels) if label):
        return [None if number is None else f"{number:.10g}" for number in sheet.numbers(column)]
    return labels


def _natural(label: str) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", fold(label))]


def _measure(sheet: Sheet, study: Study, heading: str) -> Measure | None:
    given = {sheet.heading(column): measure for column, measure in study.measures.items()}
    alone = replace(sheet, header=[given.get(heading, heading)])
    measures: tuple[Measure, ...] = get_args(Measure)
    return next((m for m in measures if alone.has((m, *_HEADINGS.get(m, ())))), None)

"""Where another accepted convention, or a slightly different finding, changes the stage."""

from collections.abc import Iterator
from dataclasses import replace

from gastropath.rules.olgim import Averaging
from gastropath.scoring.grades import Grading, StagedBiopsy
from gastropath.scoring.pooling import compare
from gastropath.scoring.result import Flag
from gastropath.scoring.stages import StageModel, titles
from gastropath.sections.biopsy import Biopsy
from gastropath.sections.facts import CaseFacts

_NEAR_THRESHOLD_POINTS = 5.0
_NEAR_TRACE_FACTOR = 2.0
"""Round the 1% threshold, a share counts as near from half of it to twice it."""

Alternative = tuple[str, str, StageModel]
"""The flag's kind, its text up to the stage, and the case as it would be."""


def other_stages(model: StageModel, facts: CaseFacts) -> Iterator[Flag]:
    """A flag for each alternative that gives another stage. The pathologist's grades stand."""
    model = replace(model, biopsies=[staged for staged in model.biopsies if staged.site])
    if all(staged.graded for staged in model.biopsies):
        return
    alternatives = [*_conventions(model, facts), *_findings(model, facts), *_poolings(model)]
    for kind, text, other in alternatives:
        if other.words != model.words:
            yield Flag(kind=kind, text=f"{text} {other.words}.")


def _conventions(model: StageModel, facts: CaseFacts) -> Iterator[Alternative]:
    share_by = "count" if facts.share_by == "area" else "area"
    text = f"By gland {share_by} instead of gland {facts.share_by} the stage would be"
    yield "share-rule", text, replace(model, grade=Grading(share_by))
    averaging: Averaging = "percentages" if facts.averaging == "scores" else "scores"
    text = f"By the mean of {averaging} instead of {facts.averaging} the stage would be"
    yield "averaging-rule", text, replace(model, averaging=averaging)


def _findings(model: StageModel, facts: CaseFacts) -> Iterator[Alternative]:
    for word, shift in (("lower", _lower), ("higher", _higher)):
        grade = Grading(facts.share_by, shift=shift)
        text = f"Near a threshold: a slightly {word} share{_where(model, grade)} would give stage"
        yield "near-threshold", text, replace(model, grade=grade)
    for words, found in (("not metaplastic", False), ("metaplastic", True)):
        grade = Grading(facts.share_by, doubtful_are=found)
        text = f"If the doubtful glands{_where(model, grade)} are {words}, the stage would be"
        yield "doubtful-stage", text, replace(model, grade=grade)


def _poolings(model: StageModel) -> Iterator[Alternative]:
    """Where names and looks disagree. Looks are compared only if the stage could depend on them."""
    apart = {staged.biopsy: _each_section(staged) for staged in model.biopsies}
    parted = replace(model, biopsies=[part for parts in apart.values() for part in parts])
    if parted.words != model.words:
        unlike = [each for each in model.biopsies if not _looks_like_one_piece(each.biopsy)]
        rest = [staged for staged in model.biopsies if staged not in unlike]
        parts = [part for staged in unlike for part in apart[staged.biopsy]]
        text = f"If the outlines pooled as {titles(unlike)} are different biopsies, name them apart"
        yield "pooled", f"{text}: the stage would be", replace(model, biopsies=rest + parts)
    biopsies = [staged.biopsy for staged in model.biopsies]
    scores = {
        (each.site == "corpus", g.score) for each in model.biopsies if (g := model.grade(each))
    }
    if len(scores) > len({compartment for compartment, _ in scores}):
        firsts = [biopsy.outlined[0] for biopsy in biopsies]
        alike = compare(firsts, lambda one, other: biopsies[one].site == biopsies[other].site).sure
        pairs = [(biopsies[one], biopsies[other]) for one, other in alike]
        listed = "; ".join(f"{one.title} and {other.title}" for one, other in pairs)
        text = f"Some biopsies look like one piece ({listed}). Under one name and specimen"
        yield "parted", f"{text} the stage would be", model.joining(pairs)


def _each_section(staged: StagedBiopsy) -> list[StagedBiopsy]:
    sections = staged.biopsy.sections
    if len(sections) == 1 or staged.share.why_unscored or staged.set_score is not None:
        return [staged]
    return [staged.of_sections(Biopsy([section], section.label)) for section in sections]


def _looks_like_one_piece(biopsy: Biopsy) -> bool:
    return len(compare(biopsy.sections, lambda *_: True).sure) >= len(biopsy.sections) - 1


def _where(model: StageModel, grade: Grading) -> str:
    changed = []
    for staged in model.biopsies:
        old, new = model.grade(staged), grade(staged)
        if old and new and old.score != new.score:
            changed.append(staged)
    return f" in {titles(changed)}" if changed else ""


def _lower(percent: float) -> float:
    return max(percent / _NEAR_TRACE_FACTOR, percent - _NEAR_THRESHOLD_POINTS)


def _higher(percent: float) -> float:
    return min(percent * _NEAR_TRACE_FACTOR, percent + _NEAR_THRESHOLD_POINTS)

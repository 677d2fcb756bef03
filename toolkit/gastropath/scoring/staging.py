"""The case's OLGIM and OLGA stages, and what else the stage could have been."""

from collections.abc import Callable, Iterator, Sequence

from gastropath.scoring.facts import CaseFacts
from gastropath.scoring.result import Biopsy, Flag, Staging
from gastropath.scoring.rules import olgim
from gastropath.scoring.rules.olgim import Averaging, Graded

Grading = Callable[[Biopsy], Graded | None]

NEAR_THRESHOLD_POINTS = 5.0
NEAR_TRACE_FACTOR = 2.0
"""Round the 1% threshold, a share counts as near from half of it to twice it."""


def _staging(biopsies: Sequence[Biopsy], grade: Grading, averaging: Averaging) -> Staging:
    def compartment(*sites: str) -> int | None:
        grades = [grade(biopsy) for biopsy in biopsies if biopsy.site in sites]
        return olgim.compartment_score([g for g in grades if g], averaging)

    antrum, corpus = compartment("antrum", "incisura"), compartment("corpus")
    stage = olgim.stage(antrum, corpus)
    lowest, highest = olgim.stage_range(antrum, corpus)
    missing = [name for name, score in (("antrum", antrum), ("corpus", corpus)) if score is None]
    return Staging(
        antrum=antrum,
        corpus=corpus,
        stage=stage,
        stage_min=lowest,
        stage_max=highest,
        risk=olgim.risk(stage) if stage else None,
        reason=f"no scored biopsy from the {' or the '.join(missing)}" if missing else None,
    )


def _by_share(share_by: str, shift: Callable[[float], float] = float) -> Grading:
    def grade(biopsy: Biopsy) -> Graded | None:
        share = biopsy.im_percent if share_by == "area" else biopsy.im_percent_by_count
        if biopsy.entered.score_override is not None:
            return Graded(biopsy.entered.score_override, share)
        if share is None:
            return None
        return Graded(olgim.biopsy_score(shift(share), biopsy.im_marked), shift(share))

    return grade


def olgim_staging(biopsies: Sequence[Biopsy], facts: CaseFacts) -> Staging:
    staging = _staging(biopsies, _by_share(facts.share_by), facts.averaging)
    computed = [b for b in biopsies if b.site and b.entered.score_override is None]
    provisional = any(b.glands_in_suspected_areas and b.im_score is not None for b in computed)
    return staging.model_copy(update={"provisional": provisional})


def olga_staging(biopsies: Sequence[Biopsy]) -> Staging:
    def atrophy(biopsy: Biopsy) -> Graded | None:
        return None if biopsy.entered.atrophy is None else Graded(biopsy.entered.atrophy)

    return _staging(biopsies, atrophy, "scores")


def stage_words(staging: Staging) -> str:
    low, high = staging.stage_min, staging.stage_max
    return low if low == high else f"{low} to {high}"


def _lower(share: float) -> float:
    return max(share / NEAR_TRACE_FACTOR, share - NEAR_THRESHOLD_POINTS)


def _higher(share: float) -> float:
    return min(share * NEAR_TRACE_FACTOR, share + NEAR_THRESHOLD_POINTS)


def other_stages(biopsies: Sequence[Biopsy], facts: CaseFacts) -> Iterator[Flag]:
    """Where another accepted convention, or a slightly different share, changes the stage."""
    stage = stage_words(olgim_staging(biopsies, facts))
    usual = _by_share(facts.share_by)
    share_by = "count" if facts.share_by == "area" else "area"
    if (other := stage_words(_staging(biopsies, _by_share(share_by), facts.averaging))) != stage:
        text = f"By gland {share_by} instead of gland {facts.share_by} the stage would be {other}."
        yield Flag(kind="share-rule", text=text)
    averaging: Averaging = "percentages" if facts.averaging == "scores" else "scores"
    if (other := stage_words(_staging(biopsies, usual, averaging))) != stage:
        text = (
            f"By the mean of {averaging} instead of {facts.averaging} the stage would be {other}."
        )
        yield Flag(kind="averaging-rule", text=text)
    for word, shift in (("lower", _lower), ("higher", _higher)):
        shifted = _by_share(facts.share_by, shift)
        if (other := stage_words(_staging(biopsies, shifted, facts.averaging))) != stage:
            sited = [(b.name, usual(b), shifted(b)) for b in biopsies if b.site]
            near = [name for name, old, new in sited if old and new and old.score != new.score]
            where = f" in {', '.join(near)}" if near else ""
            text = f"Near a threshold: a slightly {word} share{where} would give stage {other}."
            yield Flag(kind="near-threshold", text=text)

"""The case's OLGIM and OLGA stages, and what else the stage could have been."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from gastropath.findings.metaplasia_share import MetaplasiaShare
from gastropath.rules import olgim
from gastropath.rules.olgim import Averaging, Graded
from gastropath.scoring.result import Flag, Staging
from gastropath.sections.biopsy import Biopsy
from gastropath.sections.contents import Gland
from gastropath.sections.facts import CaseFacts

Grading = Callable[[MetaplasiaShare], Graded | None]

NEAR_THRESHOLD_POINTS = 5.0
NEAR_TRACE_FACTOR = 2.0
"""Round the 1% threshold, a share counts as near from half of it to twice it."""


def _staging(biopsies: Sequence[MetaplasiaShare], grade: Grading, averaging: Averaging) -> Staging:
    def compartment(*sites: str) -> int | None:
        grades = [grade(biopsy) for biopsy in biopsies if biopsy.biopsy.site in sites]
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


@dataclass(frozen=True)
class _ByShare:
    """The usual grading, or one with a difference."""

    by: str
    shift: Callable[[float], float] = float
    doubtful_are: bool | None = None
    """What a review finds of all the doubtful glands: metaplastic, or not."""
    unread_score: int | None = None

    def __call__(self, biopsy: MetaplasiaShare) -> Graded | None:
        share = biopsy.percent(self.by, self._metaplastic(biopsy))
        if biopsy.biopsy.entered.score_override is not None:
            return Graded(biopsy.biopsy.entered.score_override, biopsy.percent(self.by))
        if share is None:
            supposed = self.unread_score if biopsy.why_unread or biopsy.marked else None
            return None if supposed is None else Graded(max(supposed, int(biopsy.marked)))
        marked = biopsy.marked or bool(self.doubtful_are and biopsy.doubtful)
        return Graded(olgim.biopsy_score(self.shift(share), marked), self.shift(share))

    def _metaplastic(self, biopsy: MetaplasiaShare) -> list[Gland]:
        if self.doubtful_are is None:
            return biopsy.metaplastic
        sure = [gland for gland in biopsy.metaplastic if gland.doubt <= 0]
        return sure + biopsy.doubtful if self.doubtful_are else sure


def olgim_staging(biopsies: Sequence[MetaplasiaShare], facts: CaseFacts, signed: bool) -> Staging:
    usual = _ByShare(facts.share_by)
    staging = _staging(biopsies, usual, facts.averaging)
    computed = [b for b in biopsies if b.biopsy.site and b.biopsy.entered.score_override is None]
    scored = [biopsy for biopsy in computed if not biopsy.why_unscored]
    supposed = (_staging(biopsies, replace(usual, unread_score=n), facts.averaging) for n in (0, 3))
    could_change = staging.stage and any(other.stage != staging.stage for other in supposed)
    causes = {
        "The scores count glands in areas suspected of neoplasia ({}).": [
            b for b in scored if any(gland.in_suspected_area for gland in b.biopsy.glands)
        ],
        "The scores count a fragment that may be duodenal ({}).": [
            b for b in scored if not signed and b.may_be_duodenum
        ],
        "A pooled section was not analysed ({}).": [b for b in scored if b.lacks_a_section],
        "A biopsy without a score could change the stage ({}).": [
            b for b in computed if could_change and b.why_unscored and (b.why_unread or b.marked)
        ],
    }
    reasons = [text.format(_names(where)) for text, where in causes.items() if where]
    return staging.model_copy(update={"provisional": bool(reasons), "why_provisional": reasons})


def _names(biopsies: Sequence[MetaplasiaShare]) -> str:
    return ", ".join(biopsy.biopsy.name for biopsy in biopsies)


def olga_staging(biopsies: Sequence[MetaplasiaShare]) -> Staging:
    def atrophy(biopsy: MetaplasiaShare) -> Graded | None:
        return (
            None if biopsy.biopsy.entered.atrophy is None else Graded(biopsy.biopsy.entered.atrophy)
        )

    return _staging(biopsies, atrophy, "scores")


def stage_words(staging: Staging) -> str:
    low, high = staging.stage_min, staging.stage_max
    return low if low == high else f"{low} to {high}"


def _lower(share: float) -> float:
    return max(share / NEAR_TRACE_FACTOR, share - NEAR_THRESHOLD_POINTS)


def _higher(share: float) -> float:
    return min(share * NEAR_TRACE_FACTOR, share + NEAR_THRESHOLD_POINTS)


def _apart(biopsy: MetaplasiaShare) -> list[MetaplasiaShare]:
    if (
        len(biopsy.biopsy.sections) == 1
        or biopsy.why_unscored
        or biopsy.biopsy.entered.score_override is not None
    ):
        return [biopsy]
    return [MetaplasiaShare(Biopsy([s], s.label)) for s in biopsy.biopsy.sections]


def other_stages(biopsies: Sequence[MetaplasiaShare], facts: CaseFacts) -> Iterator[Flag]:
    """Where another accepted convention, or a slightly different finding, changes the stage."""
    usual, sited = _ByShare(facts.share_by), [biopsy for biopsy in biopsies if biopsy.biopsy.site]
    share_by = "count" if facts.share_by == "area" else "area"
    averaging: Averaging = "percentages" if facts.averaging == "scores" else "scores"

    def stage(
        grade: Grading = usual,
        of: Sequence[MetaplasiaShare] = sited,
        mean: Averaging = facts.averaging,
    ) -> str:
        return stage_words(_staging(of, grade, mean))

    def where(grade: Grading) -> str:
        scores = [(biopsy, usual(biopsy), grade(biopsy)) for biopsy in sited]
        changed = [biopsy for biopsy, old, new in scores if old and new and old.score != new.score]
        return f" in {_names(changed)}" if changed else ""

    def alternatives() -> Iterator[tuple[str, str, str]]:
        text = f"By gland {share_by} instead of gland {facts.share_by} the stage would be"
        yield "share-rule", text, stage(_ByShare(share_by))
        text = f"By the mean of {averaging} instead of {facts.averaging} the stage would be"
        yield "averaging-rule", text, stage(mean=averaging)
        for word, shift in (("lower", _lower), ("higher", _higher)):
            grade = replace(usual, shift=shift)
            text = f"Near a threshold: a slightly {word} share{where(grade)} would give stage"
            yield "near-threshold", text, stage(grade)
        for words, found in (("not metaplastic", False), ("metaplastic", True)):
            grade = replace(usual, doubtful_are=found)
            text = f"If the doubtful glands{where(grade)} are {words}, the stage would be"
            yield "doubtful-stage", text, stage(grade)
        pooled = _names([biopsy for biopsy in sited if len(_apart(biopsy)) > 1])
        text = f"If the outlines pooled as {pooled} are different biopsies, name them apart: the "
        yield "pooled", text + "stage would be", stage(of=[a for b in sited for a in _apart(b)])

    own = stage()
    for kind, text, other in alternatives():
        if other != own:
            yield Flag(kind=kind, text=f"{text} {other}.")

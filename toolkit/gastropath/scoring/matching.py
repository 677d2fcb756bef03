"""Which sections were cut from one piece of tissue.

Shared detail alone makes a pair sure. So do any two of these: a trace of shared detail, a shape
that fits in only one way, and lying where a matched neighbour says that it should.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from gastropath.objects.fingerprint import Fingerprint
from gastropath.scoring.likeness import Pose, RoughFit, Silhouette, rough_fit, shared_detail

_LEAST_TISSUE_PX = 50
_LARGEST_AREA_RATIO = 3.0
_POSES_TRIED = 2
_MOST_FAILURES = 3
"""A piece that has failed against this many of its likeliest partners looks for no more."""

_SURE_DETAIL = 13.0
_POSSIBLE_DETAIL = 10.0
_TRACE_OF_DETAIL = 7.0
"""Of 3,279 pairs of different pieces, 1% had a trace, and none reached 10."""
_MOST_AMBIGUITY = 0.4
_LEAST_CORRELATION = 0.6

_LARGEST_TWIST_DEGREES = 20.0
_LARGEST_DRIFT_UM = 700.0


@dataclass(frozen=True)
class Candidate:
    """A section. Those on one slide have the same `slide`, and `mpp` is that slide's µm/px."""

    fingerprint: Fingerprint
    mpp: float
    slide: int


@dataclass(frozen=True)
class Matches:
    """Pairs of indices, best first. One that follows from earlier pairs is left out."""

    sure: list[tuple[int, int]]
    unsure: list[tuple[int, int]]


@dataclass(frozen=True)
class _Member:
    index: int
    slide: int
    section: Silhouette


@dataclass(frozen=True)
class _Pair:
    first: _Member
    second: _Member
    fit: RoughFit

    @cached_property
    def closest(self) -> tuple[float, Pose]:
        """The most detail that they share, and in which pose. This takes milliseconds."""
        trials = []
        for pose in self.fit.poses[:_POSES_TRIED]:
            detail = shared_detail(self.first.section, self.second.section, pose)
            trials.append((detail, pose))
            if detail >= _SURE_DETAIL:
                break
        return max(trials, key=lambda trial: trial[0])

    @property
    def indices(self) -> tuple[int, int]:
        lower, higher = sorted((self.first.index, self.second.index))
        return lower, higher

    @property
    def detail(self) -> float:
        return self.closest[0]

    @property
    def same_shape(self) -> bool:
        return self.fit.ambiguity <= _MOST_AMBIGUITY

    @property
    def is_sure(self) -> bool:
        return self.detail >= (_TRACE_OF_DETAIL if self.same_shape else _SURE_DETAIL)


class _Groups:
    """The sections that have been joined so far."""

    def __init__(self, count: int) -> None:
        self._labels = np.arange(count)

    def of(self, pair: _Pair) -> set[int]:
        return {self._labels[pair.first.index], self._labels[pair.second.index]}

    def apart(self, pair: _Pair) -> bool:
        return len(self.of(pair)) == 2

    def join(self, pairs: Iterable[_Pair]) -> list[tuple[int, int]]:
        """Gives the indices of the pairs that were still apart."""
        joined = []
        for pair in filter(self.apart, pairs):
            first, second = pair.indices
            self._labels[self._labels == self._labels[first]] = self._labels[second]
            joined.append(pair.indices)
        return joined


def match_sections(
    candidates: Sequence[Candidate], may_match: Callable[[int, int], bool]
) -> Matches:
    """The pairs that are surely sections of one piece, and those that may be.

    Only pairs that pass `may_match` are compared. It gets the lower index first.
    """
    members = _members(candidates)
    pairs = _pairs(members, may_match)
    likeliest = _likeliest(pairs, _Groups(len(candidates)))
    groups = _Groups(len(candidates))
    sure = groups.join(pair for pair in likeliest if pair.is_sure)
    anchors = [pair for pair in likeliest if pair.is_sure or pair.same_shape]
    by_indices = {pair.indices: pair for pair in pairs}
    possible = []
    for guess in filter(groups.apart, _guesses(members, anchors)):
        if pair := _as_guessed(by_indices.get(guess.indices), guess):
            possible.append(pair)
            if pair.same_shape or pair.detail >= _TRACE_OF_DETAIL:
                sure += groups.join([pair])
        elif may_match(*guess.indices) and guess.is_sure:
            sure += groups.join([guess])
    possible += [pair for pair in likeliest if pair.same_shape or pair.detail >= _POSSIBLE_DETAIL]
    return Matches(sure, groups.join(possible))


def _members(candidates: Sequence[Candidate]) -> list[_Member]:
    """Those with enough tissue, in an order that follows from their content."""
    keys = [(each.fingerprint.to_bytes(), each.mpp, each.slide) for each in candidates]
    members = []
    for index in sorted(range(len(keys)), key=keys.__getitem__):
        candidate = candidates[index]
        if np.count_nonzero(candidate.fingerprint.pixels) >= _LEAST_TISSUE_PX:
            section = Silhouette(candidate.fingerprint, candidate.mpp)
            members.append(_Member(index, candidate.slide, section))
    return members


def _pairs(members: list[_Member], may_match: Callable[[int, int], bool]) -> list[_Pair]:
    """Those of similar size, the most alike in shape first."""
    pairs = []
    for first, second in combinations(members, 2):
        smaller, larger = sorted((first.section.area, second.section.area))
        earlier, later = sorted((first.index, second.index))
        if larger < _LARGEST_AREA_RATIO * smaller and may_match(earlier, later):
            pairs.append(_Pair(first, second, rough_fit(first.section, second.section)))
    return sorted(pairs, key=lambda pair: -pair.fit.correlation)


def _likeliest(pairs: list[_Pair], groups: _Groups) -> list[_Pair]:
    """A few pairs for each section, however many there are; those with most detail first."""
    failures: Counter[int] = Counter()
    tried = []
    for pair in filter(groups.apart, pairs):
        if min(failures[group] for group in groups.of(pair)) >= _MOST_FAILURES:
            continue
        tried.append(pair)
        if pair.is_sure:
            groups.join([pair])
        else:
            failures.update(groups.of(pair))
    return sorted(tried, key=lambda pair: -pair.detail)


def _guesses(members: list[_Member], anchors: list[_Pair]) -> Iterator[_Pair]:
    """Each section, with those that it lands on if it moves as a matched section does.

    This also finds a piece that lies free at one level and is part of a larger one at the next.
    """
    moves = []
    for anchor in anchors:
        _, pose = anchor.closest
        moves.append((anchor.first, anchor.second.slide, pose))
        moves.append((anchor.second, anchor.first.slide, np.linalg.inv(pose)))
    for member in members:
        centre = member.section.centre
        tried = {member}
        moves.sort(key=lambda move: math.dist(move[0].section.centre, centre))
        for neighbour, slide, pose in moves:
            if neighbour is member or neighbour.slide != member.slide:
                continue
            target = _nearest(members, slide, pose @ (*centre, 1))
            if target and target not in tried:
                tried.add(target)
                yield _Pair(target, member, RoughFit([np.linalg.inv(pose)], 0.0, 1.0))


def _nearest(members: list[_Member], slide: int, point: NDArray[np.floating]) -> _Member | None:
    xy = point[:2].tolist()
    on_slide = [member for member in members if member.slide == slide]
    nearest = min(on_slide, key=lambda member: math.dist(member.section.centre, xy))
    reach_um = 2 * nearest.section.radius + _LARGEST_DRIFT_UM
    return nearest if math.dist(nearest.section.centre, xy) < reach_um else None


def _as_guessed(pair: _Pair | None, guess: _Pair) -> _Pair | None:
    """The pair in only the pose that agrees with the guess, if its shapes fit in such a pose."""
    if not pair or pair.fit.correlation < _LEAST_CORRELATION:
        return None
    guessed = guess.fit.poses[0]
    if guess.first is not pair.first:
        guessed = np.linalg.inv(guessed)
    for pose in pair.fit.poses:
        drift_um = math.hypot(*(pose - guessed) @ (*pair.first.section.centre, 1))
        cosine = np.vdot(pose[:2, :2], guessed[:2, :2]) / 2  # 0 if only one of them mirrors
        if drift_um < _LARGEST_DRIFT_UM and cosine > math.cos(math.radians(_LARGEST_TWIST_DEGREES)):
            return replace(pair, fit=replace(pair.fit, poses=[pose]))
    return None

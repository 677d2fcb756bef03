"""Which sections were cut from one piece of tissue."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from gastropath.objects.fingerprint import Fingerprint
from gastropath.scoring.likeness import Pose, Section, evidence, rough_poses

_LEAST_TISSUE_PX = 50
_LARGEST_AREA_RATIO = 3.0
_FAILED_LOOKS = 3
"""A piece that has failed against this many of its likeliest partners has no more."""

_SURE_EVIDENCE = 13.0
_POSSIBLE_EVIDENCE = 10.0
_POSSIBLE_SHAPE = 0.91
_ARRANGED_SHAPE = 0.6
"""Enough for sections that lie where their neighbours say that they should."""

_LARGEST_TWIST_DEGREES = 20.0
_LARGEST_DRIFT_UM = 400.0
_LARGEST_STRETCH = 0.1


@dataclass(frozen=True)
class Candidate:
    """A section. Those on one slide have the same `slide`, and `mpp` is that slide's µm/px."""

    fingerprint: Fingerprint
    mpp: float
    slide: int


@dataclass(frozen=True)
class Matches:
    """Pairs of indices, best first, with no pair that follows from earlier ones."""

    sure: list[tuple[int, int]]
    unsure: list[tuple[int, int]]


@dataclass
class _Pair:
    first: int
    second: int
    shape: float
    poses: list[Pose]
    evidence: float = 0.0

    def reversed(self) -> "_Pair":
        poses = [np.linalg.inv(pose) for pose in self.poses]
        return _Pair(self.second, self.first, self.shape, poses, self.evidence)


def match_sections(
    candidates: Sequence[Candidate], may_match: Callable[[int, int], bool]
) -> Matches:
    """The pairs that are surely sections of one piece, and those that may be.

    Only pairs that pass `may_match` are compared. It gets the lower index first.
    """
    sections = _sections(candidates)
    pairs = _rough_pairs(sections, may_match)
    _look_closely(pairs, sections)
    pairs.sort(key=lambda pair: -pair.evidence)
    proven = [pair for pair in pairs if pair.evidence >= _SURE_EVIDENCE]
    possible = [pair for pair in pairs if _is_possible(pair)]
    groups = np.arange(len(candidates))
    sure = []
    for pair in proven:
        sure += _join(groups, pair)
    anchors = possible + [pair.reversed() for pair in possible]
    for pair in sorted(pairs, key=lambda pair: -pair.shape):
        apart = groups[pair.first] != groups[pair.second]
        if apart and any(_follows(pair, anchor, sections) for anchor in anchors):
            sure += _join(groups, pair)
    unsure = []
    for pair in possible:
        unsure += _join(groups, pair)
    return Matches(sure, unsure)


def _sections(candidates: Sequence[Candidate]) -> dict[int, Section]:
    """By index, in an order that follows from their content."""
    keys = [(each.fingerprint.to_text(), each.mpp, each.slide) for each in candidates]
    sections = {}
    for index in sorted(range(len(keys)), key=keys.__getitem__):
        candidate = candidates[index]
        if np.count_nonzero(candidate.fingerprint.pixels) >= _LEAST_TISSUE_PX:
            sections[index] = Section(candidate.fingerprint, candidate.mpp, candidate.slide)
    return sections


def _rough_pairs(
    sections: dict[int, Section], may_match: Callable[[int, int], bool]
) -> list[_Pair]:
    """Those of similar size, the most alike in shape first."""
    pairs = []
    for first, second in combinations(sections, 2):
        smaller, larger = sorted((sections[first].area, sections[second].area))
        if larger < _LARGEST_AREA_RATIO * smaller and may_match(*sorted((first, second))):
            shape, poses = rough_poses(sections[first], sections[second])
            pairs.append(_Pair(first, second, shape, poses))
    return sorted(pairs, key=lambda pair: -pair.shape)


def _look_closely(pairs: list[_Pair], sections: dict[int, Section]) -> None:
    """Notes the evidence on the likeliest pairs: a few for each section, however many there are."""
    groups = np.arange(max(sections, default=0) + 1)
    failures: Counter[int] = Counter()
    for pair in pairs:
        one, other = groups[pair.first], groups[pair.second]
        if one == other or min(failures[one], failures[other]) >= _FAILED_LOOKS:
            continue
        for pose in pair.poses:
            found = evidence(sections[pair.first], sections[pair.second], pose)
            pair.evidence = max(pair.evidence, found)
            if found >= _SURE_EVIDENCE:
                pair.poses = [pose]
                _join(groups, pair)
                break
        else:
            failures.update((one, other))


def _is_possible(pair: _Pair) -> bool:
    return pair.evidence >= _POSSIBLE_EVIDENCE or pair.shape >= _POSSIBLE_SHAPE


def _follows(pair: _Pair, anchor: _Pair, sections: dict[int, Section]) -> bool:
    """Whether the move that lays the anchor's sections on each other does so for the pair too."""
    if anchor.evidence >= _SURE_EVIDENCE:
        if pair.shape < _ARRANGED_SHAPE:
            return False
    elif not _is_possible(pair):
        return False
    indices = (pair.first, pair.second, anchor.first, anchor.second)
    first, second, source, target = (sections[index] for index in indices)
    if len(set(indices)) < 4 or (first.slide, second.slide) != (source.slide, target.slide):
        return False
    move = anchor.poses[0]
    centre = np.append(first.centre, 1)
    allowed = _LARGEST_DRIFT_UM + _LARGEST_STRETCH * math.dist(first.centre, source.centre)
    for pose in pair.poses:
        drift = math.dist(pose @ centre, move @ centre)
        cosine = np.vdot(pose[:2, :2], move[:2, :2]) / 2  # 0 if only one of them mirrors
        if drift < allowed and cosine > math.cos(math.radians(_LARGEST_TWIST_DEGREES)):
            return True
    return False


def _join(groups: "np.ndarray", pair: _Pair) -> list[tuple[int, int]]:
    """Merges the pair's groups. Gives its indices, unless they were in one group already."""
    if groups[pair.first] == groups[pair.second]:
        return []
    groups[groups == groups[pair.first]] = groups[pair.second]
    return [(min(pair.first, pair.second), max(pair.first, pair.second))]

"""How many sections of Pathology Atlas slides are matched rightly.

    python benchmarks/sections.py FOLDER [FOLDER ...]

The folders hold the slides at 20x, under the names in `sections.json`, whose true pairs are
model-labelled. A section is paired rightly if it is surely joined to another section of its piece,
and to nothing else. A piece is whole if all its sections, and no others, form one group.
"""

import json
import sys
import time
from collections import Counter
from pathlib import Path

import shapely
from shapely.geometry.base import BaseGeometry

from gastropath.cases.fingerprints import take_fingerprint
from gastropath.scoring.matching import Candidate, match_sections
from gastropath.slides import open_slide
from gastropath.slides.pieces import find_pieces
from gastropath.slides.tissue import find_tissue

Points = list[list[int]]


def counts_for(path: Path, true_pieces: list[Points]) -> Counter[str]:
    """What was found on one slide, against a point in each section of each repeated piece."""
    with open_slide(path) as slide:
        sections, _ = find_pieces(slide, find_tissue(slide))
        candidates = [Candidate(take_fingerprint(slide, each), slide.mpp, 0) for each in sections]
    start = time.perf_counter()
    matches = match_sections(candidates, lambda *_: True)
    counts = Counter(ms=round(1000 * (time.perf_counter() - start)))
    groups = _groups(len(sections), matches.sure)
    pieces = [_holding(sections, points) for points in true_pieces]
    for piece, points in zip(pieces, true_pieces, strict=True):
        counts["to pair"] += len(points)
        counts["paired rightly"] += sum(1 for i in piece if {i} < groups[i] <= piece)
        counts["whole pieces"] += piece in groups
    for name, pairs in (("sure", matches.sure), ("unsure", matches.unsure)):
        for pair in pairs:
            right = any(piece.issuperset(pair) for piece in pieces)
            counts[f"{'true' if right else 'false'} {name}"] += 1
    counts.update({"sections": len(sections), "pieces to pair": len(pieces)})
    return counts


def _groups(count: int, pairs: list[tuple[int, int]]) -> list[set[int]]:
    groups = [{index} for index in range(count)]
    for first, second in pairs:
        merged = groups[first] | groups[second]
        for index in merged:
            groups[index] = merged
    return groups


def _holding(sections: list[BaseGeometry], points: Points) -> set[int]:
    _, indices = shapely.STRtree(sections).query(shapely.points(points), "within")
    return set(indices.tolist())


def _line(name: str, counts: Counter[str]) -> str:
    return (
        f"{name}: {counts['sections']} sections; "
        f"{counts['paired rightly']} of {counts['to pair']} paired rightly; "
        f"{counts['whole pieces']} of {counts['pieces to pair']} pieces whole; "
        f"{counts['false sure']} false joins; "
        f"unsure: {counts['true unsure']} true, {counts['false unsure']} false; {counts['ms']} ms"
    )


def main(folders: list[Path]) -> None:
    """Prints a line for each known slide in the folders, and the total."""
    truth = json.loads(Path(__file__).with_suffix(".json").read_text("utf-8"))["slides"]
    total: Counter[str] = Counter()
    for folder in folders:
        for path in sorted(folder.glob("*.svs")):
            if path.stem in truth:
                counts = counts_for(path, truth[path.stem])
                total.update(counts)
                print(_line(path.stem, counts))
    print(_line("All", total))


if __name__ == "__main__":
    main([Path(folder) for folder in sys.argv[1:]])

"""Telling when a scanner has finished writing a case's slides."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import tifffile

from gastropath.cases.listed_case import ListedCase, ListedSlide, stamp
from gastropath.errors import GastropathError
from gastropath.slides import open_slide

_TAIL_BYTES = 64


@dataclass
class _Seen:
    stamp: object
    since: float
    is_whole: bool = False


@dataclass
class Arrivals:
    """A slide has arrived once it has lain unchanged for `quiet_seconds`, and reads as whole.

    A copy keeps its file's time of change, so only what we see ourselves counts.
    """

    quiet_seconds: float
    _seen: dict[str, _Seen] = field(default_factory=dict)

    def awaited(self, case: ListedCase) -> str | None:
        """Why the case has to wait."""
        obstacles = [self._obstacle(slide) for slide in case.slides]
        return next(filter(None, obstacles), None)

    def stamps(self, case: ListedCase) -> list[object]:
        """As `awaited` last saw its slides."""
        return [self._seen[slide.path].stamp for slide in case.slides]

    def _obstacle(self, slide: ListedSlide) -> str | None:
        stamps = [stamp(path) for path in _files_of(slide)]
        seen = self._seen.get(slide.path)
        if seen is None or seen.stamp != stamps:
            seen = self._seen[slide.path] = _Seen(stamps, time.monotonic())
        if stamps[0] is None:
            return f"{slide.name or 'A slide'} has not arrived."
        if time.monotonic() - seen.since < self.quiet_seconds:
            return f"{slide.name} may still be being written."
        fault = None if seen.is_whole else _fault(slide)
        seen.is_whole = fault is None
        return fault


def _files_of(slide: ListedSlide) -> Iterator[str]:
    """The other files of a DICOM or Hamamatsu slide lie beside it."""
    yield slide.path
    path = Path(slide.path)
    if path.suffix.lower() in (".dcm", ".vms", ".vmu", ""):
        yield from map(str, sorted(path.parent.glob("*")) if slide.path else ())
    if slide.annotations:
        yield slide.annotations


def _fault(slide: ListedSlide) -> str | None:
    """A copy can stall for longer than any wait."""
    try:
        with open_slide(slide.path, slide.mpp):
            is_cut_off = _is_cut_off(Path(slide.path))
    except GastropathError as error:
        return f"It cannot be opened yet. {error}"
    return f"{slide.name} is not complete yet." if is_cut_off else None


def _is_cut_off(path: Path) -> bool:
    """A TIFF whose last compressed tile is missing, or is still the zeros of reserved space."""
    try:
        with tifffile.TiffFile(path) as tiff:
            levels = [level for page in tiff.pages for level in page.aspage().pages or ()]
            for page in [*tiff.pages, *levels]:
                start, length = max(zip(page.dataoffsets, page.databytecounts, strict=False))
                tiff.filehandle.seek(start)
                last = tiff.filehandle.read(length)
                is_blank = length and not any(last[-_TAIL_BYTES:])
                if len(last) < length or (is_blank and page.aspage().compression != 1):
                    return True
    except (tifffile.TiffFileError, ValueError):
        return False
    return False

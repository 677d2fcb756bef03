"""Results and batch folders of earlier releases."""

import json
from pathlib import Path

from gastropath.part import Part
from gastropath.scoring.result import Result
from gastropath.storage.folder import Written, read_saved


class _NoteApart(Part):
    """0.1.0 kept a batch's note outside the case's folder, with checksums of its own."""

    fingerprint: str = ""
    reading: dict[str, object] | None = None
    files: dict[str, str]
    replaced: list[str]


def upgraded_record(record: Written, note_file: Path) -> Written:
    """A case folder's record, with the note that 0.1.0 may have left in `note_file`."""
    apart = None if record.note else read_saved(_NoteApart, note_file)
    if apart is None:
        return record
    note = json.dumps({"fingerprint": apart.fingerprint, "reading": apart.reading})
    ours = {*apart.files.values(), *apart.replaced}
    rewritten = not ours.issuperset(record.files.values())
    return record.model_copy(update={"note": note, "rewritten": rewritten})


def read_result(file: Path) -> Result | None:
    """A case's `result.json` of any release. None if it is missing or damaged."""
    try:
        stored = json.loads(file.read_bytes())
        if stored["format"] == 1:
            stored["format"] = 2
            for biopsy in stored["biopsies"]:
                biopsy["sections"] = biopsy["fragments"]
        return Result.model_validate(stored)
    except (FileNotFoundError, ValueError, LookupError, TypeError):
        return None

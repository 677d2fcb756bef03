"""Verdict files of earlier releases."""


def upgraded_verdicts(stored: object) -> object:
    """Format 1 knew no sittings, so each of its verdicts keeps the name that it was given under."""
    if isinstance(stored, dict) and stored.get("format", 1) == 1:
        return stored | {"format": 2}
    return stored

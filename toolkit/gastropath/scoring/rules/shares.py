"""Percentages that can be compared with a threshold."""


def percent(part: float, whole: float) -> float:
    """Rounded far below what matters, so that 30% is never 30.000000000000004%."""
    return round(100 * part / whole, 6) if whole else 0.0

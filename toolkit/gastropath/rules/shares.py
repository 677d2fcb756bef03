"""Percentages that can be compared with a threshold."""


def percent(part: float, whole: float) -> float:
    """Rounded far below what matters, so that 30% is never 30.000000000000004%."""
    return round(100 * part / whole, 6) if whole else 0.0


def share(percent: float | None) -> str:
    """With as many decimals as it takes to show which side of a threshold it lies on."""
    if percent is None:
        return "–"
    texts = (f"{percent:.{decimals}f}" for decimals in range(1, 7))
    return next(t for t in texts if float(t) not in (0, 1, 30, 60, 70) or float(t) == percent) + "%"

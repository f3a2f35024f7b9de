"""Figures as people read them."""

TIME_UNITS = (("days", 864e5), ("h", 36e5), ("min", 6e4), ("s", 1e3), ("ms", 1), ("µs", 1e-3))


def number(value: float) -> str:
    """Three significant digits, with no exponent."""
    return f"{float(f'{value:.3g}'):,.10g}"


def duration(ms: float | None) -> str:
    if ms is None:
        return ""
    # Up to two minutes read better in seconds, and so on.
    unit, size = next(
        ((unit, size) for unit, size in TIME_UNITS if ms >= size * (2 if size > 1e3 else 1)),
        TIME_UNITS[-1],
    )
    return f"{number(ms / size)} {unit}"

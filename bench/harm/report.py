"""Prints each comparison as it comes, and then the worst."""

from collections.abc import Callable, Sequence
from textwrap import indent

from bench.harm.compare import MS_ALLOWED, TIMEOUT, Comparison, Usage
from bench.units import duration, number

WORST = 5
# Added to both sides of a ratio, so that next to nothing is not many times nothing.
LEAST_MB = 4
HEADER = f"{'':30} {'time: without':>13} {'with':>9} {'':8}" + "".join(
    f"{title:>16}" for title in ("peak MB", "kept MB", "temporary MB")
)
RATIOS: dict[str, Callable[[Usage], float]] = {
    "time": lambda usage: usage.ms + MS_ALLOWED,
    "peak memory": lambda usage: usage.peak_mb + LEAST_MB,
    "temporary files": lambda usage: usage.temporary_mb + LEAST_MB,
}


def line(comparison: Comparison) -> str:
    theirs, ours = comparison.theirs, comparison.ours
    without, with_us = ("> " * (u.error == TIMEOUT) + duration(u.ms) for u in (theirs, ours))
    means = "join" if "Fuzzy Join" in ours.plan else "index" if "fuzzy_" in ours.plan else ""
    sizes = "".join(
        f"{getattr(theirs, figure):9.0f} {getattr(ours, figure):6.0f}"
        for figure in ("peak_mb", "kept_mb", "temporary_mb")
    )
    mark = comparison.fault or "TOO SLOW" * comparison.is_too_slow
    return (
        f"{comparison.query.name:30} {without:>13} {with_us:>9} {means:8}{sizes}  {mark}".rstrip()
    )


def details(comparison: Comparison, with_plans: bool) -> str:
    query = comparison.query
    lines = [" ".join(sql.split()) + ";" for sql in (*query.before, query.sql, *query.then)]
    if with_plans:
        lines += ["-- without us", comparison.theirs.plan, "-- with us", comparison.ours.plan]
    return indent("\n".join(lines), "    ")


def is_harmed(comparison: Comparison) -> bool:
    return bool(comparison.fault) or comparison.is_too_slow


def summary(comparisons: Sequence[Comparison]) -> str:
    lines = []
    for title, figure in RATIOS.items():
        ratios = {c.query.name: figure(c.ours) / figure(c.theirs) for c in comparisons}
        worst = sorted(ratios, key=ratios.__getitem__, reverse=True)[:WORST]
        lines += [f"Worst ratios of {title}:", *(f"{number(ratios[n]):>10}  {n}" for n in worst)]
    counts = {
        "queries": len(comparisons),
        "too slow": sum(c.is_too_slow for c in comparisons),
        "failed or gave other rows": sum(bool(c.fault) for c in comparisons),
        "timed out without us, so were not compared": sum(
            c.theirs.error == TIMEOUT for c in comparisons
        ),
    }
    return "\n".join([*lines, ", ".join(f"{count} {what}" for what, count in counts.items())])

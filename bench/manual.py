"""Writes one run's figures into the pages on benchmarks, and draws their plots.

A comment such as `<!-- bench: sql/best edit/* -->` stands before each table, and names its cases.
`python -m bench.manual RESULTS.json` does the same for a run that was made elsewhere.
"""

import re
import sys
from fnmatch import filter as matching
from pathlib import Path

from bench import plot
from bench.cases import CASES, HEADLINES
from bench.model import DEVICES, Case, Result
from bench.report import quality, wall
from bench.results import Run
from bench.units import duration

DOCS = Path(__file__).parent.parent / "docs"
PAGES = (DOCS / "benchmarks.md", Path(__file__).parent / "arrays.md")
# The comment, its patterns, and the lines that follow it up to an empty one.
BLOCK = re.compile(r"(<!-- bench: ([^>]*) -->\n)(?:.+\n)*")
HOST = "host"


def cases_named(patterns: str) -> list[Case]:
    names = []
    for pattern in patterns.split():
        if not (found := matching(CASES, pattern)):
            raise LookupError(f"no case matches {pattern}")
        names += found
    return [CASES[name] for name in names]


def cases_shown() -> list[str]:
    text = "".join(page.read_text() for page in PAGES)
    patterns = [block[2] for block in BLOCK.finditer(text) if block[2] != HOST]
    return [case.name for case in cases_named(" ".join([*patterns, *HEADLINES, "sweep/*"]))]


def with_quality(result: Result) -> str:
    return ", ".join(filter(None, [wall(result), quality(result)]))


def time_of(case: Case, result: Result | None) -> str:
    if result is None or result.wall_ms is None:
        return ""
    has_own_time = case.on_arrays and not case.per_call and result.own_ms
    return with_quality(result) + f" ({duration(result.own_ms)})" * bool(has_own_time)


def row(run: Run, case: Case) -> list[str]:
    results = run.cases[case.name]
    peers = [result for result in results.values() if result.who not in DEVICES and result.wall_ms]
    peers.sort(key=lambda peer: peer.wall_ms or 0)
    return [
        case.title,
        time_of(case, results.get("gpu")),
        time_of(case, results.get("cpu") or results.get("auto")),
        "; ".join(f"{peer.who} {with_quality(peer)}" for peer in peers),
    ]


def table(run: Run, cases: list[Case]) -> list[str]:
    """Without the columns that are empty."""
    rows = [["job", "GPU", "CPU", "peers"], ["---"] * 4, *(row(run, case) for case in cases)]
    columns = [column for column in zip(*rows, strict=True) if any(column[2:])]
    return [f"| {' | '.join(cells)} |" for cells in zip(*columns, strict=True)]


def with_figures(page: str, run: Run) -> str:
    def rewrite(block: re.Match[str]) -> str:
        host = [f"- {name}: {value}" for name, value in run.machine.items()]
        lines = host if block[2] == HOST else table(run, cases_named(block[2]))
        return block[1] + "".join(f"{line}\n" for line in lines)

    return BLOCK.sub(rewrite, page)


def update(run: Run) -> None:
    for page in PAGES:
        page.write_text(with_figures(page.read_text(), run))
    plot.draw_all(run, DOCS)


if __name__ == "__main__":
    update(Run.read(Path(sys.argv[1])))

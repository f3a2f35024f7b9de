"""Writes results.md and the plots from the results.json of one or more runs."""

import argparse
from collections.abc import Iterable, Iterator
from pathlib import Path

from bench import plot
from bench.cases import CASES
from bench.model import DEVICES, AtMost, Case, Faster, Result
from bench.results import Run, merged
from bench.units import duration, number

FIGURES = {"wall_ms": "wall", "own_ms": "own", "kernel_ms": "kernel", "peak_mb": "host memory"}
AUTO_TOLERANCE = 1.2

METHOD = """\
Wall time is the whole statement, from tables to rows that stay in the server. Own time and kernel
time are `total_ms` and `kernel_ms` of `pg_kernels_last_call()`. Each is the median of warm runs.
Host memory is the peak of the backend's private memory plus all of the engine's. Arrays are stored
uncompressed, and `work_mem` is 1 GB. Peers outside PostgreSQL start with their data in memory and
score equal texts again each time. A time marked ~ is scaled up from a slice of the job. The devices
are compared by a checksum of the whole answer, and a peer on the start of it."""


def verdict(agrees: bool | None) -> str:
    return {True: "agrees", False: "DIFFERS", None: ""}[agrees]


def wall(result: Result) -> str:
    return "~" * bool(result.slice) + duration(result.wall_ms)


def quality(result: Result) -> str:
    return "" if result.f1 is None else f"F1 {result.f1:.3f}"


def line(result: Result) -> str:
    parts = [
        wall(result),
        result.own_ms and f"own {duration(result.own_ms)} kernel {duration(result.kernel_ms)}",
        result.peak_mb and f"{result.peak_mb:.0f} MB",
        quality(result),
        verdict(result.agrees),
        (result.failed or result.who in DEVICES) and result.note,
    ]
    return f"{result.case} {result.who}: {', '.join(str(part) for part in parts if part)}"


def table(title: str, header: str, rows: Iterable[list[str]]) -> str:
    columns = header.split(", ")
    body = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in rows]
    head = [f"## {title}\n", f"| {' | '.join(columns)} |", "|---" * len(columns) + "|"]
    return "\n".join(head + body) + "\n" if body else ""


def target_row(case: Case, target: AtMost | Faster, reached: float) -> list[str]:
    if isinstance(target, Faster):
        goal, met = f"{number(target.times)} x {target.than}", reached >= target.times
        measured = f"{number(reached)} x"
    else:
        show = (lambda mb: f"{number(mb)} MB") if target.figure == "peak_mb" else duration
        goal, met, measured = show(target.limit), reached <= target.limit, show(reached)
    what = f"{target.device}, {FIGURES[target.figure]}"
    return [case.title, what, goal, measured, "met" if met else "MISSED"]


def target_rows(run: Run, cases: list[Case]) -> Iterator[list[str]]:
    for case in cases if run.scale == 1 else ():
        for target in case.targets:
            if (reached := run.reached(case.name, target)) is not None:
                yield target_row(case, target, reached)


def ratio(result: Result, ours: Iterable[float | None]) -> str:
    best = min(filter(None, ours), default=None)
    is_peer = result.who not in DEVICES
    return f"{number(result.wall_ms / best)} x" if is_peer and result.wall_ms and best else ""


def result_rows(run: Run, case: Case) -> Iterator[list[str]]:
    devices = run.timed_devices(case.name)
    floors = {peer.name for peer in case.peers if peer.is_floor}
    results = sorted(run.cases[case.name].values(), key=lambda r: r.who not in DEVICES)
    for place, result in enumerate(results):
        compared = result in devices and len(devices) > 1
        notes = [
            quality(result),
            result.who in floors and "a floor",
            result.slice and f"scaled from {number(100 * result.slice)}%",
            result in devices[:1] and result.rows != 1 and f"{result.rows:,} rows",
            result.second_run_ms and f"second run {duration(result.second_run_ms)}",
            result.note,
        ]
        yield [
            "" if place else f"{case.title} (`{case.name}`)",
            f"**{result.who}**" if result.who in DEVICES else result.who,
            "failed" if result.failed else wall(result),
            duration(result.own_ms),
            duration(result.kernel_ms),
            ratio(result, (device.wall_ms for device in devices)),
            ratio(result, (device.own_ms for device in devices)),
            str(result.runs or ""),
            verdict(run.devices_agree(case.name) if compared else result.agrees),
            "; ".join(str(note) for note in notes if note),
        ]


def sweep_row(run: Run, case: Case) -> list[str]:
    results = run.cases[case.name]
    own = {device: getattr(results.get(device), "own_ms", None) for device in DEVICES}
    fastest = min(filter(None, (own["gpu"], own["cpu"])), default=None)
    excess = ""
    if own["auto"] and fastest:
        excess = f"{own['auto'] / fastest:.2f}" + " MISSED" * (
            own["auto"] > AUTO_TOLERANCE * fastest
        )
    notes = "; ".join(result.note for result in results.values() if result.note)
    agrees = run.devices_agree(case.name) if len(run.timed_devices(case.name)) > 1 else None
    return [case.title, *map(duration, own.values()), excess, verdict(agrees), notes]


def markdown(run: Run) -> str:
    cases = [case for name, case in CASES.items() if name in run.cases]
    sweep = [case for case in cases if case.name.startswith("sweep/")]
    rows = (row for case in cases if case not in sweep for row in result_rows(run, case))
    scaled = f"**Every input is {run.scale:g} of the size that its title gives.**\n"
    sections = [
        "# Benchmark results\n",
        "".join(f"- {name}: {value}\n" for name, value in run.machine.items()),
        scaled * (run.scale != 1),
        METHOD + "\n",
        table("Targets", "job, figure, target, measured, verdict", target_rows(run, cases)),
        table(
            "Beside the peers",
            "job, run by, wall, own, kernel, peer / our wall, peer / our own, runs, answer, notes",
            rows,
        ),
        table(
            "Own time by size",
            "job, gpu, cpu, auto, auto / faster, answer, notes",
            (sweep_row(run, case) for case in sweep),
        ),
    ]
    return "\n".join(filter(None, sections))


def write(runs: list[Run], folder: Path) -> None:
    """The plots show the first run."""
    (folder / "results.md").write_text("\n".join(map(markdown, runs)))
    plot.draw_all(runs[0], folder)
    print(f"Wrote {folder / 'results.md'}")


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.report", description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="later results replace earlier ones")
    parser.add_argument("--out", type=Path, default=Path("build/bench"), metavar="DIR")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    write(merged(map(Run.read, options.files)), options.out)


if __name__ == "__main__":
    main()

"""Runs the benchmark on a throwaway server; writes results.json, results.md and two plots."""

import argparse
import signal
import sys
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from fnmatch import fnmatchcase
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from bench import machine, manual, report
from bench.cases import CASES, entities
from bench.load import load
from bench.measure import time_peer, time_product
from bench.model import DEVICES, Case, Data, Result
from bench.results import Run
from test.cluster import Cluster


def new_server() -> Cluster:
    """Neither the product nor plain SQL waits for a disk or for workers on it."""
    cores = machine.cores()
    return Cluster(
        {
            "shared_buffers": "4GB",
            "work_mem": "1GB",
            "maintenance_work_mem": "1GB",
            "max_worker_processes": cores + 4,
            "max_parallel_workers": cores,
            "max_parallel_workers_per_gather": cores,
            "max_parallel_maintenance_workers": cores,
            "autovacuum": "off",
            "search_path": "data, public",
        }
    )


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m bench", description=__doc__)
    add = parser.add_argument
    add("--list", action="store_true", help="name the chosen cases and stop")
    add("--only", nargs="+", default=["*"], metavar="PATTERN", help="such as 'dedup/*' best/0.9")
    add("--skip", nargs="+", default=[], metavar="PATTERN", help="such as 'sweep/*' best/10M")
    add("--devices", nargs="+", default=DEVICES, choices=DEVICES)
    add("--no-peers", action="store_true")
    add("--scale", type=float, default=1, metavar="FRACTION", help="of each input's size")
    add("--seconds", type=float, default=3, help="repeat a case on a device for so long (3)")
    add(
        "--patience",
        type=float,
        default=20,
        help="skip the CPU past so many seconds a call; stop any call at twice that (20)",
    )
    add("--out", type=Path, default=Path("build/bench"), metavar="DIR", help="(build/bench)")
    add("--manual", action="store_true", help="run the cases of docs/benchmarks.md, and update it")
    add(
        "--labelled",
        type=Path,
        metavar="DIR",
        help="add the cases labelled/*, of its CSV files with the columns id and entity; "
        "two with the same columns are linked",
    )
    options = parser.parse_args()
    if options.labelled:
        CASES.update((case.name, case) for case in entities.of_folder(options.labelled))
    if options.manual:
        if options.scale != 1 or options.only != ["*"] or options.skip:
            parser.error("--manual takes all of its cases, at their full size")
        options.only = manual.cases_shown()
    for pattern in options.only + options.skip:
        if not any(fnmatchcase(name, pattern) for name in CASES):
            parser.error(f"no case matches {pattern}; see --list")
    return options


def attempt(case: Case, who: str, measure: Callable[[], tuple[Result, Any]]) -> tuple[Result, Any]:
    try:
        return measure()
    except Exception as error:  # One missing or broken contender must not cost the others.
        reason = f"{type(error).__name__}: {error}".splitlines()[0]
        return Result(case.name, who, failed=True, note=reason), None


def devices_for(case: Case, options: argparse.Namespace) -> dict[str, str]:
    """The devices to report, each with the reason to skip it, if there is one."""
    cpu_seconds = case.core_seconds * options.scale**2 / machine.cores()
    too_slow = f"skipped: may take over {options.patience:g} s" * (cpu_seconds > options.patience)
    return {d: too_slow if d == "cpu" else "" for d in case.devices if d in options.devices}


def run_case(
    cluster: Cluster, case: Case, data: Data, options: argparse.Namespace
) -> Iterator[Result]:
    first: Result | None = None
    expected: Any = None
    for device, skipped in devices_for(case, options).items():
        if skipped:
            yield Result(case.name, device, note=skipped)
            continue
        measure = partial(
            time_product, cluster, case, device, options.seconds, 2 * options.patience
        )
        result, sample = attempt(case, device, measure)
        if case.per_call and result.wall_ms:
            result.wall_ms /= case.data.scaled(options.scale)
        if case.f1_of and not result.failed:
            result.f1 = case.f1_of(data, sample)
        if first and not result.failed:
            result.agrees = result.checksum == first.checksum
        elif not result.failed:
            first, expected = result, sample
        yield result
    for peer in case.peers if first and not options.no_peers else ():
        result, sample = attempt(case, peer.name, partial(time_peer, cluster, case, peer, data))
        if case.f1_of and sample is not None:
            result.f1 = case.f1_of(data, sample)
        elif sample is not None:
            result.agrees = np.array_equal(np.ravel(sample), np.ravel(expected))
        yield result


def run_on_server(cases: Iterable[Case], options: argparse.Namespace) -> Iterator[Result]:
    with new_server() as cluster:
        for dataset, neighbours in groupby(cases, lambda case: case.data):
            data = None
            for case in neighbours:
                if data is None and "" in devices_for(case, options).values():
                    data = dataset.generate(options.scale)
                    load(cluster, data)
                yield from run_case(cluster, case, data or Data(), options)


def run_cases(cases: list[Case], options: argparse.Namespace) -> Generator[Result, None, None]:
    for cores, neighbours in groupby(cases, lambda case: case.cores):
        with machine.limited_to(cores):
            yield from run_on_server(neighbours, options)


def main() -> int:
    options = parse_arguments()
    cases = [
        case
        for name, case in CASES.items()
        if any(fnmatchcase(name, pattern) for pattern in options.only)
        and not any(fnmatchcase(name, pattern) for pattern in options.skip)
    ]
    if options.list:
        print(*(f"{case.name:28} {case.title}" for case in cases), sep="\n")
        return 0
    options.out.mkdir(parents=True, exist_ok=True)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the server is stopped.
    start = time.monotonic()
    with Cluster() as cluster, cluster.connect() as db:
        run = Run(machine.describe(db), options.scale)
        if not machine.gpu_name(db):
            options.devices = [device for device in options.devices if device != "gpu"]
    print(*run.machine.values(), sep="; ")
    with closing(run_cases(cases, options)) as results:
        for result in results:
            run.add(result)
            run.save(options.out / "results.json")
            print(f"{time.monotonic() - start:3.0f} {report.line(result)}", flush=True)
    report.write([run], options.out)
    if run.faults():
        return 1
    if options.manual:
        manual.update(run)
    return 0


if __name__ == "__main__":
    sys.exit(main())

"""Times one case on one device, or in one peer."""

import statistics
import time
from collections.abc import Callable
from contextlib import ExitStack, nullcontext
from typing import Any

from bench import machine
from bench.model import SAMPLE_LOOKUPS, Case, Connection, Data, Job, Peer, Result
from bench.statements import first_row, lookups, run_all, united, without_rows
from test.cluster import Cluster

RUNS = 5
LEAST_SECONDS = 0.05  # Quick calls are repeated for this long, to steady the median.
SLICE_SECONDS = 1.0


def timed(function: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    start = time.perf_counter()
    value = function(*arguments)
    return time.perf_counter() - start, value


def last_call(db: Connection) -> tuple[Any, ...]:
    return first_row(db, "SELECT total_ms, kernel_ms, device FROM pg_kernels_last_call()")


def time_product(
    cluster: Cluster, case: Case, device: str, seconds: float, timeout: float
) -> tuple[Result, Any]:
    """Gives the result and the answer's sample.

    The first run warms up and computes the checksum. Timed runs follow until `seconds` are spent;
    if the first run took a quarter of the timeout, it is the one reported.
    """
    result = Result(case.name, device)
    options = f"-c pg_kernels.device={device} -c statement_timeout={timeout}s"
    options += "".join(f" -c {setting}" for setting in case.settings)
    options += f" -c pg_kernels.keep_resident={case.is_resident}"
    if not case.parallel:
        options += " -c max_parallel_workers_per_gather=0"
    watched = any(target.figure == "peak_mb" for target in case.targets)
    with cluster.connect(options=options) as db:
        statements = lookups(db, case.sql) if case.is_lookup else [without_rows(case.sql)]
        answer = united(statements[:SAMPLE_LOOKUPS]) if case.is_lookup else case.sql
        check = f"""SELECT count(*), sum(hash_record_extended(answer, 0))::text, {case.sample}
                    FROM ({answer} OFFSET 0) AS answer"""
        with ExitStack() as stack:
            memory = stack.enter_context(machine.memory_samples(cluster, db)) if watched else []
            first, (result.rows, result.checksum, sample) = timed(first_row, db, check)
        result.peak_mb = max(memory, default=None)
        runs: list[tuple[Any, ...]] = []
        spent = 0.0
        budget = seconds if first < timeout / 4 else 0
        if budget and case.is_resident:
            result.second_run_ms = 1000 * timed(run_all, db, statements)[0]
        while spent < budget and (len(runs) < RUNS or spent < LEAST_SECONDS):
            with cluster.connect(options=options) if case.new_connections else nullcontext(db) as c:
                runs.append((timed(run_all, c, statements)[0], *last_call(c)))
            spent += runs[-1][0]
        if not runs:
            runs = [(first, *last_call(db))]
            result.note = "first run; wall time includes the checksum"
    wall, own, kernel, used = zip(*runs, strict=True)
    result.runs = len(runs)
    result.wall_ms = 1000 * statistics.median(wall) / len(statements)
    if None not in own:  # Scalars and the aggregate have no own time.
        result.own_ms, result.kernel_ms = statistics.median(own), statistics.median(kernel)
        result.note = f"on {used[-1]}" if device == "auto" else result.note
    return result, sample


def time_peer(cluster: Cluster, case: Case, peer: Peer, data: Data) -> tuple[Result, Any]:
    """Gives the result and the answer's sample. What the peer did to the database is undone."""
    result = Result(case.name, peer.name, note=peer.note)
    with cluster.connect() as db, db.transaction(force_rollback=True):
        job = peer.prepare(data, db)
        least = done = min(job.least, job.units)
        first, sample = timed(job.run, least)
        seconds = first
        while done < job.units and seconds - first < SLICE_SECONDS / 2:
            done = min(job.units, int(done * max(3, (first + SLICE_SECONDS) / seconds)))
            seconds = timed(job.run, done)[0]
        if done < job.units:
            # Along the line through two slices, so that fixed costs are not multiplied.
            seconds = first + (seconds - first) * (job.units - least) / (done - least)
            result.runs, result.slice = 1, done / job.units
        else:
            result.runs, seconds = repeat(job.run, job, seconds)
        if job.overhead:
            seconds -= repeat(job.overhead, job, timed(job.overhead, job.units)[0])[1]
    result.wall_ms = 1000 * seconds / (job.units if case.is_lookup else 1)
    return result, sample


def repeat(run: Callable[[int], Any], job: Job, first_seconds: float) -> tuple[int, float]:
    """The number of runs of a whole job, and their median."""
    times = [first_seconds]
    while sum(times) < (SLICE_SECONDS / 2 if len(times) < RUNS else LEAST_SECONDS):
        times.append(timed(run, job.units)[0])
    return len(times), statistics.median(times)

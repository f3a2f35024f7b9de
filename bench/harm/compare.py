"""Runs one query in both databases, and measures what each run takes."""

import re
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field

import psutil
import psycopg

from bench.harm.query import Query
from bench.harm.tables import WITH_US, WITHOUT_US
from bench.machine import MB, private_mb
from test.cluster import Cluster

# The promise: with us, a query takes at most so many times as long, plus so much.
TIMES_ALLOWED, MS_ALLOWED = 1.5, 5
# The quickest run counts. A query that seems to break the promise gets more tries.
LEAST_RUNS, MOST_RUNS, MS_FOR_RUNS, MS_FOR_RETRIES = 3, 10, 500, 4000
SAMPLE_SECONDS = 0.004
TIMEOUT = "timeout"

Row = tuple[bytes | None, ...]


@dataclass
class Usage:
    ms: float = float("inf")
    peak_mb: float = 0  # By which the backend's private memory grew.
    kept_mb: float = 0  # The same after the last row, in the open transaction.
    temporary_mb: float = 0
    error: str = ""
    rows: list[Row] = field(default_factory=list)
    plan: str = ""


@dataclass
class Comparison:
    query: Query
    theirs: Usage
    ours: Usage

    @property
    def is_too_slow(self) -> bool:
        if self.theirs.error or self.ours.error:
            return self.ours.error == TIMEOUT and not self.theirs.error
        return self.ours.ms > TIMES_ALLOWED * self.theirs.ms + MS_ALLOWED

    @property
    def fault(self) -> str:
        """What is wrong with the result, whatever its speed."""
        if self.theirs.error not in ("", TIMEOUT):
            return f"fails without us: {self.theirs.error}"
        if self.ours.error not in ("", TIMEOUT):
            return f"fails: {self.ours.error}"
        if not self.theirs.error and not self.ours.error and self.theirs.rows != self.ours.rows:
            return "other rows"
        return ""


class Session:
    """A connection of its own, so that no earlier query's memory hides this one's."""

    def __init__(self, cluster: Cluster, query: Query, with_us: bool, timeout: float) -> None:
        self.cluster, self.query, self.usage = cluster, query, Usage()
        options = f"-c statement_timeout={round(1000 * timeout)}"
        if with_us:
            options += " -c session_preload_libraries=pg_kernels"
        else:
            # A query that calls none of our functions does not even load the library.
            options += " -c pg_kernels.enable_join=off"
        self.db = cluster.connect(WITH_US if with_us else WITHOUT_US, options=options)
        self.backend = psutil.Process(self.db.info.backend_pid)
        for statement in query.before:
            self.db.execute(statement)
        self.idle_mb = private_mb(self.backend)

    def close(self) -> None:
        self.db.close()

    def grown_mb(self) -> float:
        with suppress(psutil.NoSuchProcess):
            return max(0, private_mb(self.backend) - self.idle_mb)
        return 0

    @contextmanager
    def watched(self) -> Iterator[None]:
        done = threading.Event()

        def watch() -> None:
            while not done.wait(SAMPLE_SECONDS):
                self.usage.peak_mb = max(self.usage.peak_mb, self.grown_mb())

        log_start = self.cluster.log_file.stat().st_size
        watcher = threading.Thread(target=watch)
        watcher.start()
        try:
            yield
        finally:
            done.set()
            watcher.join()
        with self.cluster.log_file.open("rb") as log:
            log.seek(log_start)
            sizes = re.findall(rb"temporary file: .*, size (\d+)", log.read())
        self.usage.temporary_mb = sum(map(int, sizes)) / MB

    def run(self) -> float:
        """Returns the time that it took."""
        usage = self.usage
        self.db.pgconn.exec_(b"BEGIN")
        start = time.perf_counter()
        for statement in (self.query.sql, *self.query.then):
            result = self.db.pgconn.exec_(statement.encode())
            if result.error_message:
                state = result.error_field(psycopg.pq.DiagnosticField.SQLSTATE)
                message = result.error_message.decode().splitlines()[0]
                usage.error = TIMEOUT if state == b"57014" else message
                break
        ms = 1000 * (time.perf_counter() - start)
        usage.ms = min(usage.ms, ms)
        usage.kept_mb = self.grown_mb()
        usage.peak_mb = max(usage.peak_mb, usage.kept_mb)
        usage.rows = [
            tuple(result.get_value(row, column) for column in range(result.nfields))
            for row in range(result.ntuples)
        ]
        if not self.query.is_ordered:
            usage.rows.sort(key=repr)
        if not self.db.closed:
            self.db.pgconn.exec_(b"ROLLBACK")
        return ms

    def explain(self) -> None:
        with suppress(psycopg.Error):
            lines = self.db.execute(f"EXPLAIN {self.query.sql}", prepare=False)
            self.usage.plan = "\n".join(line for (line,) in lines)


def compare(cluster: Cluster, query: Query, timeout: float) -> Comparison:
    with (
        closing(Session(cluster, query, False, timeout)) as theirs,
        closing(Session(cluster, query, True, timeout)) as ours,
    ):
        comparison = Comparison(query, theirs.usage, ours.usage)
        spent = 0.0
        for session in (theirs, ours):
            with session.watched():
                spent += session.run()
        for runs in range(1, MOST_RUNS):
            if theirs.usage.error or ours.usage.error or comparison.fault:
                break
            wants_more = runs < LEAST_RUNS and spent < MS_FOR_RUNS
            if not wants_more and not (comparison.is_too_slow and spent < MS_FOR_RETRIES):
                break
            spent += theirs.run() + ours.run()
        theirs.explain()
        ours.explain()
    return comparison

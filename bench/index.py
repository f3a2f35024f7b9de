"""Times what else an index must do well: builds, inserts, hard probes, and look-ups as it grows.

Each look-up is a statement of its own, planned anew, on one core and with warm buffers. Prints a
Markdown table. "CPU" is the backend's own time, which a busy machine disturbs less.
"""

import argparse
import os
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from psycopg import ClientCursor

from bench import texts
from bench.datasets import PROBES
from bench.model import Connection, Random
from bench.statements import run_all
from bench.text_peers import strings
from test.cluster import Cluster

SETTINGS = {
    "shared_buffers": "3GB",
    "max_wal_size": "8GB",
    "max_parallel_workers_per_gather": 0,
    "max_parallel_maintenance_workers": 0,
}
CHARACTERS, TRIGRAMS = "fuzzy (name)", "fuzzy (name fuzzy_trigram_ops)"
GIN, GIST = "gin (name gin_trgm_ops)", "gist (name gist_trgm_ops)"

LOOKUPS = {
    "nearest 10 by Jaro-Winkler": "ORDER BY name <~> %s LIMIT 10",
    "nearest 10 by edits": "ORDER BY name <#> %s LIMIT 10",
    "nearest 10 by trigrams": "ORDER BY name <%%> %s LIMIT 10",
    "Jaro-Winkler at 0.9": "WHERE jaro_winkler(name, %s) >= 0.9",
    "within two edits": "WHERE edit_distance(name, %s) <= 2",
    "trigrams at 0.5": "WHERE trigram_similarity(name, %s) >= 0.5",
}
STRANGERS = ["ZZQX WVKJ", "zzqx wvkj", "A", "1600 PENNSYLVANIA AVENUE", "AEINRSTLO EANRI", "北京市"]

SECONDS_FOR_PROBES = 4
WRITERS = 8
TENANTS = 1000
ROWS_IN_A_TURN = 2000


@dataclass
class Times:
    """Of each statement, in milliseconds."""

    walls: list[float]
    cpus: list[float]

    @property
    def mean(self) -> float:
        return statistics.mean(self.walls)

    @property
    def cpu(self) -> float:
        return statistics.mean(self.cpus)


def show(job: str, who: str, times: Times, note: str = "") -> None:
    figures = [
        summary(each)
        for each in (times.walls, times.cpus)
        for summary in (statistics.mean, statistics.median, max)
    ]
    cells = (job, who, *(f"{ms:,.0f}" if ms >= 100 else f"{ms:.3g}" for ms in figures), note)
    print("|", " | ".join(cells), "|", flush=True)


def run_each(db: Connection, statements: Sequence[str], seconds: float = np.inf) -> Times:
    """Stops early once it has taken that long."""
    with open(f"/proc/{db.info.backend_pid}/schedstat", "rb") as counters:

        def cpu_ms() -> float:
            return int(os.pread(counters.fileno(), 64, 0).split()[0]) / 1e6

        walls, spent, deadline = [], [cpu_ms()], time.perf_counter() + seconds
        for statement in statements:
            start = time.perf_counter()
            run_all(db, [statement])
            walls.append(1000 * (time.perf_counter() - start))
            spent.append(cpu_ms())
            if start > deadline:
                break
    return Times(walls, np.diff(spent).tolist())


def with_values(db: Connection, statement: str, values: Sequence[str]) -> list[str]:
    return [ClientCursor(db).mogrify(statement, [value]) for value in values]


def look_up(db: Connection, clause: str, probes: Sequence[str], *, by_index: bool = True) -> Times:
    statements = with_values(db, f"SELECT * FROM people {clause}", probes)
    plan = str(db.execute(f"EXPLAIN {statements[0]}").fetchall())
    if ("people_name_idx" in plan) != by_index:
        raise RuntimeError(f"not the plan that was meant: {plan}")
    warmed = len(run_each(db, statements, SECONDS_FOR_PROBES / 4).walls)
    return run_each(db, statements[: 4 * warmed], SECONDS_FOR_PROBES)


def create_table(db: Connection, names: Sequence[str]) -> None:
    db.execute("DROP TABLE IF EXISTS people; CREATE TABLE people (id serial, name text)")
    with db.cursor().copy("COPY people (name) FROM STDIN") as copy:
        copy.write("".join(f"{name}\n" for name in names))
    if names:
        db.execute("VACUUM ANALYZE people")


def mistyped(names: Sequence[str], count: int, random: Random) -> list[str]:
    return strings(texts.probes(np.array(names, "S"), count, random))


@contextmanager
def index(db: Connection, method: str) -> Iterator[Times]:
    yield run_each(db, [f"CREATE INDEX people_name_idx ON people USING {method}"])
    db.execute("DROP INDEX people_name_idx")


def served_by(method: str) -> dict[str, str]:
    return {job: sql for job, sql in LOOKUPS.items() if ("trigrams" in job) == (method == TRIGRAMS)}


def builds(server: Cluster, rows: int, random: Random) -> None:
    with server.connect() as db:
        create_table(db, strings(texts.names(rows, random)))
        for method in (CHARACTERS, TRIGRAMS, GIN, GIST):
            with index(db, method) as times:
                size = "SELECT pg_relation_size('people_name_idx') / count(*) FROM people"
                show("build", method, times, f"{db.execute(size).fetchall()[0][0]} bytes a row")


def ten_times_the_rows(server: Cluster, rows: int, random: Random) -> None:
    """Here a few probes take most of the time, so the median says more than the mean."""
    names = strings(texts.names(10 * rows, random))
    probes = mistyped(names, PROBES, random)
    with server.connect() as db:
        create_table(db, names)
        with index(db, CHARACTERS):
            for job, clause in served_by(CHARACTERS).items():
                show(f"{job}, {len(names):,} rows", "fuzzy", look_up(db, clause, probes))


def beside_a_scan(db: Connection, title: str, probes: Sequence[str]) -> None:
    scans = {job: look_up(db, sql, probes, by_index=False) for job, sql in LOOKUPS.items()}
    db.execute("SET enable_seqscan = off")
    for method in (CHARACTERS, TRIGRAMS):
        with index(db, method):
            for job, clause in served_by(method).items():
                times = look_up(db, clause, probes)
                show(f"{job}, {title}", "sequential scan", scans[job])
                show(
                    f"{job}, {title}", "fuzzy", times, f"{scans[job].cpu / times.cpu:.1f} x by CPU"
                )
    db.execute("RESET enable_seqscan")


def hard_probes(server: Cluster, rows: int, random: Random) -> None:
    with server.connect() as db:
        create_table(db, strings(texts.names(rows, random)))
        beside_a_scan(db, "probes like nothing", STRANGERS)
        for length, count in ((60, rows // 5), (1000, rows // 100)):
            words = strings(texts.surnames(count * length // 5, random))
            each = len(words) // count
            lengths = random.integers(9 * length // 10, 11 * length // 10, count)
            phrases = [
                " ".join(words[i * each : (i + 1) * each])[:n] for i, n in enumerate(lengths)
            ]
            create_table(db, phrases)
            beside_a_scan(db, f"{length} characters", mistyped(phrases, 20, random))


def insert_singly(writers: Sequence[Connection], table: str, names: Sequence[str]) -> list[Times]:
    statements = with_values(writers[0], f"INSERT INTO {table} (name) VALUES (%s)", names)
    shares = [statements[i :: len(writers)] for i in range(len(writers))]
    with ThreadPoolExecutor(len(writers)) as pool:
        return list(pool.map(run_each, writers, shares))


def inserts(server: Cluster, rows: int, random: Random) -> None:
    """The indexes take turns, so that other load on the machine falls on all alike."""
    old, new = (strings(texts.names(rows // 5, random)) for _ in range(2))
    methods = {"with_gin": GIN, "with_characters": CHARACTERS, "with_trigrams": TRIGRAMS}
    for count in (1, WRITERS):
        with ExitStack() as stack:
            writers = [stack.enter_context(server.connect()) for _ in range(count)]
            db = writers[0]
            for table, method in methods.items():
                create_table(db, old)
                db.execute(f"ALTER TABLE people RENAME TO {table}")
                db.execute(f"CREATE INDEX ON {table} USING {method}")
            done = {table: Times([], []) for table in methods}
            for first in range(0, len(new), ROWS_IN_A_TURN):
                for table, total in done.items():
                    for times in insert_singly(writers, table, new[first : first + ROWS_IN_A_TURN]):
                        total.walls += times.walls
                        total.cpus += times.cpus
            for table, total in done.items():
                rate = f"{1000 * count / total.mean:,.0f} rows a second"
                show(f"insert, {count} at once", methods[table], total, rate)
                db.execute(f"DROP TABLE {table}")


def after_inserts(server: Cluster, rows: int, random: Random) -> None:
    """With autovacuum as it comes: right after the last insert, and once it has had a turn."""
    names = strings(texts.names(rows, random))
    probes = mistyped(names, PROBES, random)
    with server.connect() as db:

        def look_up_all(method: str) -> dict[str, Times]:
            return {job: look_up(db, clause, probes) for job, clause in served_by(method).items()}

        def segments() -> Any:
            return db.execute("SELECT (fuzzy_index_stats('people_name_idx')).segments").fetchone()

        for method in (CHARACTERS, TRIGRAMS):
            create_table(db, [])
            with index(db, method):
                insert_singly([db], "people", names)
                grown = {f"{segments()[0]} segments": look_up_all(method)}
                time.sleep(75)
                grown[f"{segments()[0]} segments, 75 s later"] = look_up_all(method)
                db.execute("REINDEX TABLE people")
                fresh = look_up_all(method)
                for state, all_times in grown.items():
                    for job, times in all_times.items():
                        note = f"{times.cpu / fresh[job].cpu:.1f} x a fresh index's CPU"
                        show(f"{job}, after single inserts", f"fuzzy, {state}", times, note)


def search_box(server: Cluster, rows: int, random: Random) -> None:
    """pg_trgm's own SQL, by its indexes and by ours."""
    names = strings(texts.names(rows, random))
    whole = mistyped(names, PROBES, random)
    words = [name.split()[-1] for name in names[:PROBES]]
    on_names = [
        ("`%`", "WHERE name %% %s", whole, GIN),
        ("the same by our function", "WHERE trigram_similarity(name, %s) >= 0.3", whole, None),
        ("nearest 10 by `<->`", "ORDER BY name <-> %s LIMIT 10", whole, GIST),
        ("the same by our operator", "ORDER BY name <%%> %s LIMIT 10", whole, None),
        ("a surname by `<%`", "WHERE %s <%% name", words, GIN),
        ("its first six letters", "WHERE %s <%% name", [word[:6] for word in words], GIN),
        ("nearest 10 by `<<->`", "ORDER BY %s <<-> name LIMIT 10", words, GIST),
    ]
    on_titles = [("a word in titles by `<%`", "WHERE %s <%% name", words, GIN)]
    with server.connect() as db:
        for table, jobs in (
            (names, on_names),
            (strings(texts.short_titles(rows, random)), on_titles),
        ):
            create_table(db, table)
            for method in {TRIGRAMS} | {peer for *_, peer in jobs if peer}:
                with index(db, method):
                    for job, clause, probes, peer in jobs:
                        if method in (TRIGRAMS, peer):
                            show(job, method, look_up(db, clause, probes))


def tenants(server: Cluster, rows: int, random: Random) -> None:
    names = strings(texts.names(rows, random))
    probes = mistyped(names, PROBES, random)
    with server.connect() as db:
        create_table(db, names)
        db.execute(f"""ALTER TABLE people ADD tenant int
                           GENERATED ALWAYS AS (id % {TENANTS}) STORED;
                       ANALYZE people""")
        for method in ("btree (tenant)", "fuzzy (tenant, name)"):
            with index(db, method):
                for job, tenant in (("one tenant", 5), ("an empty tenant", -1)):
                    clause = f"WHERE tenant = {tenant} ORDER BY name <~> %s LIMIT 10"
                    show(f"nearest 10 of {job}", method, look_up(db, clause, probes))
        db.execute("""CREATE ROLE clerk; GRANT SELECT ON people TO clerk;
                      ALTER TABLE people ENABLE ROW LEVEL SECURITY;
                      CREATE POLICY most ON people USING (tenant > 0)""")
        for method in (CHARACTERS, TRIGRAMS):
            with index(db, method):
                for job, clause in served_by(method).items():
                    plain = look_up(db, clause, probes)
                    db.execute("SET ROLE clerk")
                    times = look_up(db, clause, probes)
                    db.execute("RESET ROLE")
                    note = f"{times.cpu / plain.cpu:.2f} x the CPU without"
                    show(f"{job}, under row security", "fuzzy", times, note)


def builds_by_workers(server: Cluster, rows: int, random: Random) -> None:
    with server.connect() as db:
        create_table(db, strings(texts.names(10 * rows, random)))
        db.execute("SET maintenance_work_mem = '1GB'")
        for workers in (0, 4):
            db.execute(f"SET max_parallel_maintenance_workers = {workers}")
            with index(db, TRIGRAMS) as times:
                show(f"build on {10 * rows:,} rows, {workers} workers", TRIGRAMS, times)


PARTS: dict[str, Callable[[Cluster, int, Random], None]] = {
    "builds": builds,
    "large": ten_times_the_rows,
    "hard": hard_probes,
    "inserts": inserts,
    "grown": after_inserts,
    "search": search_box,
    "tenants": tenants,
    "workers": builds_by_workers,
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.index", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--rows", type=int, default=1_000_000)
    options = parser.parse_args()
    print("| job | by | mean, ms | median | worst | CPU: mean | median | worst | |")
    print("|---|---|--:|--:|--:|--:|--:|--:|---|")
    with Cluster(SETTINGS) as server:
        with server.connect() as db:
            db.execute("CREATE EXTENSION pg_trgm")
        for part in options.only:
            PARTS[part](server, options.rows, np.random.default_rng(1))


if __name__ == "__main__":
    main()

"""Several connections change and search a table, while the server is killed and a standby replays.

Each connection's statements are seeded; their timing is not. INDEX_SECONDS=600 makes a longer run,
and INDEX_SEED another.
"""

import os
import re
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from random import Random

import psutil
from psycopg import OperationalError, errors

from test.cluster import Cluster
from test.engine.observe import processes, scalar
from test.index.compare import (
    CLASSES,
    check_cutoff,
    check_indexes,
    check_order,
    create_names,
    quoted,
)
from test.index.servers import catch_up, own_server

SECONDS = float(os.environ.get("INDEX_SECONDS", "20"))
SEED = int(os.environ.get("INDEX_SEED", "0"))

SETTINGS = {
    "wal_consistency_checking": "generic",
    "wal_keep_size": "2GB",
    # So that pages reach the disk in the midst of a merge.
    "shared_buffers": "2MB",
    "autovacuum": "on",
    "autovacuum_naptime": 1,
    "deadlock_timeout": "100ms",
}
STANDBY = {"wal_retrieve_retry_interval": "100ms", "max_standby_streaming_delay": "200ms"}


def write(db, random):
    start, count = random.randrange(10**9), random.choice([1, 1, 30, 700])
    some = f"abs(hashint4(id + {start})) % {random.choice([5, 50])} = 0"
    text = random.choice(["name_of(i)"] * 9 + ["repeat(name_of(i), 1 + (i % 50 = 0)::int * 900)"])
    numbers = f"generate_series({start}, {start + count}) AS i"
    statements = [
        *[f"INSERT INTO t SELECT nextval('ids'), {text} FROM {numbers}"] * 8,
        f"UPDATE t SET s = name_of(id + {start}) WHERE {some}",
        f"DELETE FROM t WHERE {some}",
        "DELETE FROM t WHERE id IN (SELECT id FROM t OFFSET 8000)",
    ]
    with db.transaction(force_rollback=random.random() < 0.1):
        db.execute(random.choice(statements))


def maintain(db, random):
    name = random.choice(list(CLASSES))
    db.execute(
        random.choice(
            ["VACUUM (INDEX_CLEANUP ON) t"] * 6
            + ["CHECKPOINT", f"REINDEX INDEX {name}", f"SELECT fuzzy_index_check('{name}')"]
            # No search uses it: such a build, of any index, ignores a standby's older snapshots.
            + ["CREATE INDEX CONCURRENTLY spare ON t USING fuzzy (lower(s))"]
        )
    )
    if scalar(
        db, "SELECT count(*) FROM pg_index WHERE indexrelid = to_regclass('spare') AND indisvalid"
    ):
        db.execute("SELECT fuzzy_index_check('spare')")
    db.execute("DROP INDEX IF EXISTS spare")
    time.sleep(random.random() / 5)


def search(db, random):
    with db.transaction():
        # A rebuilt index may be too new for a snapshot, so the lock comes first.
        db.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; LOCK t IN ACCESS SHARE MODE")
        probe = quoted(scalar(db, "SELECT name_of(%s)", random.randrange(10**9)) or "")
        score = f"s {random.choice(['<~>', '<#>', '<%>'])} {probe}"
        check_order(db, score, random.choice(["", "LIMIT 20"]))
        check_cutoff(db, f"SELECT id FROM t WHERE {score} <= {3 if '#' in score else 0.3}")


def repeat(server, work, seed, stopping, done):
    random = Random(seed)
    while not stopping.is_set():
        # A kill, a deadlock, or a conflict with recovery; or what a killed build left.
        with suppress(OperationalError, errors.DuplicateTable), server.connect() as db:
            db.execute("DROP INDEX IF EXISTS spare" if work is maintain else "SELECT")
            while not stopping.is_set():
                work(db, random)
                done[work.__name__, server] += 1
        time.sleep(0.05)


def kill(server, random):
    backends = processes(server, lambda process: "[local]" in " ".join(process.cmdline()))
    if backends and random.random() < 0.5:
        with suppress(psutil.NoSuchProcess):
            random.choice(backends).kill()
    else:
        server.stop("immediate")
        server.start()


def test_index_equals_the_table_throughout():
    random, stopping, done = Random(SEED), threading.Event(), Counter()
    with own_server(**SETTINGS) as primary:
        with primary.connect() as db:
            create_names(db, 3000)
            db.execute("ALTER TABLE t RESET (autovacuum_enabled); CREATE SEQUENCE ids START 3001")
        with Cluster(STANDBY, standby_of=primary) as standby, ThreadPoolExecutor(8) as pool:
            roles = [(primary, work) for work in (write, write, write, maintain, search)]
            workers = [
                pool.submit(repeat, server, work, 100 * SEED + number, stopping, done)
                for number, (server, work) in enumerate([*roles, (standby, search)])
            ]
            try:
                deadline, kills = time.monotonic() + SECONDS, 0
                while time.monotonic() < deadline and not any(w.done() for w in workers):
                    time.sleep(random.uniform(1, 4))
                    kill(primary, random)
                    kills += 1
            finally:
                stopping.set()
            for worker in workers:
                worker.result()

            primary.stop("immediate")
            primary.start()
            catch_up(standby, primary)
            for server in (primary, standby):
                with server.connect() as db:
                    check_indexes(db)
            assert kills > 2 and len(done) == 4
            for log in (primary.log_text(), standby.log_text()):
                assert not re.search(
                    r"inconsistent page|PANIC|TRAP|by signal (?!9)|not usable", log
                )

"""Inserts, VACUUM and builds: beside each other, beside scans, and cut short."""

from concurrent.futures import ThreadPoolExecutor, wait

import pytest
from psycopg import errors

from test.engine.observe import MEGABYTE, backend, failure, frozen, scalar, wait_until
from test.index.compare import (
    add_names,
    check_indexes,
    create_names,
    index_scans,
    only,
    rows_by,
    stats,
)

SIZE = "SELECT pg_relation_size('characters')"
NEAR = "SELECT id, s <~> 'john smith' AS distance FROM t ORDER BY distance"


@pytest.fixture
def background(connect):
    """Starts a statement on a connection, and gives its future."""
    with ThreadPoolExecutor() as pool:
        yield lambda db, statement: pool.submit(db.execute, statement)


def test_stats_follow_the_rows(db):
    create_names(db, 3000, 10)
    assert stats(db) == {
        "version": 1,
        "segments": 1,
        "rows": 3010,
        "pending_rows": 10,
        "dead_rows": 0,
    }
    db.execute("DELETE FROM t WHERE id <= 100")
    db.execute("VACUUM (INDEX_CLEANUP ON) t")
    assert stats(db) == {
        "version": 1,
        "segments": 2,
        "rows": 2910,
        "pending_rows": 0,
        "dead_rows": 100,
    }
    add_names(db, 4001, 24000)
    assert 2 < stats(db)["segments"] < 12 and stats(db)["pending_rows"] < 1000
    db.execute("VACUUM t")
    assert stats(db) == {
        "version": 1,
        "segments": 1,
        "rows": 22910,
        "pending_rows": 0,
        "dead_rows": 0,
    }
    assert scalar(db, "SELECT reltuples FROM pg_class WHERE relname = 'characters'") == 22910
    check_indexes(db)


@pytest.mark.parametrize("kind", ["", "TEMP", "UNLOGGED"])
def test_places_of_dead_rows_are_reused(db, kind):
    create_names(db, 3000, 2000, kind)
    db.execute("INSERT INTO t SELECT 5000 + i, 'john smith' FROM generate_series(1, 3000) AS i")
    for doomed in ("id % 10 = 0", "id > 5001", "true"):
        db.execute(f"DELETE FROM t WHERE {doomed}")
        db.execute("VACUUM (TRUNCATE OFF) t")
        assert stats(db)["rows"] == scalar(db, "SELECT count(*) FROM t")
        add_names(db, -1000, -1)
        check_indexes(db, "anna lee")
        db.execute("DELETE FROM t WHERE id < 0")
    db.execute("VACUUM t")
    assert stats(db)["segments"] == 0


def test_rewrites_of_the_table(db):
    with db.transaction():
        create_names(db, 1000, 1000)
        db.execute("TRUNCATE t")
        add_names(db, 1, 1500)
    for statement in ("VACUUM FULL t", "ALTER TABLE t ALTER s TYPE varchar(40)", "TRUNCATE t"):
        check_indexes(db)
        db.execute(statement)
    check_indexes(db)


def test_size_levels_off_under_updates(db):
    create_names(db, 5000)
    sizes, buffers = [], []
    for turn in range(1, 21):
        update = f"UPDATE t SET s = name_of(id + 5000 * {turn})"
        [([explained],)] = db.execute(f"EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) {update}")
        db.execute("VACUUM t")
        sizes.append(scalar(db, SIZE))
        buffers.append(explained["Plan"]["Shared Hit Blocks"])
    assert sizes[-1] <= 1.1 * sizes[9] and buffers[-1] <= 1.1 * buffers[9], (sizes, buffers)
    check_indexes(db)


def test_inserts_reuse_pages_without_vacuum(db):
    create_names(db, 0)
    for first in range(0, 60000, 200):
        add_names(db, first, first + 199)
    grown = scalar(db, SIZE)
    db.execute("REINDEX INDEX characters")
    assert grown < 3 * scalar(db, SIZE)


def test_pages_are_not_reused_under_a_scan(db, connect):
    create_names(db, 10000, 5000)
    expected = rows_by(db, "seqscan", NEAR)
    other = connect()
    with only(db, "indexscan"), db.transaction():
        assert index_scans(db, NEAR)
        db.execute(f"DECLARE c CURSOR FOR {NEAR}")
        found = db.execute("FETCH 1 c").fetchall()
        for turn in range(1, 3):
            other.execute("DELETE FROM t")
            other.execute("VACUUM t")
            add_names(other, 25000 * turn, 25000 * turn + 24999)
        add_names(db, -3000, -1)
        found += db.execute("FETCH ALL c").fetchall()
    assert [row[1] for row in found] == [row[1] for row in expected] and set(found) == set(expected)


def test_inserts_and_scans_go_on_during_a_vacuum(db, connect, background):
    create_names(db, 20000, 5000)
    db.execute("DELETE FROM t WHERE id % 2 = 0")
    slow = connect(
        options="-c vacuum_cost_delay=5 -c vacuum_cost_limit=4 -c vacuum_cost_page_dirty=0"
    )
    vacuum = background(slow, "VACUUM t")
    claims = "SELECT count(*) FROM pg_locks WHERE relation = 'characters'::regclass AND tuple = 2"
    wait_until(lambda: scalar(db, claims), "VACUUM is clearing the index")
    wait_until(lambda: not scalar(db, claims.replace("= 2", "= 1")), "it has made its claim")
    with frozen(backend(slow)):
        db.execute("SET lock_timeout = '10s'")
        add_names(db, 30001, 50000)
        assert stats(db)["pending_rows"] < 1000
        check_indexes(db)
    vacuum.result()
    add_names(db, 50001, 62000)
    assert stats(db)["rows"] == scalar(db, "SELECT count(*) FROM t")
    check_indexes(db)


def is_cancelled(db, statement, milliseconds):
    db.execute(f"SET statement_timeout = {milliseconds}")
    try:
        db.execute(statement)
    except errors.QueryCanceled:
        return True
    return False


def test_cancelled_merges_lose_no_row_and_no_page(db, connect):
    create_names(db, 0)
    db.execute("DROP INDEX trigrams")
    many = "INSERT INTO t SELECT 0, md5(i::text) FROM generate_series(1, 30000) AS i"
    cancelled = 0
    for turn in range(40):
        add_names(db, 100 * turn + 1, 100 * turn + 100)
        for statement in (many, "VACUUM t"):
            with connect() as hasty:
                cancelled += is_cancelled(hasty, statement, 1 + turn % 20)
    assert cancelled > 20
    db.execute("SELECT fuzzy_index_check('characters')")

    db.execute("DELETE FROM t")
    db.execute("VACUUM t")
    db.execute("CHECKPOINT")
    file = scalar(db, "SELECT pg_read_binary_file(pg_relation_filepath('characters'))")
    retired_at = [file[page + 40 : page + 48] for page in range(0, len(file), 8192)]
    assert [block for block, mark in enumerate(retired_at) if not any(mark)] == [0]


def test_build_concurrently_under_inserts(db, connect, background):
    create_names(db, 20000)
    db.execute("DROP INDEX characters")
    build = background(connect(), "CREATE INDEX CONCURRENTLY characters ON t USING fuzzy (s)")
    first = 20001
    while not build.done():
        add_names(db, first, first + 49)
        db.execute(f"UPDATE t SET s = s || 'x' WHERE ctid = '({first % 100},3)'")
        first += 50
    build.result()
    assert first > 20001
    db.execute("REINDEX INDEX CONCURRENTLY trigrams")
    check_indexes(db)


def test_build_shows_its_progress_and_can_be_cancelled(db, connect, background):
    db.execute("CREATE TABLE t AS SELECT md5(i::text) AS s FROM generate_series(1, 400000) AS i")
    builder = connect()
    build = background(builder, "CREATE INDEX ON t USING fuzzy (s fuzzy_trigram_ops)")
    progress = """SELECT count(*) FROM pg_stat_progress_create_index
                  WHERE phase = 'building index: writing texts' AND tuples_total = 400000
                    AND tuples_done > 0"""
    wait_until(lambda: build.done() or scalar(db, progress), "the build is writing")
    builder.cancel()
    assert failure(build).sqlstate == "57014"


def test_memory_of_a_build_does_not_grow_with_the_table(db, connect, index_server):
    if index_server.installation.server_env(index_server.root):
        pytest.skip("ASan holds on to freed memory")

    def peak(rows):
        db.execute("DROP TABLE IF EXISTS t")
        db.execute(
            f"CREATE UNLOGGED TABLE t AS SELECT i::text AS s FROM generate_series(1, {rows}) i"
        )
        builder = connect(options="-c maintenance_work_mem=4MB")
        process, most = backend(builder), 0
        with ThreadPoolExecutor() as pool:
            build = pool.submit(builder.execute, "CREATE INDEX ON t USING fuzzy (s)")
            while not wait([build], 0.002).done:
                memory = process.memory_info()
                most = max(most, memory.rss - memory.shared)
            build.result()
        return most

    assert peak(2000000) < peak(200000) + 6 * MEGABYTE


def test_scan_can_be_cancelled_inside_one_pair(db):
    db.execute(
        """CREATE TABLE t AS SELECT repeat(md5(i::text), 2000) AS s FROM generate_series(1, 2000) i;
           CREATE INDEX ON t USING fuzzy (s); SET statement_timeout = '100ms'"""
    )
    with pytest.raises(errors.QueryCanceled):
        rows_by(db, "indexscan", "SELECT FROM t ORDER BY s <#> repeat(md5(''), 2000) LIMIT 1")


def test_two_serializable_sessions_that_each_find_nothing(trees, connect):
    sessions = [connect(options="-c default_transaction_isolation=serializable") for _ in "ab"]
    for session in sessions:
        session.execute("BEGIN")
        assert rows_by(session, "indexscan", "SELECT FROM t WHERE s <#> 'hazel' <= 1") == []
    with pytest.raises(errors.SerializationFailure):
        for statement in ("INSERT INTO t VALUES (7, 'hazel', 0)", "COMMIT"):
            for session in sessions:
                session.execute(statement)


@pytest.mark.parametrize("scan", ["indexscan", "bitmapscan"])
@pytest.mark.parametrize(("changed", "expected"), [("birch", [1, 3]), ("cedarn", [1, 2, 3])])
def test_row_that_changes_while_the_scan_waits(trees, connect, background, scan, changed, expected):
    waiter = connect()
    query = "SELECT id FROM t WHERE jaro_winkler(s, 'cedar') >= 0.9 FOR UPDATE"
    with only(waiter, scan):
        assert index_scans(waiter, query)
        with trees.transaction():
            trees.execute("UPDATE t SET s = %s WHERE id = 2", [changed])
            waiting = background(waiter, query)
            blocked = "SELECT cardinality(pg_blocking_pids(%s))"
            wait_until(lambda: scalar(trees, blocked, waiter.info.backend_pid), "the scan waits")
        assert sorted(row[0] for row in waiting.result()) == expected

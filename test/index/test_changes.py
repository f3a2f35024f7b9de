"""Inserts, VACUUM and builds: beside each other, beside scans, and cut short."""

import struct
from concurrent.futures import ThreadPoolExecutor, wait

import pytest
from psycopg import errors

from test.engine.observe import MEGABYTE, backend, failure, frozen, scalar, wait_until
from test.index.compare import (
    add_names,
    check_cutoff,
    check_indexes,
    create_names,
    index_scans,
    only,
    rows_by,
    stats,
)

NEAR = "SELECT id, s <~> 'john smith' AS distance FROM t ORDER BY distance"


def test_stats_follow_the_rows(db):
    create_names(db, 3000, 10)
    assert stats(db) == {
        "version": 2,
        "segments": 1,
        "rows": 3010,
        "pending_rows": 10,
        "dead_rows": 0,
    }
    db.execute("DELETE FROM t WHERE id <= 100")
    db.execute("VACUUM (INDEX_CLEANUP ON) t")
    assert stats(db) == {
        "version": 2,
        "segments": 2,
        "rows": 2910,
        "pending_rows": 0,
        "dead_rows": 100,
    }
    add_names(db, 4001, 24000)
    assert 2 < stats(db)["segments"] < 12 and stats(db)["pending_rows"] < 1000
    db.execute("VACUUM t")
    assert stats(db) == {
        "version": 2,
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


def test_scan_outlasts_the_reuse_of_its_pages(db, connect):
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


def add_full_segments(db, count):
    """Each is too large for an insert to merge. Copies of one text make them quick to write."""
    db.execute(
        f"INSERT INTO t SELECT -i, repeat('x', 4000) FROM generate_series(1, {256 * count}) i"
    )


def test_inserts_and_scans_go_on_during_a_vacuum(db, connect, background):
    create_names(db, 20000, 5000)
    db.execute("DROP INDEX trigrams")
    add_full_segments(db, 62)
    db.execute("DELETE FROM t WHERE id % 2 = 0")
    slow = connect(
        options="-c vacuum_cost_delay=1 -c vacuum_cost_limit=10 -c vacuum_cost_page_dirty=0"
    )
    vacuum = background(slow, "VACUUM t")
    locks = """SELECT array_agg(tuple) FROM pg_locks
               WHERE relation = 'characters'::regclass AND locktype = 'tuple'"""
    waits = f"SELECT wait_event FROM pg_stat_activity WHERE pid = {slow.info.backend_pid}"
    db.execute("SET lock_timeout = '10s'")
    near = "SELECT id FROM t WHERE s <#> 'john smith' <= 2"

    def write_under_claim():
        if scalar(db, locks) != [2]:
            return False
        with frozen(backend(slow)):
            # Only asleep is it sure to hold no lock on a page or on the WAL.
            if scalar(db, locks) != [2] or scalar(db, waits) != "VacuumDelay":
                return False
            add_names(db, 30001, 40000)
            add_full_segments(db, 110)
            assert stats(db)["pending_rows"] < 1000 and stats(db)["segments"] > 160
            assert check_cutoff(db, near) > 100
            return True

    wait_until(write_under_claim, "VACUUM has claimed the segments")
    vacuum.result()
    assert stats(db)["rows"] == scalar(db, "SELECT count(*) FROM t")
    assert stats(db)["segments"] < 10 and check_cutoff(db, near) > 100
    db.execute("SELECT fuzzy_index_check('characters')")


def test_vacuum_merges_any_number_of_segments(db):
    create_names(db, 1000)
    db.execute("DROP INDEX trigrams")
    add_full_segments(db, 270)
    db.execute("DELETE FROM t WHERE id % 3 = 0")
    assert stats(db)["segments"] > 256
    db.execute("VACUUM t")
    assert stats(db)["segments"] < 4 and stats(db)["rows"] == scalar(db, "SELECT count(*) FROM t")
    db.execute("SELECT fuzzy_index_check('characters')")


def is_cancelled(db, statement, milliseconds):
    db.execute(f"SET statement_timeout = {milliseconds}")
    try:
        db.execute(statement)
    except errors.QueryCanceled:
        return True
    return False


def pages_in_use(db):
    """The owner of each page that is not retired."""
    db.execute("CHECKPOINT")
    file = scalar(db, "SELECT pg_read_binary_file(pg_relation_filepath('characters'))")
    marks = [struct.unpack_from("<QQ", file, page + 32) for page in range(0, len(file), 8192)]
    return [owner for owner, is_retired in marks if owner and not is_retired]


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
    assert len(pages_in_use(db)) == 1


def test_inserts_that_are_cancelled_leave_no_page_behind(db, connect):
    create_names(db, 0)
    db.execute("DROP INDEX trigrams")
    many = "INSERT INTO t SELECT 0, repeat(md5(i::text), 60) FROM generate_series(1, 100000) AS i"
    turn = 0
    while turn < 30 or stats(db)["rows"] < 3000:
        turn += 1
        with connect() as hasty:
            assert is_cancelled(hasty, many, 5 + turn)
    assert stats(db)["segments"] > 1
    # The meta page, and the pending list; every other page belongs to a segment.
    assert len(set(pages_in_use(db))) <= 2 + stats(db)["segments"]


def test_vacuum_counts_the_pages_that_it_frees(db):
    create_names(db, 20000)
    db.execute("DROP INDEX trigrams; DELETE FROM t WHERE id % 2 = 0")
    built = len(pages_in_use(db))
    notices = []
    db.add_notice_handler(lambda n: notices.append(f"{n.message_primary} {n.message_detail}"))
    for newly in (built - 1, 0):
        notices.clear()
        db.execute("VACUUM (VERBOSE) t")
        pages = scalar(db, "SELECT pg_relation_size('characters') / 8192")
        free = pages - len(pages_in_use(db))
        since_15 = f"{pages} in total, {newly} newly deleted, {free} currently deleted, {free} reus"
        in_14 = f"{newly} index pages were newly deleted.\n{free} index pages are currently deleted"
        assert free == built - 1 and any(since_15 in n or in_14 in n for n in notices), notices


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
                  WHERE phase = 'building index: writing texts' AND tuples_total > 0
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

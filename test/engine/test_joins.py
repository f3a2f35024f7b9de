"""A join that is half read holds up nobody, and joins keep within the engine's memory."""

import psycopg
import pytest

from test.cluster import Cluster
from test.engine.calls import ENDLESS
from test.engine.observe import (
    MEGABYTE,
    activity,
    busy_threads,
    engine,
    memory_growth,
    memory_needed,
    reload,
    scalar,
    settled_engine,
    wait_until,
)
from test.join.compare import by_nested_loop, check_rows, fuzzy_joins

SIDES = """CREATE TEMP TABLE a AS
           SELECT s.* FROM words, unnest(a[:{}]) WITH ORDINALITY AS s (x, id);
           CREATE TEMP TABLE b AS
           SELECT s.* FROM words, unnest(b[:{}]) WITH ORDINALITY AS s (x, id);
           ANALYZE a, b"""
PAIRS = "SELECT a.id, b.id FROM a JOIN b ON jaro_winkler(a.x, b.x) >= 0.75"


def limit_memory(server, db, limit):
    reload(server, {"pg_kernels.max_memory": f"{limit}B"})
    in_force = "SELECT detail FROM pg_kernels_devices() WHERE device = 'cpu'"
    wait_until(
        lambda: f" {limit // MEGABYTE} MB" in scalar(db, in_force), "the engine has the limit"
    )


def test_idle_cursor_gives_way_and_then_goes_on(server, connect, start, each_device):
    db, observer = connect(each_device), connect()
    db.execute(SIDES.format(2000, 1500))
    limit_memory(server, observer, MEGABYTE)
    limit_memory(server, observer, memory_needed(observer, ENDLESS, "max_memory") + 2 * MEGABYTE)
    with db.transaction():
        db.execute(f"DECLARE pairs CURSOR FOR {PAIRS}")
        rows = db.execute("FETCH 10 pairs").fetchall()
        assert activity(observer)[db.info.backend_pid].function == "Fuzzy Join"
        wait_until(lambda: busy_threads(settled_engine(server)) == 0, "the engine rests")
        other, _ = start(ENDLESS)
        assert db.info.backend_pid not in activity(observer)
        other.cancel()
        rows += db.execute("FETCH ALL pairs").fetchall()
    assert sorted(rows) == sorted(by_nested_loop(db, PAIRS))


@pytest.mark.parametrize(
    "end", ["CLOSE pairs", "COMMIT", "ROLLBACK", "ROLLBACK TO before", "SELECT 1 / 0"]
)
def test_session_ends_with_its_cursor(db, connect, end):
    db.execute(SIDES.format(2000, 1500))
    db.execute(f"BEGIN; SAVEPOINT before; DECLARE pairs CURSOR FOR {PAIRS}; FETCH 10 pairs")
    observer = connect()
    assert activity(observer)
    try:
        db.execute(end)
    except psycopg.errors.DivisionByZero:
        db.execute("ROLLBACK")
    wait_until(lambda: not activity(observer), "the engine has dropped the search")


HASHES = """CREATE TEMP TABLE t AS SELECT md5(i::text) AS x FROM generate_series(1, 1000) AS i;
            ANALYZE t"""
# No two of them are close.
SELF_JOIN = "SELECT a.x FROM t AS a JOIN t AS b ON jaro_winkler(a.x, b.x) >= (SELECT 0.95)"


def test_finished_search_holds_nothing(db, connect):
    db.execute(f"{HASHES}; BEGIN; DECLARE pairs CURSOR FOR {SELF_JOIN}; MOVE ALL IN pairs")
    observer = connect()
    wait_until(lambda: not activity(observer), "the engine has dropped the search")


def test_join_after_an_evicted_search_is_closed(server, db, connect, start):
    """The cursor has all of its first batch's pairs, so it closes without reading the eviction."""
    observer = connect()
    limit_memory(server, observer, MEGABYTE)
    limit_memory(server, observer, memory_needed(observer, ENDLESS, "max_memory") + MEGABYTE)
    db.execute(f"{HASHES}; BEGIN; DECLARE pairs CURSOR FOR {SELF_JOIN}; MOVE 10 IN pairs")
    assert db.info.backend_pid in activity(observer)
    other, _ = start(ENDLESS)
    assert db.info.backend_pid not in activity(observer)
    other.cancel()
    db.execute("CLOSE pairs")
    assert db.execute(SELF_JOIN).rowcount == 1000


def test_more_open_cursors_than_descriptors():
    with Cluster(descriptor_limit="256") as server, server.connect() as db:
        db.execute(f"{HASHES}; BEGIN")
        for number in range(260):
            db.execute(f"DECLARE c{number} CURSOR FOR {SELF_JOIN}; MOVE 1 IN c{number}")
        db.execute("CREATE TABLE logged AS TABLE t; SELECT pg_switch_wal(); DELETE FROM logged")
        for number in (0, 259):
            assert db.execute(f"FETCH ALL c{number}").rowcount == 999


def test_engine_killed_between_two_fetches(server, db):
    db.execute(SIDES.format(2000, 1500))
    with pytest.raises(psycopg.errors.SystemError, match="signal 9"), db.transaction():
        db.execute(f"DECLARE pairs CURSOR FOR {PAIRS}; FETCH 10 pairs")
        engine(server).kill()
        db.execute("FETCH ALL pairs")
    assert check_rows(db, PAIRS)


def test_two_joins_of_one_plan_with_memory_for_one(server, db):
    db.execute(SIDES.format(1500, 1500))
    query = """SELECT a.id, b.id, c.id FROM a JOIN b ON jaro_winkler(a.x, b.x) >= 0.85
               JOIN a AS c ON jaro_winkler(b.x, c.x) >= 0.85 LIMIT 10000000"""
    assert len(fuzzy_joins(db, query)) == 2
    expected = sorted(by_nested_loop(db, query.replace("LIMIT 10000000", "AND b.id < 40")))
    assert expected
    limit_memory(server, db, 40 * MEGABYTE)
    assert sorted(row for row in db.execute(query) if row[1] < 40) == expected


def test_targets_larger_than_max_memory_go_in_parts(server, db, threads):
    budget = 56 * MEGABYTE
    db.execute(SIDES.format(200, 100_000))
    query = """SELECT sum(hashint8(a.id * m.id)) FROM a, LATERAL (
                   SELECT id FROM b ORDER BY jaro_winkler(a.x, b.x) DESC, id LIMIT 3) AS m"""
    by_arrays = """SELECT sum(hashint8(left_id::bigint * right_id))
                   FROM words, jaro_winkler_best(a[:200], b, 3)"""
    limit_memory(server, db, budget)
    running = settled_engine(server)
    call = threads.submit(scalar, db, query)
    assert memory_growth(running, call) <= budget
    assert fuzzy_joins(db, query, "ANALYZE")[0]["Passes"] > 1
    limit_memory(server, db, 1000 * MEGABYTE)
    assert call.result() == scalar(db, by_arrays)


# Past its first 32,768 rows, the outer side is read while the engine prepares the inner one.
def with_many_rows(condition="true"):
    return f"""SELECT count(*), sum(hashint8(a.id * m.id))
               FROM (SELECT * FROM a WHERE {condition} OFFSET 0) AS a, LATERAL (
                   SELECT id FROM b WHERE jaro_winkler(a.x, b.x) >= 0.9
                   ORDER BY jaro_winkler(a.x, b.x) DESC, id LIMIT 1) AS m"""


MANY_BY_ARRAYS = """SELECT count(*), sum(hashint8(left_id::bigint * right_id))
                    FROM words, jaro_winkler_best(a[:40000], b[:35000], 1, 0.9)"""


def test_inner_rows_are_prepared_while_the_outer_are_read(connect, threads, each_device):
    db, observer = connect(each_device), connect()
    db.execute(SIDES.format(40_000, 35_000))
    expected = db.execute(MANY_BY_ARRAYS).fetchone()
    assert expected[0] > 0
    observer.execute("SELECT pg_advisory_lock(1)")
    stalls = "CASE id WHEN 39000 THEN pg_advisory_xact_lock(1) IS NOT NULL ELSE true END"
    call = threads.submit(db.execute, with_many_rows(stalls))
    wait_until(lambda: db.info.backend_pid in activity(observer), "the engine has the inner rows")
    assert not call.done()
    observer.execute("SELECT pg_advisory_unlock(1)")
    assert call.result().fetchone() == expected


def test_error_while_the_outer_rows_are_read_ends_the_search(db, connect):
    db.execute(SIDES.format(40_000, 35_000))
    with pytest.raises(psycopg.errors.DivisionByZero):
        db.execute(with_many_rows("1 / (id - 39000) IS NOT NULL"))
    observer = connect()
    wait_until(lambda: not activity(observer), "the engine has dropped the search")
    assert db.execute(with_many_rows()).fetchone() == db.execute(MANY_BY_ARRAYS).fetchone()

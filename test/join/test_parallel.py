"""Workers share a join, and give the rows that one process gives."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from test.cluster import Cluster
from test.engine.observe import engine, failure, scalar, wait_until
from test.index.compare import NAME_OF
from test.join.compare import by_nested_loop, fuzzy_joins, rows_of, setting

# `r` has enough rows for its targets to be shared, and their ids are in no order.
TABLES = """
CREATE TABLE l AS SELECT i AS id, name_of(i) AS x, i % 50 AS zip FROM generate_series(1, 6000) i;
CREATE TABLE r AS SELECT hashint4(i) AS id, name_of(-i) AS x, i % 50 AS zip, i::text || '.' AS tag
                  FROM generate_series(1, 40000) i;
CREATE TABLE few AS SELECT * FROM r LIMIT 40;
CREATE TABLE keyed AS SELECT id, name_of(-id) AS x, zip FROM l;
ALTER TABLE keyed ADD PRIMARY KEY (id), SET (parallel_workers = 2);
ALTER TABLE few SET (parallel_workers = 0);
ALTER TABLE l SET (parallel_workers = 4);
ANALYZE
"""
SCORE = "jaro_winkler(l.x, r.x)"


def best(order, where="true", table="r"):
    return f"""SELECT l.*, m.* FROM l LEFT JOIN LATERAL (
                   SELECT r.id, r.x, tag, {SCORE} FROM {table} AS r WHERE {where} ORDER BY {order}
               ) AS m ON true"""


QUERIES = {
    "pairs": f"SELECT count(*), sum(l.id * 7.0 + r.id) FROM l JOIN r ON {SCORE} >= 0.99",
    "blocks": f"SELECT l.*, r.* FROM l LEFT JOIN r ON {SCORE} >= 0.97 AND l.zip = r.zip",
    "not exists": f"SELECT id FROM r WHERE NOT EXISTS (SELECT FROM l WHERE {SCORE} >= 0.98)",
    "ties by id": best(f"{SCORE} DESC NULLS LAST, r.id LIMIT 2", f"{SCORE} > 0.9"),
    "ties by text": best("l.x <#> r.x, r.zip DESC, tag LIMIT 1", "l.x <#> r.x < 2"),
    "words": best("l.x <%> r.x, r.id LIMIT 1", "l.x <%> r.x < 0.3"),
    "folded": best("fold_text(l.x) <#> fold_text(r.x), r.id LIMIT 1", "r.zip = l.zip"),
    "one reader": best(f"{SCORE} DESC, r.id LIMIT 2", table="few"),
    "no inner rows": best(f"{SCORE} DESC, r.id LIMIT 1", "r.zip < 0"),
    "limit of each row": """SELECT count(*), sum(r.id) FROM l JOIN r
                            ON l.x <#> r.x <= length(l.x) / 14 AND l.zip > r.zip + 40""",
    "distinct on": f"""SELECT DISTINCT ON (l.id) l.id, r.id FROM l JOIN r ON {SCORE} > 0.95
                       ORDER BY l.id, {SCORE} DESC, r.id""",
}


@pytest.fixture(scope="module")
def server(device):
    settings = {
        "min_parallel_table_scan_size": 0,
        "min_parallel_index_scan_size": 0,
        "parallel_setup_cost": 0,
        "parallel_tuple_cost": 0,
        "max_parallel_workers_per_gather": 3,
        "pg_kernels.device": device,
    }
    with Cluster(settings) as server:
        with server.connect() as db:
            db.execute(NAME_OF)
            db.execute(TABLES)
        yield server


@pytest.fixture
def db(server):
    with server.connect() as connection:
        yield connection


def by_one_process(db, query):
    with setting(db, "max_parallel_workers_per_gather", 0):
        return rows_of(db, query)


@pytest.mark.parametrize("query", QUERIES.values(), ids=QUERIES)
def test_same_rows_with_any_workers(db, query):
    expected = by_one_process(db, query)
    assert fuzzy_joins(db, query)[0]["Parallel Aware"]
    for name, value in [
        ("max_parallel_workers", 8),
        ("max_parallel_workers", 1),
        ("max_parallel_workers", 0),
        ("parallel_leader_participation", "off"),
        ("pg_kernels.join_mem", "1MB"),
    ]:
        with setting(db, name, value):
            assert rows_of(db, query) == expected, (name, value)


NEAR = "jaro_winkler(l.x, k.x) > 0.7 AND k.id BETWEEN l.id - 3 AND l.id + 3"
LOOPS = {
    "window": f"SELECT l.id, k.id FROM l LEFT JOIN keyed AS k ON {NEAR}",
    "not exists": f"SELECT id FROM l WHERE NOT EXISTS (SELECT FROM keyed AS k WHERE {NEAR})",
    "limit": f"""SELECT id FROM keyed AS l WHERE EXISTS (
                     SELECT FROM r WHERE {SCORE} > 0.99 AND l.zip <> r.zip) ORDER BY id LIMIT 30""",
}


@pytest.mark.parametrize("query", LOOPS.values(), ids=LOOPS)
def test_each_worker_has_a_node_where_it_would_have_a_loop(db, query):
    expected = Counter(map(repr, by_nested_loop(db, query)))
    [join] = fuzzy_joins(db, query)
    assert not join["Parallel Aware"] and join["Plans"][0]["Parallel Aware"]
    for workers in (8, 1, 0):
        with setting(db, "max_parallel_workers", workers):
            assert expected and rows_of(db, query) == expected

    db.execute("SET enable_material = off")
    again = f"SELECT s.* FROM generate_series(1, 2) n LEFT JOIN ({query} OFFSET 0) s ON n > 0"
    assert rows_of(db, again) == expected + expected


def test_gather_that_runs_again(db):
    db.execute("SET enable_material = off")
    query = f"SELECT n, s.* FROM generate_series(1, 3) n LEFT JOIN ({QUERIES['pairs']}) s ON n > 0"
    assert fuzzy_joins(db, query, "ANALYZE")[0]["Actual Loops"] > 4
    assert rows_of(db, query) == by_one_process(db, query)


@pytest.mark.parametrize(
    "query",
    [
        f"SELECT count(*) FROM l JOIN r ON {SCORE} > 0.99 OR l.x <#> r.x = 0",
        f"SELECT l.id FROM l JOIN r ON {SCORE} > 0.9 LIMIT 5",
        f"SELECT count(*) FROM l JOIN r ON {SCORE} > 0.99 AND random() < 2",
    ],
)
def test_what_is_not_shared(db, query):
    assert not fuzzy_joins(db, query)[0]["Parallel Aware"]


@pytest.mark.parametrize("side", "lr")
def test_worker_that_fails(db, side):
    query = QUERIES["pairs"].replace(f"{side}.x", f"{side}.x || 1 / ({side}.zip - 49)")
    assert fuzzy_joins(db, query)[0]["Parallel Aware"]
    with pytest.raises(psycopg.errors.DivisionByZero):
        db.execute(query)
    assert rows_of(db, QUERIES["pairs"]) == by_one_process(db, QUERIES["pairs"])


@pytest.mark.parametrize(("event", "code"), [("cancel", "57014"), ("kill", "58000")])
def test_cancel_and_killed_engine(db, server, event, code):
    endless = f"SELECT count(*) FROM l JOIN r ON {SCORE} > 0.1"
    assert fuzzy_joins(db, endless)[0]["Parallel Aware"]
    # A leader could begin before any worker has started, and then do without them.
    db.execute("SET parallel_leader_participation = off")
    calls = "SELECT count(*) FROM pg_kernels_activity"
    with server.connect() as other, ThreadPoolExecutor() as pool:
        running = pool.submit(db.execute, endless)
        # A call whose engine dies before it has begun just starts another.
        wait_until(lambda: scalar(other, f"{calls} WHERE progress > 0.02") > 0, "a worker searches")
        db.cancel() if event == "cancel" else engine(server).kill()
        assert failure(running).sqlstate == code
        wait_until(lambda: scalar(other, calls) == 0, "the searches have ended")
    assert rows_of(db, QUERIES["blocks"]) == by_one_process(db, QUERIES["blocks"])

"""The best pairs, however the query asks for them."""

import threading

import psycopg
import pytest

from test.join.compare import check, check_rows, fuzzy_joins
from test.join.test_expressions import LONGER, D, E, F, G, T

KEYS = [
    f"{F} DESC",
    f"{F} DESC NULLS LAST",
    f"{D}",
    "a.x <-> b.x",
    f"{F} * 100 DESC NULLS LAST",
    f"1 - {T}",
    f"round({F}::numeric, 1) DESC NULLS LAST",
    f"coalesce({F}, 0.95) DESC",
    f"{D}::float / nullif({LONGER}, 0)",
    f"0.4 * {F} + 0.6 * {G} DESC",
    f"0.4 * {F} + 0.6 * {G} DESC NULLS LAST",
    f"{F} + 0.2 * (a.zip = b.zip)::int DESC NULLS LAST",
    f"{F} - b.id / 1000.0 DESC NULLS LAST",
    f"{D} + {E}",
    f"greatest({F}, {G}) DESC",
    f"greatest({F}, {G}) DESC NULLS LAST",
    f"least({F}, {G} + 0.0) * {G} DESC NULLS LAST",
]
CONDITIONS = ["true", f"{F} > 0.9", "a.zip = b.zip", f"a.id <> b.id AND {D} <= length(a.x) / 3"]
FORMS = {
    "lateral": """SELECT a.id, m.id FROM a LEFT JOIN LATERAL (
                      SELECT b.id FROM b WHERE {where} ORDER BY {key}, b.id LIMIT 3 OFFSET 1
                  ) AS m ON true""",
    "ties": """SELECT a.id, m.id FROM a, LATERAL (
                   SELECT b.id FROM b WHERE {where} ORDER BY {key} FETCH FIRST 2 ROWS WITH TIES
               ) AS m""",
    "scalar": "SELECT a.id, (SELECT b.id FROM b WHERE {where} ORDER BY {key}, b.id LIMIT 1) FROM a",
    "distinct": """SELECT DISTINCT ON (a.id) a.id, b.id FROM a JOIN b ON {where}
                   ORDER BY a.id, {key}, b.id DESC""",
    "distinct groups": """SELECT DISTINCT ON (a.zip) a.id, b.id FROM a LEFT JOIN b ON {where}
                          ORDER BY a.zip, {key}, a.id, b.id""",
    "row_number": """SELECT * FROM (
                         SELECT a.id, b.id,
                                row_number() OVER (PARTITION BY a.id ORDER BY {key}, b.id) AS n
                         FROM a JOIN b ON {where}) AS s WHERE n <= 2""",
    "rank": """SELECT * FROM (
                   SELECT a.id, b.id, rank() OVER (PARTITION BY a.id / 2 ORDER BY {key}) AS n
                   FROM a JOIN b ON {where}) AS s WHERE n = 1""",
    "overall": """SELECT a.id, b.id FROM a JOIN b ON {where} ORDER BY {key}, a.id, b.id
                  LIMIT 20 OFFSET 3""",
    "overall ties": """SELECT a.id, b.id FROM a JOIN b ON {where} ORDER BY {key}
                       FETCH FIRST 5 ROWS WITH TIES""",
}


@pytest.mark.parametrize("key", KEYS)
@pytest.mark.parametrize("form", FORMS)
def test_best_pairs(db, form, key):
    if form in ("row_number", "rank") and db.info.server_version < 150000:
        pytest.skip("version 14 does not tell a subquery how many of a window's rows are wanted")
    for where in CONDITIONS:
        nodes = check(db, FORMS[form].format(key=key, where=where))
        assert "Best" in nodes[0] or where != "true"


@pytest.mark.parametrize("key", KEYS)
def test_any_of_the_best_has_the_best_key(db, key):
    value = key.replace(" DESC", "").replace(" NULLS LAST", "")
    check(db, f"SELECT a.id, (SELECT {value} FROM b ORDER BY {key} LIMIT 1) FROM a")
    check(db, f"SELECT DISTINCT ON (a.id) a.id, {value} FROM a, b ORDER BY a.id, {key}")
    check(db, f"SELECT {value} FROM a, b ORDER BY {key} LIMIT 300")


@pytest.mark.parametrize(
    "query",
    [
        f"SELECT a.id, max({F}) FROM a, b GROUP BY a.id",
        f"SELECT a.zip, min({D}) + 1 FROM a, b GROUP BY a.zip",
        f"SELECT max({F}) FROM a, b",
        f"SELECT a.id, max({F} + {G}) FROM a LEFT JOIN b ON a.zip = b.zip GROUP BY a.id",
        f"SELECT a.id FROM a, b GROUP BY a.id HAVING max({F}) >= 0.97",
        f"SELECT a.id FROM a, b GROUP BY a.id HAVING max({F}) < 0.97",
        f"SELECT a.id FROM a, b GROUP BY a.id HAVING 1 = min({D})",
        f"SELECT b.id FROM a RIGHT JOIN b ON true GROUP BY b.id HAVING 1 > min({D})",
        f"SELECT a.id, (SELECT max({F}) FROM b) FROM a",
        f"SELECT a.id, (SELECT min({D}) FROM b WHERE b.id < 0) FROM a",
        f"SELECT DISTINCT ON (a.id) a.id, {F} FROM a, b ORDER BY a.id, {F} DESC LIMIT 5",
    ],
)
def test_extremes(db, query):
    assert "Best" in check(db, query)[0]


@pytest.mark.parametrize(
    "query",
    [
        f"SELECT a.id, max({F}), count(*) FROM a, b GROUP BY a.id",
        f"SELECT a.id, max({F}), min({F}) FROM a, b GROUP BY a.id",
        f"SELECT a.id, max({F}) FILTER (WHERE b.id > 9) FROM a, b GROUP BY a.id",
        f"SELECT a.id, b.zip, max({F}) FROM a, b GROUP BY a.id, b.zip",
        f"SELECT a.id, max({F}) FROM a, b GROUP BY ROLLUP (a.id)",
        f"SELECT DISTINCT {F} FROM a, b ORDER BY 1 DESC LIMIT 9",
        f"SELECT {F}, count(*) OVER () FROM a, b ORDER BY 1 DESC LIMIT 9",
        f"SELECT DISTINCT ON (a.id) a.id, {F} FROM a, b ORDER BY a.id, {F}",
        f"""SELECT * FROM (SELECT a.id, dense_rank() OVER (PARTITION BY a.id ORDER BY {F} DESC) n
                           FROM a, b) AS s WHERE n <= 2""",
        f"""SELECT * FROM (SELECT a.id, rank() OVER w AS n, count(*) OVER w FROM a, b
                           WINDOW w AS (PARTITION BY a.id ORDER BY {F} DESC)) AS s WHERE n <= 2""",
        f"""SELECT DISTINCT ON (a.id) a.id, {F} FROM a LEFT JOIN b ON a.zip = b.zip
            WHERE b.id IS DISTINCT FROM a.id ORDER BY a.id, {F} DESC""",
        f"SELECT CASE WHEN id = 1 THEN (SELECT {F} FROM b ORDER BY 1 DESC LIMIT 1) END FROM a",
    ],
)
def test_what_needs_more_than_the_best(db, query):
    check(db, query, joins=0)


@pytest.mark.parametrize("order", [f"{G} DESC, b.id", "b.born DESC, b.id", f"{F}, b.id"])
@pytest.mark.parametrize("where", [f"{F} > 0.97", f"{F} > 0.97 OR {D} <= 1"])
def test_cutoff_with_another_order(db, where, order):
    check(db, FORMS["lateral"].format(where=where, key=order))


BEST = f"(SELECT b.id FROM b WHERE {F} > 0.9 ORDER BY {F} DESC, b.id LIMIT 1)"
NEAREST = f"(SELECT b.x FROM b ORDER BY {D}, b.id LIMIT 1)"


@pytest.mark.parametrize(
    ("query", "joins"),
    [
        (f"SELECT id, {BEST}, upper({NEAREST}) FROM a", 2),
        (f"SELECT count({BEST}), max({NEAREST}) FROM a GROUP BY zip", 2),
        (f"SELECT id, {BEST} FROM a ORDER BY -id LIMIT 7 OFFSET 2", 1),
        (f"SELECT id, {BEST}, {NEAREST} FROM a ORDER BY a.x, a.id LIMIT 7", 2),
        (f"SELECT id, {BEST} AS best FROM a ORDER BY best, id LIMIT 7", 1),
        (f"SELECT DISTINCT {BEST} FROM a", 1),
        (f"SELECT a.id, t.id, {BEST} FROM t LEFT JOIN a ON a.id = 30 * t.id", 1),
        (f"SELECT best FROM (SELECT id, {BEST} AS best FROM a) AS s WHERE id % 2 = 0", 1),
        (f"SELECT count(*) FROM (SELECT id, {BEST} FROM a) AS s", 0),
        (f"WITH w AS MATERIALIZED (SELECT * FROM a) SELECT {BEST} FROM w AS a", 1),
        (f"SELECT n, (SELECT sum({BEST}) FROM a WHERE zip = n) FROM generate_series(1, 3) n", 1),
        (f"SELECT {BEST} FROM (SELECT * FROM a UNION ALL SELECT * FROM b) AS a", 1),
    ],
)
def test_subquery_in_the_select_list(db, query, joins):
    check(db, query, joins)


def test_subquery_with_more_rows_still_fails(db):
    with pytest.raises(psycopg.errors.CardinalityViolation):
        db.execute(f"SELECT (SELECT b.id FROM b ORDER BY {F} DESC LIMIT 2) FROM a")


def test_subquery_in_a_connections_first_statement(connect):
    assert len(fuzzy_joins(connect(), f"SELECT {BEST} FROM a")) == 1


@pytest.mark.parametrize("partitions", [0, 3])
def test_update(db, partitions):
    by = "PARTITION BY HASH (id)" * bool(partitions)
    db.execute(f"CREATE TEMP TABLE own (id int, x text, best int) {by}")
    for i in range(partitions):
        db.execute(
            f"CREATE TEMP TABLE own{i} PARTITION OF own FOR VALUES WITH (MODULUS 3, REMAINDER {i})"
        )
    db.execute("INSERT INTO own SELECT id, x, -1 FROM a")
    update = f"UPDATE own AS a SET best = {BEST} WHERE id > 5"
    assert len(fuzzy_joins(db, update)) == 1
    db.execute(update)
    db.execute("SET pg_kernels.enable_join = off")
    right = f"SELECT id, CASE WHEN id > 5 THEN {BEST} ELSE -1 END FROM a"
    assert set(db.execute("SELECT id, best FROM own")) == set(db.execute(right))
    db.execute("RESET pg_kernels.enable_join")
    assert check_rows(db, f"SELECT id, {BEST} FROM own AS a") == 122


def test_update_after_a_concurrent_update_matches_the_new_text(db, connect):
    db.execute("CREATE TABLE contested AS SELECT id, s AS x, 0 AS best FROM p")
    update = """UPDATE contested AS a
                SET best = (SELECT id FROM t ORDER BY edit_distance(a.x, t.s), id LIMIT 1)"""
    assert fuzzy_joins(db, update)
    other = connect()
    with other.transaction():
        other.execute("UPDATE contested SET x = 'alder' WHERE id = 1")
        waiting = threading.Thread(target=db.execute, args=[update])
        waiting.start()
        blocked = "SELECT pg_blocking_pids(%s) <> '{}'"
        while not other.execute(blocked, [db.info.backend_pid]).fetchone()[0]:
            assert waiting.is_alive()
    waiting.join()
    found = db.execute("SELECT x, best FROM contested WHERE id <= 2 ORDER BY id").fetchall()
    db.execute("DROP TABLE contested")
    assert found == [("alder", 4), ("oaks", 5)]


def test_a_row_whose_pairs_all_fail_is_not_taken_for_one_with_none(db):
    query = """SELECT a.id FROM a LEFT JOIN b ON length(b.x) > 6 GROUP BY a.id
               HAVING min(edit_distance(left(a.x, 2), coalesce(b.x, ''))) <= 2 + {}"""
    assert db.execute(query.format(0)).fetchall() == []
    check(db, query.format(4))


@pytest.mark.parametrize("rest", ["", ", b.id", ", b.id - a.id", ", b.id OFFSET 1"])
@pytest.mark.parametrize("key", [F, f"{F} + {G}"])
def test_a_subquery_keeps_the_order_of_the_outer_rows(db, key, rest):
    best = f"(SELECT {key} FROM b WHERE {F} > 0.9 ORDER BY 1 DESC {rest} LIMIT 1)"
    check(db, f"SELECT ARRAY(SELECT {best} FROM (SELECT * FROM a ORDER BY hashint4(id)) AS a)")

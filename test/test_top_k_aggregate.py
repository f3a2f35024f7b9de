"""top_k and bottom_k, against an ordered array_agg, in serial and in parallel plans."""

import pytest

from test.samples import SAMPLES, create_column

pytestmark = pytest.mark.usefixtures("sample_types")

PARALLEL = """
    SET parallel_setup_cost = 0;
    SET parallel_tuple_cost = 0;
    SET min_parallel_table_scan_size = 0;
    SET parallel_leader_participation = off;
"""


def by_sorting(table, k, direction):
    return f"""SELECT shop, (array_agg(item ORDER BY score {direction}, item)
                             FILTER (WHERE num_nonnulls(score) = 1))[1:{k}] AS top
               FROM {table} GROUP BY shop"""


def by_top_k(table, k, aggregate="top_k"):
    return f"SELECT shop, {aggregate}(item, score, {k}) AS top FROM {table} GROUP BY shop"


def assert_same(db, table, k):
    """By SQL's equality, since either of two equal values, such as 1.0 and 1.00, may come first."""
    for aggregate, direction in (("top_k", "DESC"), ("bottom_k", "ASC")):
        db.execute(f"CREATE TEMP TABLE actual AS {by_top_k(table, k, aggregate)}")
        [(groups, differing)] = db.execute(
            f"""SELECT count(*), count(*) FILTER (WHERE actual.top IS DISTINCT FROM expected.top)
                FROM actual
                FULL JOIN ({by_sorting(table, k, direction)}) AS expected USING (shop)"""
        )
        db.execute("DROP TABLE actual")
        assert groups > 0
        assert differing == 0


def create_ratings(db, table, kind, rows, shops):
    create_column(db, "scores", SAMPLES[kind], rows, pool=20)
    create_column(db, "items", SAMPLES[kind], rows, pool=rows // 4)
    db.execute(
        f"""CREATE TABLE {table} AS
            SELECT hashint4(position) % {shops} AS shop, scores.value AS score, items.value AS item
            FROM scores JOIN items USING (position)"""
    )


@pytest.mark.parametrize("kind", SAMPLES)
def test_every_type(db, kind):
    create_ratings(db, "pg_temp.ratings", kind, rows=1500, shops=10)
    for k in (0, 1, 6, 300):
        assert_same(db, "ratings", k)


def test_many_groups_that_spill(db):
    create_ratings(db, "pg_temp.ratings", "text", rows=20_000, shops=4000)
    db.execute("SET work_mem = '64kB'; SET enable_sort = off")
    assert_same(db, "ratings", 2)


@pytest.mark.parametrize("item", ["i", "md5(i::text)"])
def test_large_k_in_many_groups_stays_near_work_mem(db, item):
    """Every group is seen before any has grown."""
    db.execute(
        f"""CREATE TEMP TABLE ratings AS
            SELECT i % 3000 AS shop, {item} AS item, hashint4(i) AS score
            FROM generate_series(1, 900000) AS i;
            ANALYZE ratings;
            SET work_mem = '4MB'; SET hash_mem_multiplier = 1; SET enable_sort = off"""
    )
    [([explained],)] = db.execute(f"EXPLAIN (ANALYZE, FORMAT JSON) {by_top_k('ratings', 200)}")
    assert explained["Plan"]["Peak Memory Usage"] < 2.2 * 4096
    assert explained["Plan"]["Actual Rows"] == 3000


def test_huge_k_takes_only_the_memory_that_the_rows_need(db):
    query = "SELECT top_k(i, i, 2147483647) FROM generate_series(1, 3) AS i"
    assert db.execute(query).fetchone() == ([3, 2, 1],)


@pytest.mark.parametrize(
    "kind", ["int", "float8", "numeric", "uuid", "text", "text caseless", "enum", "composite"]
)
def test_parallel_plan(db, kind):
    # Workers cannot see temporary tables.
    with db.transaction(force_rollback=True):
        create_ratings(db, "ratings", kind, rows=20_000, shops=5)
        db.execute("ANALYZE ratings;" + PARALLEL)
        [([explained],)] = db.execute(f"EXPLAIN (ANALYZE, FORMAT JSON) {by_top_k('ratings', 40)}")
        assert "'Partial Mode': 'Partial'" in str(explained)
        assert "'Workers Launched': 2" in str(explained)
        assert_same(db, "ratings", 40)


def test_moving_window(db):
    create_ratings(db, "pg_temp.ratings", "int", rows=300, shops=10**9)
    [(differing,)] = db.execute(
        """SELECT count(*) FILTER (WHERE top IS DISTINCT FROM (
                      SELECT (array_agg(item ORDER BY score DESC, item))[1:3]
                      FROM unnest(items, scores) AS frame(item, score) WHERE score IS NOT NULL))
           FROM (SELECT top_k(item, score, 3) OVER w AS top,
                        array_agg(item) OVER w AS items, array_agg(score) OVER w AS scores
                 FROM ratings WINDOW w AS (ORDER BY shop ROWS 9 PRECEDING)) AS frames"""
    )
    assert differing == 0

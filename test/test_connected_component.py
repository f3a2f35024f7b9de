"""connected_component, against a plain search of the graph."""

from collections import defaultdict

import psycopg
import pytest
from hypothesis import given
from hypothesis import strategies as st

from test.engine.observe import scalar
from test.optional import skip_without_icu

ids = st.none() | st.integers(-3, 25)


def least_ids(edges):
    neighbours = defaultdict(set)
    for a, b in edges:
        neighbours[a].add(b)
        neighbours[b].add(a)

    def least(start):
        seen, frontier = {None}, {start} - {None}
        while frontier:
            seen |= frontier
            frontier = set().union(*(neighbours[node] for node in frontier)) - seen
        return min(seen - {None}, default=None)

    return [least(b if a is None else a) for a, b in edges]


@pytest.mark.parametrize("cast", ["int", "bigint", "numeric", "text"])
@given(rows=st.lists(st.tuples(st.integers(0, 2), ids, ids), max_size=90))
def test_least_id_of_each_component(db, cast, rows):
    convert = str if cast == "text" else int
    found = db.execute(
        f"""SELECT connected_component(a::{cast}, b::{cast})
                   OVER (PARTITION BY part ORDER BY i DESC)
            FROM unnest(%s::int[], %s::int[], %s::int[]) WITH ORDINALITY AS e (part, a, b, i)
            ORDER BY part, i""",
        [[row[column] for row in rows] for column in range(3)],
    )
    expected = []
    for part in range(3):
        edges = [row[1:] for row in rows if row[0] == part]
        expected += least_ids([[None if n is None else convert(n) for n in e] for e in edges])
    assert [least for (least,) in found] == expected


@pytest.mark.parametrize("order", ["i", "i DESC", "hashint4(i)"])
@pytest.mark.parametrize("id_of", ["{}", "lpad(({})::text, 40, '0')"])
def test_long_chains_in_a_partition_that_spills(db, order, id_of):
    db.execute("SET work_mem = '64kB'")
    edges = f"""SELECT {id_of.format("i")} AS a, {id_of.format("i + 2")} AS b
                FROM generate_series(1, 60000) AS i ORDER BY {order}"""
    query = f"""SELECT component::int, count(*)
                FROM (SELECT connected_component(a, b) OVER () AS component
                      FROM ({edges}) AS e) AS c
                GROUP BY 1 ORDER BY 1"""
    assert db.execute(query).fetchall() == [(1, 30000), (2, 30000)]


def test_frame_does_not_matter(db):
    query = """SELECT array_agg(c) FROM (
                   SELECT connected_component(a, b) OVER (ORDER BY a ROWS CURRENT ROW) AS c,
                          lag(a) OVER w
                   FROM (VALUES (5, 6), (6, 7), (7, 1), (8, 8)) AS e (a, b)
                   WINDOW w AS (ORDER BY a)) AS s"""
    assert scalar(db, query) == [1, 1, 1, 8]


def test_ids_are_compared_by_their_type_and_collation(db):
    query = """SELECT array_agg(c)::text
               FROM (SELECT connected_component(a, b) OVER () AS c FROM {}) AS s"""
    assert scalar(db, query.format("(VALUES (2.0, 1.50), (3, 2.000)) AS e (a, b)")) == "{1.50,1.50}"
    edge = """(VALUES ('a' COLLATE "{}", 'B')) AS e (a, b)"""
    assert scalar(db, query.format(edge.format("C"))) == "{B}"
    skip_without_icu(db)
    assert scalar(db, query.format(edge.format("und-x-icu"))) == "{a}"


@pytest.mark.parametrize(
    ("value", "lacks"), [("point(1, 2)", "ordering"), ("B'1'", "hash"), ("ROW(B'1')", "hash")]
)
def test_type_that_will_not_do(db, value, lacks):
    with pytest.raises(psycopg.errors.UndefinedFunction, match=lacks):
        db.execute(f"SELECT connected_component({value}, {value}) OVER ()")


def test_null_treatment_is_refused(db):
    if db.info.server_version < 190000:
        pytest.skip("needs PostgreSQL 19")
    with pytest.raises(psycopg.errors.FeatureNotSupported):
        db.execute("SELECT connected_component(1, NULL) IGNORE NULLS OVER ()")

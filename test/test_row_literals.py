"""A literal with no type in ROW(…) counts as a text, in each function that takes any type."""

import pytest

from test.engine.observe import scalar
from test.test_connected_component import least_ids

# {text} is empty, or a cast that gives the literal the type that it should be taken as.
SHAPES = [
    "ROW('{tag}'{text}, {n})",
    "ROW({n} % 3, NULL{text}, '{tag}'{text}, {n})",
    "ROW(ROW(ROW('{tag}'{text})), {n})",
    "ROW(ARRAY[ROW('{tag}'{text}, {n}), NULL], 1)",
]
ROWS = "FROM (SELECT i, i % 13 AS a, i * i % 17 AS b FROM generate_series(1, 40) AS i) AS e"
QUERIES = [
    "SELECT connected_component({a}, {b}) OVER (ORDER BY i) {rows}",
    "SELECT connected_component(ARRAY[{a}], ARRAY[{b}]) OVER (ORDER BY i) {rows}",
    """SELECT id, count(*) FROM (SELECT connected_component({a}, {b}) OVER () AS id {rows}) AS c
       GROUP BY 1 ORDER BY 1""",
    "SELECT top_k({a}, i % 2, 30), bottom_k(i, {b}, 5), top_k({b}, {a}, 5) {rows}",
    "SELECT dedup(array_agg({a}) || array_agg({b})), dedup_compact(array_agg({a})) {rows}",
    "SELECT dedup_compact(dedup(array_agg({a}), (array_agg({b}))[1])) {rows}",
    """SELECT group_top_k(array_agg({a}), array_agg(i % 2), array_agg(i), 3) {rows}""",
]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("query", QUERIES)
def test_same_result_as_with_a_cast(db, shape, query):
    def result(text):
        a, b = (shape.format(tag=t, n=n, text=text) for t, n in [("crm", "a"), ("billing", "b")])
        rows = query.format(a=a, b=b, rows=ROWS)
        return scalar(db, f"SELECT array_agg(r)::text FROM ({rows}) AS r")

    assert result("") == result("::text") is not None


def test_a_literal_meets_a_column(db):
    query = """SELECT array_agg(c)::text FROM (
                   SELECT connected_component(ROW('crm', a), ROW(source, b)) OVER () AS c
                   FROM (VALUES (1, 'billing', 7), (2, 'crm', 1), (3, 'shop', 1)) e (a, source, b)
               ) AS s"""
    assert scalar(db, query) == '{"(billing,7)","(billing,7)","(crm,3)"}'


def test_components_of_rows_are_those_of_a_plain_search(db):
    """The two tables' ids may even differ in type."""
    edges = [(i % 23, str(i * i % 31)) for i in range(0, 40, 2)]
    query = """SELECT (connected_component(ROW('crm', a), ROW('billing', b)) OVER ())::text
               FROM unnest(%s::int[], %s::text[]) AS e (a, b)"""
    found = db.execute(query, [list(ends) for ends in zip(*edges, strict=True)])
    expected = least_ids([(("crm", a), ("billing", b)) for a, b in edges])
    assert [least for (least,) in found] == [f"({table},{n})" for table, n in expected]

"""The planner takes the index where it is quicker, and only there."""

import pytest
from psycopg import errors

from test.engine.observe import scalar
from test.index.compare import create_names, index_scans, only, rows_by
from test.join.compare import fuzzy_joins, nodes_of, setting

LOOKUPS = [
    "SELECT * FROM t ORDER BY s <~> 'jon smith' LIMIT 10",
    "SELECT * FROM t ORDER BY jaro_winkler(s, 'jon smith') DESC, id LIMIT 10",
    "SELECT * FROM t ORDER BY s <%> 'jon smith' LIMIT 10",
    "SELECT * FROM t WHERE edit_distance(s, 'jon smith') <= 2",
    "SELECT * FROM t WHERE 0.5 <= trigram_similarity('jon smith', s) ORDER BY id",
    "SELECT max(jaro_winkler(s, 'jon smith')) FROM t",
    "UPDATE t SET id = 0 WHERE jaro_winkler(s, 'jon smith') > 0.9",
]
JOINS = [
    "SELECT * FROM {} AS p JOIN t ON jaro_winkler(p.s, t.s) >= 0.9",
    "SELECT * FROM {} AS p LEFT JOIN t ON p.s <#> t.s <= 2",
    "SELECT * FROM {} AS p, LATERAL (SELECT * FROM t ORDER BY t.s <%> p.s LIMIT 3) AS m",
]


def test_choices_with_no_setting(db, connect):
    create_names(db, 50000)
    db.execute("CREATE TABLE few AS SELECT * FROM t LIMIT 10; ANALYZE t, few")
    for query in LOOKUPS:
        assert index_scans(connect(), query), f"as a connection's first statement: {query}"
    for join in JOINS:
        assert index_scans(db, join.format("few")) and not fuzzy_joins(db, join.format("few"))
        assert fuzzy_joins(db, join.format("t")) and not index_scans(db, join.format("t"))
    assert not index_scans(db, "SELECT * FROM t WHERE jaro_winkler(s, 'jon smith') >= 0.3")

    [([explained],)] = db.execute(f"EXPLAIN (FORMAT JSON) {LOOKUPS[4]}")
    assert max(node["Plan Rows"] for node in nodes_of(explained["Plan"])) < 500


@pytest.mark.parametrize(
    "rest",
    [
        "ORDER BY s <~> 'oak' DESC",
        "ORDER BY jaro_winkler(s, 'oak')",
        "ORDER BY s <~> s || 'x'",
        "ORDER BY s <~> random()::text",
        "ORDER BY jaro_winkler(s, 'oak', tag / 10.0) DESC",
        "WHERE jaro_winkler(s, 'oak') <= 0.5",
        "WHERE s <#> 'oak' <= tag",
        "TABLESAMPLE BERNOULLI (50) ORDER BY s <~> 'oak'",
    ],
)
def test_what_the_index_cannot_serve(trees, rest):
    with only(trees, "indexscan"):
        assert not index_scans(trees, f"SELECT id FROM t {rest}")


def test_each_class_serves_only_its_own_measures(trees):
    with only(trees, "indexscan"):
        for operator, index in (("<~>", "characters"), ("<#>", "characters"), ("<%>", "trigrams")):
            [scan] = index_scans(trees, f"SELECT id FROM t ORDER BY s {operator} 'oak'")
            assert scan["Index Name"] == index


def test_table_whose_method_has_no_bitmap_scans(db):
    db.execute(
        """CREATE FUNCTION without_bitmaps(internal) RETURNS table_am_handler LANGUAGE C
           AS 'pg_kernels_probes', 'probe_table_without_bitmaps';
           CREATE ACCESS METHOD plain TYPE TABLE HANDLER without_bitmaps;
           CREATE TABLE t (id int, s varchar(40)) USING plain;
           INSERT INTO t SELECT i, name_of(i) FROM generate_series(1, 3000) AS i;
           CREATE INDEX ON t USING fuzzy (s)"""
    )
    query = "SELECT id FROM t WHERE s <#> 'jon li' <= 2"
    expected = sorted(rows_by(db, "seqscan", query))
    assert expected and sorted(rows_by(db, "indexscan", query)) == expected
    with only(db, "bitmapscan"):
        assert "Bitmap" not in str(db.execute(f"EXPLAIN {query}").fetchall())
        assert sorted(db.execute(query).fetchall()) == expected


@pytest.mark.parametrize("advice", ["SEQ_SCAN(t)", "INDEX_SCAN(t plain)"])
def test_advice_for_another_scan_is_taken(db, advice):
    try:
        db.execute("LOAD 'pg_plan_advice'")
    except errors.UndefinedFile:
        pytest.skip("this PostgreSQL has no pg_plan_advice")
    create_names(db, 20000)
    db.execute("CREATE INDEX plain ON t (id); ANALYZE t")
    for rest in ("ORDER BY s <~> 'jon li' LIMIT 1", "AND s <#> 'jon li' < 2"):
        query = f"SELECT * FROM t WHERE id > 9 {rest}"
        assert index_scans(db, query, "PLAN_ADVICE")
        with setting(db, "pg_plan_advice.advice", advice):
            assert not index_scans(db, query)


def test_properties_of_a_column(trees):
    asked = "SELECT pg_index_column_has_property(%s, 1, %s)"
    for index in ("characters", "trigrams"):
        assert scalar(trees, asked, index, "distance_orderable") is True
        for absent in ("orderable", "returnable", "search_nulls"):
            assert scalar(trees, asked, index, absent) is False


def test_extension_in_a_schema_that_is_not_searched(trees):
    trees.execute("CREATE SCHEMA aside; ALTER EXTENSION pg_kernels SET SCHEMA aside")
    with only(trees, "indexscan"):
        query = "SELECT id FROM t ORDER BY aside.jaro_winkler(s, 'oaks') DESC NULLS LAST LIMIT 1"
        assert index_scans(trees, query)
        assert trees.execute(query).fetchall() == [(5,)]


@pytest.mark.parametrize(
    ("statement", "complaint"),
    [
        ("CREATE UNIQUE INDEX ON t USING fuzzy (s)", "does not support unique"),
        ("CREATE INDEX ON t USING fuzzy (s) INCLUDE (id)", "does not support included"),
        ("CREATE INDEX ON t USING fuzzy (s) WITH (lists = 3)", "no storage parameters"),
        ("CLUSTER t USING characters", "does not support clustering"),
    ],
)
def test_what_is_refused(trees, statement, complaint):
    with pytest.raises(errors.Error, match=complaint):
        trees.execute(statement)

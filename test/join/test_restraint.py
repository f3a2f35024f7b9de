"""Where an index or a LIMIT helps PostgreSQL's own plan, the node does no more work than that."""

import pytest

from test.join.compare import check, check_rows, fuzzy_joins, nodes_of, setting
from test.join.test_forms import CLOSE, SCORE, best, pairs

ROWS = 30_000
# Unlike `names`, most of these texts differ.
TABLE = """CREATE TEMP TABLE {table} AS
           SELECT id, x || ' ' || left(md5(id::text), 2) AS x, zip, ARRAY[id / 3] AS tags
           FROM names({rows}, {seed});
           CREATE INDEX ON {table} (id); ANALYZE {table}"""
NEAR = "b.id BETWEEN a.id - 5 AND a.id + 5"


def create(db, outer_rows=ROWS):
    db.execute(TABLE.format(table="a", rows=outer_rows, seed=1))
    db.execute(TABLE.format(table="b", rows=ROWS, seed=2))


def rows_read(db, query):
    """By all of the plan's scans, with those that their filters reject."""
    [([explained],)] = db.execute(f"EXPLAIN (ANALYZE, TIMING OFF, FORMAT JSON) {query}")
    return sum(
        (node["Actual Rows"] + node.get("Rows Removed by Filter", 0)) * node["Actual Loops"]
        for node in nodes_of(explained["Plan"])
        if "Relation Name" in node
    )


def rows_given_to_loop(node):
    [source] = [n for n in nodes_of(node) if n.get("Custom Plan Provider") == "Outer Rows"]
    return source["Actual Rows"] * source["Actual Loops"]


@pytest.mark.parametrize(
    "query",
    [
        pairs(CLOSE) + " LIMIT 5",
        pairs(CLOSE, "LEFT JOIN") + " LIMIT 5",
        pairs(CLOSE) + " ORDER BY a.id LIMIT 5",
        pairs(CLOSE) + " ORDER BY b.id DESC LIMIT 5",
        f"SELECT id FROM a WHERE id < 3 AND EXISTS (SELECT FROM b WHERE {CLOSE})",
        f"SELECT id FROM a WHERE id < 3 AND NOT EXISTS (SELECT FROM b WHERE {CLOSE})",
        f"SELECT id FROM a WHERE id < 2000 AND x > '' AND EXISTS (SELECT FROM b WHERE {SCORE} > 0)",
        f"SELECT EXISTS (SELECT FROM a JOIN b ON {CLOSE})",
    ],
)
def test_early_end_reads_little_of_either_side(db, query):
    create(db)
    assert fuzzy_joins(db, query)
    assert rows_read(db, query) < ROWS / 5


def test_first_rows_by_a_trigram_index(db):
    create(db)
    db.execute("CREATE INDEX ON b USING gin (x gin_trgm_ops)")
    db.execute("SET pg_trgm.similarity_threshold = 0.9")
    # So that a search seems too costly to try, however busy the machine is.
    db.execute("SET cpu_tuple_cost = 1")
    query = "SELECT a.id FROM a JOIN b ON a.x % b.x ORDER BY a.id LIMIT 20"
    check(db, query)
    assert rows_read(db, query) < ROWS / 5


def test_best_matches_of_the_first_rows(db):
    create(db)
    query = best() + " ORDER BY a.id LIMIT 4"
    [node] = check(db, query)
    assert node["Plans"][0]["Actual Rows"] <= 3


@pytest.mark.parametrize("near", [NEAR, "a.tags && b.tags"])
def test_index_on_a_condition_does_the_work(db, near):
    """A search would be offered thousands of candidates for each row."""
    create(db, 3000)
    db.execute("CREATE INDEX ON b USING gin (tags)")
    [node] = check(db, best(where=near))
    assert rows_given_to_loop(node) > 2500


def test_index_on_a_third_table_is_not_buried(db):
    create(db, 300)
    db.execute(TABLE.format(table="c", rows=ROWS, seed=3))
    query = f"""SELECT a.id, b.id FROM a JOIN (b JOIN c ON b.tags = c.tags)
                ON {NEAR} AND jaro_winkler(a.x, c.x) > 0.6"""
    assert check_rows(db, query)
    assert not [node for node in fuzzy_joins(db, query) if "Pair Filter" in node]


def test_loop_that_would_lose_to_a_hash_join_is_no_yardstick(db):
    create(db, 3000)
    db.execute("CREATE INDEX ON b (zip)")
    [node] = fuzzy_joins(db, pairs(f"{CLOSE} AND a.zip = b.zip AND a.x <> b.x"))
    assert len(node["Plans"]) == 2


def test_search_takes_over_from_an_index_that_helps_little(db):
    create(db, 200)
    query = pairs(f"{SCORE} >= 0.99 AND b.id > a.id", "LEFT JOIN")
    [node] = check(db, query)
    assert 0 < rows_given_to_loop(node) < 100
    assert node["Pairs Scored"] > 0


def test_cutoff_on_another_score_is_what_is_searched_for(db):
    create(db, 30)
    [node] = check(db, best(where="jaro_winkler(reverse(a.x), reverse(b.x)) >= 0.99"))
    assert "reverse" in node["Measure"]


def test_exists_with_a_rare_condition_ends_in_a_loop(db):
    create(db, 1100)
    db.execute("DELETE FROM b WHERE id > 2000; DROP INDEX b_id_idx")
    query = f"SELECT id FROM a WHERE EXISTS (SELECT FROM b WHERE {SCORE} > 0 AND a.id + b.id = 900)"
    [node] = check(db, query)
    assert node["Searches"] <= 5


@pytest.mark.parametrize("join_mem", ["64kB", "1GB"])
@pytest.mark.parametrize(
    "query",
    [
        pairs(f"{SCORE} >= 0.99"),
        pairs(f"{SCORE} >= 0.99", "LEFT JOIN"),
        f"SELECT id FROM a WHERE EXISTS (SELECT FROM b WHERE {SCORE} >= 0.99)",
        f"SELECT id FROM a WHERE NOT EXISTS (SELECT FROM b WHERE {SCORE} >= 0.99)",
        best(where=f"{SCORE} >= 0.99", join="LEFT JOIN"),
    ],
)
def test_rows_keep_the_outer_order_without_a_sort(db, query, join_mem):
    create(db, 400)
    db.execute("DELETE FROM b WHERE id > 2000")
    ordered = f"{query} ORDER BY a.id DESC LIMIT 100"
    with setting(db, "pg_kernels.enable_join", "off"):
        expected = [row[0] for row in db.execute(ordered)]
    db.execute(f"SET pg_kernels.join_mem = '{join_mem}'")
    [([explained],)] = db.execute(f"EXPLAIN (ANALYZE, FORMAT JSON) {ordered}")
    [node] = explained["Plan"]["Plans"]
    assert node["Custom Plan Provider"] == "Fuzzy Join" and node["Searches"] > 0
    assert [row[0] for row in db.execute(ordered)] == expected


def test_side_called_tiny_gets_the_node_under_a_limit_and_beside_an_index(db):
    create(db)
    db.execute("CREATE INDEX ON b USING fuzzy (x)")
    db.execute("UPDATE pg_class SET reltuples = 1 WHERE oid = 'a'::regclass")
    for query in (pairs(f"{SCORE} >= 0.999"), best()):
        for tail in ("", " ORDER BY a.id LIMIT 1000000"):
            [node] = fuzzy_joins(db, query + tail, "ANALYZE")
            assert node["Searches"] > 0


def nested(depth):
    source = "t"
    for level in range(depth, 0, -1):
        source = f"""t AS t{level - 1}, LATERAL (
            SELECT t{level}.id FROM {source.replace("t", f"t AS t{level}", source == "t")}
            ORDER BY t{level - 1}.s <~> t{level}.s, t{level}.id LIMIT 1) AS m{level}"""
    return f"SELECT t0.id, m1.id FROM {source}"


def test_nested_subqueries_are_not_planned_ever_more_often(db):
    assert check_rows(db, nested(4))
    db.execute(
        """CREATE TEMP SEQUENCE plans;
           CREATE FUNCTION pg_temp.planned() RETURNS int IMMUTABLE LANGUAGE plpgsql
           AS $$ BEGIN RETURN nextval('plans') * 0; END $$"""
    )
    query = nested(14).replace("SELECT t14.id", "SELECT t14.id + pg_temp.planned() AS id")
    assert len(fuzzy_joins(db, query, "COSTS OFF")) >= 14
    assert db.execute("SELECT last_value FROM plans").fetchall()[0][0] < 50

"""Cursors, rescans, odd rows, and the join's own memory."""

import psycopg
import pytest

from test.engine.observe import scalar
from test.join.compare import check, check_rows, fuzzy_joins, rows_of, setting
from test.join.test_forms import CLOSE, PLANNED, SCORE, best, pairs

TREES = "FROM p {} t ON jaro_winkler(p.s, t.s) >= 0.9 {}"
MATCHES = [(1, 1), (1, 2), (1, 3), (2, 5)]


@pytest.mark.parametrize(
    ("join", "tail", "expected"),
    [
        ("JOIN", "", MATCHES),
        ("LEFT JOIN", "AND t.tag = 1", [(1, None), (2, 5), (3, None), (4, None)]),
        ("LEFT JOIN", "WHERE coalesce(t.tag, 1) = 1", [(2, 5), (3, None), (4, None)]),
    ],
)
def test_on_and_where(db, join, tail, expected):
    query = f"SELECT p.id, t.id {TREES.format(join, tail)} ORDER BY 1, 2"
    assert fuzzy_joins(db, query)
    assert db.execute(query).fetchall() == expected


def test_null_scores_come_first_by_default(db):
    query = """SELECT p.id, m.id FROM p, LATERAL (
                   SELECT id FROM t ORDER BY jaro_winkler(p.s, t.s) DESC, id LIMIT 1) AS m
               ORDER BY 1"""
    assert fuzzy_joins(db, query)
    assert db.execute(query).fetchall() == [(1, 6), (2, 6), (3, 6), (4, 1)]


@pytest.mark.parametrize("kind", ["SCROLL CURSOR", "SCROLL CURSOR WITH HOLD"])
def test_cursor_goes_backwards_and_past_the_end(db, kind):
    query = pairs(CLOSE, "LEFT JOIN")
    with db.transaction():
        assert fuzzy_joins(db, f"DECLARE c {kind} FOR {query}")
        db.execute(f"DECLARE c {kind} FOR {query}")
        rows = db.execute("FETCH 5 c").fetchall() + db.execute("FETCH ALL c").fetchall()
        assert db.execute("FETCH ALL c").fetchall() == []
        assert db.execute("FETCH BACKWARD ALL c").fetchall() == rows[::-1]
    if "HOLD" in kind:
        assert db.execute("FETCH ALL c").fetchall() == rows
    assert sorted(map(repr, rows)) == sorted(rows_of(db, query).elements())


def test_plpgsql_loop(db):
    db.execute(
        f"""CREATE FUNCTION pg_temp.counts() RETURNS SETOF bigint LANGUAGE plpgsql AS $$ BEGIN
                FOR percent IN 80..100 LOOP
                    RETURN QUERY SELECT count(*) FROM a JOIN b ON {SCORE} >= percent / 100.0;
                END LOOP;
            END $$"""
    )
    expected = f"""SELECT count(*) FILTER (WHERE score >= percent / 100.0)
                   FROM generate_series(80, 100) AS percent,
                        (SELECT {SCORE} AS score FROM a, b) AS s
                   GROUP BY percent ORDER BY percent"""
    assert db.execute("SELECT pg_temp.counts()").fetchall() == db.execute(expected).fetchall()
    assert scalar(db, "SELECT total_ms FROM pg_kernels_last_call()") > 0


def for_each_n(total, on):
    return f"SELECT n, (SELECT {total} FROM a JOIN b ON {on}) FROM generate_series(1, 5) AS n"


@pytest.mark.parametrize(
    "on",
    [
        f"{CLOSE} AND a.zip = n",
        f"{CLOSE} AND b.zip = n",
        f"{CLOSE} AND (a.id + b.id) % 5 = n",
        f"{SCORE} >= 1 - n / 20.0",
        "jaro_winkler(a.x, b.x, n / 20.0) >= 0.9",
        "jaro_winkler(left(a.x, n), left(b.x, 7 - n)) >= 0.9",
    ],
)
def test_rescan_with_a_changed_parameter(db, on):
    [node] = check(db, for_each_n("sum(a.id * b.id)", on))
    assert node["Actual Loops"] == 5


def test_rescan_keeps_the_side_that_has_not_changed(db):
    [node] = check(db, for_each_n("sum(a.id * b.id)", f"{CLOSE} AND b.zip <> n"))
    loops = {child["Relation Name"]: child["Actual Loops"] for child in node["Plans"]}
    assert loops == {"a": 1, "b": 5}


def test_rescan_with_the_same_parameters_does_not_search_again(db):
    db.execute("SET enable_material = off")
    [node] = check(db, f"SELECT * FROM p LEFT JOIN ({pairs(CLOSE)}) AS q ON p.id > 0")
    assert (node["Actual Loops"], node["Searches"]) == (4, 1)
    [node] = check(db, for_each_n("sum(a.id * b.id * n)", CLOSE))
    assert (node["Actual Loops"], node["Searches"]) == (5, 1)


def test_rescan_draws_random_numbers_again(db):
    query = for_each_n("sum(a.id * b.id) + 0 * n", f"{CLOSE} AND a.id * random() < 30")
    assert fuzzy_joins(db, query)
    assert len({total for _, total in db.execute(query)}) == 5


def test_rescan_in_the_middle_of_a_search(db):
    query = f"""SELECT n, (SELECT 1 FROM a JOIN b ON {CLOSE} AND b.zip = n LIMIT 1)
                FROM generate_series(7, 1, -1) AS n"""
    check(db, query)


@pytest.mark.parametrize(
    "form", ["inner", "left", "right", "exists", "not exists", "best", "ties", "nulls first"]
)
def test_join_larger_than_join_mem(db, form):
    db.execute(
        """CREATE TEMP TABLE a AS SELECT * FROM names(900, 3) UNION ALL SELECT * FROM joins.a;
           CREATE TEMP TABLE b AS SELECT * FROM names(1300, 4) UNION ALL SELECT 0, 'quuz', 0, NULL;
           UPDATE b SET id = -id WHERE id % 3 = 0; ANALYZE a, b;
           SET pg_kernels.join_mem = '64kB'"""
    )
    [node] = check(db, PLANNED[form].replace("0.9", "0.97"))
    assert node["Passes"] > 3
    assert node["Memory Usage"] <= 64


def test_spilling_obeys_temp_file_limit(db):
    db.execute("SET pg_kernels.join_mem = '64kB'; SET temp_file_limit = '16kB'")
    db.execute("CREATE TEMP TABLE many AS SELECT * FROM names(9000, 1)")
    with pytest.raises(psycopg.errors.ConfigurationLimitExceeded):
        db.execute(pairs(CLOSE, a="many AS a", b="many AS b"))


def test_limit_reads_little_of_the_larger_side(db):
    db.execute("CREATE TEMP TABLE many AS SELECT * FROM names(100000, 1); ANALYZE many")
    for join in ("JOIN", "LEFT JOIN", "RIGHT JOIN"):
        [node] = fuzzy_joins(db, pairs(CLOSE, join, b="many AS b") + " LIMIT 10", "ANALYZE")
        outer, inner = node["Plans"]
        assert (inner["Relation Name"], node["Actual Rows"]) == ("a", 10)
        assert outer["Actual Rows"] < 1000


def test_values_of_every_layout_pass_through(db):
    db.execute(
        """CREATE TEMP TABLE wide AS
           SELECT id, repeat(x, 1 + id % 3 * 150) AS x, id::name AS fixed, md5(x)::uuid,
                  id / 7.0 AS n, ARRAY[born],
                  (SELECT string_agg(md5(x || i), '') FROM generate_series(1, 300) AS i)
           FROM a WHERE id < 40"""
    )
    source = "(SELECT *, array_append(ARRAY[id], 1), wide FROM wide OFFSET 0)"
    check(db, f"SELECT * FROM {source} AS a LEFT JOIN {source} AS b ON {CLOSE}")


@pytest.fixture
def long_texts(db):
    """Row 0 is over the limit, in a zip of its own. Row -1 has more bytes than that, but is not."""
    for table in "ab":
        db.execute(
            f"""CREATE TEMP TABLE {table} AS TABLE joins.{table} LIMIT 20;
                INSERT INTO {table} VALUES (0, repeat('a', 65536), ascii('{table}')),
                                           (-1, 'ann lee' || repeat('語', 22000), 1);
                SET enable_hashjoin = off; SET enable_mergejoin = off"""
        )


@pytest.mark.parametrize("apart", ["a.zip = b.zip", "abs(a.zip - b.zip) = 0"])
def test_text_that_is_too_long_fails_only_in_a_pair(db, long_texts, apart):
    check(db, pairs(f"{apart} AND {SCORE} > 0.5"))
    check(db, best(where=apart))
    for query in (pairs(CLOSE), best()):
        with pytest.raises(psycopg.errors.ProgramLimitExceeded, match="65535"):
            db.execute(query)


def test_hidden_rows_are_not_scored(db, long_texts):
    with db.transaction(force_rollback=True):
        db.execute(
            """CREATE ROLE clerk; GRANT SELECT ON a TO clerk;
               ALTER TABLE a ENABLE ROW LEVEL SECURITY;
               CREATE POLICY some_rows ON a USING (id > 0);
               CREATE TEMP VIEW shown WITH (security_barrier) AS SELECT * FROM b WHERE id > 0;
               GRANT SELECT ON shown TO clerk; GRANT SELECT (id) ON b TO clerk; SET ROLE clerk"""
        )
        check(db, pairs(CLOSE, b="shown AS b"))
        check(db, best(b="shown AS b"))
        check(db, best(b="a AS b"))
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            db.execute(best())


def test_needs_the_right_to_call_the_function(db):
    with db.transaction(force_rollback=True):
        db.execute(
            """CREATE ROLE clerk; GRANT USAGE ON SCHEMA joins TO clerk;
               GRANT SELECT ON a, b TO clerk;
               REVOKE EXECUTE ON FUNCTION jaro_winkler(text, text, float8, text) FROM PUBLIC;
               SET ROLE clerk"""
        )
        with pytest.raises(psycopg.errors.InsufficientPrivilege, match="jaro_winkler"):
            db.execute(pairs(CLOSE))


def test_empty_side_spares_the_other_its_errors(db):
    none = "(SELECT * FROM b WHERE id < 0) AS b"
    check(
        db, f"SELECT a.id FROM a LEFT JOIN {none} ON jaro_winkler((1 / (a.id - 1))::text, b.x) > 0"
    )


def test_in_parallel_plans(db):
    forced = "debug_parallel_query" if db.info.server_version >= 160000 else "force_parallel_mode"
    db.execute(
        f"""SET {forced} = on; SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0;
            SET min_parallel_table_scan_size = 0"""
    )
    for query in (pairs(CLOSE), best()):
        [node] = check(db, query)
        assert "'Parallel Aware': True" in str(node["Plans"])


def test_with_jit(db):
    db.execute("SET jit = on; SET jit_above_cost = 0")
    check(db, pairs(f"{CLOSE} AND a.zip < b.zip", "LEFT JOIN"))
    check(db, PLANNED["ties of two keys"])


def test_error_in_a_condition_leaves_the_connection_usable(db):
    with pytest.raises(psycopg.errors.DivisionByZero):
        db.execute(pairs(f"{CLOSE} AND 1 / (a.zip - b.zip) > 0"))
    assert check_rows(db, pairs(CLOSE))
    assert not db.execute("TABLE pg_kernels_activity").fetchall()


def test_explain_shows_the_search(db, device):
    db.execute("SET enable_nestloop = off")  # Or the clock decides how many rows are searched.
    query = best(
        "score DESC NULLS LAST, b.id LIMIT 3", f"{CLOSE} AND a.zip = b.zip AND a.id <> b.id"
    )
    [node] = check(db, query)
    assert node["Measure"].startswith("jaro_winkler(a.x, b.x, ")
    assert "(a.id <> b.id)" in node["Pair Filter"]
    assert node["Tie Breakers"] == "b.id"
    assert node["Cutoff"] == ["score >= '0.9'::double precision"]
    assert (node["Best"], node["Blocks"]) == ("3", ["a.zip = b.zip"])
    assert node["Actual Rows"] / 3 <= node["Pairs Scored"] < 122 * 171
    assert node["Kernel Time"] > 0
    assert node["Device"] == scalar(db, "SELECT device FROM pg_kernels_last_call()")
    assert device in ("auto", node["Device"])
    with setting(db, "pg_kernels.enable_join", "off"):
        assert not fuzzy_joins(db, query)


def test_explain_names_the_columns_of_an_enclosing_query(db):
    inner = best("score DESC NULLS LAST LIMIT 1", f"{CLOSE} AND a.id + b.id <> p.id")
    [node] = check(db, f"SELECT * FROM p, LATERAL ({inner} OFFSET 0) AS found")
    assert node["Pair Filter"] == "((a.id + b.id) <> p.id)"

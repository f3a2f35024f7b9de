"""An expression's error is raised only if its row is needed."""

import psycopg
import pytest

from test.join.compare import check, fuzzy_joins
from test.join.test_forms import CLOSE, best, pairs

# The rows of kind 9, which no row of `a` has, hold no number.
TABLES = """
CREATE TEMP TABLE a AS SELECT id, x, id % 3 AS kind, 1950 + id % 4 AS year FROM joins.a;
CREATE TEMP TABLE b AS
SELECT id, x, kind, CASE kind WHEN 9 THEN 'n/a' ELSE (1950 + id % 4)::text END AS born
FROM joins.b, LATERAL (SELECT CASE WHEN id % 5 = 0 THEN 9 ELSE id % 3 END) AS k (kind);
ANALYZE a, b;
CREATE TEMP VIEW parsed AS SELECT id, x, kind, born::int FROM b;
CREATE DOMAIN pg_temp.digits AS text CHECK (VALUE ~ '^[0-9]+$');
CREATE FUNCTION pg_temp.by_plpgsql(text) RETURNS int IMMUTABLE LANGUAGE plpgsql
AS $$ BEGIN IF $1 = 'n/a' THEN RAISE 'not a year: %', $1; END IF; RETURN $1; END $$;
CREATE FUNCTION pg_temp.by_sql(text) RETURNS int IMMUTABLE LANGUAGE sql
AS 'SELECT max(t::int) FROM unnest(ARRAY[$1]) AS t';
"""
YEARS = [
    "b.born::int",
    "b.born::pg_temp.digits::int",
    "pg_temp.by_plpgsql(b.born)",
    "pg_temp.by_sql(b.born)",
]
FORMS = {
    "tie-breaker": best("score DESC, {year}, b.id LIMIT 2", "{same}"),
    "condition": best(where="{same} AND {year} > 1950"),
    "subquery": best(where="{same} AND {year} IN (SELECT 1950 + id FROM t WHERE id <> b.id)"),
    "key": best(where="{same} AND a.year = {year}"),
    "text": best(where="{same}").replace("b.x", "b.x || {year}"),
    "text of a join": pairs("{same} AND jaro_winkler(a.x, b.x || {year}) > 0.8"),
    "preserved side": pairs("{same} AND {year} > 1950 AND " + CLOSE, "RIGHT JOIN"),
}


@pytest.fixture
def db(db):
    db.execute(TABLES)
    return db


@pytest.mark.parametrize("year", YEARS)
@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_row_that_fails_is_an_error_only_in_a_pair(db, form, year):
    db.execute("SET enable_hashjoin = off; SET enable_mergejoin = off")
    for same in ("a.kind = b.kind", "a.kind >= b.kind"):
        query = form.format(same=same, year=year)
        check(db, query)
    db.execute("UPDATE a SET kind = 9 WHERE id < 30")
    assert fuzzy_joins(db, query)
    with pytest.raises(psycopg.DatabaseError, match="n/a|digits"):
        db.execute(query)


def test_cheap_condition_fails_before_the_cutoff_as_in_a_nested_loop(db):
    db.execute("UPDATE b SET x = 'zzzzzz' WHERE kind = 9")
    query = best(where=f"{CLOSE} AND b.born::int > 1950")
    for is_enabled in ("off", "on"):
        db.execute(f"SET pg_kernels.enable_join = {is_enabled}")
        with pytest.raises(psycopg.errors.InvalidTextRepresentation):
            db.execute(query)
    check(db, best(where=f"{CLOSE} AND pg_temp.by_plpgsql(b.born) > 1950"))


def test_column_of_a_view(db):
    query = best("score DESC, b.born, b.id LIMIT 2", "a.kind = b.kind", b="parsed AS b")
    check(db, query)
    with db.transaction(force_rollback=True):
        db.execute("CREATE ROLE reader; GRANT SELECT ON a, b TO reader; SET ROLE reader")
        with pytest.raises(psycopg.errors.InsufficientPrivilege, match="parsed"):
            db.execute(query.replace("jaro_winkler", "public.jaro_winkler"))


def test_costly_condition_is_tested_after_the_cutoff(db):
    year = "pg_temp.by_plpgsql(CASE WHEN a.x = b.x THEN '1' ELSE 'n/a' END)"
    few = "(SELECT * FROM {0} WHERE id BETWEEN 1 AND 7) AS {0}"
    on = f"jaro_winkler(a.x, b.x) >= 1 AND {year} > 0"
    check(db, pairs(on, a=few.format("a"), b=few.format("a").replace("AS a", "AS b")))


def test_in_a_parallel_plan(db):
    with db.transaction(force_rollback=True):
        db.execute(
            """CREATE TABLE joins.years AS TABLE b; CREATE TABLE joins.kinds AS TABLE a;
               SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0;
               SET min_parallel_table_scan_size = 0"""
        )
        query = FORMS["condition"].format(same="a.kind = b.kind", year=YEARS[0])
        [node] = check(
            db, query.replace("FROM a", "FROM kinds a").replace("FROM b", "FROM years b")
        )
        assert "'Parallel Aware': True" in str(node["Plans"])


def test_cancel_is_not_taken_for_a_failing_row(db):
    db.execute(
        """CREATE FUNCTION pg_temp.slow(text) RETURNS text IMMUTABLE LANGUAGE plpgsql
           AS 'BEGIN PERFORM pg_sleep(0.1); RETURN $1; END'; SET statement_timeout = 50"""
    )
    with pytest.raises(psycopg.errors.QueryCanceled):
        db.execute(best(where="a.kind = b.kind").replace("b.x", "pg_temp.slow(b.x)"))
    assert db.execute("SELECT 1").fetchall() == [(1,)]


@pytest.mark.parametrize(
    "condition",
    [
        "CASE WHEN a.id >= 0 THEN {f} >= 0.9 ELSE {f} >= {bad} END",
        "CASE WHEN a.id >= 0 THEN {f} >= 0.9 ELSE {f} >= a.kind + {bad} END",
        "CASE WHEN a.id >= 0 THEN {f} >= 0.9 ELSE a.year > {bad} AND a.x <#> b.x < 2 END",
    ],
)
def test_a_function_that_fails_on_no_row_leaves_nothing_behind(db, condition):
    db.execute("ALTER FUNCTION pg_temp.by_plpgsql STABLE")
    notices = []
    db.add_notice_handler(lambda notice: notices.append(notice.message_primary))
    bad = "pg_temp.by_plpgsql('n/a')"
    check(db, pairs(condition.format(f="jaro_winkler_similarity(a.x, b.x)", bad=bad)))
    assert notices == []

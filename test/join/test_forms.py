"""Each way to write a join is planned as one search, and gives the nested loop's rows."""

import psycopg
import pytest

from test.engine.observe import scalar
from test.join.compare import check, check_rows, fuzzy_joins, setting
from test.optional import skip_without_extension

SCORE = "jaro_winkler(a.x, b.x)"
CLOSE = f"{SCORE} >= 0.9"


def pairs(on, join="JOIN", a="a", b="b"):
    return f"SELECT a.id, b.id, {SCORE} FROM {a} {join} {b} ON {on}"


def best(tail="score DESC NULLS LAST, b.id LIMIT 2", where="true", join="JOIN", on="true", b="b"):
    return f"""SELECT a.id, m.* FROM a {join} LATERAL (
                   SELECT b.id, {SCORE} AS score FROM {b} WHERE {where} ORDER BY {tail}
               ) AS m ON {on}"""


PLANNED = {
    "inner": pairs(CLOSE),
    "left": pairs(CLOSE, "LEFT JOIN"),
    "right": pairs(CLOSE, "RIGHT JOIN"),
    "comma": f"SELECT * FROM a, b WHERE {CLOSE}",
    "exists": f"SELECT * FROM a WHERE EXISTS (SELECT FROM b WHERE {CLOSE})",
    "not exists": f"SELECT * FROM a WHERE NOT EXISTS (SELECT FROM b WHERE {CLOSE})",
    "left, is null": pairs(CLOSE, "LEFT JOIN") + " WHERE b.id IS NULL",
    "self": pairs(f"{CLOSE} AND a.id < b.id", b="a AS b"),
    "greater": pairs(f"{SCORE} > jaro_winkler('ann lee', 'anna lee')"),
    "bound first": pairs(f"0.9 <= {SCORE}"),
    "less": pairs(f"0.9::real < {SCORE}"),
    "between": pairs(f"{SCORE} BETWEEN 0.9 AND 0.95"),
    "swapped": pairs("jaro_winkler(b.x, a.x) >= 0.9"),
    "options": pairs("jaro_winkler(a.x, b.x, variant => 'textbook', prefix_weight => 0.2) > 0.6"),
    "similarity": pairs("jaro_winkler_similarity(a.x, b.x) >= 0.9"),
    "jaro": pairs("jaro_similarity(a.x, b.x) >= 0.9"),
    "expressions": pairs("jaro_winkler(upper(a.x), upper(b.x) || b.zip) >= 0.9"),
    "varchar": pairs(CLOSE, b="(SELECT id, x::varchar(9) FROM b OFFSET 0) AS b"),
    "named outside": f"SELECT * FROM (SELECT a.id, {SCORE} AS s FROM a, b) AS v WHERE s >= 0.9",
    "named beside": f"SELECT * FROM a, b, LATERAL (SELECT {SCORE} AS s) AS v WHERE s >= 0.9",
    "cutoff by subquery": pairs(f"{SCORE} >= (SELECT max(zip) / 10.0 FROM a)"),
    "with": f"WITH b AS MATERIALIZED (SELECT * FROM b) {pairs(CLOSE)}",
    "unnest": pairs(CLOSE, a="unnest('{ann li,jon smith}'::text[]) WITH ORDINALITY AS a (x, id)"),
    "other join": pairs(
        CLOSE, b="(SELECT b.id, t.s || b.x AS x FROM b JOIN t USING (id)) AS b"
    ).replace("0.9", "0.5"),
    "second measure": pairs(f"{CLOSE} AND jaro_similarity(a.born::text, b.born::text) >= 0.9"),
    "inequality": pairs(f"{CLOSE} AND a.born <= b.born", "LEFT JOIN"),
    "gated": pairs(CLOSE) + " WHERE now() > '2000-01-01'",
    "gated left": pairs(CLOSE, "LEFT JOIN") + " WHERE current_user IS NOT NULL",
    "gated best": best(on="m.id > a.id") + " WHERE now() > '2000-01-01'",
    "best": best(),
    "best, left": best(where=CLOSE, join="LEFT JOIN"),
    "nulls first": best("score DESC, b.id LIMIT 20"),
    "ties": best("score DESC NULLS LAST FETCH FIRST 2 ROWS WITH TIES"),
    "ties of two keys": best("score DESC NULLS LAST, b.zip FETCH FIRST 2 ROWS WITH TIES"),
    "tie broken by both": best("score DESC NULLS LAST, abs(a.born - b.born), b.id DESC LIMIT 2"),
    "offset": best("score DESC NULLS LAST, b.id LIMIT 2 OFFSET 3"),
    "limit all": best("score DESC LIMIT ALL", CLOSE),
    "huge limit": best("score DESC LIMIT 9223372036854775807 OFFSET 0", CLOSE),
    "not itself": best(where="b.id <> a.id", b="a AS b"),
    "rare condition": best(where="b.born = a.born + 1 OR b.id = a.id"),
    "subquery condition": best(where="NOT EXISTS (SELECT FROM t WHERE t.id IN (a.zip, b.zip))"),
    "filtered after": best("score DESC, b.id LIMIT 17", on="m.score >= 0.9"),
    "whole row": best().replace("m.*", "m, row_to_json(m)::text"),
    "named inside": f"""SELECT a.id, m.* FROM a, LATERAL (
        SELECT * FROM (SELECT b.id, {SCORE} AS score FROM b WHERE b.zip > 1) AS s
        WHERE score >= 0.9 ORDER BY score DESC, id LIMIT 2) AS m""",
    "in a subquery": f"""SELECT n, (SELECT sum(score::numeric) FROM ({best(where="b.zip = n")}) q)
                         FROM generate_series(1, 3) AS n""",
}


@pytest.mark.parametrize("query", PLANNED.values(), ids=PLANNED)
def test_form_is_planned(db, query):
    check(db, query)


@pytest.mark.parametrize("query", [pairs(CLOSE), best()], ids=["pairs", "best"])
def test_first_statement_of_a_connection(connect, query):
    assert fuzzy_joins(connect(), query)


def test_views_functions_and_partitions(connect, db):
    with db.transaction(force_rollback=True):
        db.execute(
            f"""CREATE VIEW scored AS SELECT a.id, {SCORE} AS score FROM a, b;
                CREATE FUNCTION alike(a text, b text) RETURNS boolean IMMUTABLE
                    RETURN jaro_winkler(a, b) >= 0.9;
                CREATE FUNCTION nearest(name text) RETURNS SETOF b STABLE LANGUAGE sql AS
                    'SELECT * FROM b ORDER BY jaro_winkler(name, x) DESC NULLS LAST, id LIMIT 2';
                CREATE TABLE parts (LIKE b) PARTITION BY LIST (zip);
                CREATE TABLE low PARTITION OF parts FOR VALUES IN (1, 2);
                CREATE TABLE high (born date, zip int, x text, id int);
                ALTER TABLE parts ATTACH PARTITION high DEFAULT;
                INSERT INTO parts SELECT * FROM b; ANALYZE parts"""
        )
        check(db, "SELECT * FROM scored WHERE score >= 0.9")
        check(db, pairs("alike(a.x, b.x)"))
        check(db, "SELECT a.id, m.id FROM a, nearest(a.x) AS m")
        check(db, pairs(CLOSE, b="parts AS b"))
        check(db, best(b="parts AS b"))
        db.execute("SET LOCAL enable_partitionwise_join = on")
        check(db, pairs(f"{CLOSE} AND a.zip = b.zip", a="parts AS a", b="parts AS b"), joins=2)


def import_as_foreign(db, cluster):
    """The schema `far` gets the shared tables, through the server `itself`."""
    skip_without_extension(db, "postgres_fdw")
    db.execute(
        f"""CREATE EXTENSION postgres_fdw; CREATE SCHEMA far;
            CREATE SERVER itself FOREIGN DATA WRAPPER postgres_fdw
                OPTIONS (host '{cluster.socket_dir}', dbname 'postgres');
            CREATE USER MAPPING FOR CURRENT_USER SERVER itself;
            IMPORT FOREIGN SCHEMA joins FROM SERVER itself INTO far"""
    )


def test_foreign_tables(db, cluster):
    with db.transaction(force_rollback=True):
        import_as_foreign(db, cluster)
        check(db, pairs(CLOSE, a="far.a", b="far.b"))
        check(db, best(b="far.b"))


@pytest.mark.parametrize(
    "key",
    [
        "{}.zip",
        "{}.zip::numeric",
        "{}.zip::text",
        "ARRAY[{}.zip]",
        "{}.zip * interval '1 hour'",
        "md5({}.zip::text)::uuid",
        "to_jsonb({}.zip)",
    ],
)
@pytest.mark.parametrize("form", ["pairs", "best"])
def test_equalities_become_blocks(db, key, form):
    equal = f"{key.format('a')} = {key.format('b')} AND b.id::bigint % 2 = a.id % 2"
    query = pairs(f"{equal} AND {CLOSE}") if form == "pairs" else best(where=equal)
    db.execute("SET enable_hashjoin = off; SET enable_mergejoin = off")
    [node] = check(db, query)
    assert len(node["Blocks"]) == 2


def test_keys_whose_hashes_collide(db):
    [(one, other)] = db.execute(
        """SELECT min(i), max(i) FROM generate_series(1, 300000) AS i
           GROUP BY hashint4(i) HAVING count(*) = 2 LIMIT 1"""
    )
    db.execute(
        f"""CREATE TEMP TABLE c AS
            SELECT id, 'ann' || id % 2 AS x, CASE WHEN id < 40 THEN {one} ELSE {other} END AS zip
            FROM generate_series(1, 50) AS id;
            CREATE TEMP VIEW a AS SELECT * FROM c WHERE id > 30;
            CREATE TEMP VIEW b AS SELECT * FROM c WHERE id NOT BETWEEN 40 AND 48;
            SET enable_hashjoin = off; SET enable_mergejoin = off"""
    )
    check(db, best("score DESC, b.id LIMIT 1", "a.zip = b.zip"))
    check(db, f"SELECT * FROM a WHERE EXISTS (SELECT FROM b WHERE a.zip = b.zip AND {CLOSE})")


@pytest.mark.parametrize("form", ["pairs", "best"])
def test_parameters_in_a_generic_plan(db, form):
    score = "jaro_winkler(a.x, b.x, $2, $3)"
    query = pairs(f"{score} >= $1") + " WHERE $4 IS DISTINCT FROM 0"
    if form == "best":
        query = best("score DESC, b.id LIMIT $4", on="m.score >= $1").replace(SCORE, score)
    db.execute("SET plan_cache_mode = force_generic_plan")
    db.execute(f"PREPARE planned (float8, float8, text, int) AS {query}")
    db.execute(f"PREPARE nested (float8, float8, text, int) AS {query}")
    with setting(db, "pg_kernels.enable_join", "off"):
        assert not fuzzy_joins(db, "EXECUTE nested (0, 0, 'standard', 0)")
    counts = []
    for arguments in [
        "0.9, 0.1, 'standard', 20",
        "0.7, 0.25, 'textbook', 18",
        "-1, 0, 'standard', NULL",
        *(f"{cutoff}, 0.1, 'standard', 20" for cutoff in ("2", "'NaN'", "NULL")),
        "0.9, NULL, 'standard', 20",
        "0.9, 0.1, 'standard', 0",
    ]:
        assert fuzzy_joins(db, f"EXECUTE planned ({arguments})")
        found, expected = (
            sorted(db.execute(f"EXECUTE {name} ({arguments})")) for name in ("planned", "nested")
        )
        assert found == expected
        counts.append(len(found))
    texts = scalar(db, "SELECT (SELECT count(x) FROM a) * (SELECT count(x) FROM b)")
    assert all(counts[:2]) and counts[2:] == [texts, 0, 0, 0, 0, 0]
    with pytest.raises(psycopg.errors.InvalidParameterValue, match="prefix_weight"):
        db.execute("EXECUTE planned (0.9, 0.3, 'standard', 20)")


def test_null_option_makes_every_score_null(db):
    check(db, best().replace(SCORE, "jaro_winkler(a.x, b.x, (SELECT NULL::float8))"))


@pytest.mark.parametrize("clause", ["LIMIT", "OFFSET"])
def test_negative_count(db, clause):
    query = best(f"score DESC {'LIMIT 1' * (clause == 'OFFSET')} {clause} -1")
    assert fuzzy_joins(db, query)
    with pytest.raises(psycopg.errors.DataError, match=f"{clause} must not be negative"):
        db.execute(query)


LEFT_ALONE = {
    "most pairs": pairs(f"{CLOSE} OR a.id < b.id"),
    "volatile": pairs("jaro_winkler(a.x || left('x', (random() - 1)::int * 0), b.x) >= 0.9"),
    "options differ": pairs("jaro_winkler(a.x, b.x, a.zip / 40.0) >= 0.9"),
    "same table": pairs("jaro_winkler(a.x || b.x, b.x) >= 0.7"),
    "FULL JOIN": pairs(f"{CLOSE} AND a.id = b.id", "FULL JOIN"),
    "no cutoff": pairs("true"),
    "no LIMIT 1": f"SELECT (SELECT {SCORE} FROM b WHERE id = 1 ORDER BY 1 DESC) FROM a",
    "not be needed": f"""SELECT coalesce(id, (SELECT id FROM b ORDER BY {SCORE} DESC LIMIT 1))
                         FROM a""",
    "neither": best("score, b.id LIMIT 1"),
    "no LIMIT": best("score DESC", CLOSE),
    "LIMIT differs": best("score DESC, b.id LIMIT a.zip"),
    "groups": best().replace("SELECT b.id", "SELECT DISTINCT b.id"),
    "FROM reads the outer row": best(b="b JOIN t ON t.id = a.zip"),
}


@pytest.mark.parametrize(("reason", "query"), LEFT_ALONE.items(), ids=LEFT_ALONE)
def test_other_forms_are_left_alone_with_a_reason(db, reason, query):
    assert check_rows(db, query)
    said = []
    db.add_notice_handler(lambda notice: said.append(notice.message_primary))
    db.execute("SET client_min_messages = debug1")
    assert not fuzzy_joins(db, query)
    [message] = {message for message in said if "Fuzzy Join" in message}
    assert reason in message


@pytest.mark.parametrize("query", [pairs(CLOSE), best(), "SELECT * FROM a, b WHERE a.x < b.x"])
def test_no_reason_is_given_without_cause(db, query):
    said = []
    db.add_notice_handler(lambda notice: said.append(notice.message_primary))
    db.execute("LOAD 'pg_kernels'; SET client_min_messages = debug1")
    fuzzy_joins(db, query)
    assert not [message for message in said if "Fuzzy Join" in message]

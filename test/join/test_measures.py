"""Joins on edits, trigrams and records, and on the functions of pg_trgm and fuzzystrmatch."""

import psycopg
import pytest

from test.join.compare import by_nested_loop, check, check_rows, fuzzy_joins


def join(on, shown="1"):
    return f"SELECT a.id, b.id, {shown} FROM a LEFT JOIN b ON {on}"


def best(order, where="true", limit="b.id DESC LIMIT 3", shown="1"):
    return f"""SELECT a.id, m.* FROM a, LATERAL (
                   SELECT b.id, {shown} FROM b WHERE {where} ORDER BY {order}, {limit}) AS m"""


def record(options=""):
    fields = "ARRAY[{0}.x, reverse({0}.x), {0}.zip::text, {0}.x || {0}.zip]"
    return f"record_similarity({fields.format('a')}, {fields.format('b')} {options})"


MIXED = record(", '{trigram,edit,exact,jaro}', '{2,1,0.5,1}', '{0.4,0.5,0,0.8}', 0.6")
FORMS = {
    "edit_distance": join("edit_distance(a.x, b.x) <= 2", "edit_distance(b.x, a.x)"),
    "osa_distance": join("osa_distance(a.x, b.x) <= 2", "edit_distance(a.x, b.x)"),
    "osa_similarity": best("osa_similarity(a.x, b.x) DESC NULLS LAST"),
    "osa in a record": join(record(", '{osa,edit,osa,jaro}'") + " >= 0.6"),
    "bound first": join("3::bigint > edit_distance(a.x, b.x)"),
    "equal": join("edit_distance(a.x, b.x) = 1"),
    "operator": join("a.x <#> b.x < 3", "edit_similarity(a.x, b.x)"),
    "edit_similarity": join("edit_similarity(a.x, b.x) >= 0.75"),
    "trigrams": join("trigram_similarity(upper(a.x), b.x) >= 0.5", "upper(a.x) <%> b.x"),
    "trigrams at 0": join("trigram_similarity(a.x, b.x) >= 0"),
    "trigram distance": join("a.x <%> b.x <= 0.5"),
    "jaro distance": join("a.x <~> b.x < 0.1", "jaro_winkler(a.x, b.x)"),
    "record": join(f"{record()} >= 0.8", record()),
    "mixed record": join(f"{MIXED} >= 0.7", MIXED),
    "nearest by edits": best("a.x <#> b.x", shown="levenshtein(a.x, b.x)"),
    "nearest by trigrams": best("a.x <%> b.x", "trigram_similarity(a.x, b.x) > 0.3"),
    "nearest by jaro": best("a.x <~> b.x", limit="b.id DESC LIMIT 150"),
    "ties by jaro": best("a.x <~> b.x", limit="b.zip FETCH FIRST 120 ROWS WITH TIES"),
    "nearest record": best(f"{MIXED} DESC", shown=MIXED),
    "similarity": join("similarity(a.x, b.x) > 0.6", "similarity(a.x, b.x)"),
    "similarity in real": join("similarity(a.x, b.x) >= 0.6::real"),
    "percent": join("a.x % b.x", "a.x <-> b.x"),
    "percent, nearest": best("a.x <-> b.x", "b.x % a.x", shown="similarity(a.x, b.x)"),
    "levenshtein": join("levenshtein(a.x, b.x) <= 2"),
    "unit costs": join("levenshtein(a.x, b.x, 1, 1, 1) <= 2"),
    "less_equal": join("levenshtein_less_equal(a.x, b.x, 2) <= 2"),
    "past its ceiling": join(
        "levenshtein_less_equal(a.x, b.x, 1) <= 3", "levenshtein_less_equal(a.x, b.x, 1)"
    ),
    "no ceiling": join("levenshtein_less_equal(a.x, b.x, 1, 1, 1, -1) <= 3"),
    "nearest past its ceiling": best(
        "levenshtein_less_equal(a.x, b.x, 1)", "levenshtein_less_equal(a.x, b.x, 1) < 9"
    ),
}


@pytest.mark.parametrize("query", FORMS.values(), ids=FORMS)
def test_form_is_planned(db, query):
    check(db, query)


@pytest.mark.parametrize(
    "query",
    [
        join("levenshtein(a.x, b.x, 1, 1, 2) <= 2"),
        join("edit_distance(a.x, b.x) >= 9"),
        best("edit_distance(a.x, b.x) DESC"),
        best("levenshtein_less_equal(a.x, b.x, 2)"),
    ],
)
def test_form_is_left_alone(db, query):
    assert check_rows(db, query)
    assert not fuzzy_joins(db, query)


def test_other_extensions_need_the_library_loaded(connect):
    db = connect()
    assert not fuzzy_joins(db, FORMS["percent"])
    db.execute("LOAD 'pg_kernels'")
    assert fuzzy_joins(db, FORMS["percent"])


def test_threshold_is_read_at_each_run_in_all_its_digits(db):
    db.execute("PREPARE alike AS SELECT count(*) FROM a, b WHERE a.x % b.x")
    counts = []
    for threshold in ("0", "0.49999999999", "0.5", "0.50000000001", "1"):
        db.execute(f"SET pg_trgm.similarity_threshold = {threshold}")
        check(db, FORMS["percent"])
        counts += db.execute("EXECUTE alike").fetchone()
    assert counts[0] > counts[1] == counts[2] > counts[3] > counts[4] > 0


def test_node_is_chosen_over_trigram_indexes_unless_for_a_few_rows(db):
    db.execute(
        """CREATE TEMP TABLE b AS
           SELECT i AS id, md5(i::text) AS x FROM generate_series(1, 20000) AS i;
           CREATE INDEX ON b USING gist (x gist_trgm_ops); ANALYZE b"""
    )
    nearest = "SELECT * FROM a, LATERAL (SELECT id FROM b ORDER BY a.x <-> b.x LIMIT 1) AS m"
    assert fuzzy_joins(db, nearest)
    assert fuzzy_joins(db, FORMS["percent"])
    assert not fuzzy_joins(db, f"{nearest} WHERE a.id = 1")


@pytest.fixture
def long_rows(db):
    for table in "ab":
        db.execute(
            f"""CREATE TEMP TABLE {table} AS TABLE joins.{table} LIMIT 30;
                INSERT INTO {table}
                SELECT -i, string_agg(md5(n::text), ' '), 50
                FROM generate_series(1, 3) AS i, generate_series(i, 200 + ascii('{table}')) AS n
                GROUP BY i"""
        )


def test_long_texts_keep_each_function_s_own_rules(db, long_rows):
    for form in ("similarity", "percent, nearest", "trigrams", "edit_similarity"):
        check(db, FORMS[form])
    with pytest.raises(psycopg.errors.InvalidParameterValue, match="255"):
        db.execute(FORMS["levenshtein"])
    check(db, join("a.zip + b.zip < 50 AND levenshtein(a.x, b.x) <= 2"))


def test_records_of_other_shapes(db):
    db.execute("SET enable_hashjoin = off; SET enable_mergejoin = off")
    ragged = """(SELECT id, zip, CASE WHEN id % 9 > 0 THEN array_fill(x, ARRAY[zip]) END AS x
                 FROM {0} WHERE zip > 0 OFFSET 0) AS {0}"""
    sides = f"{ragged.format('a')}, {ragged.format('b')}"
    close = f"SELECT a.id, b.id FROM {sides} WHERE record_similarity(a.x, b.x) > 0.9"
    check(db, f"{close} AND a.zip = b.zip")
    with pytest.raises(psycopg.errors.ArraySubscriptError, match="fields"):
        db.execute(close)
    with pytest.raises(psycopg.errors.InvalidParameterValue, match="measures must be"):
        db.execute(join(record(", '{edit,edit,edit,soundex}'") + " > 0.9"))


def test_record_options_as_parameters(db):
    db.execute("SET plan_cache_mode = force_generic_plan")
    db.execute(f"PREPARE linked AS {join(record(', $1, $2, $3, $4') + ' >= 0.75')}")
    for options in (
        "NULL, NULL, NULL, 0",
        "'{edit,trigram,jaro,exact}', '{1,2,3,1}', '{0,0.5,1,0}', 1",
    ):
        assert fuzzy_joins(db, f"EXECUTE linked ({options})")
        expected = by_nested_loop(db, join(record(f", {options}") + " >= 0.75"))
        assert set(db.execute(f"EXECUTE linked ({options})")) == set(expected)


def test_duplicates_as_components(db):
    query = """SELECT DISTINCT a.id, connected_component(a.id, b.id) OVER ()
               FROM a LEFT JOIN a AS b ON a.id < b.id AND jaro_winkler(a.x, b.x) >= 0.97"""
    by_arrays = """SELECT c.id, cluster_id
                   FROM (SELECT array_agg(id ORDER BY id), array_agg(x ORDER BY id) FROM a)
                        AS s (ids, xs),
                        jaro_winkler_clusters(ids, xs, 0.97) AS c"""
    assert fuzzy_joins(db, query)
    assert sorted(db.execute(query)) == sorted(db.execute(by_arrays))

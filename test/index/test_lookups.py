"""Every way of asking gives what a sequential scan gives."""

import pytest
from psycopg import errors

from test.corpora import CORPORA
from test.index.compare import (
    check_cutoff,
    check_indexes,
    check_order,
    create_indexes,
    create_names,
    index_scans,
    only,
    quoted,
    rows_by,
)

# Each with its order, and some cutoffs.
SCORES = {
    "s <~> {}": ("", "<= 0.1", "< 0.3"),
    "{} <#> s": ("", "<= 2", "= 1", "< 5::bigint"),
    "s <%> {}": ("", "<= 0.5"),
    "jaro_winkler(s, {})": ("DESC", ">= 0.9", "> 0.7::real"),
    "jaro_winkler({}, s, 0.25, 'textbook')": ("DESC NULLS LAST", ">= 0.95", "= 1"),
    "jaro_winkler_similarity(s, {})": ("DESC", ">= 0.8"),
    "jaro_winkler_distance(s, {})": ("NULLS FIRST", "<= 0"),
    "jaro_similarity(s, {})": ("DESC", ">= 0.8"),
    "edit_distance(s, {})": ("", "<= 0", "<= 3::smallint"),
    "edit_similarity(s, {})": ("DESC", ">= 0.75"),
    "osa_distance(s, {})": ("", "<= 1"),
    "osa_similarity({}, s)": ("DESC", ">= 0.75"),
    "trigram_similarity(s, {})": ("DESC", ">= 0.3", "> 0", ">= 0"),
    "trigram_distance({}, s)": ("", "< 1"),
}
NEAR = "SELECT id FROM t WHERE {} ORDER BY s <~> 'cedar' LIMIT {}"


def ids(db, query):
    return [row[0] for row in rows_by(db, "indexscan", query)]


@pytest.mark.parametrize("corpus", CORPORA)
def test_every_measure(db, corpus):
    texts, probes = CORPORA[corpus].sides(700, 2, nulls=0.02)
    add = "INSERT INTO t (s) SELECT unnest(%s::text[])"
    db.execute("CREATE TABLE t (id serial, s text)")
    db.execute(add, [texts[:500]])
    create_indexes(db)
    db.execute(add, [texts[500:]])
    found = 0
    for probe in map(quoted, [probes[0] or "", probes[1] or "", ""]):
        for spelling, (order, *cutoffs) in SCORES.items():
            score = spelling.format(probe)
            assert check_order(db, score, order) == len(texts)
            for cutoff in cutoffs:
                found += check_cutoff(db, f"SELECT id FROM t WHERE {score} {cutoff}")
            check_order(db, score, order, f"FROM t WHERE {score} {cutoffs[0]}")
    assert found > 2 * len(texts)
    db.execute("SELECT fuzzy_index_check('characters'), fuzzy_index_check('trigrams')")


def test_scores_that_equal_the_cutoff(db):
    create_names(db, 1500, 500)
    for spelling, (order, *_) in SCORES.items():
        score = spelling.format("'jon smithe'")
        best = f"SELECT DISTINCT {score} FROM t WHERE s IS NOT NULL ORDER BY 1 {order} LIMIT 6"
        reaches = ">" if "DESC" in order else "<"
        for (value,) in db.execute(best).fetchall():
            where = f"SELECT id FROM t WHERE {score} {reaches}"
            bound = f"'{value!r}'"
            assert check_cutoff(db, f"{where}= {bound}") > check_cutoff(db, f"{where} {bound}")


@pytest.mark.parametrize("bound", ["-1", "2", "'NaN'", "'Infinity'", "'-Infinity'", "NULL"])
def test_odd_cutoffs(trees, bound):
    for condition in ("jaro_winkler(s, 'oak') >=", "s <~> 'oak' <=", "s <%> 'oak' <"):
        check_cutoff(trees, f"SELECT id FROM t WHERE {condition} (SELECT {bound}::float8)")


def test_filter_above_the_scan_never_leaves_it_short(trees):
    trees.execute("INSERT INTO t SELECT 6 + i, 'cedar', 0 FROM generate_series(1, 5000) AS i")
    assert ids(trees, NEAR.format("tag = 1", 2)) == [4, 5]


def test_dead_rows_do_not_fill_the_answer(trees):
    trees.execute("INSERT INTO t SELECT 6 + i, 'cedar', 0 FROM generate_series(1, 5000) AS i")
    trees.execute("DELETE FROM t WHERE s = 'cedar'")
    assert ids(trees, NEAR.format("true", 2)) == [2, 3]


def test_nulls(trees):
    assert ids(trees, NEAR.format("true", "ALL")) == [1, 2, 3, 4, 5, 6]
    assert ids(trees, "SELECT id FROM t ORDER BY jaro_winkler(s, 'cedar') DESC LIMIT 2") == [6, 1]
    nothing = "(SELECT NULL::text)"
    for score in (f"s <~> {nothing}", f"s <%> {nothing}"):
        assert check_order(trees, score) == 6
        assert check_cutoff(trees, f"SELECT id FROM t WHERE {score} <= 1") == 0
    assert check_order(trees, "jaro_winkler(s, 'oak', (SELECT NULL::float8))", "DESC") == 6
    with only(trees, "indexscan"):
        assert trees.execute("SELECT count(*) FROM t").fetchall() == [(6,)]


def test_further_sort_keys(db):
    create_names(db, 3000)
    db.execute("ANALYZE t")
    for keys in ("s <#> 'jon li', id DESC", "s <~> 'ann', s <#> 'hanna lee', id"):
        query = f"SELECT id FROM t ORDER BY {keys} LIMIT 40"
        assert rows_by(db, "indexscan", query) == rows_by(db, "seqscan", query)
    ties = "SELECT id FROM t ORDER BY s <#> 'jon lix' FETCH FIRST 2 ROWS WITH TIES"
    assert sorted(rows_by(db, "indexscan", ties)) == sorted(rows_by(db, "seqscan", ties))


def test_order_by_one_score_and_cutoffs_on_others(db):
    create_names(db, 2000, 300)
    for condition in (
        "jaro_winkler(s, 'jon smith', 0.2) >= 0.9",
        "jaro_winkler(s, 'anna li') >= 0.8 AND edit_distance(s, 'ann li') < 4",
        "s <~> 'jon smith' < 0.2 AND jaro_winkler(s, 'jon smith') > 0.9",
    ):
        assert check_order(db, "s <~> 'jon smith'", "", f"FROM t WHERE {condition}") > 10


def test_whole_table_in_order_with_little_memory(db):
    db.execute(
        "CREATE TABLE t AS SELECT i AS id, left(md5(i::text), 9) AS s "
        "FROM generate_series(1, 150000) AS i; CREATE INDEX ON t USING fuzzy (s)"
    )
    db.execute("SET work_mem = '64kB'")
    assert check_order(db, "s <~> 'abcdef0123456789'") == 150000
    # The bitmap then keeps only pages.
    assert check_cutoff(db, "SELECT id FROM t WHERE s <#> 'abc123456' <= 7") > 10000


def test_parameters_in_a_generic_plan(db):
    create_names(db, 2000)
    db.execute(
        """SET plan_cache_mode = force_generic_plan;
           PREPARE near (text, float8, text, float8) AS
           SELECT jaro_winkler(s, $1, $2, $3) AS score FROM t
           WHERE jaro_winkler(s, $1, $2, $3) >= $4 ORDER BY score DESC"""
    )
    calls = [
        f"EXECUTE near('{p}', {w}, 'textbook', 0.85)"
        for p in ("jon li", "зоя lee")
        for w in (0, 0.2)
    ]
    found = [rows_by(db, "indexscan", call) for call in calls]
    db.execute("DISCARD PLANS")
    assert found == [rows_by(db, "seqscan", call) for call in calls]
    assert all(found)
    db.execute("DISCARD PLANS")
    with pytest.raises(errors.InvalidParameterValue, match="prefix_weight"):
        rows_by(db, "indexscan", "EXECUTE near('jon', 2, 'standard', 0.9)")


def test_probes_from_another_table(db):
    create_names(db, 2000, 200)
    db.execute("CREATE TABLE p AS SELECT id, name_of(-id) AS s FROM generate_series(1, 9) AS id")
    db.execute("INSERT INTO p VALUES (10, NULL), (11, 'quux'); ANALYZE p, t")
    close = "jaro_winkler(p.s, t.s) >= 0.9"
    for query in (
        f"SELECT p.id, t.id FROM p JOIN t ON {close}",
        f"SELECT p.id, t.id FROM p LEFT JOIN t ON {close} AND t.id % 2 = 0",
        f"SELECT p.id FROM p WHERE NOT EXISTS (SELECT FROM t WHERE {close})",
        f"SELECT q.id, t.id FROM p AS q LEFT JOIN p ON p.id = q.id + 5 LEFT JOIN t ON {close}",
        "SELECT id, (SELECT count(*) FROM t WHERE t.s <%> p.s < 0.5) FROM p",
    ):
        assert check_cutoff(db, query) > 1
    best = """SELECT p.id, m.* FROM p, LATERAL (
                  SELECT id FROM t
                  ORDER BY trigram_similarity(p.s, s) DESC NULLS LAST, id LIMIT 3) AS m"""
    assert sorted(rows_by(db, "indexscan", best)) == sorted(rows_by(db, "seqscan", best))


def test_cursors(trees):
    with only(trees, "indexscan"), trees.transaction():
        query = NEAR.format("true", "ALL")
        assert index_scans(trees, query)
        trees.execute(f"DECLARE c SCROLL CURSOR WITH HOLD FOR {query}")
        assert trees.execute("FETCH 3 c").fetchall() == [(1,), (2,), (3,)]
        assert trees.execute("FETCH BACKWARD 2 c").fetchall() == [(2,), (1,)]
    assert trees.execute("FETCH ALL c").fetchall() == [(2,), (3,), (4,), (5,), (6,)]
    assert trees.execute("FETCH ALL c").fetchall() == []


def test_varchar_expressions_and_partial_indexes(db):
    db.execute(
        """CREATE TABLE t AS SELECT id, name_of(id)::varchar(30) COLLATE "C" AS s
           FROM generate_series(1, 900) AS id;
           CREATE INDEX ON t USING fuzzy (s) WHERE id % 2 = 0;
           CREATE INDEX ON t USING fuzzy (upper(s));
           SELECT fuzzy_index_check('t_s_idx'), fuzzy_index_check('t_upper_idx')"""
    )
    assert check_order(db, "s <#> 'jon li'", "", "FROM t WHERE id % 2 = 0") == 450
    assert check_order(db, "jaro_winkler(upper(s), 'JON LI')", "DESC") == 900
    assert check_cutoff(db, "SELECT id FROM t WHERE upper(s) <#> 'JON LI' <= 1") > 1
    with only(db, "indexscan"):
        assert not index_scans(db, "SELECT id FROM t ORDER BY s <#> 'jon li'")
        assert db.execute("SELECT count(*) FROM t WHERE id % 2 = 0").fetchall() == [(450,)]


def test_partitions_whose_columns_differ_in_order(db):
    db.execute(
        """CREATE TABLE t (id int, s text) PARTITION BY RANGE (id);
           CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (400);
           CREATE TABLE high (s text, gone int, id int); ALTER TABLE high DROP gone;
           ALTER TABLE t ATTACH PARTITION high FOR VALUES FROM (400) TO (2000);
           CREATE INDEX ON t USING fuzzy (s);
           INSERT INTO t SELECT i, name_of(i) FROM generate_series(1, 1000) AS i;
           CREATE TABLE p AS VALUES ('jon li'), ('anna lee'); ANALYZE t, p"""
    )
    assert check_order(db, "s <~> 'jon li'") == 1000
    assert check_order(db, "jaro_winkler(s, 'jon li')", "DESC LIMIT 30") == 30
    assert check_cutoff(db, "SELECT id FROM t WHERE s <#> 'jon li' <= 2") > 5
    assert check_cutoff(db, "SELECT id FROM p JOIN t ON s <#> column1 <= 2") > 5


def test_hot_chains_before_and_after_the_build(db):
    db.execute(
        """CREATE TABLE t WITH (fillfactor = 30) AS
           SELECT id, name_of(id) AS s, 0 AS tag FROM generate_series(1, 500) AS id"""
    )
    db.execute("UPDATE t SET s = name_of(-id) WHERE id % 2 = 0")
    create_indexes(db)
    db.execute("UPDATE t SET tag = 1 WHERE id % 3 = 0")
    db.execute("UPDATE t SET s = s || 'x' WHERE id % 5 = 0")
    check_indexes(db)
    db.execute("VACUUM t")
    check_indexes(db)


@pytest.mark.parametrize("is_built", [False, True])
def test_texts_of_any_length(trees, is_built):
    trees.execute(
        """INSERT INTO t VALUES (7, repeat('cedar ', 2000), 0), (8, repeat('😀', 65535), 0),
                                (9, repeat('ab', 32768), 2), (10, repeat('cedar', 3000000), 2)"""
    )
    if is_built:
        trees.execute("REINDEX TABLE t")
    trees.execute("SELECT fuzzy_index_check('characters'), fuzzy_index_check('trigrams')")
    for operator in ("<~>", "<#>", "<%>"):
        for probe in ("'cedar'", "repeat('cedar', 300)"):
            assert check_order(trees, f"s {operator} {probe}", "", "FROM t WHERE tag < 2") == 8

    # The rows that no plan can score are in no answer.
    for score, cutoff in (("s <~> 'cedar'", 0.4), ("s <#> 'oak'", 5), ("s <%> 'cedar'", 0.9)):
        near = f"SELECT {score} FROM t WHERE {{}} ORDER BY 1 LIMIT 7"
        assert rows_by(trees, "indexscan", near.format("true")) == rows_by(
            trees, "seqscan", near.format("tag < 2")
        )
        within = f"SELECT id FROM t WHERE {{}} AND {score} <= {cutoff} ORDER BY id"
        expected = rows_by(trees, "seqscan", within.format("tag < 2"))
        for scan in ("indexscan", "bitmapscan"):
            assert expected and rows_by(trees, scan, within.format("true")) == expected

    # A query that needs such a score fails in any plan.
    too_long = "(SELECT repeat('x', 65536))"
    queries = [NEAR.format("true", 8)]
    queries += [f"SELECT FROM t WHERE tag < 2 ORDER BY s <#> {too_long} LIMIT 1"]
    queries += [f"SELECT FROM t WHERE tag < 2 AND s <#> {too_long} < 2"]
    for query in queries:
        for scan in ("seqscan", "indexscan"):
            with pytest.raises(errors.ProgramLimitExceeded):
                rows_by(trees, scan, query)
    assert check_order(trees, f"s <#> {too_long}", "", "FROM t WHERE tag = 9") == 0
    assert ids(trees, f"SELECT id FROM t WHERE tag = 9 AND s <#> {too_long} < 2") == []


def test_rows_that_a_policy_hides_are_not_shown_and_fail_nothing(trees):
    trees.execute(
        """INSERT INTO t VALUES (7, repeat('x', 70000), 1);
           CREATE FUNCTION pries(text) RETURNS bool IMMUTABLE COST 0.001 LANGUAGE plpgsql
           AS $$ BEGIN ASSERT $1 ~ '^ced'; RETURN true; END $$;
           ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON t USING (tag = 0);
           SET ROLE pg_read_all_data"""
    )
    assert ids(trees, NEAR.format("true", "ALL")) == [1, 2, 3, 6]
    query = "SELECT id FROM t WHERE pries(s) AND s <#> 'alder' <= 2"
    assert ids(trees, query) == [3]
    assert rows_by(trees, "bitmapscan", query) == [(3,)]
    # A bitmap that has lost its detail tests hidden rows, so it may have only our own key.
    with only(trees, "bitmapscan"):
        [([explained],)] = trees.execute(f"EXPLAIN (FORMAT JSON) {query}")
    assert "<#>" not in explained["Plan"]["Recheck Cond"]


def test_cutoff_ends_an_ordered_scan_under_row_security(db):
    create_names(db, 5000)
    db.execute(
        """ANALYZE t; ALTER TABLE t ENABLE ROW LEVEL SECURITY;
           CREATE POLICY own ON t USING (id % 2 = 0); SET ROLE pg_read_all_data"""
    )
    score = "trigram_similarity(s, '{}')"
    rest = f"FROM t WHERE {score} > 0.5"
    assert check_order(db, score.format("jon li"), "DESC", rest.format("jon li")) > 5
    query = f"SELECT id {rest} ORDER BY {score} DESC LIMIT 10".format("quux", "quux")
    [scan] = index_scans(db, query, "ANALYZE")
    assert scan["Actual Rows"] == scan["Rows Removed by Filter"] == 0


@pytest.mark.parametrize("encoding", ["LATIN1", "EUC_JP", "SQL_ASCII"])
def test_other_encodings(index_server, encoding):
    with index_server.connect() as admin:
        admin.execute(
            f"CREATE DATABASE {encoding} TEMPLATE template0 ENCODING {encoding} LOCALE 'C'"
        )
    with index_server.connect(encoding.lower(), client_encoding="UTF8") as db:
        letters = "あい語ｱ" if encoding == "EUC_JP" else "éÉßñ"
        texts = [t.translate(str.maketrans("aeio", letters)) for t in CORPORA["names"].texts(900)]
        db.execute("CREATE EXTENSION pg_kernels; CREATE TABLE t (id serial, s text)")
        create_indexes(db)
        db.execute("INSERT INTO t (s) SELECT unnest(%s::text[])", [texts])
        db.execute("VACUUM t")
        for probe in ("jn", *texts[:3]):
            check_indexes(db, probe)


def test_operators_of_the_planner_written_by_hand(trees):
    edits = "'edit_distance(text, text)'::regprocedure"
    reaches = f"s @~ ROW({edits}, 'cedar'::text, 1::float8)"
    assert check_cutoff(trees, f"SELECT id FROM t WHERE {reaches}") == 3
    both = f"{reaches} AND {reaches.replace('cedar', 'cedes')}"
    assert check_cutoff(trees, f"SELECT id FROM t WHERE {both}") == 1
    trees.execute("DROP INDEX characters")
    assert check_cutoff(trees, f"SELECT id FROM t WHERE {reaches}") == 3
    for row in (
        "ROW(1, 2)",
        f"ROW({edits}, 'cedar'::text)",
        f"ROW({edits}, 7, 1::float8)",
        f"ROW({edits}, 'cedar'::text, 1::float8, 1)",
        "ROW(NULL::regprocedure, 'cedar'::text, 1::float8)",
        "ROW('textcat(text, text)'::regprocedure, 'cedar'::text, 1::float8)",
    ):
        for scan in ("seqscan", "indexscan"):
            with pytest.raises(errors.InvalidParameterValue):
                rows_by(trees, scan, f"SELECT id FROM t WHERE s @~ {row}")

"""Words and prefixes, pg_trgm's and fuzzystrmatch's own SQL, and scores inside expressions."""

import pytest

from test.index.compare import (
    check_cutoff,
    check_order,
    create_names,
    index_scans,
    only,
    rows_by,
)
from test.join.compare import nodes_of


@pytest.fixture
def names(db):
    db.execute("CREATE EXTENSION pg_trgm; CREATE EXTENSION fuzzystrmatch")
    create_names(db, 3000, 700)
    db.execute("ANALYZE t")
    return db


CUTOFFS = [
    "s % 'jon smith'",
    "'jon smith' % s",
    "similarity(s, 'jon smith') > 0.4",
    "s <-> 'jon smith' <= 0.6::real",
    "'smit' <% s",
    "s %> 'leig'",
    "'smith' <<% s",
    "s %>> 'зоя'",
    "word_similarity('hann', s) >= 0.8",
    "'hann' <<-> s < 0.3",
    "s <->>> 'anna li' < 0.4",
    "trigram_word_similarity('smyt', s) >= 0.8",
    "trigram_strict_word_similarity('john', s) = 1",
    "levenshtein(s, 'jon smith') <= 2",
    "levenshtein_less_equal('jon smith', s, 2) < 3",
    "jaro_winkler(s, 'jon smith')::real > 0.93",
    "1 - (s <%> 'jon smith') > 0.4",
    "round(similarity(s, 'jon smith')::numeric, 1) >= 0.5",
    "coalesce(edit_similarity(s, 'jon smith'), 0) * 100 >= 75",
    "edit_distance(s, 'jon smith') / 2 < 1",
]
ORDERS = [
    ("s <-> 'jon smith'", ""),
    ("similarity('jon smith', s)", "DESC"),
    ("similarity('jon smith', s)", "DESC NULLS LAST"),
    ("'smit' <<-> s", ""),
    ("s <->> 'smit'", "NULLS FIRST"),
    ("'ann li' <<<-> s", ""),
    ("trigram_word_similarity('leigh', s)", "DESC"),
    ("levenshtein(s, 'jon smith')", ""),
    ("edit_distance(s, 'jon smith')", "NULLS FIRST"),
    ("1 - (s <%> 'jon smith')", "DESC NULLS LAST"),
    ("jaro_winkler(s, 'jon smith')::real", "DESC"),
    ("round(jaro_winkler(s, 'jon smith')::numeric * -100)", ""),
]


def test_cutoffs(names):
    for cutoff in CUTOFFS:
        assert check_cutoff(names, f"SELECT id FROM t WHERE {cutoff}") > 0, cutoff


def test_orders(names):
    for score, order in ORDERS:
        assert check_order(names, score, order) == 3700
        assert check_order(names, score, f"{order} LIMIT 9", "FROM t WHERE id % 50 = 0") == 9
    assert check_order(names, "'smit' <<-> s", "", "FROM t WHERE 'smit' <% s") > 0
    assert check_order(names, "'smit' <<-> s", "", "FROM t WHERE 'smit' <<% s") > 0


@pytest.mark.parametrize(
    "clause",
    [
        "WHERE word_similarity(s, 'jon smith and sons') > 0.9",
        "WHERE coalesce(similarity(s, 'jon'), 1) > 0.9",
        "WHERE abs(similarity(s, 'jon') - 0.5) > 0.4",
        "WHERE levenshtein_less_equal(s, 'jon smith', 1) <= 2",
        "WHERE s % 'jon' OR id % 7 = 0",
        "ORDER BY coalesce(s <-> 'jon', 0) LIMIT 3",
        "ORDER BY abs(similarity(s, 'jon') - 0.5) DESC LIMIT 3",
        "ORDER BY 1 - similarity(s, 'jon') DESC LIMIT 3",
    ],
)
def test_what_the_index_cannot_serve(names, clause):
    names.execute("SET enable_seqscan = off")
    assert index_scans(names, f"SELECT id FROM t {clause}") == []


@pytest.mark.parametrize(
    ("test", "setting"),
    [
        ("s % $1", "similarity_threshold"),
        ("$1 <% s", "word_similarity_threshold"),
        ("$1 <<% s", "strict_word_similarity_threshold"),
    ],
)
def test_thresholds_are_read_as_the_query_runs(names, connect, test, setting):
    db = connect()
    db.execute("SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off")
    db.execute(f"PREPARE found AS SELECT id FROM t WHERE {test} ORDER BY id")
    assert index_scans(db, "EXECUTE found ('x')")
    counts = set()
    for threshold in (0.5, 0.9, 0, 0.25, 1):
        for each in (db, names):
            each.execute(f"SET pg_trgm.{setting} = {threshold}")
        query = f"SELECT id FROM t WHERE {test} ORDER BY id".replace("$1", "'jon lee'")
        expected = rows_by(names, "seqscan", query)
        assert db.execute("EXECUTE found ('jon lee')").fetchall() == expected
        counts.add(len(expected))
    assert len(counts) >= 4


def test_pg_trgm_scores_texts_that_are_too_long_for_us(db):
    db.execute("CREATE EXTENSION pg_trgm")
    create_names(db, 30)
    db.execute(
        """INSERT INTO t VALUES (1001, repeat('jon smith ', 7000)), (1002, repeat('oak ', 17000)),
                                (1003, repeat('jon ', 17000)), (1004, repeat('jon ', 17000));
           UPDATE t SET id = 1005 WHERE id = 1003; DELETE FROM t WHERE id = 1004"""
    )
    for _ in range(2):
        for probe in ("'jon smith'", "repeat('jon lee ', 9000)"):
            assert check_cutoff(db, f"SELECT id FROM t WHERE s % {probe}") > 0
            for order in ("", "NULLS FIRST"):
                assert check_order(db, f"s <-> {probe}", order) == 33
            check_order(db, f"s <-> {probe}", "", f"FROM t WHERE s % {probe}")
        db.execute("REINDEX TABLE t")


@pytest.mark.parametrize("scan", ["indexscan", "bitmapscan"])
def test_operators_of_pg_trgm_are_not_tested_again(names, scan):
    names.execute("INSERT INTO t VALUES (0, repeat('oak ', 17000)), (-1, repeat('smith ', 12000))")
    for condition in ("s % 'smith'", "'smith' <% s", "'smith' <<% s"):
        query = f"SELECT id FROM t WHERE {condition} ORDER BY id"
        with only(names, scan):
            assert "Filter" not in str(names.execute(f"EXPLAIN {query}").fetchall())
        assert rows_by(names, scan, query) == rows_by(names, "seqscan", query)
        assert rows_by(names, scan, query)[0] == (-1,)


def bitmap_unions(db, query):
    [([explained],)] = db.execute(f"EXPLAIN (FORMAT JSON) {query}")
    return [node for node in nodes_of(explained["Plan"]) if node["Node Type"] == "BitmapOr"]


GIVEN, FAMILY = (f"trigram_similarity({column}, 'junipr')" for column in ("given", "family"))


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        (f"{GIVEN} >= 0.4 OR {FAMILY} >= 0.4", {1, 2}),
        (f"greatest({GIVEN}, {FAMILY}) >= 0.4", {1, 2}),
        (f"{GIVEN} + {FAMILY} >= 0.8", {3}),
        (f"coalesce({GIVEN}, 0) + coalesce({FAMILY}, 0) >= 0.4", {1, 2, 3}),
        (f"id = 7 OR ({GIVEN} >= 0.5 AND id < 2)", {1, 7}),
    ],
)
def test_one_text_against_several_columns(db, condition, expected):
    db.execute(
        """CREATE TABLE people (id int PRIMARY KEY, given text, family text);
           INSERT INTO people VALUES (1, 'juniper', 'berry'), (2, 'wild', 'junipers');
           INSERT INTO people SELECT i, name_of(i), name_of(-i) FROM generate_series(4, 20000) i;
           CREATE INDEX ON people USING fuzzy (given fuzzy_trigram_ops);
           CREATE INDEX ON people USING fuzzy (family fuzzy_trigram_ops);
           ANALYZE people"""
    )
    if 3 in expected:
        db.execute("INSERT INTO people VALUES (3, 'juniper', 'junipers')")
    query = f"SELECT id FROM people WHERE {condition}"
    assert bitmap_unions(db, query)
    assert {row[0] for row in db.execute(query)} == expected
    assert {row[0] for row in rows_by(db, "seqscan", query)} == expected


@pytest.mark.parametrize(
    "probes",
    [
        "(VALUES ('jon smith'), ('anna lee'), (NULL), ('jon smith')) AS p (s)",
        "unnest('{jon smith,anna lee}'::text[]) AS p (s)",
        "p",
    ],
)
def test_exists_over_a_few_probes(db, probes):
    create_names(db, 40_000)
    db.execute("CREATE TABLE p (s) AS VALUES ('Jon Smith'), ('Anna Lee'); ANALYZE")
    query = f"""SELECT id FROM t WHERE EXISTS (
                    SELECT FROM {probes} WHERE edit_distance(t.s, lower(p.s)) <= 1) ORDER BY id"""
    assert "ANY" in index_scans(db, query)[0]["Index Cond"]
    found = db.execute(query).fetchall()
    with only(db, "seqscan"):
        assert found == db.execute(query).fetchall() != []


def test_levenshtein_counts_characters_when_a_bitmap_has_lost_its_detail(connect):
    db = connect()
    db.execute(
        """CREATE EXTENSION IF NOT EXISTS fuzzystrmatch;
           CREATE TABLE wide WITH (fillfactor = 10) AS
           SELECT repeat('я', 130) AS s FROM generate_series(1, 5000);
           CREATE INDEX ON wide USING fuzzy (s);
           SET work_mem = '64kB'"""
    )
    assert (
        check_cutoff(db, "SELECT 1 FROM wide WHERE levenshtein(s, repeat('я', 130)) <= 1") == 5000
    )

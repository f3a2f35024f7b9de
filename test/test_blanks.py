"""In a record of several fields a blank is missing, as NULL is. A single text keeps its score."""

import sys
from random import Random

import pytest
from numpy.testing import assert_array_equal
from rapidfuzz.distance import JaroWinkler

from test import calls, reference
from test.corpora import NAMES
from test.engine.observe import scalar
from test.join.compare import check
from test.test_records import assert_linked

BLANKS = ["", " ", "   ", "\t", " \r\n", "\N{NO-BREAK SPACE}", " \N{IDEOGRAPHIC SPACE}"]
NEARLY_BLANK = [" x", "x ", "\x1f", "\N{ZERO WIDTH SPACE}", " \N{INVERTED EXCLAMATION MARK}"]


def records(count):
    """With blanks, and the same with NULL for each."""
    random = Random(0)
    given = [
        [random.choice([name, name, name, " "]), random.choice(BLANKS + NEARLY_BLANK + [None])]
        for name in NAMES.texts(count)
    ]
    return given, [[None if field in BLANKS else field for field in each] for each in given]


def test_blanks_are_made_of_unicodes_white_space(db):
    query = """SELECT array_agg(code ORDER BY code) FROM generate_series(1, 70000) AS code
               WHERE CASE WHEN code NOT BETWEEN 55296 AND 57343
                     THEN record_similarity(ARRAY['a', chr(code)], ARRAY['a', chr(code)]) < 1 END"""
    expected = [code for code in range(sys.maxunicode) if reference.is_blank(chr(code))]
    assert scalar(db, query) == expected


def test_other_encodings_have_asciis_blanks(cluster, db):
    db.execute("CREATE DATABASE blanks ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0")
    with cluster.connect("blanks") as latin:
        latin.execute("CREATE EXTENSION pg_kernels")
        query = """SELECT array_agg(code ORDER BY code) FROM generate_series(1, 255) AS code
                   WHERE record_similarity(ARRAY['a', chr(code)], ARRAY['a', chr(code)]) < 1"""
        assert scalar(latin, query) == sorted(b" \t\n\v\f\r")
    db.execute("DROP DATABASE blanks")


@pytest.mark.parametrize("measure", ["jaro_winkler", "jaro", "edit", "trigram", "exact"])
def test_a_blank_scores_what_missing_says(db, measure):
    query = """SELECT record_similarity(ARRAY['ann', %s], ARRAY['ann', %s], ARRAY['exact', %s],
                                        floors => '{0,0.9}', missing => 0.5)"""
    for blank in [*BLANKS, " " * 70_000]:
        for pair in [(blank, blank), (blank, "lee"), ("lee", blank)]:
            assert scalar(db, query, *pair, measure) == (1 + 0.5) / 2


@pytest.mark.parametrize("blank", BLANKS)
def test_a_single_text_keeps_its_score(db, blank):
    for other in (blank, " a"):
        expected = JaroWinkler.similarity(blank, other)
        query = "SELECT record_similarity(ARRAY[%s], ARRAY[%s], missing => 0.5)"
        assert scalar(db, query, blank, other) == expected
        for left, right in [([blank], [other]), ([[blank]], [[other]])]:
            assert_array_equal(calls.join(db, left, right, min_score=0), [[1, 1, expected]])


def test_array_functions(db):
    given, with_nulls = records(600)
    scores = reference.record_scores(with_nulls, with_nulls)
    for min_score in (0.45, 0.7):
        assert_linked(db, given, scores, min_score, 3)


def test_planned_join(db):
    given, with_nulls = records(300)
    db.execute("CREATE TEMP TABLE people (id int, fields text[])")
    db.cursor().executemany("INSERT INTO people VALUES (%s, %s)", list(enumerate(given, 1)))
    query = """SELECT a.id, b.id, record_similarity(a.fields, b.fields)
               FROM people AS a JOIN people AS b ON record_similarity(a.fields, b.fields) >= 0.7"""
    check(db, query)
    expected = reference.join(reference.record_scores(with_nulls, with_nulls), 0.7)
    assert_array_equal(sorted(db.execute(query)), expected)


def test_resident_records(db):
    given, with_nulls = records(20_000)
    db.execute("CREATE TABLE with_blanks (texts text[])")
    db.execute("ALTER TABLE with_blanks ALTER texts SET STORAGE EXTERNAL")
    db.execute("INSERT INTO with_blanks VALUES (%s)", [given])
    query = """SELECT b.* FROM with_blanks, jaro_winkler_best(%s::text[], texts, k => 2) AS b
               ORDER BY left_id, rank"""
    expected = reference.best(reference.record_scores(with_nulls[:20], with_nulls), 2, 0)
    for _ in range(3):
        assert_array_equal(db.execute(query, [given[:20]]).fetchall(), expected)
    kept = "SELECT sum(hits) FROM pg_kernels_resident WHERE relation = 'with_blanks'::regclass"
    assert scalar(db, kept) > 0
    db.execute("DROP TABLE with_blanks")

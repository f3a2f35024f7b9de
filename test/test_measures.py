"""Edit distance, trigrams and records, against RapidFuzz, fuzzystrmatch and pg_trgm."""

import numpy as np
import psycopg
import pytest
from numpy.testing import assert_array_equal
from rapidfuzz.distance import OSA, Jaro, JaroWinkler, Levenshtein
from rapidfuzz.process import cdist

from test import calls
from test.corpora import CORPORA, NAMES
from test.engine.observe import scalar

PAIRS = """FROM unnest(%(left)s::text[]) WITH ORDINALITY AS l (a, i),
                unnest(%(right)s::text[]) WITH ORDINALITY AS r (b, j) ORDER BY i, j"""


def all_pairs(db, expression, left, right):
    rows = db.execute(f"SELECT {expression} {PAIRS}", {"left": left, "right": right}, binary=True)
    return np.array(rows.fetchall(), np.float64).reshape(len(left), len(right))


@pytest.mark.parametrize("corpus", CORPORA.values(), ids=CORPORA)
def test_edits_are_those_of_rapidfuzz(db, corpus):
    left, right = corpus.sides(60, 90)
    for expression, scorer in [
        ("edit_distance(a, b)", Levenshtein.distance),
        ("a <#> b", Levenshtein.distance),
        ("edit_similarity(a, b)", Levenshtein.normalized_similarity),
        ("osa_distance(a, b)", OSA.distance),
        ("osa_similarity(a, b)", OSA.normalized_similarity),
    ]:
        expected = cdist(left, right, scorer=scorer, dtype=np.float64)
        assert_array_equal(all_pairs(db, expression, left, right), expected)
    alike = cdist(left, right, scorer=JaroWinkler.similarity, dtype=np.float64)
    assert_array_equal(all_pairs(db, "a <~> b", left, right), 1 - alike)


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("edit_distance(repeat('a', 300), '')", 300),
        ("edit_distance('stone', 'stnoe')", 2),
        ("edit_distance('Oak', 'oak')", 1),
        ("edit_distance(repeat('ab', 32767), repeat('ba', 32767))", 2),
        ("edit_distance(repeat('語', 65535), repeat('x', 9))", 65535),
        ("edit_similarity('', '')", 1),
        ("edit_similarity('kitten', 'sitting')", 1 - 3 / 7),
        ("edit_distance('a', NULL)", None),
        ("osa_distance('stone', 'stnoe')", 1),
        ("osa_distance('ca', 'abc')", 3),
        ("osa_distance(repeat('abc', 21845), repeat('bac', 21845))", 21845),
        ("osa_similarity('', '')", 1),
        ("osa_similarity('берёза', 'бреёза')", 1 - 1 / 6),
        ("record_similarity('{stone,stone}', '{stnoe,stnoe}', '{osa,edit}')", (0.8 + 0.6) / 2),
        ("trigram_similarity('--', '--')", 0),
        ("trigram_similarity('a', 'ab')", 0.25),
        ("trigram_similarity('берёза', 'береза')", 0.4),
        ("trigram_similarity('north mill trading', 'Trading, North-Mill')", 1),
        ("trigram_similarity('north mill trading', 'north hill roofing')", 5 / 14),
        ("trigram_similarity(repeat('a', 65535), 'aaa')", 1),
        ("'a' <%> 'ab'", 0.75),
    ],
)
def test_known_value(db, call, expected):
    assert scalar(db, f"SELECT {call}") == expected


@pytest.mark.parametrize(
    "call",
    [
        "edit_distance({}, '')",
        "edit_similarity('', {})",
        "osa_distance({}, '')",
        "trigram_similarity('', {})",
        "record_similarity(ARRAY['a', {}], ARRAY['a', NULL])",
    ],
)
def test_text_past_the_limit(db, call):
    with pytest.raises(psycopg.errors.ProgramLimitExceeded, match="65535 characters"):
        db.execute("SELECT " + call.format("repeat('-', 65536)"))


def test_longest_pair_can_be_cancelled(db):
    """A statement of only this call would otherwise run to its end, and not notice."""
    db.execute("PREPARE far (int) AS SELECT edit_distance(repeat('a', $1), repeat('b', $1))")
    db.execute("SET statement_timeout = '10ms'")
    with pytest.raises(psycopg.errors.QueryCanceled):
        db.execute("EXECUTE far (65535)")


def field_score(db, measure, a, b):
    if measure == "trigram":
        return scalar(db, "SELECT trigram_similarity(%s, %s)", a, b)
    return {
        "jaro_winkler": JaroWinkler.similarity,
        "jaro": Jaro.similarity,
        "edit": Levenshtein.normalized_similarity,
        "exact": lambda a, b: float(a == b),
    }[measure](a, b)


@pytest.mark.parametrize("missing", [0, 0.3, 1])
def test_record_is_the_weighted_mean_of_its_fields(db, missing):
    measures = ["jaro_winkler", "edit", "exact", "trigram", "jaro"]
    weights, floors = [2, 0.7, 1, 3, 1e-3], [0.85, 0.5, 0.2, 0, 0.9]
    texts = sorted(NAMES.texts(600, seed=2), key=lambda text: text[2:5])
    texts = [None if i % 13 == 0 else text for i, text in enumerate(texts)]
    query = "SELECT record_similarity(%s::text[], %s::text[], %s, %s::float8[], %s::float8[], %s)"
    totals = set()
    for start in range(0, len(texts), 10):
        a, b = texts[start : start + 10 : 2], texts[start + 1 : start + 10 : 2]
        total = 0.0
        for x, y, measure, weight, floor in zip(a, b, measures, weights, floors, strict=True):
            score = missing if x is None or y is None else field_score(db, measure, x, y)
            total += weight * (score if score >= floor or None in (x, y) else 0)
        options = measures, [*map(float, weights)], [*map(float, floors)], float(missing)
        assert scalar(db, query, a, b, *options) == total / sum(weights)
        totals.add(total)
    assert len(totals) > 40


def test_record_has_the_bits_of_the_array_functions(db):
    texts = NAMES.texts(90, nulls=0.1)
    records = [texts[i : i + 3] for i in range(0, 90, 3)]
    query = "SELECT record_similarity(%s::text[], %s::text[], weights => '{1,2.5,0.3}')"
    for left, right, score in calls.join(
        db, records, records, min_score=0, weights=[1.0, 2.5, 0.3]
    ):
        assert scalar(db, query, records[int(left) - 1], records[int(right) - 1]) == score


def test_record_values(db):
    example = """record_similarity('{ann,lee,4200}', '{anna,li,4200}', '{jaro_winkler,edit,exact}',
                                   weights => '{2,1,1}', floors => '{0.85,0.5,0}')"""
    assert scalar(db, f"SELECT {example}") == 0.7208333333333333
    against = "record_similarity('{{rowan,hill,york}}', '{}', floors => '{{0.85,0.85,0.85}}')"
    blank, stranger = against.format("{rowan,hill,NULL}"), against.format("{robin,hall,cork}")
    assert scalar(db, f"SELECT {blank} > {stranger}")
    assert scalar(db, "SELECT record_similarity(NULL, '{a}', '{unknown}')") is None
    assert scalar(db, "SELECT record_similarity('[5:6]={a,b}', '{a,c}')") == 0.5


@pytest.mark.parametrize(
    ("arguments", "sqlstate", "cause"),
    [
        ("'{a,b}', '{a}'", "2202E", "a has 2 fields, but b has 1"),
        ("'{}', '{}'", "2202E", "at least one field"),
        ("'{{a},{b}}', '{{a},{b}}'", "2202E", "one dimension"),
        ("'{a}', '{a}', '{edit,edit}'", "2202E", "measures has 2 entries"),
        ("'{a}', '{a}', weights => '{}'", "2202E", "weights has 0 entries"),
        ("'{a}', '{a}', floors => '{{0}}'", "2202E", "floors"),
        ("'{a}', '{a}', '{Edit}'", "22023", "not 'Edit'"),
        ("'{a}', '{a}', '{NULL}'", "22023", "measures must be"),
        ("'{a}', '{a}', weights => '{0}'", "22023", "weights must be positive"),
        ("'{a}', '{a}', weights => '{NULL}'", "22023", "weights must be positive"),
        ("'{a}', '{a}', floors => '{1.5}'", "22023", "floors must be from 0 to 1"),
        ("'{a}', '{a}', floors => '{NaN}'", "22023", "floors must be from 0 to 1"),
        ("'{a}', '{a}', missing => NULL", "22023", "missing must be"),
        ("'{a}', '{a}', missing => -1", "22023", "missing must be"),
    ],
)
def test_record_error(db, arguments, sqlstate, cause):
    with pytest.raises(psycopg.Error, match=cause) as caught:
        db.execute(f"SELECT record_similarity({arguments})")
    assert caught.value.sqlstate == sqlstate

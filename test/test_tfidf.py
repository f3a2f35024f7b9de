"""learn_tfidf and tfidf_similarity, against scikit-learn."""

import json
from pathlib import Path

import numpy as np
import psycopg
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from psycopg.types.json import Jsonb
from sklearn.feature_extraction.text import TfidfVectorizer

from test.cluster import Cluster
from test.corpora import CORPORA, NAMES
from test.engine.observe import scalar
from test.folding import fold

SMALL = {"version": 1, "texts": 2, "unseen": 2000, "trigrams": {" ab": 1000}}


def trigrams(text):
    padded = f" {(fold(text) or '').replace(' ', '')} "
    return [padded[i : i + 3] for i in range(len(padded) - 2)]


def learn(db, texts):
    return scalar(db, "SELECT learn_tfidf(t) FROM unnest(%s::text[]) AS t", texts)


def scores(db, left, right, model):
    query = """SELECT tfidf_similarity(a, b, %s)
               FROM unnest(%s::text[]) WITH ORDINALITY AS l (a, i),
                    unnest(%s::text[]) WITH ORDINALITY AS r (b, j) ORDER BY i, j"""
    rows = db.execute(query, [Jsonb(model), left, right], binary=True).fetchall()
    return np.reshape(rows, (len(left), len(right)))


@pytest.mark.parametrize("corpus", CORPORA.values(), ids=CORPORA)
def test_scores_are_those_of_scikit_learn(db, corpus):
    left, right = corpus.sides(60, 90)
    learnt = right[:60]
    vocabulary = sorted({trigram for text in left + right for trigram in trigrams(text)})
    vectorizer = TfidfVectorizer(analyzer=trigrams, binary=True, vocabulary=vocabulary).fit(learnt)
    expected = (vectorizer.transform(left) @ vectorizer.transform(right).T).toarray()

    found = scores(db, left, right, learn(db, [None, *learnt]))
    assert_allclose(found, expected, rtol=0, atol=0.001)
    sets = [[set(trigrams(text)) for text in side] for side in (left, right)]
    assert_array_equal(found == 1, [[bool(a) and a == b for b in sets[1]] for a in sets[0]])


def test_a_rare_word_outweighs_common_ones(db):
    others = [f"{name} Holdings International Ltd" for name in NAMES.texts(500)]
    choices = ["Apex Holdings International Ltd", "ACME Ltd."]
    [[apex, acme]] = scores(
        db, ["Acme Holdings International Ltd"], choices, learn(db, others + choices)
    )
    assert acme > apex


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("'Zoë-Ann'", "'ZOEANN!'", 1),
        ("''", "''", 0),
        ("'--'", "'a'", 0),
        ("'ab'", "'abc'", 1 / 45**0.5),
        ("'a'", "NULL", None),
        ("repeat('a', 65535)", "'aaa'", 1),
        ("repeat('\ufdfa', 65535)", "repeat('\ufdfa', 2)", 1),
    ],
)
def test_known_value(db, a, b, expected):
    found = scalar(db, f"SELECT tfidf_similarity({a}, {b}, %s)", Jsonb(SMALL))
    assert found == (expected and pytest.approx(expected, rel=1e-15))


def test_text_past_the_limit(db):
    for call in ["tfidf_similarity('', {}, learn_tfidf('a'))", "learn_tfidf({})"]:
        with pytest.raises(psycopg.errors.ProgramLimitExceeded, match="65535 characters"):
            db.execute("SELECT " + call.format("repeat('-', 65536)"))


def test_model_is_readable(db):
    assert learn(db, ["Ab", "a", "", None]) == {
        "version": 1,
        "texts": 3,
        "unseen": 2386,  # ln 4 + 1
        "trigrams": {" ab": 1693, "ab ": 1693, " a ": 1693},  # ln 2 + 1
    }
    assert learn(db, []) is learn(db, [None]) is None


def test_stored_model_scores_as_it_did(db):
    stored = json.loads((Path(__file__).parent / "tfidf_version_1.json").read_text())
    assert_array_equal(
        scores(db, stored["texts"], stored["texts"], stored["model"]), stored["scores"]
    )


def test_order_and_workers_change_nothing(db):
    with db.transaction(force_rollback=True):
        db.execute(
            "CREATE TABLE learnt AS SELECT unnest(%s::text[]) AS t", [NAMES.texts(9000, nulls=0.1)]
        )
        expected = scalar(db, "SELECT learn_tfidf(t ORDER BY t DESC) FROM learnt")
        for setting in [
            "parallel_setup_cost",
            "parallel_tuple_cost",
            "min_parallel_table_scan_size",
        ]:
            db.execute(f"SET LOCAL {setting} = 0")
        query = "SELECT learn_tfidf(t), learn_tfidf(t) FILTER (WHERE t = '-') FROM learnt"
        assert "Partial Aggregate" in str(db.execute(f"EXPLAIN {query}").fetchall())
        assert db.execute(query).fetchall() == [(expected, None)]
        running = "SELECT learn_tfidf(t) OVER (ORDER BY t) FROM unnest('{ab,cd}'::text[]) AS t"
        assert db.execute(running).fetchall() == [(learn(db, ["ab"]),), (learn(db, ["ab", "cd"]),)]


def test_too_many_trigrams(db):
    """Each turn of the same ideographs has another between them."""
    query = """SELECT learn_tfidf(replace(t, ',', chr(20000 + i)))
               FROM generate_series(1, 1100) AS i,
                      (SELECT string_agg(chr(30000 + j), ',') AS t
                      FROM generate_series(1, 2000) AS j) AS s"""
    with pytest.raises(psycopg.errors.ProgramLimitExceeded, match="different trigrams"):
        db.execute(query)
    with Cluster({"pg_kernels.max_memory": "64MB"}) as server, server.connect() as small:
        with pytest.raises(psycopg.errors.OutOfMemory, match="trigrams needs more than the 64 MB"):
            small.execute(query)
        assert small.execute("SELECT learn_tfidf('ab') IS NOT NULL").fetchone() == (True,)


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (None, "not an object"),
        ([SMALL], "not an object"),
        ({}, 'no "version"'),
        ({**SMALL, "version": 2}, "version is 2"),
        ({**SMALL, "texts": -1}, '"texts"'),
        ({**SMALL, "unseen": "1"}, '"unseen"'),
        ({**SMALL, "trigrams": []}, '"trigrams"'),
        ({**SMALL, "trigrams": 1}, '"trigrams"'),
        *(
            ({**SMALL, "trigrams": {"abc": weight}}, '"abc" must weigh')
            for weight in [0, -1, 1.5, 65536, 10**40, None, "1", {"abc": 1}]
        ),
        *(
            ({**SMALL, "trigrams": {key: 1}}, "not a trigram")
            for key in ["", "ab", "abcd", "é" * 999, r"ab\+000000", r"ab\+110000", r"ab\+00006x"]
        ),
        ({**SMALL, "trigrams": {"abc": 1, r"ab\+000063": 1}}, "twice"),
    ],
)
def test_damaged_model(db, model, cause):
    with pytest.raises(psycopg.errors.InvalidParameterValue, match=cause):
        db.execute("SELECT tfidf_similarity('', '', %s)", [Jsonb(model)])


# Of one size, so that each may lie where the last did.
MODEL_I = f"jsonb_set('{json.dumps(SMALL)}', '{{trigrams, \" ab\"}}', to_jsonb(1000 * i))"
SCORE = "tfidf_similarity('ab', t, {})"
IN_FUNCTION = """
    CREATE FUNCTION pg_temp.each() RETURNS SETOF float8 LANGUAGE plpgsql
    SET plan_cache_mode = force_generic_plan AS $$
    DECLARE model jsonb; t text = 'abc';
    BEGIN FOR i IN 1..4 LOOP model = NULL; model = {}; RETURN NEXT {}; END LOOP; END $$;
    SELECT pg_temp.each()"""
FOR_EACH = "SELECT {} FROM generate_series(1, 4) AS i, unnest('{{abc}}'::text[]) AS t"
CHANGING = {
    "expression": FOR_EACH.format(SCORE.format(MODEL_I)),
    "subquery": FOR_EACH.format(SCORE.format(f"(SELECT {MODEL_I})")),
    "rescanned subquery": FOR_EACH.format(
        f"(SELECT {SCORE.format(f'(SELECT {MODEL_I})')} FROM generate_series(1, 1))"
    ),
    "rescanned WITH": FOR_EACH.format(
        f"""(WITH m AS MATERIALIZED (SELECT {MODEL_I})
             SELECT {SCORE.format("(TABLE m)")} FROM generate_series(1, 1))"""
    ),
    "stored": f"""CREATE TEMPORARY TABLE m (model jsonb);
                  ALTER TABLE m ALTER model SET STORAGE EXTERNAL;
                  INSERT INTO m SELECT {MODEL_I} || jsonb_build_object('note', repeat('-', 9000))
                  FROM generate_series(1, 4) AS i;
                  SELECT tfidf_similarity('ab', 'abc', model) FROM m""",
    "variable": IN_FUNCTION.format(MODEL_I, SCORE.format("model")),
    "variable in a query": IN_FUNCTION.format(
        MODEL_I, f"(SELECT {SCORE.format('model')} FROM generate_series(1, 1))"
    ),
}


@pytest.mark.parametrize("script", CHANGING.values(), ids=CHANGING)
def test_model_that_changes(db, script):
    cursor = db.execute(script)
    while cursor.nextset():
        pass
    expected = [i**2 / ((i**2 + 4) * (i**2 + 8)) ** 0.5 for i in range(1, 5)]
    assert [score for (score,) in cursor] == pytest.approx(expected)


@pytest.mark.parametrize(
    "query",
    [
        """SELECT tfidf_similarity(t, t, (SELECT learn_tfidf(t) FROM unnest($1) AS t))
           FROM unnest($1) AS t""",
        """WITH m AS MATERIALIZED (SELECT $2)
           SELECT (SELECT tfidf_similarity(t, u, (TABLE m)) FROM unnest($1) AS u)
           FROM unnest($1) AS t""",
        "SELECT tfidf_similarity(t, t, $2) FROM unnest($1) AS t",
    ],
    ids=["subquery", "WITH", "parameter"],
)
def test_fixed_model_is_marked(db, query):
    """Then it is not even compared with the last."""
    db.execute(f"SET plan_cache_mode = force_generic_plan; PREPARE q (text[], jsonb) AS {query}")
    assert ")::jsonb)" in str(db.execute("EXPLAIN VERBOSE EXECUTE q ('{}', '{}')").fetchall())


@pytest.mark.parametrize(
    ("encoding", "texts", "key"),
    [
        ("LATIN1", ["Søren", "SOREN µm", "æble", "5 µm"], r"5\+0003BCm"),
        ("EUC_JP", ["田中 ｶﾞｽ", "田中ガス", "中田", "Ａ田"], "田中ガ"),
    ],
)
def test_server_encoding(cluster, db, encoding, texts, key):
    expected = scores(db, texts, texts, learn(db, texts))
    db.execute(f"CREATE DATABASE weighing TEMPLATE template0 ENCODING '{encoding}' LOCALE 'C'")
    try:
        with cluster.connect("weighing", client_encoding="UTF8") as encoded:
            encoded.execute("CREATE EXTENSION pg_kernels")
            model = learn(encoded, texts)
            assert key in model["trigrams"]
            assert_array_equal(scores(encoded, texts, texts, model), expected)
            assert_array_equal(scores(db, texts, texts, model), expected)
            join = """SELECT tfidf_similarity(a, b, %(m)s) FROM unnest(%(t)s::text[]) AS a
                      JOIN unnest(%(t)s::text[]) AS b ON tfidf_similarity(a, b, %(m)s) > 0"""
            found = encoded.execute(join, {"m": Jsonb(model), "t": texts * 20})
            assert {score for (score,) in found} == set(expected.flat) - {0}
    finally:
        db.execute("DROP DATABASE weighing WITH (FORCE)")

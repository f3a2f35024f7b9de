"""Joins by TF-IDF, and on folded texts."""

import psycopg
import pytest

from test.corpora import CORPORA
from test.join.compare import check, check_rows, fuzzy_joins, setting
from test.join.test_measures import best, join

LEARNT = "(SELECT learn_tfidf(x) FROM b)"
SCORE = f"tfidf_similarity(a.x, b.x, {LEARNT})"
CONSTANT = """tfidf_similarity(a.x, b.x, '{"version": 1, "texts": 1, "unseen": 900,
                                           "trigrams": {"son": 1, "lee": 65535}}')"""
FORMS = {
    "cutoff": join(f"{SCORE} >= 0.6", SCORE),
    "constant": join(f"{CONSTANT} > 0.5", CONSTANT),
    "at 0": join(f"{SCORE} >= 0"),
    "over 0": join(f"{SCORE} > 0"),
    "at 1": join(f"{SCORE} = 1"),
    "blocks": join(f"{SCORE} >= 0.3 AND a.zip = b.zip"),
    "best": best(f"{SCORE} DESC NULLS LAST", shown=SCORE),
    "best, NULLs first": best(f"{SCORE} DESC", limit="b.id LIMIT 20"),
    "best over a cutoff": best(f"{SCORE} DESC", f"{SCORE} >= 0.5 AND a.id <> b.id", shown=SCORE),
    "ties": best(f"{CONSTANT} DESC NULLS LAST", limit="b.zip FETCH FIRST 2 ROWS WITH TIES"),
    "no match": f"SELECT id FROM a WHERE NOT EXISTS (SELECT FROM b WHERE {SCORE} >= 0.9)",
    "WITH": f"WITH m AS {LEARNT} "
    + best("2 DESC NULLS LAST", shown="tfidf_similarity(a.x, b.x, (TABLE m))"),
    "folded": join("jaro_winkler(fold_text(upper(a.x)), fold_text(b.x)) >= 0.9"),
}


@pytest.mark.parametrize("query", FORMS.values(), ids=FORMS)
def test_form_is_planned(db, query):
    check(db, query)


def test_cutoff_with_the_same_subquery_bounds_the_search(db):
    [node] = fuzzy_joins(db, best(f"{SCORE} DESC", f"{SCORE} >= 0.5"))
    assert "Cutoff" in node


@pytest.mark.parametrize("corpus", CORPORA.values(), ids=CORPORA)
def test_rows_are_those_of_the_nested_loop(db, corpus):
    left, right = corpus.sides(40, 300, nulls=0.03)
    # Too long for the search, the second only once it is folded.
    right += ["語" * 30_000, "\ufdfa" * 3000] * (corpus is CORPORA["tiny"])
    for name, texts in ("a", left), ("b", right):
        db.execute(
            f"""CREATE TEMPORARY TABLE {name} AS
                SELECT * FROM unnest(%s::text[]) WITH ORDINALITY AS t (x, id)""",
            [texts],
        )
    db.execute("ANALYZE a, b")
    check(db, join(f"{SCORE} >= 0.4", "1"))
    check(db, best(f"{SCORE} DESC NULLS LAST", shown=SCORE))


def test_model_for_each_run_of_the_join(db):
    own = "tfidf_similarity(a.x, b.x, (SELECT learn_tfidf(x) FROM b WHERE zip = z))"
    check(
        db,
        f"""SELECT z, (SELECT sum({own}::numeric) FROM a, b WHERE {own} > 0.6)
            FROM generate_series(1, 3) AS z""",
    )


def test_model_for_each_row_is_left_to_the_nested_loop(db):
    query = """SELECT a.id, b.id FROM a
               JOIN (SELECT zip, learn_tfidf(x) AS model FROM b GROUP BY zip) AS m USING (zip)
               JOIN b ON tfidf_similarity(a.x, b.x, model) > 0.8 WHERE a.id < 20"""
    assert check_rows(db, query) > 0


def test_null_or_damaged_model(db):
    query = "SELECT FROM a, b WHERE tfidf_similarity(a.x, b.x, (SELECT {}::jsonb)) > 0.5"
    assert check_rows(db, query.format("NULL")) == 0
    for enabled in "on", "off":
        with (
            setting(db, "pg_kernels.enable_join", enabled),
            pytest.raises(psycopg.errors.InvalidParameterValue, match="TF-IDF"),
        ):
            db.execute(query.format("'{}'"))


def test_fold_text_is_known_not_to_fail(db):
    """A condition that could would have to wait for a pair that needs it."""
    [node] = fuzzy_joins(db, best("a.x <~> b.x", "fold_text(b.x) <> 'ann lee'"))
    assert "fold_text" in str(node["Plans"][1])

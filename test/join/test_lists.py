"""Joins of records by lists of close values: their rows, their plans, and what they survive."""

import numpy as np
import pytest
from rapidfuzz.distance import JaroWinkler, Levenshtein
from rapidfuzz.process import cdist

from bench.load import load
from bench.people import people
from test.cluster import Cluster
from test.join.compare import fuzzy_joins

ROWS = 60_000
FIELDS = {
    "given": (JaroWinkler, 0.85),
    "surname": (JaroWinkler, 0.85),
    "born": (Levenshtein, 0.7),
    "postcode": (Levenshtein, 0.7),
    "phone": (Levenshtein, 0.7),
}
ALIKE = f"""record_similarity(ARRAY[a.{", a.".join(FIELDS)}], ARRAY[b.{", b.".join(FIELDS)}],
                              '{{jaro_winkler,jaro_winkler,edit,edit,edit}}',
                              floors => '{{0.85,0.85,0.7,0.7,0.7}}')"""
PAIRS = f"SELECT a.id, b.id FROM people AS a JOIN people AS b ON {ALIKE} >= 0.65"
BEST = f"""SELECT a.id, m.id FROM people AS a, LATERAL (
               SELECT b.id FROM people AS b WHERE {ALIKE} >= 0.65 AND a.id <> b.id
               ORDER BY {ALIKE} DESC, b.id LIMIT 1) AS m"""
CHECKED = range(0, ROWS, 400)


@pytest.fixture(scope="module")
def table():
    return people(ROWS, np.random.default_rng(3))


@pytest.fixture(scope="module")
def scores(table):
    total = np.zeros((len(CHECKED), ROWS))
    for name, (measure, floor) in FIELDS.items():
        column = np.array([text.decode() for text in table.tables["people"][name]])
        own = cdist(column[CHECKED], column, scorer=measure.normalized_similarity, dtype=np.float64)
        total += own * (own >= floor) * np.outer(column[CHECKED] != "", column != "")
    return total / len(FIELDS)


@pytest.fixture(scope="module", params=["0", "64MB"], ids=["default memory", "little memory"])
def db(request, device, table):
    settings = {"pg_kernels.device": device, "pg_kernels.max_memory": request.param}
    with Cluster(settings | {"search_path": "data, public"}) as server:
        load(server, table)
        with server.connect() as connection:
            yield connection


def checked_rows(db, query):
    return {(a - 1, b - 1) for a, b in db.execute(query) if a - 1 in CHECKED}


def test_every_pair_is_found(db, scores):
    expected = {
        (CHECKED[row], other) for row, other in zip(*np.nonzero(scores >= 0.65), strict=True)
    }
    assert len(expected) > 1.5 * len(CHECKED)
    assert checked_rows(db, PAIRS) == expected


def test_the_best_is_found(db, scores):
    others = np.where(np.equal.outer(CHECKED, range(ROWS)), 0, scores)
    expected = {
        (row, own.argmax()) for row, own in zip(CHECKED, others, strict=True) if own.max() >= 0.65
    }
    assert checked_rows(db, BEST) == expected


def test_the_plan_tells_the_method(db):
    db.execute("SET pg_kernels.device = cpu")
    try:
        [few] = fuzzy_joins(db, f"{PAIRS} AND a.id <= 50 AND b.id <= 100", "ANALYZE")
        [many] = fuzzy_joins(db, PAIRS, "ANALYZE")
    finally:
        db.execute("RESET pg_kernels.device")
    assert few["Search Method"] == "all pairs"
    assert few["Pairs Scored"] < few["Pairs Looked At"] <= 50 * 100
    assert many["Pairs Scored"] < many["Pairs Looked At"] <= ROWS * ROWS
    if db.execute("SHOW pg_kernels.max_memory").fetchone() == ("0",):
        assert many["Search Method"].startswith("lists")
        assert many["Pairs Looked At"] < ROWS * ROWS / 20

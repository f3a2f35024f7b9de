"""Joins by a model of linkage."""

import psycopg
import pytest

from test.join.compare import check, check_rows, fuzzy_joins, setting
from test.join.test_measures import best, join
from test.linkage.tables import store, two_tables

ROWS = "ROW(a.c0, a.c1, a.c2::date, a.c3), ROW(b.c0, b.c1, b.c2, b.c3)"
WEIGHT = f"match_weight({ROWS}, (TABLE m))"
PROBABILITY = f"match_probability({ROWS}, (TABLE m))"
FORMS = {
    "weight": join(f"{WEIGHT} > -8", WEIGHT),
    "probability": join(f"{PROBABILITY} >= 0.5", PROBABILITY),
    "any probability": join(f"{PROBABILITY} >= 0 AND a.id < 9"),
    "blocks": join(f"{PROBABILITY} > 0.001 AND a.c0 = b.c0"),
    "best": best(f"{WEIGHT} DESC NULLS LAST", shown=WEIGHT),
    "best over a cutoff": best(f"{PROBABILITY} DESC", f"{PROBABILITY} >= 0.01", shown=PROBABILITY),
    "equal probabilities": best(
        f"match_probability({ROWS}, (SELECT model || '{{\"prior\": 60}}' FROM m)) DESC"
    ),
    "no match": f"SELECT id FROM a WHERE NOT EXISTS (SELECT FROM b WHERE {PROBABILITY} >= 0.9)",
    "whole rows": "SELECT * FROM x AS a LEFT JOIN x AS b ON match_weight(a, b, (TABLE m)) > 0",
    "subqueries' rows": """SELECT * FROM (SELECT c0, c1, c2, c3 FROM a) AS a, LATERAL (
                               SELECT * FROM x AS b WHERE match_weight(a, b, (TABLE m)) > 0
                               ORDER BY match_weight(a, b, (TABLE m)) DESC, b LIMIT 1) AS b""",
}


@pytest.fixture
def db(db):
    fields = store(
        db,
        [
            [None if (n + i) % 13 == 0 else text for i, text in enumerate(row)]
            for n, row in enumerate(two_tables())
        ],
    )
    db.execute(f"""CREATE TEMP TABLE m AS
                   SELECT learn_linkage({fields}, source, '{{"identity": [1, 3]}}') AS model
                   FROM t;
                   CREATE TEMP TABLE a AS SELECT * FROM t WHERE id < 120;
                   CREATE TEMP TABLE b AS SELECT * FROM t WHERE id > 330;
                   CREATE TEMP TABLE x AS SELECT c0, c1, c2, c3 FROM t WHERE id % 300 < 90;
                   ANALYZE a, b, x, m""")
    return db


@pytest.mark.parametrize("query", FORMS.values(), ids=FORMS)
def test_form_is_planned(db, query):
    check(db, query)


def test_cutoff_bounds_the_search_for_the_best(db):
    [node] = fuzzy_joins(db, FORMS["best over a cutoff"])
    assert "Cutoff" in node


def test_null_model_and_rows_that_do_not_fit(db):
    assert (
        check_rows(db, join(f"match_weight({ROWS}, (SELECT NULL::jsonb)) > 0").replace("LEFT", ""))
        == 0
    )
    for enabled in "on", "off":
        with setting(db, "pg_kernels.enable_join", enabled):
            with pytest.raises(psycopg.errors.InvalidParameterValue, match="for 4 fields"):
                db.execute(join("match_weight(a, b, (TABLE m)) > 0"))
            db.execute("UPDATE a SET c3 = repeat('x', 70000) WHERE id = 50")
            with pytest.raises(psycopg.errors.ProgramLimitExceeded):
                db.execute(FORMS["weight"])

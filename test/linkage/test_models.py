"""A model is stored data: what it holds, how it scores, and that a damaged one is refused."""

import copy
import json
from collections import Counter
from pathlib import Path

import numpy as np
import psycopg
import pytest
from psycopg.types.json import Jsonb
from rapidfuzz.distance import OSA, JaroWinkler, Levenshtein

from bench.people import people
from test.folding import fold
from test.linkage.tables import learn, rows_of, store, two_tables, weigh

STORED = json.loads((Path(__file__).parent / "model_version_1.json").read_text())
ROWS = two_tables()


def value_of(text):
    return (fold(text or "") or "").replace(" ", "")


def similarity(field, a, b):
    if field["measure"] == "trigram":

        def symbols(value):
            trigrams = {f" {value} "[i : i + 3] for i in range(len(value))}
            return {value} | {
                (t, copy)
                for t in trigrams
                for copy in range(field["trigrams"].get(t, field["other_trigrams"]))
            }

        return len(symbols(a) & symbols(b)) / len(symbols(a) | symbols(b))
    if field["measure"] == "exact":
        return float(a == b)
    return {
        "jaro_winkler": JaroWinkler.similarity,
        "osa": OSA.normalized_similarity,
        "edit": Levenshtein.normalized_similarity,
    }[field["measure"]](a, b)


def explanation(model, row, other):
    """As the reference defines it."""
    parts, identified = [("prior", None, None, model["prior"])], []
    for field, *texts in zip(model["fields"], row, other, strict=True):
        values = [*map(value_of, texts)]
        score, weight = None, 0
        if all(value and value not in field["placeholders"] for value in values):
            score = similarity(field, *values)
            weight = max(level["weight"] for level in field["levels"] if score >= level["at_least"])
            weight = min(weight, *(field["common_values"].get(value, weight) for value in values))
        if "identifies_from" in field:
            identified.append(score is not None and score >= field["identifies_from"])
        parts.append((field["name"], field["measure"], score, weight))
    if identified and not any(identified):
        parts.append(("unidentified", None, None, model["if_unidentified"]))
    return parts


def check(db, model, row, other):
    expected = explanation(model, row, other)
    weight = sum(part[3] for part in expected)
    assert weigh(db, row, other, model, "explain_match") == expected
    assert weigh(db, row, other, model) == weigh(db, other, row, model) == weight
    assert weigh(db, row, other, model, "match_probability") == pytest.approx(
        1 / (1 + 2**-weight), rel=1e-14
    )
    return weight


@pytest.fixture(scope="module")
def dirty():
    rows, truth, _ = rows_of(people(3000, np.random.default_rng(4)))
    return [rows[number] for number in np.argsort(truth)]


def test_scores_follow_from_the_json(db, dirty):
    model = learn(db, dirty, options={"measures": {"6": "exact", "f7": "edit"}})
    assert [field["measure"] for field in model["fields"]] == [
        "jaro_winkler",
        "jaro_winkler",
        "osa",
        "trigram",
        "jaro_winkler",
        "exact",
        "edit",
        "trigram",
    ]
    weights = [check(db, model, dirty[number], dirty[number + 1]) for number in range(120)]
    assert 20 < sum(weight > 0 for weight in weights) < 100


@pytest.mark.parametrize(
    ("row", "other", "weight"),
    [
        (
            ["Marta", "1980-05-06", "Mill Lane 4", "A1"],
            ["MARTHA", "1980-06-05", "mill lane 4a", "a-1"],
            -12 + 5 + 1.5 + 3 + 2.25,
        ),
        (["John", "1900-01-01", None, "A1"], ["John", "1900-01-01", "Quay", "A2"], -12 + 3.25 - 1),
        (
            ["Jon", "1980-05-06", "улица Мира", None],
            ["John", "1980-05-06", "Улица мира", None],
            -12 + 3.25 + 12 + 14,
        ),
        (
            ["Zoë", None, "Quay", "A1"],
            ["Ann", "1980-05-06", "Quay", "A1"],
            -12 - 4 + 14 + 2.25 - 30,
        ),
    ],
)
def test_a_model_of_version_1_scores_as_ever(db, row, other, weight):
    assert check(db, STORED, row, other) == weight


def test_a_model_holds_no_value_that_only_one_row_has(db, dirty):
    for number, field in enumerate(learn(db, dirty)["fields"]):
        values = [value_of(row[number]) for row in dirty]
        counts = Counter(values)
        assert all(counts[value] >= 3 for value in field["common_values"])
        assert all(counts[value] >= 2 for value in field["placeholders"])
        assert all(
            sum(trigram in f" {value} " for value in values) >= 2
            for trigram in list(field.get("trigrams", []))[::10]
        )


def test_explain_linkage_shows_the_levels(db):
    store(db, ROWS)
    [(model,)] = db.execute(
        "SELECT learn_linkage(p) FROM (SELECT c0 AS given, c2::date AS born, c3 FROM t) AS p"
    )
    assert [field["name"] for field in model["fields"]] == ["given", "born", "c3"]
    assert db.execute("SELECT * FROM explain_linkage(%s)", [Jsonb(model)]).fetchall() == [
        (
            field["name"],
            field["measure"],
            *(level[key] for key in ("at_least", "weight", "of_matches", "of_others")),
            False,
        )
        for field in model["fields"]
        for level in field["levels"]
    ]
    for field in model["fields"]:
        assert sum(level["of_matches"] for level in field["levels"]) == pytest.approx(1, abs=0.01)
        assert field["levels"][-1]["of_matches"] > 0.7 and field["levels"][0]["of_others"] > 0.1


def test_a_model_for_each_group_and_each_row(db):
    fields = store(db, ROWS)
    query = f"""WITH models AS (SELECT id % 2 AS half, learn_linkage({fields}) AS model
                FROM t GROUP BY 1)
                SELECT model, match_weight({fields}, {fields}, model)
                FROM t JOIN models ON half = id % 2 ORDER BY id LIMIT 4"""
    found = db.execute(query).fetchall()
    assert [model for model, _ in found[:2]] == [learn(db, ROWS[half::2]) for half in (0, 1)]
    assert [weight for _, weight in found] == [
        check(db, model, row, row) for (model, _), row in zip(found, ROWS, strict=False)
    ]


def with_value(path, value):
    model = parent = copy.deepcopy(STORED)
    for key in path[:-1]:
        parent = parent[key]
    parent[path[-1]] = value
    return model


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ([], "not an object"),
        (with_value(["version"], 2), "version is 2"),
        (with_value(["fields"], []), '"fields" must be an array'),
        (with_value(["fields"], STORED["fields"][:3]), "for 3 fields, but a has 4"),
        (with_value(["prior"], "low"), '"prior" must be a number'),
        (with_value(["fields", 1, "measure"], "soundex"), 'in field 2, "measure" must be one of'),
        (with_value(["fields", 0, "levels", 1, "weight"], -9), "must not fall"),
        (with_value(["fields", 0, "levels", 0, "at_least"], 0.1), "rise from 0"),
        (with_value(["fields", 0, "common_values", "john"], -1), "common_values"),
        (with_value(["fields", 2, "trigrams", "lan"], 9), "trigrams"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_model_is_refused(db, model, message):
    with pytest.raises(psycopg.errors.InvalidParameterValue, match=message):
        weigh(db, ROWS[0], ROWS[1], model)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "options must be an object"),
        ({"identify": [1]}, '"identity" or "measures"'),
        ({"identity": 1}, "an array of fields"),
        ({"identity": [5]}, "a number from 1 to 4"),
        ({"identity": ["name"]}, "a name, or a number"),
        ({"measures": {"1": "osa", "f1": "exact"}}, "there once"),
        ({"measures": ["osa"]}, "an entry for each field"),
        ({"measures": {"1": "soundex"}}, "one of jaro_winkler"),
    ],
)
def test_bad_options_are_refused(db, options, message):
    with pytest.raises(psycopg.errors.InvalidParameterValue, match=message):
        learn(db, ROWS, options=options)

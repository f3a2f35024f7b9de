"""A model that is damaged at random is refused, or else is searched as it scores.

MODEL_DAMAGES=100000 makes a longer run, which is best done under ASan, by `scripts/test backend`.
"""

import copy
import json
import os
import random
from collections import Counter
from pathlib import Path

import psycopg
import pytest
from psycopg.types.json import Jsonb

from test.join.compare import by_nested_loop
from test.linkage.tables import store
from test.linkage.test_models import ROWS, STORED

ROUNDS = int(os.environ.get("MODEL_DAMAGES", "400"))
TFIDF = json.loads((Path(__file__).parent.parent / "tfidf_version_1.json").read_text())
NUMBERS = [-1e300, -1e6, -64, -1, 0, 1e-300, 0.5, 0.999, 1, 7, 8, 31.5, 64, 65535, 2**32, 1e300]
TEXTS = ["", "a", "abc", "ули", "é" * 999, "\\+", "\\+000000", "ab\\+10FFFF", "\\+00D800ab"]
MEASURES = ["exact", "trigram", "edit", "osa", "jaro_winkler"]
OTHERS = [None, True, False, [], {}, [{}], [[]]]


def places(value):
    """Each container, with each of its keys."""
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def damage(model, draw):
    (parent, key), (other, other_key) = draw.choices(list(places(model)), k=2)
    value = parent[key]
    match draw.randrange(8):
        case 0:
            del parent[key]
        case 1:
            parent[key] = copy.deepcopy(other[other_key])
        case 2:
            parent[key] = draw.choice(OTHERS + NUMBERS + TEXTS)
        case 3 if isinstance(parent, dict):
            parent[draw.choice([*TEXTS, "identifies_from"])] = copy.deepcopy(value)
        case 3:
            parent[key:key] = copy.deepcopy([value] * draw.choice([1, 20]))
        case _ if isinstance(value, str):
            parent[key] = draw.choice(MEASURES + TEXTS)
        case _ if isinstance(value, int | float):
            parent[key] = draw.choice([draw.choice(NUMBERS), value + draw.gauss(0, 2), -value])


def try_damaged(sound, use):
    draw, outcomes = random.Random(1), Counter()
    for _ in range(ROUNDS):
        model = copy.deepcopy(sound)
        for _ in range(draw.choice([1, 1, 2, 3])):
            damage(model, draw)
        try:
            use({"model": Jsonb(model)})
            outcomes["taken"] += 1
        except psycopg.errors.InvalidParameterValue as error:
            assert "model" in str(error), model
            outcomes["refused"] += 1
    assert min(outcomes["refused"], outcomes["taken"]) > ROUNDS / 20


def pairs_where(db, condition, model):
    query = f"SELECT a.id, b.id FROM t AS a, t AS b WHERE a.id < b.id AND {condition} ORDER BY 1, 2"
    expected = by_nested_loop(db, query, model)
    assert db.execute(query, model, prepare=False).fetchall() == expected, model["model"].obj
    return expected


@pytest.fixture
def fields(db):
    return store(db, ROWS[:12] + ROWS[300:312])


def test_a_linkage_model(db, fields):
    pair = f"{fields.replace('c', 'a.c')}, {fields.replace('c', 'b.c')}, %(model)s"

    def use(model):
        pairs = pairs_where(db, f"match_weight({pair}) >= 0", model)
        found = db.execute(
            f"SELECT entity_id(id, {fields}, model => %(model)s) OVER () FROM t", model
        ).fetchall()
        assert (len(set(found)) < len(found)) == bool(pairs), model["model"].obj
        db.execute("SELECT explain_linkage(%(model)s)", model)
        db.execute(f"SELECT explain_match({pair}) FROM t AS a, t AS b LIMIT 1", model)

    try_damaged(STORED, use)


@pytest.mark.usefixtures("fields")
def test_a_tfidf_model(db):
    condition = "tfidf_similarity(a.c3, b.c3, %(model)s) >= 0.2"
    try_damaged(TFIDF["model"], lambda model: pairs_where(db, condition, model))

"""The soak's calls, small and large, each with its answer from an independent reference."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from random import Random
from typing import Any

import numpy as np
from rapidfuzz.distance import JaroWinkler
from rapidfuzz.process import cdist

from bench import array_peers, datasets, queries, texts
from bench.cases.entities import FIELDS, LEARN, MODEL, f1_of, resolve
from bench.load import load
from bench.model import Array, Connection, Data, Dataset
from bench.people import people
from bench.text_peers import strings
from test.cluster import Cluster

# Scores are compared as integers; multiplying by this loses no bit of one from 0.5 up.
SCORE_FACTOR = 2**53
PAIRS = f"""array_agg(ARRAY[left_id, right_id, (score * {SCORE_FACTOR})::bigint]
                      ORDER BY left_id, right_id)"""
ELEMENTS = "min(result)"


@dataclass(frozen=True)
class Call:
    name: str
    sql: str  # Its last statement gives one text, such as the MD5 of the answer.
    expected: str

    def is_right(self, db: Connection, _: Random) -> bool:
        cursor = db.execute(self.sql, prepare=False)
        while cursor.nextset():
            pass
        return cursor.fetchone() == (self.expected,)


def all_scores(data: Data) -> Array:
    left, right = (strings(data.tables[side]["text"]) for side in "lr")
    return np.asarray(cdist(left, right, scorer=JaroWinkler.similarity, dtype=np.float64))


def pair_rows(scores: Array, left: Array, right: Array) -> Array:
    exact = (scores[left, right] * SCORE_FACTOR).astype(np.int64)
    return np.column_stack([left + 1, right + 1, exact])


def join(data: Data) -> Array:
    scores = all_scores(data)
    return pair_rows(scores, *np.nonzero(scores >= 0.8))


def best(data: Data) -> Array:
    scores = all_scores(data)
    left = np.flatnonzero(scores.max(axis=1) >= 0.9)
    return pair_rows(scores, left, scores.argmax(axis=1)[left])


def matrix(data: Data) -> Array:
    return all_scores(data).astype(np.float32).view(np.int32)


def through(kernel: array_peers.Kernel) -> Callable[[Data], Array]:
    return lambda data: np.asarray(kernel(np, *data.arrays.values())[-1])


NAMES = datasets.linked(text=texts.names)
STORED_BEST = queries.stored_best("stored_l", "stored_r")
REAL_BITS = """(SELECT array_agg(('x' || encode(float4send(cell), 'hex'))::bit(32)::int)
                FROM unnest(min(result)) AS cell)"""


STORED_NAMES = datasets.followed_by(
    NAMES, datasets.store_as("stored_l", "l") + datasets.store_as("stored_r", "r")
)

SCORE = queries.SCORE
CLOSE = f"FROM r WHERE {SCORE} >= 0.9"
ALTERNATIVES = f"""SELECT l.id AS left_id, r.id AS right_id, {SCORE} AS score
                   FROM l JOIN r ON {SCORE} * 4 >= 3.2 OR l.text = r.text"""
SUBQUERIES = f"""SELECT * FROM (
    SELECT id AS left_id, (SELECT r.id {CLOSE} ORDER BY {SCORE} DESC, r.id LIMIT 1) AS right_id,
           (SELECT max({SCORE}) {CLOSE}) AS score FROM l OFFSET 0) AS best WHERE score > 0"""
DISTINCT_ON = f"""SELECT DISTINCT ON (left_id) * FROM ({queries.planned_join(0.9)}) AS pairs
                  ORDER BY left_id, score DESC, right_id"""
PLANNED_BEST = queries.planned_best(0.9, then=", r.id")
WITH_WORKERS = """SET LOCAL parallel_setup_cost = 0; SET LOCAL parallel_tuple_cost = 0;
                  SET LOCAL min_parallel_table_scan_size = 0;"""

# Name, query, its answer as one array, reference, data, and a small and a large size.
# fmt: off
KINDS = [
    ("join", queries.join(0.8), PAIRS, join, NAMES, (20, 5000)),
    ("best", queries.best(0.9), PAIRS, best, NAMES, (20, 5000)),
    ("planned_join", queries.planned_join(0.8), PAIRS, join, NAMES, (20, 5000)),
    ("planned_best", PLANNED_BEST, PAIRS, best, NAMES, (20, 5000)),
    ("planned_alternatives", ALTERNATIVES, PAIRS, join, NAMES, (5000,)),
    ("planned_subqueries", SUBQUERIES, PAIRS, best, NAMES, (5000,)),
    ("planned_distinct_on", DISTINCT_ON, PAIRS, best, NAMES, (5000,)),
    ("parallel_join", queries.planned_join(0.8), PAIRS, join, NAMES, (10_000,)),
    ("parallel_best", PLANNED_BEST, PAIRS, best, NAMES, (10_000,)),
    ("resident_best", STORED_BEST, PAIRS, best, STORED_NAMES, (5000,)),
    ("matrix", queries.MATRIX, REAL_BITS, matrix, NAMES, (10, 400)),
    ("dedup", queries.on_arrays("dedup(a)"), ELEMENTS, through(array_peers.dedup),
     datasets.frame(np.int32), (100, 500_000)),
    ("top_k", queries.top_k(3, None), "array_agg(object_id ORDER BY group_id, rank)",
     through(array_peers.top_k(3, 50)), datasets.entries(lambda _: 50, rows=False), (100, 500_000)),
    ("binom", queries.on_arrays("binom_array(a, 10)"), ELEMENTS, through(array_peers.binom(10)),
     datasets.urn_sizes, (100, 300_000)),
]
# fmt: on


# What the plan must show, by the start of a call's name.
PLANS = {"planned": "Custom Scan (Fuzzy Join)", "parallel": "Parallel Custom Scan (Fuzzy Join)"}


def md5_call(name: str, settings: str, query: str, answer: str, expected: Array) -> Call:
    sql = f"{settings} SELECT md5(array_to_string({answer}, ',')) FROM ({query}) AS answer"
    text = ",".join(map(str, expected.ravel().tolist()))
    return Call(name, sql, hashlib.md5(text.encode()).hexdigest())


def rows_of(cluster: Cluster, settings: str, query: str) -> list[Any]:
    with cluster.connect() as db, db.transaction():
        db.execute(settings)
        return db.execute(query).fetchall()


def entity_calls(cluster: Cluster) -> Iterator[Call]:
    """The answer is that of a server at rest, which is checked against the true entities."""
    for name, size, arguments in [
        ("entities_learnt", 300, FIELDS),
        ("entities_by_model", 5000, f"{FIELDS}, model => {MODEL}"),
    ]:
        data = Dataset(people, size).generate()
        load(cluster, data, name)
        settings = f"SET LOCAL search_path = {name}, public;"
        rows_of(cluster, f"{settings} CREATE TABLE models AS {LEARN}", "SELECT")
        found = np.array(sorted(rows_of(cluster, settings, resolve(arguments))))[:, 1]
        assert f1_of(data, found) > 0.95
        yield md5_call(name, settings, resolve(arguments), "array_agg(found ORDER BY id)", found)


def prepare(cluster: Cluster) -> list[Call]:
    """Loads each call's data into a schema of the call's name."""
    calls = list(entity_calls(cluster))
    for kind, query, answer, reference, make, sizes in KINDS:
        for size in sizes:
            name, data = f"{kind}_{size}", Dataset(make, size).generate()
            load(cluster, data, name)
            family = kind.split("_")[0]
            settings = f"SET LOCAL search_path = {name}, public;"
            settings += WITH_WORKERS * (family == "parallel")
            plan = str(rows_of(cluster, settings, f"EXPLAIN {query}"))
            assert PLANS.get(family, "") in plan, f"{name}: {plan}"
            calls.append(md5_call(name, settings, query, answer, reference(data)))
    return calls


def make_tables_logged(cluster: Cluster) -> None:
    """So that they outlast a crash."""
    with cluster.connect() as db:
        unlogged = "SELECT oid::regclass FROM pg_class WHERE relpersistence = 'u' AND relkind = 'r'"
        for (table,) in db.execute(unlogged).fetchall():
            db.execute(f"ALTER TABLE {table} SET LOGGED")

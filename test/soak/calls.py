"""The soak's calls, small and large, each with its answer from an independent reference."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from random import Random

import numpy as np
from rapidfuzz.distance import JaroWinkler
from rapidfuzz.process import cdist

from bench import array_peers, datasets, queries, texts
from bench.load import load
from bench.model import Array, Connection, Data, Dataset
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

# Each connection changes rows of its own, and then compares the indexes with a sequential scan.
INDEXED = """
    CREATE TABLE people AS SELECT id, text AS name, NULL::int AS owner FROM r;
    CREATE INDEX ON people (owner);
    CREATE INDEX people_by_characters ON people USING fuzzy (name);
    CREATE INDEX people_by_trigrams ON people USING fuzzy (name fuzzy_trigram_ops);
    ANALYZE people"""
CHANGE_AND_LOOK_UP = """
    SET LOCAL search_path = indexed, public;
    SET LOCAL enable_seqscan = off;
    DELETE FROM people WHERE owner = pg_backend_pid() AND random() < 0.5;
    UPDATE people SET name = reverse(name) WHERE owner = pg_backend_pid();
    INSERT INTO people SELECT id, text, pg_backend_pid() FROM l WHERE random() < 0.004;
    WITH probe AS MATERIALIZED (SELECT text FROM l ORDER BY random() LIMIT 1)
    SELECT (ARRAY(SELECT name <~> (TABLE probe) FROM people ORDER BY 1 LIMIT 10)
            = ARRAY(SELECT 0 + (name <~> (TABLE probe)) FROM people ORDER BY 1 LIMIT 10)
            AND ARRAY(SELECT ctid FROM people WHERE name <%> (TABLE probe) <= 0.7 ORDER BY 1)
            = ARRAY(SELECT ctid FROM people WHERE 0 + (name <%> (TABLE probe)) <= 0.7 ORDER BY 1)
           )::text"""

# Name, query, its answer as one array, reference, data, and a small and a large size.
# fmt: off
KINDS = [
    ("join", queries.join(0.8), PAIRS, join, NAMES, (20, 5000)),
    ("best", queries.best(0.9), PAIRS, best, NAMES, (20, 5000)),
    ("planned_join", queries.planned_join(0.8), PAIRS, join, NAMES, (20, 5000)),
    ("planned_best", queries.planned_best(0.9, then=", r.id"), PAIRS, best, NAMES, (20, 5000)),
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


def prepare(cluster: Cluster) -> list[Call]:
    """Loads each call's data into a schema of the call's name."""
    load(cluster, Dataset(datasets.followed_by(NAMES, INDEXED), 5000).generate(), "indexed")
    calls = [Call("indexed", CHANGE_AND_LOOK_UP, "true")] * 3
    for kind, query, answer, reference, make, sizes in KINDS:
        for size in sizes:
            name, data = f"{kind}_{size}", Dataset(make, size).generate()
            load(cluster, data, name)
            sql = f"""SET LOCAL search_path = {name}, public;
                      SELECT md5(array_to_string({answer}, ',')) FROM ({query}) AS answer"""
            expected = ",".join(map(str, reference(data).ravel().tolist()))
            calls.append(Call(name, sql, hashlib.md5(expected.encode()).hexdigest()))
    return calls


def make_tables_logged(cluster: Cluster) -> None:
    """So that they outlast a crash."""
    with cluster.connect() as db:
        unlogged = "SELECT oid::regclass FROM pg_class WHERE relpersistence = 'u' AND relkind = 'r'"
        for (table,) in db.execute(unlogged).fetchall():
            db.execute(f"ALTER TABLE {table} SET LOGGED")

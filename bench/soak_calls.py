"""The soak's calls: each kernel, small and large, with its answer from an independent reference."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from rapidfuzz.distance import JaroWinkler
from rapidfuzz.process import cdist

from bench import array_peers, datasets, queries, texts
from bench.load import load
from bench.model import Array, Data, Dataset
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
    sql: str  # Gives the MD5 of the answer, as a list of integers.
    expected: str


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
REAL_BITS = """(SELECT array_agg(('x' || encode(float4send(cell), 'hex'))::bit(32)::int)
                FROM unnest(min(result)) AS cell)"""

# Name, query, its answer as one array, reference, data, and a small and a large size.
# fmt: off
KINDS = [
    ("join", queries.join(0.8), PAIRS, join, NAMES, (20, 5000)),
    ("best", queries.best(0.9), PAIRS, best, NAMES, (20, 5000)),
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
    calls = []
    for kind, query, answer, reference, make, sizes in KINDS:
        for size in sizes:
            name, data = f"{kind}_{size}", Dataset(make, size).generate()
            load(cluster, data, name)
            sql = f"""SET LOCAL search_path = {name}, public;
                      SELECT md5(array_to_string({answer}, ',')) FROM ({query}) AS answer"""
            expected = ",".join(map(str, reference(data).ravel().tolist()))
            calls.append(Call(name, sql, hashlib.md5(expected.encode()).hexdigest()))
    return calls

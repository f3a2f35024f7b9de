"""Tiny calls, and each kernel from small to large."""

import numpy as np

from bench import datasets, queries, sql_peers
from bench.cases.common import K, M, names, planned
from bench.model import DEVICES, AtMost, Case, Dataset

TENS = Dataset(datasets.tens, 10 * K)

# fmt: off
SMALL_CALLS = [
    *(Case(f"small/{call.partition('(')[0]}", f"One call of {call} on ten elements", TENS,
           f"SELECT answer FROM tens, {call} AS answer" if in_from else f"SELECT {call} FROM tens",
           devices=("auto",), per_call=True, targets=(AtMost("wall_ms", 0.02, "auto"),))
      for call, in_from in [
          ("jaro_winkler_matrix(texts, texts)", False),
          ("jaro_winkler_join(texts, texts)", True),
          ("jaro_winkler_best(texts, texts)", True),
          ("jaro_winkler_clusters(ids, texts, 0.9)", True),
          ("dedup(n)", False),
          ("dedup_compact(texts)", False),
          ("group_top_k(ids, n, ids, 1)", True),
          ("binom_array(n, 3)", False),
      ]),
    planned("sql/tiny", "10,000 joins of 10 x 10 names in PL/pgSQL",
            Dataset(datasets.tiny_joins, 10 * K), "SELECT tiny_joins() AS total",
            sql_peers.without_the_node("nested loop", "SELECT tiny_joins() AS total", "min(total)"),
            sample="min(total)", devices=("auto",)),
    Case("small/first-call", "A new connection's first GPU call, on a running engine", TENS,
         "SELECT dedup(ARRAY[1, 6, 2, 2, 1])", devices=("gpu",), new_connections=True,
         targets=(AtMost("wall_ms", 10),)),
]

SWEEP = [
    Case(f"sweep/{kernel}/{size}", f"{kernel}, {size:,} {unit}", Dataset(make, size), sql,
         devices=DEVICES)
    for kernel, make, sql, unit, sizes in [
        ("matrix", names, queries.MATRIX, "a side", (10, 30, 100, 300, K, 3 * K)),
        ("best", names, queries.best(0.9), "a side", (10, 100, K, 3 * K, 10 * K, 30 * K, 100 * K)),
        *((kernel, make, sql, "elements", (100, K, 10 * K, 100 * K, M, 10 * M))
          for kernel, make, sql in [
              ("dedup", datasets.frame(np.int32), queries.on_arrays("dedup(a)")),
              ("top_k", datasets.entries(lambda size: 1 + size // 5000, rows=False),
               queries.top_k(10, None)),
              ("binom", datasets.urn_sizes, queries.on_arrays("binom_array(a, 10)")),
          ]),
    ]
    for size in sizes
]
# fmt: on

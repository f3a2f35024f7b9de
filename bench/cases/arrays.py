"""Duplicates, top k and binomials."""

from dataclasses import replace
from typing import Any

import numpy as np

from bench import array_peers, datasets, queries, sql_peers
from bench.array_peers import first_elements, first_groups, numpy_and_cupy
from bench.cases.common import K, M
from bench.model import DEVICES, AtMost, Case, Dataset, Faster, Peer
from bench.sql_peers import FIRST_ELEMENTS, FIRST_GROUPS

FRAME = 3840 * 2160

SHUFFLED = Dataset(datasets.entries(lambda _: K), 5 * M)
TINY_GROUPS = Dataset(datasets.entries(lambda size: size // 2), 5 * M)
PIXELS = Dataset(datasets.frame(np.int32), FRAME)


def dedup(name: str, title: str, data: Dataset, *also: Peer, **more: Any) -> Case:
    peers = *numpy_and_cupy(array_peers.dedup, first_elements), *also
    return Case(name, title, data, queries.on_arrays("dedup(a)"), FIRST_ELEMENTS, peers, **more)


def dedup_bytes(name: str, title: str, data: Dataset, width: int, *also: Peer, **more: Any) -> Case:
    return replace(
        dedup(name, title, data, *also, **more),
        sql=queries.on_arrays(f"dedup_bytes(a, {width})"),
        sample=sql_peers.first_bytes(width),
    )


def top_k(
    name: str, title: str, data: Dataset, k: int, wanted: int | None, *also: Peer, **more: Any
) -> Case:
    peers = *numpy_and_cupy(array_peers.top_k(k, wanted or data.size), first_groups), *also
    return Case(name, title, data, queries.top_k(k, wanted), FIRST_GROUPS, peers, **more)


# fmt: off
DUPLICATES = [
    dedup("dedup/frame", "Dedup of a 4K frame, int4[]", PIXELS, sql_peers.WINDOW_DEDUP,
          targets=(AtMost("own_ms", 15), Faster("own_ms", 100, "window query", "cpu"))),
    Case("dedup/compact", "The distinct pixels of a 4K frame, int4[]", PIXELS,
         queries.on_arrays("dedup_compact(a)"), sql_peers.LENGTH,
         (*numpy_and_cupy(array_peers.dedup_compact, len), sql_peers.INTARRAY, sql_peers.DISTINCT)),
    dedup("dedup/rows", "Dedup of a 4K frame, rows of three int2",
          Dataset(datasets.frame(np.int16, 3), FRAME)),
    *(dedup_bytes(f"dedup/bytes-{width}", f"Dedup of a 4K frame, bytes of width {width}",
                  Dataset(datasets.frame(np.uint8, width), FRAME), width)
      for width in (1, 3, 4)),
    dedup_bytes("dedup/512MB", "Dedup of 512 MB, bytes of width 1",
                Dataset(datasets.noise, 512 * M), 1, array_peers.DEVICE_COPY,
                targets=(Faster("kernel_ms", 0.5, "copy on the GPU"),)),
    dedup("dedup/equal", "Dedup of 8.3M equal int4", Dataset(datasets.all_equal, FRAME)),
    dedup("dedup/distinct", "Dedup of 8.3M distinct int4", Dataset(datasets.all_distinct, FRAME)),
    dedup("dedup/2^32", "Dedup of 8.3M multiples of 2^32",
          Dataset(datasets.multiples_of_2_32, FRAME)),
]

TOP_K = [
    top_k("top_k/shuffled", "Top 10 of 1,000 groups in 5M shuffled entries", SHUFFLED, 10, K,
          sql_peers.window_top_k(10, K), sql_peers.btree_top_k(10, K),
          targets=(AtMost("own_ms", 15), Faster("own_ms", 100, "window query", "cpu"))),
    Case("top_k/aggregate", "The top_k aggregate, 10 of 1,000 groups in 5M rows", SHUFFLED,
         queries.TOP_K_AGGREGATE, FIRST_GROUPS, (sql_peers.window_top_k(10, K),), devices=("cpu",),
         parallel=True, targets=(Faster("wall_ms", 5, "window query", "cpu"),)),
    top_k("top_k/sorted", "Top 10 of 1,000 groups in 5M sorted entries",
          Dataset(datasets.entries(lambda _: K, in_order=True, rows=False), 5 * M), 10, K,
          targets=(AtMost("own_ms", 8),)),
    top_k("top_k/one-group", "Top 10 of one group of 5M entries",
          Dataset(datasets.entries(lambda _: 1, rows=False), 5 * M), 10, 1),
    top_k("top_k/tiny-wanted", "Top 10 of 1,000 among 2M groups in 5M entries", TINY_GROUPS, 10, K,
          sql_peers.window_top_k(10, K)),
    top_k("top_k/tiny-all", "The best of each of 2M groups in 5M entries", TINY_GROUPS, 1, None),
]

BINOMIALS = [
    Case("binom/10M", "binom_array of 10M elements", Dataset(datasets.urn_sizes, 10 * M),
         queries.on_arrays("binom_array(a, 10)"), FIRST_ELEMENTS,
         (*numpy_and_cupy(array_peers.binom(10), first_elements), sql_peers.BINOM_TABLE,
          sql_peers.ARRAY_COPY),
         devices=DEVICES, targets=(Faster("own_ms", 0.5, "copy in SQL", "auto"),)),
]
# fmt: on

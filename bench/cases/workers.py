"""Joins that PostgreSQL's workers share."""

from dataclasses import replace
from typing import Any

from bench import datasets, queries, sql_peers
from bench.cases.common import K, M, planned, within
from bench.cases.matching import BEST, NAMES, TEN_MILLION_NAMES
from bench.model import AtMost, Case, Dataset, Faster, Peer

DEFAULT = ("max_parallel_workers_per_gather=2",)
# PostgreSQL gives a table more workers for each threefold of this size.
EIGHT = ("max_parallel_workers_per_gather=8", "min_parallel_table_scan_size=8kB")

EXACT = Peer(
    "exact semi-join",
    sql_peers.query(
        "SELECT count(*) FROM l WHERE EXISTS (SELECT FROM r WHERE l.text = r.text)",
        setup=f"SET work_mem = '4MB'; SET {DEFAULT[0]}",
    ),
    is_floor=True,
)


def shared(
    name: str, title: str, sql: str, settings: tuple[str, ...], data: Dataset = NAMES, **more: Any
) -> Case:
    counted = f"SELECT count(*) FROM ({sql}) AS pairs"
    case = planned(f"workers/{name}", title, data, counted, sample="NULL")
    more.setdefault("core_seconds", 50)
    return replace(case, settings=case.settings + settings, parallel=True, **more)


FOLDED = BEST.replace("l.text", "fold_text(l.text)").replace("r.text", "fold_text(r.text)")

# fmt: off
ON_A_MILLION_NAMES = [
    shared("none", "Best match at 0.9, counted, with no workers", BEST,
           ("max_parallel_workers_per_gather=0",)),
    shared("default", "The same with two workers, the default", BEST, DEFAULT, peers=(EXACT,),
           targets=(Faster("wall_ms", 1 / 1.3, EXACT.name),)),
    shared("eight", "The same with eight", BEST, EIGHT,
           targets=(AtMost("wall_ms", 250), AtMost("wall_ms", 900, "cpu"))),
    shared("by-id", "With eight, and ties broken by id", queries.planned_best(0.9, then=", r.id"),
           EIGHT, targets=within(1.2, "workers/eight")),
    shared("folded", "With eight, and `fold_text` on both sides", FOLDED, EIGHT,
           targets=within(1.4, "workers/eight")),
    shared("join", "Every pair at 0.95, counted, with eight", queries.planned_join(0.95), EIGHT,
           targets=(AtMost("wall_ms", 400),)),
]
WORDS = [
    shared("words", "100k companies found in 1M statement lines by word similarity, with two",
           queries.planned_join(0.7, score="trigram_word_similarity(l.text, r.text)"), DEFAULT,
           Dataset(datasets.statement_lines, M), targets=(AtMost("wall_ms", 2 * K),)),
]
TEN_MILLION = [
    shared("10M", "Best match at 0.9, counted, 10M x 10M names, with eight", BEST, EIGHT,
           TEN_MILLION_NAMES, core_seconds=5000, targets=(AtMost("wall_ms", 4 * K),)),
]
# fmt: on

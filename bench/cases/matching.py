"""Joins, best matches, clusters and matrices, in plain SQL and by arrays."""

from dataclasses import replace
from functools import partial
from typing import Any

from bench import datasets, queries, sql_peers, texts
from bench.cases.common import K, M, names, planned, within
from bench.model import AtMost, Case, Dataset, Faster, Peer
from bench.sql_peers import FIRST_CELLS, FIRST_SCORES
from bench.text_peers import (
    FAST_ER,
    RAPIDFUZZ_MATRIX,
    duckdb_pairs,
    rapidfuzz_nearest_by_edits,
    rapidfuzz_pairs,
    sparse_product,
)

NAMES = Dataset(names, M)
EQUAL_TEXTS = Dataset(datasets.equal_texts, M)


def match(
    name: str,
    title: str,
    data: Dataset,
    min_score: float,
    k: int | None = 1,
    *,
    duckdb: bool = True,
    also: tuple[Peer, ...] = (),
    **more: Any,
) -> Case:
    """The best k matches, or with no k the join."""
    sql = queries.best(min_score, k) if k else queries.join(min_score)
    peers = rapidfuzz_pairs(min_score, k), *[duckdb_pairs(min_score, k)] * duckdb, *also
    return Case(name, title, data, sql, FIRST_SCORES, peers, **more)


def matrix(name: str, title: str, size: int, *also: Peer, **more: Any) -> Case:
    peers = RAPIDFUZZ_MATRIX, *also
    return Case(name, title, Dataset(names, size), queries.MATRIX, FIRST_CELLS, peers, **more)


def blocked(name: str, title: str, size: int, blocks: int, **more: Any) -> Case:
    data = Dataset(datasets.blocked(size / blocks), size)
    peers = (duckdb_pairs(0.9, 1, on="l.block = r.block"),)
    return Case(name, title, data, queries.best(0.9, blocks=True), FIRST_SCORES, peers, **more)


BEST = queries.planned_best(0.9)
IN_BLOCKS = queries.planned_join(0.9, "l.block = r.block")
TINY_BLOCKS = Dataset(datasets.blocked(1.5), 3 * M // 2)
TEN_MILLION_NAMES = Dataset(names, 10 * M)
WITHIN_TWO_EDITS = queries.nearest(queries.EDITS, "<= 2", "ASC")
BY_TRIGRAMS = queries.nearest(queries.TRIGRAMS, ">= 0.5")
GIN = sql_peers.trigram_index(
    "gin",
    queries.nearest("similarity(l.text, r.text)").replace("true", "l.text % r.text"),
    "SET pg_trgm.similarity_threshold = 0.5",
)
SOME_NAMES = Dataset(names, 200 * K)
PEOPLE = Dataset(
    datasets.linked(given=texts.given_names, surname=texts.surnames, street=texts.streets), M
)

EIGHT_FIELDS = {
    **dict.fromkeys(("given", "middle", "father", "mother"), texts.given_names),
    **dict.fromkeys(("surname", "birth_name", "street", "town"), texts.surnames),
}


def of_length(length: int, size: int) -> Dataset:
    return Dataset(datasets.linked(text=partial(texts.of_length, length)), size)


def past_a_word(length: int, size: int) -> list[Case]:
    """Matrices of texts that fill some machine words, and of texts one character longer."""
    return [
        Case(
            f"worst/matrix-{each}",
            f"Matrix of {size:,} x {size:,} texts of {each} characters",
            of_length(each, size),
            queries.MATRIX,
            devices=("cpu",),
            targets=(Faster("wall_ms", 1 / 2.5, f"worst/matrix-{length}", "cpu"),)
            * (each > length),
        )
        for each in (length, length + 1)
    ]


def unfiltered(name: str, what: str, data: Dataset, search: str, *options: str) -> list[Case]:
    """A search that no filter can help, beside the matrix of the same texts."""
    size, other = f"{data.size:,} x {data.size:,}", f"worst/{name}-matrix"
    return [
        Case(other, f"Matrix of {size}, {what}", data, queries.matrix(*options)),
        Case(
            f"worst/{name}",
            f"Best match of {size}, {what}",
            data,
            search,
            targets=within(1.5, other),
        ),
    ]


# fmt: off
IN_PLAIN_SQL = [
    planned("sql/best", "Best match at 0.9 in plain SQL, 1M x 1M names", NAMES, BEST,
            rapidfuzz_pairs(0.9, 1), duckdb_pairs(0.9, 1),
            sql_peers.without_the_node("nested loop", BEST, FIRST_SCORES, sliced=True),
            core_seconds=30, targets=(*within(1, "best/0.9"), AtMost("peak_mb", 2000),
                                      AtMost("wall_ms", 450), AtMost("wall_ms", 1200, "cpu"))),
    planned("sql/best-by-id", "Best match at 0.9 with ties broken by id, 1M x 1M names", NAMES,
            queries.planned_best(0.9, then=", r.id"), core_seconds=30),
    planned("sql/join", "Join at 0.95 in plain SQL, 1M x 1M names", NAMES,
            queries.planned_join(0.95), core_seconds=50, targets=within(1, "join/0.95")),
    planned("sql/limit", "The first ten rows of a join at 0.95, 1M x 1M names", NAMES,
            f"SELECT count(*) FROM ({queries.planned_join(0.95)} LIMIT 10) AS rows", sample="NULL"),
    planned("sql/not-exists", "NOT EXISTS at 0.8, 1M x 1M names", NAMES, queries.unmatched(0.8),
            sample="NULL", core_seconds=30, targets=within(1.5, "sql/best")),
    planned("sql/self", "Self-join at 0.95, 1M names", NAMES,
            queries.planned_join(0.95, right="l"), core_seconds=50),
    planned("sql/self-ordered", "Self-join at 0.95 with l.id < r.id, 1M names", NAMES,
            queries.planned_join(0.95, "l.id < r.id", "l"), core_seconds=50,
            targets=within(1.5, "sql/self")),
    planned("sql/nearest", "Each row's nearest row at 0.9, which is itself, 1M names", NAMES,
            queries.planned_best(0.9, right="l"), core_seconds=30),
    planned("sql/nearest-other", "Each row's nearest other row at 0.9, 1M names", NAMES,
            queries.planned_best(0.9, "l.id <> r.id", "l"), core_seconds=30,
            targets=(*within(1.5, "sql/nearest"), *within(1.5, "sql/best"))),
]

BY_OTHER_MEASURES = [
    planned("edit/2", "Best match within two edits, 1M x 1M names", NAMES, WITHIN_TWO_EDITS,
            rapidfuzz_nearest_by_edits(2), core_seconds=20, targets=(AtMost("wall_ms", K),)),
    planned("edit/nearest", "Nearest by edits with no cutoff, 1M x 1M names", NAMES,
            queries.nearest(queries.EDITS, order="ASC"), rapidfuzz_nearest_by_edits(None),
            core_seconds=100, targets=(AtMost("wall_ms", 2 * K),)),
    planned("trigram/0.5", "Best match by trigrams at 0.5, 1M x 1M names", NAMES, BY_TRIGRAMS,
            sparse_product(0.5), GIN, core_seconds=30, targets=(AtMost("wall_ms", 1200),)),
    planned("trigram/nearest", "Best match by trigrams with no cutoff, 1M x 1M names", NAMES,
            queries.nearest(queries.TRIGRAMS), sparse_product(0), core_seconds=60,
            targets=(AtMost("wall_ms", 2500),)),
]

ON_A_MILLION_NAMES = [
    match("best/0.9", "Best match at 0.9, 1M x 1M names", NAMES, 0.9, core_seconds=30,
          also=(FAST_ER, sql_peers.PG_SIMILARITY, sql_peers.READING_TABLES),
          targets=(AtMost("wall_ms", 1300), AtMost("own_ms", 450), AtMost("peak_mb", 2000),
                   Faster("wall_ms", 1300, "RapidFuzz"), AtMost("wall_ms", 15 * K, "cpu"),
                   AtMost("peak_mb", 2000, "cpu"))),
    match("best/0.85", "Best match at 0.85, 1M x 1M names", NAMES, 0.85, core_seconds=60,
          duckdb=False),
    match("best/0.8", "Best match at 0.8, 1M x 1M names", NAMES, 0.8, core_seconds=80,
          duckdb=False),
    match("best/k1", "Best match with no cutoff, 1M x 1M names", NAMES, 0, core_seconds=100,
          duckdb=False, targets=(AtMost("own_ms", 700),)),
    match("best/k10", "Best 10 with no cutoff, 1M x 1M names", NAMES, 0, 10, core_seconds=4000,
          duckdb=False, targets=(AtMost("own_ms", 3 * K),)),
    match("join/0.95", "Join at 0.95, 1M x 1M names", NAMES, 0.95, None, core_seconds=50,
          targets=(AtMost("own_ms", 1500),)),
    Case("link/clusters", "Clusters at 0.95, 1M names", NAMES, queries.clusters(0.95),
         core_seconds=25, targets=(AtMost("wall_ms", 1500),)),
]

MATRICES = [
    matrix("matrix/10k", "Matrix of 10,000 x 10,000 names", 10 * K, FAST_ER,
           targets=(AtMost("wall_ms", 65), Faster("wall_ms", 4, "RapidFuzz"),
                    AtMost("kernel_ms", 100 / 110),  # 110 G pairs a second.
                    Faster("kernel_ms", 50, "Fast-ER"))),
]

LINKAGE = [
    blocked("link/blocks", "Best match at 0.9, 1M x 1M names in 30,000 blocks", M, 30 * K,
            targets=(Faster("wall_ms", 1, "best/0.9"), Faster("wall_ms", 1, "best/0.9", "cpu"))),
    blocked("link/tiny-blocks", "Best match at 0.9, 1M blocks of three names", 3 * M // 2, M),
    planned("sql/tiny-blocks", "Join at 0.9 in plain SQL, 1M blocks of three names", TINY_BLOCKS,
            IN_BLOCKS, sql_peers.without_the_node("hash join", IN_BLOCKS, FIRST_SCORES),
            targets=within(2, "hash join")),
    Case("link/weighted", "Best match at 0.9, 1M x 1M, three weighted fields",
         PEOPLE, queries.WEIGHTED_BEST, FIRST_SCORES,
         (duckdb_pairs(0.9, 1, """(jaro_winkler_similarity(l.given, r.given)
                                   + 2 * jaro_winkler_similarity(l.surname, r.surname)
                                   + jaro_winkler_similarity(l.street, r.street)) / 4"""),),
         core_seconds=2000, targets=(AtMost("wall_ms", 5 * K),)),
    planned("link/three-measures", "Best match at 0.8, 1M x 1M, three fields of three measures",
            PEOPLE, queries.nearest(queries.THREE_MEASURES, ">= 0.8"), core_seconds=2000,
            targets=(AtMost("wall_ms", 2 * K),)),
    Case("link/eight-fields", "Best match at 0.7, 1M x 1M, eight fields of names",
         Dataset(datasets.linked(**EIGHT_FIELDS), M),
         queries.pairs("jaro_winkler_best", "min_score => 0.7",
                       f"array_agg(ARRAY[{', '.join(EIGHT_FIELDS)}])"),
         core_seconds=4000, targets=(AtMost("own_ms", 3 * K),)),
    Case("link/equal-best", "Best match at 0.9, 1M x 1M equal texts", EQUAL_TEXTS,
         queries.best(0.9), peers=(sql_peers.READING_TABLES,)),
    Case("link/equal-clusters", "Clusters at 0.95, 1M equal texts", EQUAL_TEXTS,
         queries.clusters(0.95)),
]

COMPONENTS = [
    planned(f"components/{name}", f"connected_component of {title}", Dataset(make, size),
            queries.COMPONENTS, *peers, sample="NULL", devices=("cpu",), targets=targets)
    for name, title, make, size, peers, targets in [
        ("10M", "10M edges", datasets.small_groups, 10 * M, [sql_peers.RECURSIVE_COMPONENTS],
         (AtMost("wall_ms", 3 * K, "cpu"),)),
        ("star", "a star of 1M edges", datasets.star, M, [], ()),
        ("chain", "a chain of 1M edges", datasets.chain, M, [],
         (Faster("wall_ms", 1, "components/star", "cpu"),)),
    ]
]

OTHER_TEXTS = [
    planned("trigram/titles", "Join by trigrams at 0.3, 100k x 100k titles of about 60 characters",
            Dataset(datasets.linked(text=texts.short_titles), 100 * K),
            queries.planned_join(0.3, score=queries.TRIGRAMS), sparse_product(0.3, best=False),
            core_seconds=50, targets=(AtMost("wall_ms", K),)),
    *(match(f"texts/{name}", f"Best match at 0.9, 100k x 100k {what}",
            Dataset(datasets.linked(text=make), 100 * K), 0.9, core_seconds=core_seconds)
      for name, what, make, core_seconds in [
          ("cyrillic", "Cyrillic names", texts.cyrillic_names, 2),
          ("cjk", "CJK names", texts.cjk_names, 2),
          ("addresses", "addresses of about 40 characters", texts.addresses, 40),
          ("titles", "titles of about 100 characters", texts.titles, 200),
          ("urls", "URLs with a common prefix", texts.urls, 100),
      ]),
    match("shape/1x1M", "Best match at 0.9, 1 x 1M names", Dataset(datasets.lopsided("l"), M), 0.9),
    match("shape/1Mx1", "Best match at 0.9, 1M x 1 names", Dataset(datasets.lopsided("r"), M), 0.9),
    match("best/no-matches", "Best match with no cutoff, 1M names x 1M strings of random letters",
          Dataset(datasets.unrelated(texts.names, texts.random_letters), M), 0,
          core_seconds=3000, duckdb=False, targets=(AtMost("own_ms", 6 * K),)),
]

WORST_CASES = [
    *past_a_word(64, 5 * K), *past_a_word(128, 2 * K), *past_a_word(256, 2 * K),
    *unfiltered("ties", "upper case against lower",
                Dataset(datasets.unrelated(texts.names, texts.lower_case_names), 5 * K),
                queries.best(0)),
    *unfiltered("prefix", "one prefix at a weight of 0.25",
                Dataset(datasets.linked(text=texts.prefixed_names), 5 * K),
                queries.pairs("jaro_winkler_best", "prefix_weight => 0.25"),
                "prefix_weight => 0.25"),
    *unfiltered("long", "64 characters at 0.8", of_length(64, 5 * K), queries.best(0.8)),
    *unfiltered("null", "a second field that is NULL", Dataset(names, 5 * K),
                queries.pairs("jaro_winkler_best", "k => 1", "array_agg(ARRAY[text, NULL])")),
    *(Case(f"worst/ids-{size}", f"Clusters at 0.9 of {size:,} ids that all resemble each other",
           Dataset(datasets.invoice_numbers, size), queries.clusters(0.9))
      for size in (20 * K, 200 * K)),
]

TEN_MILLION = [
    match("best/10M", "Best match at 0.9, 10M x 10M names", TEN_MILLION_NAMES, 0.9,
          core_seconds=5000, duckdb=False,
          targets=(AtMost("wall_ms", 18 * K), AtMost("peak_mb", 12 * K))),
    planned("sql/10M", "Best match at 0.9 in plain SQL, 10M x 10M names", TEN_MILLION_NAMES, BEST,
            core_seconds=5000,
            targets=(*within(1, "best/10M"), AtMost("wall_ms", 9 * K), AtMost("peak_mb", 12 * K))),
]

FOR_TWO_CORES = [
    planned("cpu/sql-best", "Best match at 0.9 in plain SQL, 1M x 1M names", NAMES, BEST,
            rapidfuzz_pairs(0.9, 1)),
    match("cpu/best", "Best match at 0.9, 200k x 200k names", SOME_NAMES, 0.9,
          targets=(Faster("wall_ms", 200, "RapidFuzz", "cpu"),)),
    planned("cpu/edit", "Best match within two edits, 200k x 200k names", SOME_NAMES,
            WITHIN_TWO_EDITS, rapidfuzz_nearest_by_edits(2),
            targets=(Faster("wall_ms", 100, "RapidFuzz", "cpu"),)),
    planned("cpu/edit-nearest", "Nearest by edits with no cutoff, 200k x 200k names", SOME_NAMES,
            queries.nearest(queries.EDITS, order="ASC"), rapidfuzz_nearest_by_edits(None),
            targets=(Faster("wall_ms", 100, "RapidFuzz", "cpu"),)),
    # The index runs on one core, so its target is doubled.
    planned("cpu/trigram", "Best match by trigrams at 0.5, 200k x 200k names", SOME_NAMES,
            BY_TRIGRAMS, sparse_product(0.5), GIN,
            targets=(Faster("wall_ms", 400, GIN.name, "cpu"),)),
    planned("cpu/trigram-nearest", "Best match by trigrams with no cutoff, 200k x 200k names",
            SOME_NAMES, queries.nearest(queries.TRIGRAMS), sparse_product(0)),
    *(Case(f"cpu/scalar-{name}", f"{ours.partition('(')[0]} of 1,000 x 1,000 {what}",
           Dataset(datasets.linked(text=make), K), queries.scalar_total(ours), "min(total)",
           (sql_peers.scalar_of(extension, queries.scalar_total(f"{theirs}(l.text, r.text)")),),
           targets=(Faster("wall_ms", 1, extension, "cpu"),))
      for name, what, make, ours, extension, theirs in [
          ("edit", "names", texts.names, queries.EDITS, "fuzzystrmatch", "levenshtein"),
          ("trigram", "names", texts.names, queries.TRIGRAMS, "pg_trgm", "similarity"),
          ("cyrillic", "Cyrillic names", texts.cyrillic_names, queries.TRIGRAMS, "pg_trgm",
           "similarity"),
      ]),
    matrix("cpu/matrix", "Matrix of 5,000 x 5,000 names", 5 * K,
           targets=(Faster("wall_ms", 4, "RapidFuzz", "cpu"),)),
    Case("cpu/scalar", "The scalar in a join, 1,000 x 1,000 names", Dataset(names, K),
         queries.planned_join(0.9), FIRST_SCORES,
         (sql_peers.PG_SIMILARITY, rapidfuzz_pairs(0.9, None)),
         settings=("pg_kernels.enable_join=off",), on_arrays=False,
         targets=(Faster("wall_ms", 3.5, "pg_similarity", "cpu"),)),
]

# fmt: on

ON_TWO_CORES = [
    replace(case, title=f"{case.title}, on two cores", devices=("cpu",), cores=2)
    for case in FOR_TWO_CORES
]

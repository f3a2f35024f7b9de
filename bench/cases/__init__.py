"""The cases, in the order they run. Neighbours with the same data load it once."""

from bench.cases import (
    arrays,
    edits,
    entities,
    matching,
    prepared,
    records,
    sizes,
    tfidf,
    wordings,
    workers,
)

CASES = {
    case.name: case
    for cases in (
        matching.IN_PLAIN_SQL,
        workers.ON_A_MILLION_NAMES,
        wordings.ON_NAMES,
        matching.BY_OTHER_MEASURES,
        edits.BY_OSA,
        matching.ON_A_MILLION_NAMES,
        edits.CODES,
        prepared.LOOKUPS,
        prepared.RESIDENT,
        matching.MATRICES,
        arrays.DUPLICATES,
        arrays.TOP_K,
        arrays.BINOMIALS,
        matching.LINKAGE,
        wordings.ON_RECORDS,
        records.PEOPLE,
        entities.ON_A_MILLION_PEOPLE,
        entities.ON_SMALL_TABLES,
        entities.WORST_CASES,
        matching.COMPONENTS,
        matching.OTHER_TEXTS,
        workers.WORDS,
        tfidf.BY_TFIDF,
        matching.WORST_CASES,
        sizes.SMALL_CALLS,
        sizes.SWEEP,
        matching.TEN_MILLION,
        workers.TEN_MILLION,
        records.TEN_MILLION,
        entities.TEN_MILLION,
        matching.ON_TWO_CORES,
        records.ON_TWO_CORES,
        entities.ON_TWO_CORES,
        tfidf.ON_TWO_CORES,
    )
    for case in cases
}

HEADLINES = ("sql/best", "lookup/trigram", "matrix/10k", "dedup/frame", "resident/top_k")

"""The peers at matching texts. Each is imported where it is used, so that any may be missing."""

from concurrent.futures import ThreadPoolExecutor
from itertools import islice, product
from typing import Any

import numpy as np

from bench.machine import cores
from bench.model import SAMPLE_ROWS, Array, Connection, Data, Job, Peer

# RapidFuzz drops some pairs that equal its cutoff, so it gets a slightly lower one.
CUT_OFF_SLACK = 1e-6
MOST_TRIGRAMS = 40**3
FAST_ER_TILE = 10_000  # A side; it takes about 3 GB of GPU memory.


def strings(column: Array) -> list[str]:
    values: list[Any] = column.tolist()
    return [value.decode() for value in values] if column.dtype.kind == "S" else values


def left_and_right(data: Data) -> tuple[Array, list[str]]:
    return data.tables["l"]["text"], strings(data.tables["r"]["text"])


def rapidfuzz_pairs(min_score: float, k: int | None) -> Peer:
    """The best k matches of each left text, or with no k all of them."""

    def prepare(data: Data, _: Connection) -> Job:
        from rapidfuzz.distance import JaroWinkler
        from rapidfuzz.process import Matcher

        left, right = left_and_right(data)
        options: dict[str, Any] = {"score_cutoff": max(0, min_score - CUT_OFF_SLACK)}

        def run(rows: int) -> list[float]:
            matcher, queries = Matcher(right, JaroWinkler.similarity), strings(left[:rows])
            if k:
                scores = matcher.topk(queries, k, workers=cores(), **options).scores[:SAMPLE_ROWS]
            else:
                found = matcher.within(queries, workers=cores(), **options)
                scores = found.scores[: found.indptr[min(rows, SAMPLE_ROWS)]]
            return sorted(scores[scores >= min_score].tolist())

        return Job(run, len(left), SAMPLE_ROWS)

    return Peer("RapidFuzz", prepare)


def rapidfuzz_nearest_by_edits(most: int | None, measure: str = "Levenshtein") -> Peer:
    def prepare(data: Data, _: Connection) -> Job:
        from rapidfuzz import distance
        from rapidfuzz.process import Matcher

        left, right = left_and_right(data)

        def run(rows: int) -> list[int]:
            matcher = Matcher(right, getattr(distance, measure).distance)
            found = matcher.topk(strings(left[:rows]), 1, workers=cores(), score_cutoff=most)
            return sorted(found.scores[:SAMPLE_ROWS][found.indices[:SAMPLE_ROWS] >= 0].tolist())

        return Job(run, len(left), SAMPLE_ROWS)

    return Peer("RapidFuzz", prepare)


def trigram_matrix(texts: list[str], columns: dict[str, int]) -> Any:
    """A row for each text, which is ASCII words between spaces."""
    from scipy.sparse import csr_array

    found, starts = [], [0]
    for text in texts:
        padded = [f"  {word} " for word in text.split()]
        trigrams = {word[i : i + 3] for word in padded for i in range(len(word) - 2)}
        found += [columns.setdefault(trigram, len(columns)) for trigram in trigrams]
        starts.append(len(found))
    return csr_array((np.ones(len(found), np.int16), found, starts), (len(texts), MOST_TRIGRAMS))


def sparse_product(cutoff: float, *, best: bool = True) -> Peer:
    def prepare(data: Data, _: Connection) -> Job:
        left, right = left_and_right(data)
        columns: dict[str, int] = {}
        by_row = trigram_matrix(right, columns)
        targets, sizes = by_row.T.tocsr(), np.diff(by_row.indptr)

        def match(queries: Any) -> list[float]:
            shared = queries @ targets
            own = np.repeat(np.diff(queries.indptr), np.diff(shared.indptr))
            scores = shared.data / (own + sizes[shared.indices] - shared.data)
            if best:
                scores = np.maximum.reduceat(scores, shared.indptr[:-1][np.diff(shared.indptr) > 0])
            return sorted(scores[scores >= cutoff].tolist())

        def run(rows: int) -> list[float]:
            queries = trigram_matrix(strings(left[:rows]), columns)
            bands = [queries[first : first + SAMPLE_ROWS] for first in range(0, rows, SAMPLE_ROWS)]
            with ThreadPoolExecutor(cores()) as pool:
                return list(pool.map(match, bands))[0]

        return Job(run, len(left), SAMPLE_ROWS * cores())

    return Peer("SciPy", prepare, "a sparse product on all cores; the right side's matrix is ready")


def prepare_cdist(data: Data, _: Connection) -> Job:
    from rapidfuzz.distance import JaroWinkler
    from rapidfuzz.process import cdist

    left, right = (strings(data.tables[side]["text"]) for side in "lr")

    def run(_: int) -> Array:
        matrix = cdist(left, right, scorer=JaroWinkler.similarity, workers=cores())
        return np.asarray(matrix[:SAMPLE_ROWS, :SAMPLE_ROWS])

    return Job(run)


def duckdb_pairs(min_score: float, k: int | None, score: str = "", on: str = "true") -> Peer:
    score = score or f"jaro_winkler_similarity(l.text, r.text, {max(0, min_score - CUT_OFF_SLACK)})"
    pairs = f"""SELECT * FROM (SELECT l.id AS left_id, r.id AS right_id, {score} AS score
                               FROM l JOIN r ON {on} WHERE l.id <= $rows)
                WHERE score >= {min_score}"""
    best = f"""SELECT left_id, unnest(max((score, right_id), {k}))[1] AS score
               FROM ({pairs}) GROUP BY left_id"""
    query = f"""SELECT list(score ORDER BY score) FILTER (left_id <= {SAMPLE_ROWS})
                FROM ({best if k else pairs})"""

    def prepare(data: Data, _: Connection) -> Job:
        import duckdb
        import pandas

        db = duckdb.connect(config={"threads": cores()})
        # Threads take whole row groups, and the default size would leave most cores idle.
        db.execute("ATTACH ':memory:' AS bench (ROW_GROUP_SIZE 4096); USE bench")
        for name, table in data.tables.items():
            columns = {key: c if key == "id" else strings(c) for key, c in table.items()}
            db.from_df(pandas.DataFrame(columns)).create(name)
        return Job(
            lambda rows: db.execute(query, {"rows": rows}).fetchall()[0][0] or [],
            len(data.tables["l"]["id"]),
            SAMPLE_ROWS,
        )

    return Peer("DuckDB", prepare)


def prepare_fast_er(data: Data, _: Connection) -> Job:
    import cupy
    from faster.comparison import jaro_winkler_gpu

    left, right = (strings(data.tables[side]["text"]) for side in "lr")
    tiles = list(product(range(0, len(left), FAST_ER_TILE), range(0, len(right), FAST_ER_TILE)))

    def run(count: int) -> None:
        for row, column in islice(tiles, count):
            jaro_winkler_gpu(left[row : row + FAST_ER_TILE], right[column : column + FAST_ER_TILE])
        cupy.cuda.Device().synchronize()

    run(1)  # Compiles its kernels.
    return Job(run, len(tiles))


RAPIDFUZZ_MATRIX = Peer("RapidFuzz", prepare_cdist)
FAST_ER = Peer("Fast-ER", prepare_fast_er, "textbook variant in floats; results stay on the GPU")

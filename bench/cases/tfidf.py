"""Best matches by TF-IDF, and the folding that it starts with."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np

from bench import datasets, queries, texts
from bench.cases.common import K, M, planned
from bench.machine import cores
from bench.model import SAMPLE_ROWS, AtMost, Case, Connection, Data, Dataset, Faster, Job, Peer
from bench.text_peers import MOST_TRIGRAMS, left_and_right, strings


def prepare_scipy(data: Data, db: Connection) -> Job:
    """With the stored model's weights, so that the scores agree. The texts are ASCII words."""
    from scipy.sparse import csr_array

    [(model,)] = db.execute("SELECT model FROM models")
    columns = {trigram: column for column, trigram in enumerate(model["trigrams"])}
    weights = np.full(MOST_TRIGRAMS, float(model["unseen"]))
    weights[: len(columns)] = list(model["trigrams"].values())

    def unit_rows(rows: list[str]) -> Any:
        found, starts = [], [0]
        for text in rows:
            padded = f" {text.lower().replace(' ', '')} "
            trigrams = {padded[i : i + 3] for i in range(len(padded) - 2)}
            found += [columns.setdefault(trigram, len(columns)) for trigram in trigrams]
            starts.append(len(found))
        values = weights[found]
        values /= np.repeat(np.sqrt(np.add.reduceat(values**2, starts[:-1])), np.diff(starts))
        ids = np.array(found, np.int32), np.array(starts, np.int32)
        return csr_array((values, *ids), (len(rows), MOST_TRIGRAMS))

    left, right = left_and_right(data)
    targets = unit_rows(right).T.tocsr()

    def match(band: Any) -> list[float]:
        scores = band @ targets
        shares_any = np.diff(scores.indptr) > 0
        best = np.zeros(band.shape[0])
        best[shares_any] = np.maximum.reduceat(scores.data, scores.indptr[:-1][shares_any])
        return sorted(np.rint(best * 1e6).tolist())

    def run(rows: int) -> list[float]:
        matrix = unit_rows(strings(left[:rows]))
        bands = [matrix[first : first + SAMPLE_ROWS] for first in range(0, rows, SAMPLE_ROWS)]
        with ThreadPoolExecutor(cores()) as pool:
            return list(pool.map(match, bands))[0]

    return Job(run, len(left), SAMPLE_ROWS * cores())


SCIPY = Peer(
    "SciPy", prepare_scipy, "a sparse product on all cores; the right side's matrix is ready"
)

LEARN = "SELECT learn_tfidf(text) AS model FROM r"
SCORE = "tfidf_similarity(l.text, r.text, (SELECT model FROM models))"
BEST = queries.nearest(SCORE)
# SciPy's sums round otherwise.
MILLIONTHS = f"array_agg(round(score * 1e6) ORDER BY score) FILTER (WHERE left_id <= {SAMPLE_ROWS})"

# What the linkage guide had before fold_text.
CLEAN = r"""CREATE OR REPLACE FUNCTION clean(value text) RETURNS text IMMUTABLE PARALLEL SAFE
            RETURN nullif(trim(regexp_replace(lower(unaccent('unaccent', normalize(value, NFKC))),
                                              '\s+', ' ', 'g')), '')"""
LETTERS = "SELECT sum(length({}(text))) AS total FROM l"


def prepare_clean(_: Data, db: Connection) -> Job:
    db.execute("CREATE EXTENSION IF NOT EXISTS unaccent")
    db.execute(CLEAN)
    return Job(lambda _: db.execute(LETTERS.format("clean")).fetchall()[0][0])


def with_model(make: texts.Texts, size: int) -> Dataset:
    store = f"CREATE TABLE models AS {LEARN}"
    return Dataset(datasets.followed_by(datasets.linked(text=make), store), size)


NAMES = with_model(texts.names, M)
TITLES = with_model(texts.titles, 100 * K)

# fmt: off
BY_TFIDF = [
    planned("tfidf/names", "Best match by TF-IDF with no cutoff, 1M x 1M names", NAMES, BEST, SCIPY,
            sample=MILLIONTHS, core_seconds=30, targets=(AtMost("wall_ms", 2 * K),)),
    planned("tfidf/join", "Join by TF-IDF at 0.9, 1M x 1M names", NAMES,
            queries.planned_join(0.9, score=SCORE), core_seconds=20),
    planned("tfidf/learn", "learn_tfidf of 1M names", NAMES, LEARN, sample="NULL",
            devices=("cpu",)),
    Case("fold/names", "fold_text of 1M ASCII names, on one core", NAMES,
         LETTERS.format("fold_text"), "min(total)", (Peer("clean()", prepare_clean),),
         devices=("cpu",), on_arrays=False),
    planned("tfidf/titles", "Best match by TF-IDF with no cutoff, 100k x 100k titles of about "
            "100 characters", TITLES, BEST, SCIPY, sample=MILLIONTHS, core_seconds=20,
            targets=(AtMost("wall_ms", 500),)),
]

ON_TWO_CORES = [
    replace(planned(f"cpu/tfidf-{name}",
                    f"Best match by TF-IDF with no cutoff, {size} x {size} {name}, on two cores",
                    data, BEST, SCIPY, sample=MILLIONTHS,
                    targets=(Faster("wall_ms", 20, "SciPy", "cpu"),)),
            devices=("cpu",), cores=2)
    for name, size, data in [("names", "200k", replace(NAMES, size=200 * K)),
                             ("titles", "100k", TITLES)]
]
# fmt: on

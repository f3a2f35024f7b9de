"""Names that are found inside longer texts."""

from bench import datasets, queries
from bench.cases.common import K, M, planned
from bench.model import AtMost, Dataset

# fmt: off
JOINS = [
    planned("words/join", "100k company names found in 1M statement lines, at 0.7",
            Dataset(datasets.statement_lines, M),
            queries.planned_join(0.7, score="trigram_word_similarity(l.text, r.text)"),
            core_seconds=100, targets=(AtMost("wall_ms", 2 * K),)),
]
# fmt: on

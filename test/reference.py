"""What the Jaro-Winkler functions must return, worked out the plain way.

Scores are kept in matrices, where NaN marks a pair that is not compared.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import JaroWinkler
from rapidfuzz.process import cdist

Texts = Sequence[str | None]
Scores = NDArray[np.float64]


def textbook_score(a: str, b: str, prefix_weight: float) -> float:
    if a == b:
        return 1.0
    window = max(max(len(a), len(b)) // 2 - 1, 0)
    unmatched: list[str | None] = list(b)
    matched_in_a = []
    for i, character in enumerate(a):
        try:
            unmatched[unmatched.index(character, max(i - window, 0), i + window + 1)] = None
        except ValueError:
            continue
        matched_in_a.append(character)
    matched_in_b = [character for character, rest in zip(b, unmatched, strict=True) if rest is None]
    m = len(matched_in_a)
    if m == 0:
        return 0.0
    t = sum(x != y for x, y in zip(matched_in_a, matched_in_b, strict=True)) / 2
    jaro = (m / len(a) + m / len(b) + (m - t) / m) / 3
    prefix = max(p for p in range(min(len(a), len(b), 4) + 1) if a[:p] == b[:p])
    return jaro + prefix * prefix_weight * (1 - jaro)


def text_scores(
    left: Texts, right: Texts, prefix_weight: float = 0.1, variant: str = "standard"
) -> Scores:
    a, b = [text or "" for text in left], [text or "" for text in right]
    if variant == "textbook":
        scores = np.array([[textbook_score(x, y, prefix_weight) for y in b] for x in a])
    else:
        # Given a cut-off, RapidFuzz would drop some of the pairs that equal it.
        options = {"prefix_weight": prefix_weight}
        scores = cdist(a, b, scorer=JaroWinkler.similarity, scorer_kwargs=options, dtype=np.float64)
    scores[[text is None for text in left], :] = np.nan
    scores[:, [text is None for text in right]] = np.nan
    return scores


def is_blank(text: str) -> bool:
    """Python's white space is Unicode's, and four separators of ASCII."""
    return all(c.isspace() and c not in "\x1c\x1d\x1e\x1f" for c in text)


def column_of(records: Sequence[Texts], field: int) -> Texts:
    """Among several fields, a blank is missing."""
    texts = [record[field] for record in records]
    return [None if len(records[0]) > 1 and is_blank(text or "") else text for text in texts]


def record_scores(
    left: Sequence[Texts],
    right: Sequence[Texts],
    weights: Sequence[float] | None = None,
    prefix_weight: float = 0.1,
    variant: str = "standard",
) -> Scores:
    total, total_weight = np.zeros((len(left), len(right))), 0.0
    for field, weight in enumerate(weights or [1.0] * len(left[0])):
        a, b = column_of(left, field), column_of(right, field)
        total += weight * np.nan_to_num(text_scores(a, b, prefix_weight, variant))
        total_weight += weight
    return total / total_weight


def blocked(scores: Scores, left_blocks: Texts, right_blocks: Texts) -> Scores:
    left, right = np.array(left_blocks, dtype=object), np.array(right_blocks, dtype=object)
    has_block = np.array([block is not None for block in left_blocks])
    return np.where((left[:, None] == right) & has_block[:, None], scores, np.nan)


def join(scores: Scores, min_score: float) -> Scores:
    """Rows of (left position, right position, score), by position."""
    left, right = np.nonzero(scores >= min_score)
    return np.column_stack([left + 1, right + 1, scores[left, right]])


def best(scores: Scores, k: int, min_score: float) -> Scores:
    """Rows of (left position, right position, score, rank), by left position and rank."""
    pairs = join(scores, min_score)
    pairs = pairs[np.lexsort((pairs[:, 1], -pairs[:, 2], pairs[:, 0]))]
    rank = np.arange(len(pairs)) - np.searchsorted(pairs[:, 0], pairs[:, 0]) + 1
    return np.column_stack([pairs, rank])[rank <= k]


def clusters(scores: Scores, min_score: float) -> NDArray[np.int64]:
    """Rows of (position, first position of its cluster, size of the cluster), by position."""
    first = np.full(len(scores), -1)
    for start in range(len(scores)):
        frontier = [start] if first[start] < 0 else []
        while frontier:
            first[frontier] = start
            frontier = np.flatnonzero((scores[frontier] >= min_score).any(0) & (first < 0)).tolist()
    return np.column_stack([np.arange(len(scores)) + 1, first + 1, np.bincount(first)[first]])

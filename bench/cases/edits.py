"""OSA beside Levenshtein's distance, and joins of codes within a few edits."""

import numpy as np

from bench import datasets, queries, texts
from bench.cases.common import K, M, names, planned, within
from bench.model import AtMost, Data, Dataset, Random
from bench.text_peers import rapidfuzz_nearest_by_edits

OSA = "osa_distance(l.text, r.text)"
NAMES = Dataset(names, M)


def phones(size: int, random: Random) -> Data:
    """Ten digits. A tenth are the number before with a digit replaced, and a tenth with a swap."""
    cells = random.integers(ord("0"), ord("9") + 1, (size, 10), dtype=np.uint8)
    for first in (1, 6):
        rows = np.arange(first, size, 10)
        at = random.integers(0, 9, len(rows))
        cells[rows] = cells[rows - 1]
        cells[rows, at] = cells[rows - 1, at + 1]
        if first > 1:
            cells[rows, at + 1] = cells[rows - 1, at]
    table = {"text": random.permutation(cells).view("S10").ravel()}
    return datasets.sides(table, table)


def dialled(size: int, random: Random) -> Data:
    """With a country's code, and one of 300 for the area."""
    parts = (texts.digits(below, size, random) for below in (300, 10**3, 10**4))
    padded = (np.strings.zfill(part, width) for part, width in zip(parts, (3, 3, 4), strict=True))
    table = {"text": np.strings.add(b"+1 ", texts.joined(b" ", *padded))}
    return datasets.sides(table, table)


def within_two(distance: str) -> str:
    return f"""SELECT l.id AS left_id, r.id AS right_id, {distance} AS score
               FROM l JOIN l AS r ON {distance} <= 2 AND l.id < r.id"""


PHONES = Dataset(phones, 500 * K)

# fmt: off
BY_OSA = [
    planned("osa/2", "Best match within two edits by OSA, 1M x 1M names", NAMES,
            queries.nearest(OSA, "<= 2", "ASC"), rapidfuzz_nearest_by_edits(2, "OSA"),
            core_seconds=20, targets=within(1.3, "edit/2")),
    planned("osa/nearest", "Nearest by OSA with no cutoff, 1M x 1M names", NAMES,
            queries.nearest(OSA, order="ASC"), rapidfuzz_nearest_by_edits(None, "OSA"),
            core_seconds=100, targets=within(1.3, "edit/nearest")),
]

CODES = [
    planned("codes/phones", "Self-join within two edits, 500k phone numbers", PHONES,
            within_two(queries.EDITS), targets=(AtMost("wall_ms", 500, "cpu"),)),
    planned("codes/phones-osa", "Self-join within two edits by OSA, 500k phone numbers", PHONES,
            within_two(OSA), targets=within(1.3, "codes/phones")),
    planned("codes/dialled", "Self-join within two edits, 500k phone numbers of 300 areas",
            Dataset(dialled, 500 * K), within_two(queries.EDITS)),
    planned("codes/invoices", "Nearest other id within two edits, 500k consecutive ids",
            Dataset(datasets.invoice_numbers, 500 * K),
            queries.nearest(queries.EDITS, "<= 2 AND l.id <> r.id", "ASC")),
]

"""The inputs of the cases. Each function takes a size and a seeded generator.

Texts are in the tables `l` and `r`, scores in `entries`, and ready arrays in `arrays`.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from bench import texts
from bench.model import Array, Data, Random, Table

Make = Callable[[int, Random], Data]

PIXELS_PER_COLOUR = 3840 * 2160 / 300_000
PROBES = 1000


def numbered(table: Table) -> Table:
    count = len(next(iter(table.values())))
    return {"id": np.arange(1, count + 1, dtype=np.int32), **table}


def sides(left: Table, right: Table) -> Data:
    return Data({"l": numbered(left), "r": numbered(right)})


def followed_by(make: Make, sql: str) -> Make:
    return lambda size, random: replace(make(size, random), sql=sql)


def store_as(table: str, rows: str) -> str:
    """SQL for a table of one row, with the `ids` and `texts` of those rows."""
    return f"""CREATE TABLE {table} AS
               SELECT array_agg(id) AS ids, array_agg(text) AS texts FROM {rows};"""


def linked(**fields: texts.Texts) -> Make:
    return lambda size, random: sides(*texts.linked(size, random, **fields))


def unrelated(left: texts.Texts, right: texts.Texts) -> Make:
    return lambda size, random: sides({"text": left(size, random)}, {"text": right(size, random)})


def probed(size: int, random: Random) -> Data:
    """Names on the right, and on the left some of them to look up."""
    names = texts.names(size, random)
    return sides({"text": texts.probes(names, PROBES, random)}, {"text": names})


def statement_lines(size: int, random: Random) -> Data:
    """On the right, lines of a bank statement. Each names one of a tenth as many companies."""
    companies = texts.joined(b" ", *(texts.surnames(size // 10, random) for _ in range(3)))
    lines = texts.joined(
        b" ",
        texts.one_of(b"CARD TRANSFER DEBIT REFUND", size, random),
        texts.probes(companies, size, random),
        texts.digits(10**8, size, random),
    )
    return sides({"text": companies}, {"text": lines})


def lopsided(single: str) -> Make:
    """Names, of which the table `single` holds one: the first of the other table."""

    def make(size: int, random: Random) -> Data:
        many = texts.names(size, random)
        return sides(*({"text": many[:1] if side == single else many} for side in "lr"))

    return make


def blocked(rows_per_block: float) -> Make:
    def make(size: int, random: Random) -> Data:
        blocks = max(1, round(size / rows_per_block))
        keys = partial(texts.digits, blocks)
        return sides(*texts.linked(size, random, text=texts.names, block=keys))

    return make


def equal_texts(size: int, _: Random) -> Data:
    table = {"text": np.full(size, b"N/A")}
    return sides(table, table)


def invoice_numbers(size: int, _: Random) -> Data:
    table = {"text": np.array([b"INV-2026-%06d" % number for number in range(1, size + 1)])}
    return sides(table, table)


def frame(dtype: Any, channels: int | None = None) -> Make:
    """Pixels drawn from 300,000 colours for a 4K frame: packed, or a row of channels each."""

    def make(size: int, random: Random) -> Data:
        colours = max(2, round(size / PIXELS_PER_COLOUR))
        shape, limit = ((colours, channels), 2**8) if channels else ((colours,), 2**24)
        palette = random.integers(0, limit, shape).astype(dtype)
        return Data(arrays={"a": palette[random.integers(0, colours, size)]})

    return make


def array(values: Callable[[int, Random], Array]) -> Make:
    return lambda size, random: Data(arrays={"a": values(size, random)})


all_equal = array(lambda size, _: np.full(size, 7, np.int32))
all_distinct = array(lambda size, random: random.permutation(size).astype(np.int32))
multiples_of_2_32 = array(lambda size, random: random.integers(0, size, size) << 32)
noise = array(lambda size, random: np.frombuffer(random.bytes(size), np.uint8).reshape(-1, 1))
# C(300, 10) is near the end of bigint.
urn_sizes = array(lambda size, random: random.integers(0, 301, size))


def entries(groups: Callable[[int], int], *, in_order: bool = False, rows: bool = True) -> Make:
    """Distinct scores in `groups(size)` groups, as arrays and, with `rows`, as a table too."""

    def make(size: int, random: Random) -> Data:
        scores = (random.permutation(size) / 2**24).astype(np.float32)
        group_ids = random.integers(1, groups(size) + 1, size, np.int32)
        if in_order:
            order = np.argsort(group_ids - scores.astype(np.float64))
            scores, group_ids = scores[order], group_ids[order]
        table = numbered({"score": scores, "group_id": group_ids})
        return Data({"entries": table} if rows else {}, arrays=table)

    return make


def tens(size: int, random: Random) -> Data:
    """The table `tens`: `size` rows, each with arrays of ten elements."""
    elements = {"text": texts.names(10 * size, random), "n": random.integers(0, 9, 10 * size)}
    return Data(
        {"elements": numbered(elements)},
        sql="""CREATE UNLOGGED TABLE tens AS
               SELECT array_agg(id) AS ids, array_agg(text) AS texts, array_agg(n) AS n
               FROM elements GROUP BY (id - 1) / 10""",
    )


def edges(ends: Callable[[Array, Random], tuple[Array, Array]]) -> Make:
    """The table `edges`, in no order. `ends` is given the numbers up to the size."""

    def make(size: int, random: Random) -> Data:
        a, b = ends(np.arange(size, dtype=np.int32), random)
        order = random.permutation(size)
        return Data({"edges": numbered({"a": a[order], "b": b[order]})})

    return make


chain = edges(lambda numbers, _: (numbers, numbers + 1))
star = edges(lambda numbers, _: (0 * numbers, numbers + 1))
# As duplicates are: pairs within groups of eight, among as many ids as there are edges.
small_groups = edges(lambda n, random: (n, n ^ random.integers(1, 8, len(n), np.int32)))


def tiny_joins(size: int, random: Random) -> Data:
    """Ten names a side, and a function that joins them `size` times."""
    return Data(
        linked(text=texts.names)(10, random).tables,
        sql=f"""CREATE FUNCTION tiny_joins() RETURNS bigint LANGUAGE plpgsql AS $$
                DECLARE total bigint := 0; found bigint;
                BEGIN
                    FOR i IN 1..{size} LOOP
                        SELECT count(*) INTO found
                        FROM l, r WHERE jaro_winkler(l.text, r.text) >= 0.9;
                        total := total + found;
                    END LOOP;
                    RETURN total;
                END $$""",
    )

"""Random queries give the nested loop's rows. JOIN_SEEDS=1000 makes a longer run."""

import os
from collections import Counter

import pytest

from test.join.compare import check_rows, fuzzy_joins, setting
from test.join.generator import SIZES, TABLE, Generator

QUERIES = 40


def check_first_rows(db, query):
    with setting(db, "pg_kernels.enable_join", "off"):
        every = db.execute(query.whole(), prepare=False).fetchall()
    found = db.execute(str(query), prepare=False).fetchall()
    first = every[: query.limit]
    assert len(found) == len(first) and not Counter(found) - Counter(every), str(query)
    if query.order:
        assert [row[0] for row in found] == [row[0] for row in first], str(query)
    return len(found)


@pytest.mark.parametrize("seed", range(int(os.environ.get("JOIN_SEEDS", "24"))))
@pytest.mark.parametrize("nesting", [0, 0.7])
def test_random_queries(db, seed, nesting):
    generator = Generator(seed, nesting)
    for name, size in SIZES.items():
        db.execute(TABLE.format(name=name))
        db.cursor().executemany(f"INSERT INTO {name} VALUES (%s, %s, %s, %s)", generator.rows(size))
        for index in generator.indexes() if seed % 4 else []:
            db.execute(f"CREATE INDEX ON {name} {index}")
    if seed % 3:
        db.execute("ANALYZE " + ", ".join(SIZES))
    if seed % 8 == 7:
        db.execute("SET geqo_threshold = 2")

    planned = with_rows = 0
    for _ in range(QUERIES):
        query = generator.query()
        # Dear pages make the node leave some rows, or all, to its nested loop.
        page_cost = generator.pick("1", "1", "20", "35", "80", "1000")
        db.execute(
            f"""SET seq_page_cost = {page_cost}; SET random_page_cost = {page_cost};
                SET pg_kernels.join_mem = '{generator.pick("64kB", "1GB")}'"""
        )
        planned += bool(fuzzy_joins(db, str(query)))
        rows = check_first_rows(db, query) if query.limit else check_rows(db, query.text)
        with_rows += bool(rows)
    assert planned > (0.6 - nesting / 2) * QUERIES
    assert with_rows > 0.35 * QUERIES

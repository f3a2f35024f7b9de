"""Random queries give the nested loop's rows. JOIN_SEEDS=1000 makes a longer run."""

import os

import pytest

from test.join.compare import check_rows, fuzzy_joins, setting
from test.join.generator import SIZES, TABLE, Generator

QUERIES = 40


@pytest.mark.parametrize("seed", range(int(os.environ.get("JOIN_SEEDS", "24"))))
def test_random_queries(db, seed):
    generator = Generator(seed)
    for name, size in SIZES.items():
        db.execute(TABLE.format(name=name))
        db.cursor().executemany(f"INSERT INTO {name} VALUES (%s, %s, %s, %s)", generator.rows(size))
    if seed % 3:
        db.execute("ANALYZE " + ", ".join(SIZES))
    if seed % 8 == 7:
        db.execute("SET geqo_threshold = 2")

    planned = with_rows = 0
    for _ in range(QUERIES):
        query = generator.query()
        planned += bool(fuzzy_joins(db, query))
        with setting(db, "pg_kernels.join_mem", generator.pick("64kB", "1GB")):
            with_rows += bool(check_rows(db, query))
    assert planned > 0.6 * QUERIES
    assert with_rows > 0.4 * QUERIES

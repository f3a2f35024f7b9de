"""Calls leave their backend as they found it."""

import psycopg
import pytest

SMALL_CALLS = [
    "jaro_winkler_join(texts, texts)",
    "jaro_winkler_best(ids, texts, ids, texts)",
    "jaro_winkler_clusters(ids, texts, 0.9)",
    "group_top_k(texts, ids, ids, 1)",
    "pg_kernels_activity()",
]
# Volatile, so that it is measured anew for each row that asks.
MEMORY = """CREATE FUNCTION pg_temp.memory() RETURNS numeric LANGUAGE plpgsql
            AS 'BEGIN RETURN (SELECT sum(total_bytes) FROM pg_backend_memory_contexts); END'"""


@pytest.mark.parametrize("call", SMALL_CALLS)
@pytest.mark.parametrize("form", ["SELECT count(*) FROM {} WHERE i > 0", "SELECT {}, i AS j"])
def test_many_small_calls_in_one_query_leak_nothing(db, call, form):
    db.execute(f"{MEMORY}; SET pg_kernels.device = cpu")
    [(early,), (late,)] = db.execute(
        f"""SELECT pg_temp.memory()
            FROM generate_series(1, 10000) AS i,
                 LATERAL (SELECT ARRAY[i] AS ids, ARRAY[i::text] AS texts) AS arrays,
                 LATERAL (SELECT count(*) + i FROM ({form.format(call)} OFFSET 0) AS c) AS c (n)
            WHERE CASE WHEN n > 0 THEN i IN (100, 10000) END"""
    )
    assert late - early < 100_000


def test_exception_in_a_callback_leaves_error_handling_intact(db):
    db.execute(
        """CREATE FUNCTION pg_temp.probe() RETURNS boolean
           LANGUAGE C AS '$libdir/pg_kernels_probes', 'probe_exception_in_callback'"""
    )
    assert db.execute("SELECT pg_temp.probe()").fetchone() == (True,)


@pytest.mark.parametrize("is_careful", [True, False])
def test_exception_of_any_type_is_an_error(db, is_careful):
    db.execute(
        """CREATE FUNCTION pg_temp.probe(boolean) RETURNS void
           LANGUAGE C AS '$libdir/pg_kernels_probes', 'probe_strange_exception'"""
    )
    with pytest.raises(psycopg.errors.SystemError, match="unknown type"):
        db.execute("SELECT pg_temp.probe(%s)", [is_careful])
    assert db.execute("SELECT binom(5, 2)").fetchone() == (10,)

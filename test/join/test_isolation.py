"""A statement that waits for a concurrent update acts on the new row as a nested loop does."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from test.engine.observe import PATIENCE_SECONDS, scalar, wait_until
from test.join.compare import fuzzy_joins

CLOSE = "jaro_winkler(p.s, w.s) >= 0.9"
NEAREST = """LATERAL (SELECT t.id, t.s FROM t WHERE jaro_winkler(w.s, t.s) > 0.9
                      ORDER BY jaro_winkler(w.s, t.s) DESC, t.id LIMIT 2) AS m"""
STATEMENTS = {
    "for update": f"""SELECT p.id, w.id, w.s, jaro_winkler(p.s, w.s)
                      FROM p JOIN w ON {CLOSE} FOR UPDATE OF w""",
    "left": f"SELECT w.id, w.s, p.id FROM w LEFT JOIN p ON {CLOSE} FOR SHARE OF w",
    "update from": f"UPDATE w SET tag = p.id FROM p WHERE {CLOSE} RETURNING w.*",
    "delete using": f"DELETE FROM w USING p WHERE {CLOSE} RETURNING w.*",
    "exists": f"UPDATE w SET tag = 7 WHERE EXISTS (SELECT FROM p WHERE {CLOSE}) RETURNING *",
    "best": f"SELECT w.*, m.* FROM w, {NEAREST} FOR UPDATE OF w",
    "best, left": f"""SELECT w.*, m.id FROM w LEFT JOIN {NEAREST} ON length(m.s) <= length(w.s)
                      FOR UPDATE OF w""",
    "update from best": f"""UPDATE w AS u SET tag = m.id
                            FROM w, {NEAREST.replace("LIMIT 2", "LIMIT 1")}
                            WHERE u.id = w.id RETURNING u.*, m.s""",
    "in a subquery": f"""UPDATE w AS u
                         SET tag = (SELECT sum(m.id) FROM p AS w, {NEAREST} WHERE w.s < u.s)
                         RETURNING *""",
}
CHANGES = [
    "UPDATE w SET s = 'birch'",
    "UPDATE w SET s = 'cedarn'",
    "UPDATE w SET s = NULL",
    "DELETE FROM w",
]
PLAIN = "CREATE TABLE w (LIKE t)"
PARTITIONED = """CREATE TABLE w (LIKE t) PARTITION BY LIST (id);
                 CREATE TABLE w_2 PARTITION OF w FOR VALUES IN (2);
                 CREATE TABLE w_rest PARTITION OF w DEFAULT"""


def race(connect, statement, change, enabled, table=PLAIN):
    writer, reader, observer = connect(), connect(), connect()
    observer.execute(f"DROP TABLE IF EXISTS w; {table}; INSERT INTO w TABLE t; ANALYZE w")
    reader.execute(f"SET pg_kernels.enable_join = {enabled}")
    assert bool(fuzzy_joins(reader, statement)) == enabled
    with ThreadPoolExecutor(1) as pool:
        with writer.transaction():
            writer.execute(f"{change} WHERE id = 2")
            rows = pool.submit(lambda: reader.execute(statement).fetchall())
            waits = f"SELECT cardinality(pg_blocking_pids({reader.info.backend_pid}))"
            wait_until(lambda: rows.done() or scalar(observer, waits), "the statement waits")
            assert not rows.done()
        return sorted(map(repr, rows.result(PATIENCE_SECONDS)))


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("statement", STATEMENTS.values(), ids=STATEMENTS)
@pytest.mark.parametrize("table", [PLAIN, PARTITIONED], ids=["plain", "partitioned"])
def test_concurrent_change(connect, statement, change, table):
    found, expected = (race(connect, statement, change, on, table) for on in (True, False))
    assert found == expected


@pytest.mark.parametrize(("text", "kept"), [("birch", False), ("cedarn", True)])
def test_changed_row_is_scored_again(connect, text, kept):
    rows = race(connect, STATEMENTS["for update"], f"UPDATE w SET s = '{text}'", True)
    assert any(row.startswith("(1, 2,") for row in rows) == kept


def test_serializable_transactions_conflict(connect):
    first, second = connect(autocommit=False), connect(autocommit=False)
    connect().execute("DROP TABLE IF EXISTS w; CREATE TABLE w AS TABLE t")
    insert = f"""INSERT INTO w (s) SELECT s FROM p
                 WHERE NOT EXISTS (SELECT FROM w WHERE {CLOSE}) AND s IS NOT NULL"""
    for session in (first, second):
        session.execute("SET TRANSACTION ISOLATION LEVEL SERIALIZABLE")
        assert fuzzy_joins(session, insert)
        assert session.execute(insert).rowcount == 1
    first.commit()
    with pytest.raises(psycopg.errors.SerializationFailure):
        second.commit()

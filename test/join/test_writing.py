"""Statements that write through a join leave the rows that they do with a nested loop."""

import pytest

from test.join.compare import fuzzy_joins, rows_of
from test.join.test_forms import CLOSE, SCORE, best, import_as_foreign

PARTITIONS = """
    CREATE TABLE copy (LIKE a) PARTITION BY RANGE (id);
    CREATE TABLE low (born date, zip int, x text, id int);
    ALTER TABLE copy ATTACH PARTITION low FOR VALUES FROM (0) TO (40);
    CREATE TABLE high PARTITION OF copy DEFAULT PARTITION BY LIST (zip);
    CREATE TABLE near PARTITION OF high FOR VALUES IN (1, 2);
    CREATE TABLE distant PARTITION OF high DEFAULT;
    INSERT INTO copy TABLE a"""
CHILD = """
    CREATE TABLE copy AS SELECT * FROM a WHERE id < 60;
    CREATE TABLE child (more int) INHERITS (copy);
    INSERT INTO child SELECT * FROM a WHERE id >= 60"""
TABLES = {"plain": "CREATE TABLE copy AS TABLE a", "partitions": PARTITIONS, "child": CHILD}

NAMES = "(VALUES (1001, 'ann lee'), (1002, 'john smithson'), (1003, 'nobody')) AS b (id, x)"
MERGE = f"MERGE INTO copy AS a USING {NAMES} ON {SCORE} >= 0.97"
STATEMENTS = {
    "insert": f"INSERT INTO copy SELECT a.id + 1000, b.x FROM a JOIN b ON {CLOSE}",
    "update": f"UPDATE copy AS a SET zip = -1 FROM b WHERE {CLOSE} AND a.id < b.id",
    "update by identity": f"""UPDATE copy AS a SET x = a.tableoid::regclass || a.ctid::text || a
                              FROM b WHERE {CLOSE}""",
    "update from best": f"""UPDATE copy SET zip = m.id FROM a, LATERAL (
            SELECT b.id FROM b WHERE {CLOSE} ORDER BY {SCORE} DESC, b.id LIMIT 1) AS m
        WHERE copy.id = a.id""",
    "below another join": f"""UPDATE copy AS a SET zip = -1 FROM b, generate_series(1, 900) AS n
                              WHERE {SCORE} >= 0.99 AND n = a.id + b.id""",
    "delete": f"DELETE FROM copy AS a USING b WHERE {CLOSE} AND b.id < 9",
    "delete unmatched": f"DELETE FROM copy AS a WHERE NOT EXISTS (SELECT FROM b WHERE {CLOSE})",
    "gated": f"DELETE FROM copy AS a USING b WHERE {CLOSE} AND now() > '2000-01-01'",
    "merge": f"""{MERGE} WHEN MATCHED THEN UPDATE SET zip = b.id
                 WHEN NOT MATCHED THEN INSERT VALUES (b.id, b.x)""",
    "merge by source": f"{MERGE} WHEN NOT MATCHED BY SOURCE THEN DELETE",
}
SINCE_VERSION = {"merge": 15, "merge by source": 17}


def check_writes(db, setup, statement, written="TABLE copy"):
    results = []
    for enabled in ("on", "off"):
        with db.transaction(force_rollback=True):
            db.execute(f"{setup}; SET LOCAL pg_kernels.enable_join = {enabled}")
            assert bool(fuzzy_joins(db, statement)) == (enabled == "on")
            assert db.execute(statement).rowcount > 0
            results.append(rows_of(db, written))
    assert results[0] == results[1]


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("name", STATEMENTS)
def test_statement(db, name, table):
    if db.info.server_version // 10000 < SINCE_VERSION.get(name, 0):
        pytest.skip("this PostgreSQL lacks the statement")
    check_writes(db, f"{TABLES[table]}; ANALYZE copy", STATEMENTS[name])


def test_partitions_joined_one_by_one(db):
    settings = "SET enable_partitionwise_join = on; SET enable_hashjoin = off"
    update = f"""UPDATE copy AS a SET born = NULL FROM copy AS b
                 WHERE {CLOSE} AND a.id = b.id AND a.zip = b.zip"""
    check_writes(db, f"{PARTITIONS}; ANALYZE copy; {settings}; SET enable_mergejoin = off", update)


def test_foreign_child(db, cluster):
    """Its rows are known by other columns than those of its parent."""
    db.execute("CREATE TABLE remote AS TABLE a")
    try:
        with db.transaction(force_rollback=True):
            import_as_foreign(db, cluster)
            setup = "CREATE TABLE copy AS TABLE a; ALTER TABLE far.remote INHERIT copy"
            check_writes(db, setup, STATEMENTS["update"])
    finally:
        db.execute("DROP TABLE remote")


def test_create_table_as(db):
    create = f"CREATE TEMP TABLE made (a_id, b_id, score) AS {best()}"
    check_writes(db, "", create, "TABLE made")

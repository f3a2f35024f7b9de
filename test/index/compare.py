"""Runs a query with and without the index. The sequential scan defines the result."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from psycopg import sql

from test.engine.observe import Connection
from test.join.compare import Plan, nodes_of

CLASSES = {"characters": "fuzzy_character_ops", "trigrams": "fuzzy_trigram_ops"}

# Many close pairs, ties and duplicates, and a NULL now and then.
NAME_OF = """
CREATE FUNCTION name_of(n bigint) RETURNS text IMMUTABLE PARALLEL SAFE LANGUAGE plpgsql AS $$
DECLARE h bigint := abs(hashint8(n)::bigint);
BEGIN
    RETURN CASE WHEN h % 97 > 0 THEN
        (ARRAY['ann', 'Anna', 'hanna', 'jon', 'john', 'зоя', ''])[1 + h % 7] || ' ' ||
        (ARRAY['lee', 'leigh', 'li', 'smith', 'smyth'])[1 + h / 7 % 5] ||
        left(translate(md5((h / 35 % 100000)::text), '0123456789', 'nrstaeiolm'), (h / 35 % 6)::int)
    END;
END $$"""

SCANS = ("seqscan", "indexscan", "bitmapscan")


def quoted(value: object) -> str:
    return sql.Literal(value).as_string(None)


@contextmanager
def only(db: Connection, scan: str) -> Iterator[None]:
    """Leaves the planner one kind of scan, and no Fuzzy Join."""
    db.execute(
        "SET pg_kernels.enable_join = off;"
        + "".join(f"SET enable_{each} = {each == scan};" for each in SCANS)
    )
    yield
    db.execute("RESET pg_kernels.enable_join;" + "".join(f"RESET enable_{s};" for s in SCANS))


def index_scans(db: Connection, query: str, options: str = "VERBOSE") -> list[Plan]:
    """The plan's scans of fuzzy indexes."""
    [([explained],)] = db.execute(f"EXPLAIN ({options}, FORMAT JSON) {query}", prepare=False)
    return [
        node
        for node in nodes_of(explained["Plan"])
        if "Order By" in node or "@~" in node.get("Index Cond", "")
    ]


def rows_by(db: Connection, scan: str, query: str) -> list[Any]:
    with only(db, scan):
        assert bool(index_scans(db, query)) == (scan != "seqscan"), f"by {scan}: {query}"
        return db.execute(query, prepare=False).fetchall()


def check_cutoff(db: Connection, query: str) -> int:
    """Returns how many rows all three scans give."""
    expected = Counter(rows_by(db, "seqscan", query))
    for scan in ("indexscan", "bitmapscan"):
        found = Counter(rows_by(db, scan, query))
        assert (found - expected, expected - found) == ({}, {}), query
    return expected.total()


def check_order(db: Connection, score: str, order: str = "", rest: str = "FROM t") -> int:
    """Both give the same rows, and the same scores in the same order. Returns how many."""
    query = f"SELECT {score} AS score, id {rest} ORDER BY score {order}"
    expected, found = (rows_by(db, scan, query) for scan in ("seqscan", "indexscan"))
    assert [row[0] for row in found] == [row[0] for row in expected], query
    assert len(set(found)) == len(found), query
    if "LIMIT" not in order:
        assert set(found) == set(expected), query
    return len(found)


def check_indexes(db: Connection, probe: str = "john smith") -> None:
    """For a table t(id, s) with both indexes."""
    db.execute("SELECT fuzzy_index_check('characters'), fuzzy_index_check('trigrams')")
    for operator in ("<~>", "<%>"):
        check_order(db, f"s {operator} {quoted(probe)}")
    check_cutoff(db, f"SELECT id FROM t WHERE edit_distance(s, {quoted(probe)}) <= 2")


def create_indexes(db: Connection) -> None:
    for name, operator_class in CLASSES.items():
        db.execute(f"CREATE INDEX {name} ON t USING fuzzy (s {operator_class})")


def add_names(db: Connection, first: int, last: int) -> None:
    db.execute(f"INSERT INTO t SELECT i, name_of(i) FROM generate_series({first}, {last}) AS i")


def create_names(db: Connection, built: int, inserted: int = 0, kind: str = "") -> None:
    """The table t(id, s), with both indexes."""
    db.execute(f"CREATE {kind} TABLE t (id int, s text) WITH (autovacuum_enabled = off)")
    add_names(db, 1, built)
    create_indexes(db)
    add_names(db, built + 1, built + inserted)


def stats(db: Connection, index: str = "characters") -> dict[str, int]:
    [(row,)] = db.execute("SELECT to_json(fuzzy_index_stats(%s))", [index])
    return dict(row)

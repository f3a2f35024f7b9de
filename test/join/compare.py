"""Runs a query with and without the node. The nested loop defines the result."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from test.engine.observe import Connection

Plan = dict[str, Any]


@contextmanager
def setting(db: Connection, name: str, value: object) -> Iterator[None]:
    db.execute("SELECT set_config(%s, %s, false)", [name, str(value)])
    try:
        yield
    finally:
        db.execute(f"RESET {name}")


def nodes_of(plan: Plan) -> Iterator[Plan]:
    yield plan
    for child in plan.get("Plans", []):
        yield from nodes_of(child)


def fuzzy_joins(db: Connection, query: str, options: str = "VERBOSE") -> list[Plan]:
    [([explained],)] = db.execute(f"EXPLAIN ({options}, FORMAT JSON) {query}", prepare=False)
    return [n for n in nodes_of(explained["Plan"]) if n.get("Custom Plan Provider") == "Fuzzy Join"]


def rows_of(db: Connection, query: str) -> Counter[str]:
    return Counter(map(repr, db.execute(query, prepare=False)))


def by_nested_loop(db: Connection, query: str, values: Any = None) -> list[Any]:
    with setting(db, "pg_kernels.enable_join", "off"):
        return db.execute(query, values, prepare=False).fetchall()


def check_rows(db: Connection, query: str) -> int:
    """Returns how many rows both plans give."""
    expected = Counter(map(repr, by_nested_loop(db, query)))
    found = rows_of(db, query)
    assert (found - expected, expected - found) == ({}, {}), query
    return expected.total()


def check(db: Connection, query: str, joins: int = 1) -> list[Plan]:
    """For a query that has rows and is planned with so many nodes. Returns them, as they ran."""
    assert check_rows(db, query) > 0, query
    found = fuzzy_joins(db, query, "ANALYZE, VERBOSE")
    assert len(found) == joins, query
    return found

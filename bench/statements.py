"""Sends the statements that are timed."""

from collections.abc import Sequence
from typing import Any

from bench.model import Connection


def run_all(db: Connection, statements: Sequence[str]) -> None:
    """Through libpq alone, since psycopg takes as long as the quickest of them."""
    for statement in statements:
        if error := db.pgconn.exec_(statement.encode()).error_message:
            raise RuntimeError(error.decode())


def without_rows(sql: str) -> str:
    """Runs the query in full, with its rows staying in the server."""
    return f"EXPLAIN (ANALYZE, TIMING OFF, COSTS OFF) {sql}"


def discard(db: Connection, sql: str) -> None:
    run_all(db, [without_rows(sql)])


def first_row(db: Connection, sql: str) -> tuple[Any, ...]:
    # In binary, so that a real arrives as exactly the value that it is.
    return tuple(db.execute(sql, binary=True, prepare=False).fetchall()[0])


def lookups(db: Connection, sql: str) -> list[str]:
    """The query for each text of the table `l`, with that written in place of `l.text`."""
    literals = db.execute("SELECT quote_literal(text) FROM l ORDER BY id")
    return [sql.replace("l.text", literal) for (literal,) in literals]


def united(statements: Sequence[str]) -> str:
    """The rows of all, with each one's number as `left_id`."""
    return " UNION ALL ".join(
        f"SELECT {number} AS left_id, * FROM ({statement}) AS found"
        for number, statement in enumerate(statements, 1)
    )

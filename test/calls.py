"""The Jaro-Winkler functions called through SQL, with results shaped as in reference.py."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from psycopg import Connection, sql

from test.reference import Scores, Texts

Database = Connection[Any]
Side = Texts | Sequence[Texts]


def named(options: Mapping[str, object]) -> sql.Composed:
    """Named arguments, to follow positional ones."""
    argument = sql.SQL(", {} => {}")
    return sql.Composed([argument.format(sql.Identifier(n), sql.Placeholder(n)) for n in options])


def _fetch(db: Database, query: str, left: Side, right: Side, options: dict[str, object]) -> Scores:
    statement = sql.SQL(query).format(
        left=sql.SQL("%(left)s::text[]"), right=sql.SQL("%(right)s::text[]"), options=named(options)
    )
    cursor = db.execute(statement, {"left": left, "right": right, **options}, binary=True)
    return np.array(cursor.fetchall(), dtype=np.float64).reshape(-1, len(cursor.description or ()))


def scalar(db: Database, left: Texts, right: Texts, **options: object) -> Scores:
    query = """SELECT jaro_winkler(a, b {options})
               FROM unnest({left}) WITH ORDINALITY AS l(a, i),
                    unnest({right}) WITH ORDINALITY AS r(b, j)
               ORDER BY i, j"""
    return _fetch(db, query, left, right, options).reshape(len(left), len(right))


def matrix(db: Database, left: Texts, right: Texts, **options: object) -> Scores:
    query = sql.SQL("SELECT jaro_winkler_matrix(%(left)s::text[], %(right)s::text[] {})")
    parameters = {"left": left, "right": right, **options}
    [(cells,)] = db.execute(query.format(named(options)), parameters, binary=True)
    return np.array(cells, dtype=np.float64)


def join(db: Database, left: Side, right: Side, **options: object) -> Scores:
    query = "SELECT * FROM jaro_winkler_join({left}, {right} {options}) ORDER BY left_id, right_id"
    return _fetch(db, query, left, right, options)


def best(db: Database, left: Side, right: Side, **options: object) -> Scores:
    query = "SELECT * FROM jaro_winkler_best({left}, {right} {options}) ORDER BY left_id, rank"
    return _fetch(db, query, left, right, options)


def clusters(db: Database, texts: Side, **options: object) -> Scores:
    query = """SELECT * FROM jaro_winkler_clusters(
                   ARRAY(SELECT generate_subscripts({left}, 1)), {left} {options})
               ORDER BY id"""
    return _fetch(db, query, texts, [], options)

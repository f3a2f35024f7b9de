"""Made-up people in two tables, and the means to resolve any rows."""

import datetime
import json
import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from psycopg.types.json import Jsonb

from bench import labelled
from bench.model import Data
from bench.text_peers import strings
from test.engine.observe import Connection

Row = list[str | None]
GIVEN, FAMILY, BORN, STREET = range(4)
SIDE, SHARED = 300, 100
# The first rows of the two tables are the same people.
TRUE_LINKS = {(number, SIDE + number) for number in range(SHARED)}
SOURCES = ["left"] * SIDE + ["right"] * SIDE


class Inventor:
    """Sixty given names, 150 family names and 200 streets."""

    def __init__(self, seed: int = 1) -> None:
        self.random = random.Random(seed)
        self.namesakes: set[tuple[tuple[str, str], int]] = set()
        self.given = [self.word(3) for _ in range(60)]
        self.family = [self.word(4) for _ in range(150)]
        self.streets = [
            f"{self.word(4)} {self.random.choice(['road', 'lane'])}" for _ in range(200)
        ]

    def word(self, syllables: int) -> str:
        choose = self.random.choice
        return "".join(
            choose("bdfghklmnprstvz") + choose("aeiou") for _ in range(syllables)
        ).title()

    def person(self) -> Row:
        born = datetime.date(1940, 1, 1) + datetime.timedelta(self.random.randrange(60 * 365))
        choose = self.random.choice
        name = choose(self.given), choose(self.family)
        # Nobody could tell namesakes of one age from a person who has moved.
        if (name, born.year) in self.namesakes:
            born -= datetime.timedelta(4000)
        self.namesakes.add((name, born.year))
        return [*name, str(born), choose(self.streets)]

    def changed(self, row: Row, field: int) -> Row:
        while (value := self.person()[field]) == row[field]:
            pass
        return [*row[:field], value, *row[field + 1 :]]


def mistyped(row: Row) -> Row:
    name = row[GIVEN] or ""
    return [name[:3] + name[4] + name[3] + name[5:], *row[1:]]


def two_tables(shared: int = SHARED, seed: int = 1) -> list[Row]:
    """Of the true pairs, ten have a typing error, ten another street and ten another surname."""
    inventor = Inventor(seed)
    rows = [inventor.person() for _ in range(2 * SIDE)]
    for number, row in enumerate(rows[:shared]):
        flawed = [mistyped(row), inventor.changed(row, STREET), inventor.changed(row, FAMILY)]
        rows[SIDE + number] = flawed[number // 10] if number < 30 else list(row)
    return rows


def store(
    db: Connection, rows: Sequence[Row], sources: Sequence[str | None] = (), ids: Iterable[int] = ()
) -> str:
    """As the temporary table `t`, with ids from 0. Returns its fields as a ROW."""
    names = [f"c{number}" for number in range(len(rows[0]))]
    db.execute("DROP TABLE IF EXISTS pg_temp.t")
    db.execute(f"CREATE TEMP TABLE t (id int, source text, {' text, '.join(names)} text)")
    with db.cursor().copy("COPY t FROM STDIN") as copy:
        for number in ids or range(len(rows)):
            copy.write_row([number, sources[number] if sources else None, *rows[number]])
    return f"ROW({', '.join(names)})"


class Resolved(NamedTuple):
    entities: dict[Any, Any]
    notices: str

    @property
    def links(self) -> set[tuple[Any, Any]]:
        members = defaultdict(list)
        for number, entity in sorted(self.entities.items()):
            members[entity].append(number)
        return {pair for cluster in members.values() for pair in combinations(cluster, 2)}


def entities(
    db: Connection, arguments: str, table: str = "t", over: str = "", **values: Any
) -> Resolved:
    notices: list[str] = []

    def take(notice: Any) -> None:
        notices.append(notice.message_primary)

    db.add_notice_handler(take)
    try:
        query = f"SELECT id, entity_id(id, {arguments}) OVER ({over}) FROM {table}"
        return Resolved(dict(db.execute(query, values or None).fetchall()), "\n".join(notices))
    finally:
        db.remove_notice_handler(take)


def resolve(db: Connection, rows: Sequence[Row], sources: Sequence[str | None] = ()) -> Resolved:
    return entities(db, f"{store(db, rows, sources)}, source")


def learn(
    db: Connection, rows: Sequence[Row], sources: Sequence[str | None] = (), options: Any = None
) -> Any:
    query = f"SELECT learn_linkage({store(db, rows, sources)}, source, %s) FROM t"
    return db.execute(query, [None if options is None else Jsonb(options)]).fetchall()[0][0]


def weigh(db: Connection, a: Row, b: Row, model: Any, function: str = "match_weight") -> Any:
    row = f"ROW({', '.join(['%s::text'] * len(a))})"
    found = db.execute(
        f"SELECT * FROM {function}({row}, {row}, %s::jsonb)", [*a, *b, json.dumps(model)]
    ).fetchall()
    return found if function == "explain_match" else found[0][0]


def rows_of(data: Data) -> tuple[list[Row], Any, list[str]]:
    table = data.tables["people"]
    columns = [strings(table[field]) for field in labelled.fields_of(table)]
    return (
        [list(row) for row in zip(*columns, strict=True)],
        table["entity"],
        strings(table.get("source", np.array([]))),
    )


def f1(resolved: Resolved, truth: Any) -> float:
    return labelled.pairwise_f1(truth, [resolved.entities[number] for number in range(len(truth))])

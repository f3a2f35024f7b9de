"""Random joins and look-ups that PostgreSQL can finish quickly by an index or a LIMIT."""

import random
from typing import NamedTuple

from bench.harm.query import Query, generic
from bench.harm.shapes import WITHIN_MINUTES
from bench.harm.tables import ROWS_PER_TAG, ROWS_PER_ZIP, START, TENANTS, Tables

# A join is drawn again if PostgreSQL's best plan would score more pairs than this, at scale 1.
PAIRS_PER_ROW_OF_R = 2


class Measure(NamedTuple):
    close: str
    distance: str


MEASURES = [
    Measure("jaro_winkler({}, {}) >= 0.9", "{} <~> {}"),
    Measure("jaro_winkler({}, {}) >= 0.7", "{} <~> {}"),
    Measure("edit_distance({}, {}) <= 2", "{} <#> {}"),
    Measure("trigram_similarity({}, {}) >= 0.5", "{} <%> {}"),
]
OTHER_EXTENSIONS = [
    Measure("{} % {}", "{} <-> {}"),
    Measure("levenshtein({}, {}) <= 2", "levenshtein({}, {})"),
]


class Generator:
    def __init__(self, tables: Tables, seed: int) -> None:
        self.tables, self.seed, self.random = tables, seed, random.Random(seed)

    def pick(self, *choices: str) -> str:
        return self.random.choice(choices)

    def one_of(self, rows_by_condition: dict[str, float]) -> tuple[str, float]:
        return self.random.choice(list(rows_by_condition.items()))

    def restriction(self, table: str, alias: str) -> tuple[str, float]:
        """A condition on one table, and how many rows it leaves."""
        rows = self.tables.rows[table]
        return self.one_of(
            {
                "true": rows,
                f"{alias}.kind = 'person'": rows,
                f"{alias}.id % 100 = 3": rows / 100,  # The statistics cannot tell.
                f"{alias}.id = {self.random.randint(1, rows)}": 1,
                f"{alias}.id <= 30": 30,
                f"{alias}.zip = 1": ROWS_PER_ZIP,
                f"{alias}.tenant = 3": rows / TENANTS,
                f"{alias}.tags && '{{1}}'": ROWS_PER_TAG,
                f"{alias}.at < {START} + interval '1 hour'": 120,
            }
        )

    def link(self, right: str) -> tuple[str, float]:
        """A condition between the two sides, and how many right rows it leaves for a left one."""
        rows = self.tables.rows[right]
        return self.one_of(
            {
                "true": rows,
                "a.id <> b.id": rows,
                "a.tenant = b.tenant": rows / TENANTS,
                "a.zip = b.zip": ROWS_PER_ZIP,
                "a.tags && b.tags": 2 * ROWS_PER_TAG,
                "b.id BETWEEN a.id - 5 AND a.id + 5": 11,
                WITHIN_MINUTES: 20,
            }
        )

    def joined(self, left: str, right: str, link: str) -> tuple[str, str]:
        """All up to the last condition of a WHERE, and the right side's output if it has any."""
        measure = self.random.choice(MEASURES + OTHER_EXTENSIONS)
        column = self.pick("name", "name", "name", "surname", "vague")
        close, distance = (form.format(f"a.{column}", f"b.{column}") for form in measure)
        form = self.pick("JOIN", "LEFT JOIN", "EXISTS", "NOT EXISTS", "LATERAL", "LATERAL")
        if form.endswith("JOIN"):
            return f"{left} AS a {form} {right} AS b ON {close} AND {link} WHERE", "b.id"
        if form.endswith("EXISTS"):
            partner = f"SELECT FROM {right} AS b WHERE {close} AND {link}"
            return f"{left} AS a WHERE {form} ({partner}) AND", ""
        ties = self.pick("", ", b.id", ", b.at DESC, b.id", ", abs(a.id - b.id), b.id")
        nearest = f"""SELECT b.id, {distance} AS distance FROM {right} AS b
                      WHERE {link} AND {self.pick("true", close)}
                      ORDER BY {distance}{ties} LIMIT {self.pick("1", "1", "3")}"""
        output = "m.id" if ties else "m.distance"
        return f"{left} AS a LEFT JOIN LATERAL ({nearest}) AS m ON true WHERE", output

    def join(self) -> Query:
        while True:
            left = self.pick("l", "l", "l_mid", "l_small", "l_few", "wide")
            right = self.pick("r", "r", "r_mid", "r_small", "people")
            restriction, left_rows = self.restriction(left, "a")
            link, right_rows = self.link(right)
            limit = self.random.choice([None, 1, 5, 100])
            pairs = min(left_rows, limit or left_rows) * right_rows
            if pairs <= PAIRS_PER_ROW_OF_R * self.tables.rows["r"]:
                break
        source, output = self.joined(left, right, link)
        total = f"a.id, {output}" if output else "a.id"
        order = self.pick("", "a.id", "a.at", total)
        # Under a limit, only what the order fixes is the same in every plan.
        outputs = order or ("true" if limit else total)
        sql = f"SELECT {outputs}{', length(a.pad)' * (left == 'wide')} FROM {source} {restriction}"
        sql += f" ORDER BY {order}" * bool(order) + f" LIMIT {limit}" * bool(limit)
        return Query(f"random/join/{self.seed}", sql, is_ordered=bool(order))

    def lookup(self) -> Query:
        probe = f"'{self.pick(*self.tables.probes, *['QXZQ JXQZ', 'SMITH', ''] * 10)}'"
        tenant = self.pick("3", "-1")
        is_generic = self.random.random() < 0.4
        close, distance = (
            form.format("name", "$1" if is_generic else probe)
            for form in self.random.choice(MEASURES)
        )
        where = self.restriction("people", "people")[0]
        if self.random.random() < 0.3:
            where = f"tenant = {'$2' if is_generic else tenant}"
        limit = f"LIMIT {self.pick('1', '10', '1000')}"
        rows = f"FROM people WHERE {where}"
        sql = self.pick(
            f"SELECT {distance} {rows} ORDER BY {distance} {limit}",
            f"SELECT id {rows} ORDER BY {distance}, id {limit}",
            f"SELECT id {rows} AND {close} ORDER BY {distance}, id {limit}",
            f"SELECT id {rows} AND {close} ORDER BY id {limit}",
            f"SELECT at {rows} AND {close} ORDER BY at DESC {limit}",
            f"SELECT true {rows} AND {close} {limit}",
            f"SELECT id {rows} AND {close}",
            f"SELECT EXISTS (SELECT {rows} AND {close})",
        )
        name = f"random/lookup/{self.seed}"
        if is_generic:
            return generic(name, sql, f"{probe}, {tenant}" if "$2" in sql else probe)
        role = ("SET ROLE clerk",) * (self.random.random() < 0.2)
        return Query(name, sql, before=role, is_ordered="ORDER BY" in sql)


def random_queries(tables: Tables, seeds: range) -> list[Query]:
    """A join and a look-up for each seed."""
    return [
        make(Generator(tables, n)) for make in (Generator.join, Generator.lookup) for n in seeds
    ]

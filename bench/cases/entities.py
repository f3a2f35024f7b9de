"""Which rows are the same thing, with no labels and no tuning."""

from collections.abc import Callable
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from bench import datasets, labelled, texts
from bench.cases.common import K, M, planned
from bench.linkage_peers import SPLINK_ON_ANY, SPLINK_ON_PEOPLE
from bench.model import AtMost, Case, Data, Dataset, Faster, Peer, Random
from bench.people import FLAWS, people

FIELDS = f"ROW({', '.join(FLAWS)})"
MODEL = "(SELECT model FROM models)"
LEARN = f"SELECT learn_linkage({FIELDS}) AS model FROM people"
NEW_ROWS = 10 * K


def resolve(arguments: str = FIELDS, over: str = "") -> str:
    return f"SELECT id, entity_id(id, {arguments}) OVER ({over}) AS found FROM people"


def row_of(count: int) -> str:
    return f"ROW({', '.join(f'f{number}' for number in range(1, count + 1))})"


def f1_of(data: Data, found: Any) -> float:
    return labelled.pairwise_f1(data.tables["people"]["entity"], found)


def graded(name: str, title: str, data: Dataset, sql: str, *peers: Peer, **more: Any) -> Case:
    sample = "array_agg(found ORDER BY id)"
    return planned(name, title, data, sql, *peers, sample=sample, f1_of=f1_of, **more)


def of_tables(name: str, title: str, read: Callable[[], Data], fields: int, tables: int) -> Case:
    sql = resolve(row_of(fields) + ", source" * (tables > 1))
    data = Dataset(lambda _size, _random: read(), 1)
    return graded(name, title, data, sql, SPLINK_ON_ANY, devices=("auto",))


def of_folder(folder: Path) -> list[Case]:
    tables = {
        file.name.split(".")[0]: labelled.read_rows(file) for file in sorted(folder.glob("*.csv*"))
    }

    def columns(name: str) -> list[str]:
        return list(tables[name][0])

    def case(names: list[str]) -> Case:
        data = labelled.as_data([tables[name] for name in names])
        fields = len(labelled.fields_of(data.tables["people"]))
        title = f"Entities of {' and '.join(names)}"
        return of_tables(f"labelled/{'-'.join(names)}", title, lambda: data, fields, len(names))

    alike = [list(names) for _, names in groupby(sorted(tables, key=columns), columns)]
    return [
        case(part)
        for names in alike
        for part in ([names] if len(names) == 2 else [[name] for name in names])
    ]


def with_model(size: int, then: str = "") -> Dataset:
    return Dataset(datasets.followed_by(people, f"CREATE TABLE models AS {LEARN}; {then}"), size)


def all_alike(value: bytes) -> datasets.Make:
    """One person, but for the phone."""

    def make(size: int, random: Random) -> Data:
        table = {field: np.full(size, value) for field in FLAWS}
        phones = texts.digits(10**9, size, random) if value else table["phone"]
        return Data({"people": datasets.numbered(table | {"phone": phones})})

    return make


def wide(size: int, random: Random) -> Data:
    """A hundred fields: each is the people's, or a code that says nothing."""
    table = people(size, random).tables["people"]
    columns = [table[field] for field in FLAWS] + [
        texts.digits(n * n, size, random) for n in range(2, 94)
    ]
    fields = {f"f{number}": column for number, column in enumerate(columns, 1)}
    return Data({"people": {"id": table["id"], "entity": table["entity"], **fields}})


KNOWN = f"""ALTER TABLE people RENAME TO new;
            CREATE UNLOGGED TABLE people AS
            SELECT *, CASE WHEN id > {NEW_ROWS} THEN max(id) OVER (PARTITION BY entity) END AS known
            FROM new ORDER BY id;
            ANALYZE people"""
PAIR = f"""match_probability(ROW({", ".join(f"a.{field}" for field in FLAWS)}),
                             ROW({", ".join(f"b.{field}" for field in FLAWS)}), {MODEL})"""
MILLION = with_model(M)

# fmt: off
ON_A_MILLION_PEOPLE = [
    graded("entities/1M", "Entities of 1M people of eight fields, learning included",
           Dataset(people, M), resolve(), SPLINK_ON_PEOPLE, core_seconds=200,
           targets=(AtMost("wall_ms", 10 * K), AtMost("wall_ms", 30 * K, "cpu"))),
    planned("entities/learn", "learn_linkage of 1M people", MILLION, LEARN, sample="NULL",
            devices=("cpu",)),
    planned("entities/join", "Self-join of 1M people by a stored model, at 0.5", MILLION,
            f"""SELECT a.id AS left_id, b.id AS right_id
                FROM people AS a JOIN people AS b ON a.id < b.id AND {PAIR} >= 0.5""",
            sample="NULL", core_seconds=400),
    graded("entities/new-rows", "10,000 new people against 1M known, by a stored model",
           with_model(M + NEW_ROWS, KNOWN), resolve(f"{FIELDS}, known => known, model => {MODEL}"),
           targets=(AtMost("wall_ms", 4 * K),)),
]

ON_SMALL_TABLES = [
    graded("entities/1k", "Entities of 1,000 people", Dataset(people, K), resolve(),
           SPLINK_ON_PEOPLE, devices=("auto",), targets=(AtMost("wall_ms", 300, "auto"),)),
    planned("entities/partitions", "10,000 partitions of 20 people, by a stored model",
            with_model(200 * K), resolve(f"{FIELDS}, model => {MODEL}", "PARTITION BY id / 20"),
            sample="NULL", devices=("auto",), targets=(AtMost("wall_ms", 2 * K, "auto"),)),
    of_tables("entities/febrl3", "Entities of FEBRL 3, 5,000 people",
              lambda: labelled.febrl("3"), 9, 1),
    of_tables("entities/febrl4", "Links of FEBRL 4, 5,000 x 5,000 people",
              lambda: labelled.febrl("4a", "4b"), 9, 2),
]

WORST_CASES = [
    planned("entities/alike", "Entities of 1M rows that differ only in the phone",
            Dataset(all_alike(b"SAME"), M), resolve(), sample="NULL"),
    planned("entities/blank", "Entities of 1M blank rows", Dataset(all_alike(b""), M), resolve(),
            sample="NULL"),
    graded("entities/wide", "Entities of 100k people of 100 fields", Dataset(wide, 100 * K),
           resolve(row_of(100))),
]

TEN_MILLION = [
    graded("entities/10M", "Entities of 10M people", Dataset(people, 10 * M), resolve(),
           core_seconds=10_000, targets=(AtMost("wall_ms", 240 * K),)),
]

ON_TWO_CORES = [
    replace(graded("cpu/entities", "Entities of 50k people, on two cores", Dataset(people, 50 * K),
                   resolve(), SPLINK_ON_PEOPLE, targets=(Faster("wall_ms", 3, "Splink", "cpu"),)),
            devices=("cpu",), cores=2),
]
# fmt: on

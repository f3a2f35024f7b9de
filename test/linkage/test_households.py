"""People who live together are not one entity, though their rows are much alike."""

import random
from string import ascii_uppercase

import numpy as np
import pytest

from bench.people import people
from test.linkage.tables import (
    BORN,
    FAMILY,
    GIVEN,
    SHARED,
    SIDE,
    SOURCES,
    STREET,
    TRUE_LINKS,
    Inventor,
    f1,
    learn,
    resolve,
    rows_of,
    two_tables,
    weigh,
)

ROWS = two_tables()
ARRANGEMENTS = {
    "as they are": lambda row: row,
    "backwards": lambda row: row[::-1],
    "by the year of birth": lambda row: [row[0], row[1], row[2][:4], row[3]],
    "joined": lambda row: [f"{row[0]} {row[1]}", row[2], " ".join(row[3:6])],
}


@pytest.fixture(scope="module")
def households():
    return rows_of(people(6000, np.random.default_rng(5)))


@pytest.mark.parametrize("arrange", ARRANGEMENTS.values(), ids=ARRANGEMENTS)
def test_people_are_found_and_not_households(db, households, arrange):
    rows, truth, _ = households
    resolved = resolve(db, [*map(arrange, rows)])
    assert f1(resolved, truth) > 0.94
    assert "households" in resolved.notices


@pytest.mark.parametrize("arrange", ARRANGEMENTS.values(), ids=ARRANGEMENTS)
@pytest.mark.parametrize("duplicates", [0, 30])
@pytest.mark.parametrize("tables", [1, 2])
def test_households_stay_apart_where_duplicates_are_rare(
    db, households, arrange, duplicates, tables
):
    rows, truth, _ = households
    rows = [arrange(rows[first]) for first in np.unique(truth, return_index=True)[1]]
    copied = [number for number, row in enumerate(rows) if number % 2 == 0 and all(row)]
    true_links = {(row, len(rows) + i) for i, row in enumerate(copied[:duplicates])}
    sources = [str(number % 2) for number in range(len(rows))] + ["1"] * duplicates
    rows += [rows[number] for number in copied[:duplicates]]
    links = resolve(db, rows, sources if tables == 2 else ()).links
    assert true_links <= links
    # Most live with somebody, who now and then has nearly their name or their birthday.
    assert len(links - true_links) < len(rows) / 100


def families(twins):
    """Given name, initial, surname, birth, street; and who each is. 200 have a second row."""
    inventor, rows = Inventor(), []
    draw, names = inventor.random, [inventor.word(3) for _ in range(600)]
    for family in range(1000):
        surname, street = inventor.word(4), f"{family} {draw.choice(inventor.streets)}"
        born = inventor.person()[BORN]
        for _ in range(2):
            born = born if family < twins else inventor.person()[BORN]
            rows.append([draw.choice(names), draw.choice(ascii_uppercase), surname, born, street])
    again = draw.sample(range(len(rows)), 200)
    return rows + [rows[number] for number in again], [*range(len(rows)), *again]


@pytest.mark.parametrize(
    "arrange",
    [
        lambda row: row[FAMILY:],
        lambda row: [row[FAMILY], "/".join(row[BORN].split("-")[::-1]), *row[STREET:]],
        lambda row: [*row[:BORN], row[STREET], f"{2010 + int(row[STREET].split()[0]) % 15}-03-04"],
    ],
    ids=["no given name", "the day first", "a date of joining"],
)
def test_a_birth_tells_households_apart_and_no_other_date_joins_them(db, arrange):
    rows, truth = families(twins=0)
    rows = [arrange([given, *rest]) for given, _, *rest in rows]
    assert len(resolve(db, rows[:2000]).links) < 20
    assert f1(resolve(db, rows), truth) > 0.95


def test_the_dates_of_one_persons_events_are_no_births(db):
    members, _ = families(twins=0)
    truth, inventor = [*range(0, 2000, 2), *range(0, 600, 2)], Inventor(2)
    rows = [[*members[n][:3:2], members[n][4], inventor.person()[BORN]] for n in truth]
    assert f1(resolve(db, rows), truth) > 0.99


def test_an_initial_identifies_nobody(db):
    rows, truth = families(twins=0)
    rows = [[row[0], row[1] if n % 5 else None, row[2], row[4]] for n, row in enumerate(rows)]
    assert f1(resolve(db, rows), truth) > 0.98


def test_twins_stay_apart_if_their_initials_show_them(db):
    rows, truth = families(twins=100)
    assert f1(resolve(db, rows), truth) > 0.99


@pytest.mark.parametrize(
    ("value", "fields"),
    [
        (lambda number: Inventor(number).word(5), (GIVEN, FAMILY, STREET)),
        (lambda number: Inventor(number % 25).word(4), (GIVEN, FAMILY, STREET)),
        (lambda number: Inventor(number % 233).word(4), (GIVEN, FAMILY, BORN, STREET)),
    ],
    ids=["user name", "clerk", "referrer"],
)
def test_a_useless_word_before_the_names_is_no_given_name(db, value, fields):
    numbers = random.Random(1).sample(range(10**6), len(ROWS))
    rows = [[value(n), *(row[i] for i in fields)] for n, row in zip(numbers, ROWS, strict=True)]
    resolved = resolve(db, rows)
    assert resolved.links >= {(a, b) for a, b in TRUE_LINKS if ROWS[a] == ROWS[b]}
    assert "households" not in resolved.notices


@pytest.mark.parametrize("branches", [2, 20])
def test_a_first_field_that_agrees_only_by_chance_identifies_nobody(db, branches):
    draw = random.Random(1)
    resolved = resolve(db, [[Inventor(draw.randrange(branches)).word(4), *row] for row in ROWS])
    assert resolved.links == TRUE_LINKS
    assert "households" not in resolved.notices


def test_identity_is_a_rule(db, households):
    rows, _, _ = households
    model = learn(db, rows, options={"identity": [1, "f3"]})
    assert ["identifies_from" in field for field in model["fields"]] == [True, False, True] + [
        False
    ] * 5
    row = next(row for row in rows if all(row))
    assert weigh(db, row, ["Quxx", row[1], "2222-22-22", *row[3:]], model) < 0
    assert weigh(db, row, [None, row[1], None, *row[3:]], model) < 0
    assert weigh(db, row, [None, *row[1:]], model) > 0


@pytest.mark.parametrize("sources", [SOURCES, ()], ids=["two tables", "one table"])
def test_twins_are_less_likely_than_a_typing_error(db, sources):
    inventor, rows = Inventor(), [*ROWS]
    twins = [(SHARED + number, SIDE + SHARED + number) for number in range(20)]
    for one, other in twins:
        rows[other] = inventor.changed(rows[one], GIVEN)
    model = learn(db, rows, sources)
    likeliest = max(weigh(db, rows[a], rows[b], model, "match_probability") for a, b in twins)
    assert all(
        weigh(db, rows[n], rows[SIDE + n], model, "match_probability") > likeliest
        for n in range(10)
    )

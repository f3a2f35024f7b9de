"""What is learnt, on tables that lead simpler methods astray."""

import math
import random
import unicodedata
from itertools import combinations

import numpy as np
import pytest
from psycopg.types.json import Jsonb

from bench import labelled
from bench.people import people
from test.cluster import Cluster
from test.linkage.tables import (
    BORN,
    FAMILY,
    GIVEN,
    SIDE,
    SOURCES,
    STREET,
    TRUE_LINKS,
    Inventor,
    entities,
    f1,
    learn,
    mistyped,
    resolve,
    rows_of,
    store,
    two_tables,
    weigh,
)

ROWS = two_tables()


@pytest.fixture(params=[SOURCES, ()], ids=["two tables", "one table"])
def sources(request):
    return request.param


def test_the_true_links_are_found(db, sources):
    resolved = resolve(db, ROWS, sources)
    assert resolved.links == TRUE_LINKS
    assert resolved.notices == ""


def test_a_level_that_training_never_saw_weighs_the_same_alone_as_in_a_batch(db, sources):
    model = learn(db, ROWS, sources)
    other = [*ROWS[50][:BORN], "2031-12-25", ROWS[50][STREET]]
    alone = weigh(db, ROWS[50], other, model)
    assert -10 < alone < weigh(db, ROWS[50], ROWS[50], model)
    batch = """SELECT match_weight(ROW(c0, c1, c2, c3),
               ROW(%s::text, %s::text, %s::text, %s::text), %s)
               FROM t ORDER BY id"""
    assert db.execute(batch, [*other, Jsonb(model)]).fetchall()[50] == (alone,)


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (lambda _: None, "blank"),
        (lambda _: "customer", "the same"),
        (lambda number: f"{random.Random(number).getrandbits(128):032x}", "no more than others"),
        (str, "no more than others"),
    ],
    ids=["NULL", "constant", "random", "serial"],
)
def test_a_useless_field_changes_nothing(db, sources, value, cause):
    rows = [[*row, value(number)] for number, row in enumerate(ROWS)]
    resolved = resolve(db, rows, sources)
    assert resolved.links == TRUE_LINKS
    assert "field 5" in resolved.notices and cause in resolved.notices
    *used, useless = learn(db, rows, sources)["fields"]
    assert [level["weight"] for level in useless["levels"]] == [0]
    assert used == learn(db, ROWS, sources)["fields"]


@pytest.mark.parametrize("clerks", [25, 120, 300, 1000])
def test_a_field_that_agrees_by_chance_hides_no_match(db, sources, clerks):
    draw = random.Random(1)
    rows = [[*row[:BORN], row[STREET], Inventor(draw.randrange(clerks)).word(4)] for row in ROWS]
    copies = {(a, b) for a, b in TRUE_LINKS if ROWS[a] == ROWS[b]}
    assert resolve(db, rows, sources).links >= copies


@pytest.mark.parametrize("seed", range(4))
def test_nothing_to_find(db, sources, seed):
    rows = two_tables(shared=0, seed=seed)
    resolved = resolve(db, rows, sources)
    namesakes_next_door = {
        (a, b)
        for a, b in combinations(range(len(rows)), 2)
        if all(rows[a][field] == rows[b][field] for field in (GIVEN, FAMILY, STREET))
    }
    assert resolved.links <= namesakes_next_door
    assert resolved.links or "no rows seem" in resolved.notices
    assert math.isfinite(weigh(db, rows[0], rows[1], learn(db, rows, sources)))


def test_too_little_data_links_equal_rows_only(db):
    rows = [
        ["Ann", "Lee"],
        ["ANN ", "lée"],
        ["Ann", "Leeh"],
        ["Ann", None],
        ["ann", ""],
        [None, ""],
        ["", None],
    ]
    resolved = resolve(db, rows)
    assert resolved.links == {(0, 1), (3, 4)}
    assert "too few rows" in resolved.notices
    assert resolve(db, rows[:2], ["left", "right"]).links == {(0, 1)}
    assert resolve(db, rows[1:3], ["left", "right"]).links == set()
    model = learn(db, rows)
    assert [
        weigh(db, rows[a], rows[b], model) > 0 for a, b in [(0, 1), (0, 2), (0, 3), (3, 4), (5, 6)]
    ] == [True, False, False, True, False]
    assert entities(db, "ROW(c0)", "t WHERE false").entities == {}
    assert db.execute("SELECT learn_linkage(ROW(c0)) FROM t WHERE false").fetchone() == (None,)


def test_one_field_links_what_is_nearly_equal(db):
    inventor = Inventor()
    firms = [f"{inventor.word(4)} {inventor.word(4)} {inventor.word(3)}" for _ in range(100)]
    resolved = resolve(
        db, [[firm] for firm in [*firms, firms[0].upper(), firms[1][:-1], "n/a", "N/A"]]
    )
    assert resolved.links == {(0, 100), (1, 101)}
    assert "one field" in resolved.notices


def test_one_long_field_may_lack_some_of_its_words(db):
    inventor = Inventor()
    texts = [[inventor.word(4) for _ in range(8)] for _ in range(100)]
    rows = [*texts, texts[0][:5], texts[1][:2] + texts[2][:2]]
    assert resolve(db, [[" ".join(words)] for words in rows]).links == {(0, 100)}


def with_place(row):
    """A town, its postcode and its state, which follow from the street."""
    town = random.Random(row[STREET]).randrange(40)
    return [*row, Inventor(town).word(4), str(1000 + 197 * town), f"state {'abcdef'[town % 6] * 3}"]


@pytest.mark.parametrize(
    "widen",
    [lambda row: [*row, row[STREET][:4], row[STREET].upper()], with_place],
    ids=["the street thrice", "town, postcode and state"],
)
def test_fields_that_repeat_each_other_count_once(db, sources, widen):
    assert resolve(db, [*map(widen, ROWS)], sources).links == TRUE_LINKS


@pytest.mark.parametrize(
    "placeholders",
    [
        ("Unknown", "Unknown", "1900-01-01"),
        ("N/A", "n.a.", "0000-00-00"),
        ("Unknown", "Walk-in", "1888-08-08"),
    ],
)
def test_placeholders_match_nothing(db, sources, placeholders):
    rows = [
        [*placeholders, row[STREET]] if number % SIDE >= SIDE - 40 else row
        for number, row in enumerate(ROWS)
    ]
    resolved = resolve(db, rows, sources)
    assert resolved.links == TRUE_LINKS
    assert all(f'"{value}"' in resolved.notices for value in placeholders)


def test_an_address_that_holds_the_name_does_not_link_namesakes(db):
    inventor = Inventor()
    draw, rows = inventor.random, []
    for _ in range(4000):
        person = inventor.person()
        rows.append(
            [*person, f"{person[GIVEN]}.{person[FAMILY]}{draw.randrange(10**4)}@mail.example"]
        )
    rows += [
        mistyped(row) if n % 2 else inventor.changed(row, STREET)
        for n, row in enumerate(rows[:2000])
    ]
    model = learn(db, rows)
    namesake = [*rows[0][:BORN], None, rows[1][STREET], rows[0][4].replace("@", "77@")]
    parts = {part[0]: part[3] for part in weigh(db, rows[0], namesake, model, "explain_match")}
    assert parts["f5"] < weigh(db, rows[0], rows[0], model, "explain_match")[5][3] / 2
    assert f1(resolve(db, rows), [*range(4000), *range(2000)]) > 0.99


def test_a_large_town_is_no_placeholder(db):
    def town_of(row):
        draw = random.Random(row[STREET])
        return "Metropolis" if draw.random() < 0.4 else Inventor(draw.randrange(60)).word(4)

    resolved = resolve(db, [[*row, town_of(row)] for row in ROWS])
    assert resolved.links == TRUE_LINKS
    assert "placeholder" not in resolved.notices


@pytest.mark.parametrize("size", [2, 3, 6])
def test_a_vague_row_does_not_chain_two_clusters(db, size):
    model = learn(db, ROWS)
    one = ["Aurelia", "Quistgaard", "1951-02-03", "Hollow Brook"]
    other = ["Benedikt", "Quistgaard", "1988-11-27", "Hollow Brook"]
    vague = [None, "Quistgaard", None, "Hollow Brook"]
    assert (
        weigh(db, one, other, model) < 0 < min(weigh(db, vague, row, model) for row in (one, other))
    )
    rows = [*([one, mistyped(one)] * size)[:size], *([other, mistyped(other)] * size)[:size], vague]
    found = entities(db, f"{store(db, rows)}, model => %(model)s", model=Jsonb(model)).entities
    assert [found[number] for number in range(2 * size)] == [0] * size + [size] * size


def test_no_order_and_no_number_of_threads_changes_a_bit(db, device):
    """Large enough to be learnt from a sample."""
    rows, _, _ = rows_of(people(25_000, np.random.default_rng(2)))

    def outcome(connection, ids):
        fields = store(connection, rows, ids=ids)
        [(model,)] = connection.execute(f"SELECT learn_linkage({fields})::text FROM t")
        return model, entities(connection, fields).entities

    expected = outcome(db, range(len(rows)))
    assert outcome(db, range(len(rows))[::-1]) == expected
    with (
        Cluster({"pg_kernels.max_threads": 1, "pg_kernels.device": "cpu"}) as server,
        server.connect() as other,
    ):
        assert outcome(other, random.Random(1).sample(range(len(rows)), len(rows))) == expected


def test_the_same_table_saved_another_way(db, sources):
    rows = [
        [row[GIVEN].replace("e", "é"), *row[1:STREET], None if n % 9 == 0 else row[STREET]]
        for n, row in enumerate(ROWS)
    ]
    expected = resolve(db, rows, sources).entities
    assert entities(db, "ROW(c0, c1, c2::date, c3), source").entities == expected
    assert (
        entities(
            db, "ROW(c0::char(30), c1::varchar(20), replace(c2, '-', '')::int, c3), source"
        ).entities
        == expected
    )
    saved = [
        [f"  {unicodedata.normalize('NFD', text or '').upper()}\t" for text in row] for row in rows
    ]
    assert resolve(db, saved, sources).entities == expected


def test_only_the_most_telling_of_many_fields_are_used(db):
    draw = random.Random(1)
    rows = [[*(str(draw.randrange(3)) for _ in range(40)), *row] for row in ROWS]
    resolved = resolve(db, rows)
    assert len(resolved.links ^ TRUE_LINKS) <= 2
    assert "16 most telling" in resolved.notices
    assert all(len(field["levels"]) > 1 for field in learn(db, rows)["fields"][40:])


@pytest.mark.parametrize("names", [["2"], ["3"], ["4a", "4b"]], ids=str)
def test_febrl(db, names):
    rows, truth, sources = rows_of(labelled.febrl(*names))
    assert f1(resolve(db, rows, sources), truth) > 0.995


def test_two_tables_of_very_different_sizes(db):
    inventor = Inventor(3)
    inventor.family = [inventor.word(4) for _ in range(5000)]
    many = [inventor.person() for _ in range(20_000)]
    few = [
        mistyped(row) if n % 2 else inventor.changed(row, FAMILY) if n % 10 == 0 else row
        for n, row in enumerate(many[:150])
    ]
    few += [inventor.person() for _ in range(50)]
    found = resolve(db, few + many, ["few"] * len(few) + ["many"] * len(many)).links
    assert len(found ^ {(n, len(few) + n) for n in range(150)}) <= 3


def test_many_fields_of_which_none_is_useful(db):
    fields = ", ".join(f"md5(id || '/{number}')" for number in range(40))
    found = entities(db, f"ROW({fields})", "generate_series(1, 1000) AS id")
    assert found.links == set()
    assert "no rows seem to describe the same thing" in found.notices


def test_the_spelling_of_copies_counts_whatever_their_order(db):
    words = [row[:2] for row in two_tables()[:40]]
    joined = [[a + b, b] for a, b in words]
    apart = [[f"{a[:2]} {a[2:]} {b}", b] for a, b in words]
    rows = joined * 22 + apart * 18  # As many words as make a phrase, on average.
    models = [learn(db, random.Random(seed).sample(rows, len(rows))) for seed in range(6)]
    assert models == [learn(db, rows)] * 6

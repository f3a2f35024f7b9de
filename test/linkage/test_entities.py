"""entity_id's arguments, and cluster_id."""

import random

import numpy as np
import psycopg
import pytest
from psycopg.types.json import Jsonb

from bench.people import people
from test.cluster import Cluster
from test.linkage.tables import (
    SIDE,
    SOURCES,
    TRUE_LINKS,
    Inventor,
    entities,
    learn,
    mistyped,
    resolve,
    rows_of,
    store,
    two_tables,
)

ROWS = two_tables()
FIELDS = "ROW(c0, c1, c2, c3)"
BY_MODEL = f"{FIELDS}, source, model => %(model)s"


@pytest.fixture
def model(db):
    """Of ROWS, which it leaves in the table t."""
    return Jsonb(learn(db, ROWS))


def least_ids(ids):
    least = {b: min(ids[a], ids[b]) for a, b in TRUE_LINKS}
    least |= {a: least[b] for a, b in TRUE_LINKS}
    return {own: least.get(number, own) for number, own in enumerate(ids)}


@pytest.mark.parametrize(
    "id",
    [
        "-id::bigint",
        "md5(id::text)::uuid",
        'md5(id::text) COLLATE "C"',
        "id / 7.0",
        "ARRAY[-id % 7, id]::text::int[]",
        "date '2000-01-01' - id",
    ],
)
def test_ids_of_any_type_give_the_least(db, model, id):
    query = f"SELECT {id}, entity_id({id}, {FIELDS}) OVER () FROM t ORDER BY t.id"
    ids, found = (
        [tuple(v) if isinstance(v, list) else v for v in column]
        for column in zip(*db.execute(query), strict=True)
    )
    assert dict(zip(ids, found, strict=True)) == least_ids(ids)


def test_a_row_as_id(db):
    store(db, ROWS, SOURCES)
    query = f"""SELECT (entity_id(ROW(source, id % {SIDE}), {FIELDS}, source) OVER ())::text
                FROM t ORDER BY id"""
    assert db.execute(query).fetchall()[SIDE + 99 : SIDE + 101] == [
        ("(left,99)",),
        ("(right,100)",),
    ]


@pytest.mark.parametrize(
    ("arguments", "state", "message"),
    [
        (f"nullif(id, 7), {FIELDS}", "22023", "id must not be NULL"),
        (f"greatest(id, 1), {FIELDS}", "22023", "1 is there twice"),
        (f"point(id, 0), {FIELDS}", "42883", "point"),
        ("id, ROW()", "22023", "at least one column"),
        ("id, CASE WHEN id < 9 THEN ROW(c0) ELSE ROW(c0, c1) END", "22023", "columns in one row"),
        ("id, ROW(c0, repeat('x', id * 200))", "54000", '"f2" of fields is longer'),
        (f"id, {FIELDS}, min_probability => 1.5", "22023", "min_probability"),
        (f"id, {FIELDS}, min_probability => 'NaN'", "22023", "min_probability"),
        (f"id, {FIELDS}, min_probability => NULL", "22023", "min_probability"),
        (f"id, {FIELDS}, model => '{{}}'", "22023", "not a valid linkage model"),
        (f"id, {FIELDS}, model => (SELECT learn_linkage(ROW(c0)) FROM t)", "22023", "for 1 fields"),
        (
            f"id, {FIELDS}, known => CASE id WHEN 200 THEN 201 END",
            "22023",
            "id 201 starts a new entity",
        ),
    ],
)
def test_refused(db, model, arguments, state, message):
    with pytest.raises(psycopg.Error, match=message) as error:
        db.execute(f"SELECT entity_id({arguments}) OVER () FROM t")
    assert error.value.sqlstate == state


def test_rows_with_no_field_are_alone(db, model):
    found = entities(db, f"CASE WHEN id NOT IN (0, 1, {SIDE + 2}) THEN {FIELDS} END")
    assert found.links == TRUE_LINKS - {(n, SIDE + n) for n in range(3)}
    assert entities(db, "NULL::record").links == set()
    assert entities(db, "ROW('', NULL, ' - '), min_probability => 0").links == set()


def test_whole_rows_keep_their_names_for_reports(db, model):
    db.execute("ALTER TABLE t DROP COLUMN source")
    resolved = entities(db, "t")
    assert resolved.links == TRUE_LINKS
    assert "field 1 (id)" in resolved.notices


def test_no_setting_changes_a_field(db, model):
    fields = """ROW(c0::bytea, c1, c2::date, ARRAY[c2::timestamp AT TIME ZONE 'UTC'],
                age(c2::date, date '2020-01-01'),
                    1 / hashtext(c3)::float8, hashtext(c1)::money)"""
    query = f"SELECT learn_linkage({fields})::text FROM t"
    expected = db.execute(query).fetchall()
    settings = {
        "DateStyle": "German",
        "TimeZone": "Asia/Tokyo",
        "IntervalStyle": "iso_8601",
        "extra_float_digits": "-9",
        "bytea_output": "escape",
    }
    for name, value in settings.items():
        db.execute("SELECT set_config(%s, %s, false)", [name, value])
    assert db.execute(query).fetchall() == expected
    [(_, written)] = db.execute(f"SELECT learn_linkage({fields}), min(c2::date)::text FROM t")
    assert written[2] == "."


def test_partitions_are_resolved_apart_and_told_of_once(db, model):
    resolved = entities(
        db, BY_MODEL, over="PARTITION BY id %% 7 ORDER BY c0 ROWS 1 PRECEDING", model=model
    )
    assert resolved.links == set()
    assert entities(db, BY_MODEL, over="PARTITION BY id %% 30", model=model).links == TRUE_LINKS
    assert entities(db, FIELDS, over="PARTITION BY id % 100").notices.count("too few") == 1


def test_two_rows_of_one_source_are_never_one_entity(db, model):
    row = ROWS[0]
    rows = [row, row, mistyped(row), row, mistyped(row), row]
    store(db, rows, ["a", "a", "a", "b", "b", "c"])
    assert entities(db, BY_MODEL, model=model).entities == {0: 0, 1: 1, 2: 2, 3: 0, 4: 2, 5: 0}
    store(db, rows, ["a", "a", None, None, None, None])
    found = entities(db, BY_MODEL, model=model).entities
    assert [found[number] for number in (0, 1, 3, 5)] == [0, 1, 0, 0]
    assert found[2] == found[4] < 2


def test_many_equal_rows_link_one_to_one(db, model):
    count = 20_000
    store(db, [ROWS[0]] * count + [mistyped(ROWS[0])] * count, ["a"] * count + ["b"] * count)
    links = entities(db, BY_MODEL, model=model).links
    assert len(links) == count and all(a < count <= b for a, b in links)


def test_yesterdays_ids_stay(db, model):
    stranger = Inventor(9).person()
    store(
        db,
        [
            mistyped(ROWS[50]),
            stranger,
            mistyped(stranger),
            ROWS[50],
            ROWS[50],
            ROWS[60],
            ROWS[60],
            ROWS[70],
            ROWS[71],
        ],
    )
    known = "(ARRAY[NULL, NULL, NULL, 903, 903, 905, 906, 907, 907])[id + 1]"
    found = entities(db, f"{BY_MODEL}, known => {known}", model=model).entities
    assert list(found.values()) == [903, 1, 1, 903, 903, 905, 906, 907, 907]


def test_new_rows_join_as_they_would_have_in_one_run(db, model):
    db.execute(f"ALTER TABLE t ADD known int; UPDATE t SET known = id WHERE id >= {SIDE}")
    resolved = entities(db, f"{FIELDS}, known => known")
    assert resolved.links == TRUE_LINKS
    assert all(resolved.entities[a] == b for a, b in TRUE_LINKS)


def test_a_higher_probability_links_less(db, model):
    links = [
        entities(db, f"{BY_MODEL}, min_probability => {p}", model=model).links
        for p in (1e-4, 0.5, 1 - 1e-6, 1)
    ]
    assert links[0] > links[1] == TRUE_LINKS > links[2] > links[3] == set()


def test_entities_are_the_clusters_of_the_models_own_pairs(db):
    rows, _, _ = rows_of(people(5000, np.random.default_rng(7)))
    fields = store(db, rows)
    db.execute(f"CREATE TEMP TABLE m AS SELECT learn_linkage({fields}) FROM t; ANALYZE t")
    score = (
        f"match_probability({fields.replace('c', 'a.c')}, {fields.replace('c', 'b.c')}, (TABLE m))"
    )
    clustered = db.execute(
        f"""SELECT a.id, cluster_id(a.id, b.id, {score}) OVER ()
            FROM t AS a LEFT JOIN t AS b ON {score} >= 0.5"""
    )
    expected = dict(clustered.fetchall())
    assert len(set(expected.values())) < 4000
    assert entities(db, fields).entities == expected
    assert entities(db, f"{fields}, model => (TABLE m)").entities == expected


def test_a_crowd_that_all_matches_is_one_entity(db, model):
    """Its 800 million pairs would not fit in memory."""
    crowd = """SELECT i, ROW(text 'Aurelia', text 'Quistgaard', text '1951-02-03', md5(i::text))
               FROM generate_series(1000, 41000) AS i"""
    table = f"(SELECT id, {FIELDS} AS r FROM t UNION ALL {crowd}) AS u"
    found = entities(db, "r, model => %(model)s", table, model=model).entities
    assert {number: found[number] for number in range(len(ROWS))} == least_ids(range(len(ROWS)))
    assert {found[number] for number in range(1000, 41001)} == {1000}


@pytest.mark.parametrize("size", [500, 1400, 2800])
def test_no_size_of_a_crowd_needs_much_memory(model, size):
    fields = "ROW('Aurelia', 'Quistgaard', '1951-02-03', md5(id::text)), model => %(model)s"
    with Cluster({"pg_kernels.max_memory": "128MB"}) as server, server.connect() as db:
        found = entities(db, fields, f"generate_series(1, {size}) AS id", model=model)
    assert set(found.entities.values()) == {1}


@pytest.mark.parametrize("size", [4, 12, 400])
def test_many_equal_rows_each_find_a_known_partner(db, size):
    arguments = "ROW('Ann', 'Lee'), (id % 2)::text, known => CASE WHEN id % 2 = 0 THEN id END"
    found = entities(db, arguments, f"generate_series(1, {size}) AS id").entities
    assert found == {number: number + number % 2 for number in range(1, size + 1)}


def test_long_values_need_no_memory_past_what_is_compared():
    fields = "ROW(id / 2, repeat(md5((id / 2)::text), 1900))"
    with Cluster({"pg_kernels.max_memory": "256MB"}) as server, server.connect() as db:
        assert len(entities(db, fields, "generate_series(0, 599) AS id").links) == 300


def test_equal_and_blank_rows_in_any_number(db):
    many = "generate_series(1, 200000) AS id"
    assert set(entities(db, "ROW('Ann', 'Lee')", many).entities.values()) == {1}
    assert len(set(entities(db, "ROW('', NULL)", many).entities.values())) == 200000


def test_long_texts_differ_past_what_is_compared(db):
    text = "lorem ipsum " * 5000
    assert resolve(db, [[text + "a"], [text + "b"], [text.upper() + "a"]]).links == {(0, 2)}


def test_rows_that_cannot_fit_are_refused_before_they_are_read():
    with Cluster({"pg_kernels.max_memory": "96MB"}) as server, server.connect() as db:
        for call in (
            "entity_id(id, ROW(md5(id::text), 1 / (id - 400000))) OVER ()",
            "learn_linkage(ROW(md5(id::text), 1 / (id - 400000)))",
        ):
            with pytest.raises(psycopg.errors.OutOfMemory, match="pg_kernels.max_memory"):
                db.execute(f"SELECT {call} FROM generate_series(1, 400000) AS id")
        assert resolve(db, ROWS).links == TRUE_LINKS


@pytest.mark.parametrize("encoding", ["LATIN1", "SQL_ASCII"])
def test_other_encodings(cluster, encoding):
    name = f"linkage_{encoding.lower()}"
    cluster.run("createdb", name, "--template=template0", f"--encoding={encoding}", "--locale=C")
    rows = [[text.replace("a", "µ").replace("o", "ö") for text in row] for row in ROWS]
    with cluster.connect(name, client_encoding="UTF8") as db:
        db.execute("CREATE EXTENSION pg_kernels")
        expected = resolve(db, rows)
        assert expected.links == TRUE_LINKS
        assert (
            entities(db, f"{FIELDS}, model => (SELECT learn_linkage({FIELDS}) FROM t)") == expected
        )


def cluster_ids(db, edges):
    columns = [[edge[i] for edge in edges] for i in range(3)]
    query = """SELECT a, cluster_id(a, b, p) OVER ()
               FROM unnest(%s::int[], %s::int[], %s::float8[]) AS e (a, b, p)"""
    return dict(db.execute(query, columns).fetchall())


def average_link(count, likely):
    """Merges the likeliest two clusters that may merge, until there are none."""
    clusters = [[node] for node in range(count)]

    def mean(one, other):
        links = [(a, b) for a in one for b in other if (a, b) in likely]
        hinges = set.intersection(*map(set, links)) if links else set()
        if min(len(one), len(other)) > 1 and any(
            len(side) > 2 and hinges & set(side) for side in (one, other)
        ):
            return 0
        return sum(likely[link] for link in links) / (len(one) * len(other))

    while True:
        best, one, other = (
            max(
                (mean(one, other), one, other)
                for one in clusters
                for other in clusters
                if one != other
            )
            if len(clusters) > 1
            else (0, [], [])
        )
        if best <= 0.25:
            return {node: min(cluster) for cluster in clusters for node in cluster}
        clusters = [cluster for cluster in clusters if cluster not in (one, other)] + [one + other]


@pytest.mark.parametrize("seed", range(12))
def test_clusters_are_those_of_average_link(db, seed):
    draw, count = random.Random(seed), 30
    edges = [
        (a, min(a + draw.randrange(1, 5), count - 1), draw.uniform(0.3, 1))
        for a in draw.choices(range(count), k=40 + 10 * seed)
    ]
    likely = {}
    for a, b, probability in edges:
        if a != b and probability >= 0.5:
            likely[a, b] = likely[b, a] = max(probability, likely.get((a, b), 0))
    edges += [(b, a, probability) for a, b, probability in edges[::3]] + [
        (node, None, None) for node in range(count)
    ]
    assert cluster_ids(db, edges) == average_link(count, likely)


def test_clusters_of_nulls_ties_and_bad_probabilities(db):
    assert cluster_ids(db, [(None, 1, 0.9), (2, 1, None), (3, 3, 1.0), (4, 3, 0.5)]) == {
        None: None,
        2: 2,
        3: 3,
        4: 3,
    }
    chain = [(node, node + 1, 1.0) for node in range(20)] + [(20, None, None)]
    assert cluster_ids(db, chain) == cluster_ids(db, chain[::-1])
    assert len(set(cluster_ids(db, chain).values())) > 4
    for probability in -0.1, 2, float("nan"):
        with pytest.raises(psycopg.errors.InvalidParameterValue, match="probability"):
            cluster_ids(db, [(1, 2, probability)])


def test_a_copy_of_a_known_row_joins_its_entity_whatever_else_that_holds(db, model):
    copy = "SELECT 1000, NULL, c0, c1, c2, c3 FROM t WHERE id = 205"
    table = f"(SELECT id, id / 20 * 20 AS known, c0, c1, c2, c3 FROM t UNION ALL {copy}) AS u"
    found = entities(db, f"{FIELDS}, known => known, model => %(model)s", table, model=model)
    assert found.entities[1000] == 200


@pytest.mark.parametrize(
    "query",
    [
        "SELECT entity_id(ctid, other, model => (TABLE m)) OVER () FROM other LIMIT 1",
        "SELECT count(*) FROM own JOIN other ON match_weight(own, other, (TABLE m)) > 0",
    ],
)
def test_named_fields_in_another_order_are_refused(db, query):
    store(db, ROWS)
    db.execute(
        """CREATE TEMP TABLE own AS SELECT c0, c1, c2 FROM t;
           CREATE TEMP TABLE other AS SELECT c0, c2, c1 FROM t;
           CREATE TEMP TABLE m AS SELECT learn_linkage(own) FROM own"""
    )
    with pytest.raises(psycopg.errors.InvalidParameterValue, match='field 2 is "c1", but .* "c2"'):
        db.execute(query)
    db.execute("ALTER TABLE other RENAME c2 TO x; ALTER TABLE other RENAME c1 TO y")
    assert db.execute(query).rowcount == 1

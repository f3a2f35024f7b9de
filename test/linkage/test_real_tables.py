"""Linkage on tables as applications define them: any keys, varchar, NULLs, row-level security."""

import psycopg
import pytest
from rapidfuzz.distance import JaroWinkler

SCHEMA = """
    CREATE SCHEMA shop;
    SET LOCAL search_path = shop, public;
    CREATE DOMAIN account_code AS varchar(8) NOT NULL CHECK (VALUE LIKE 'A-%');
    CREATE TABLE customers (
        id uuid PRIMARY KEY DEFAULT gen_random_uuid(), number int GENERATED ALWAYS AS IDENTITY,
        name varchar(40), street varchar(60), postcode int, tenant name
    );
    CREATE TABLE accounts (
        code account_code PRIMARY KEY, number bigint GENERATED ALWAYS AS IDENTITY,
        name varchar(80), street text, postcode int, tenant name
    );
    INSERT INTO customers (name, street, postcode, tenant) VALUES
        ('zoë meyer', 'mill lane 4', 1000, 'north'), ('zoë meyers', 'mill lane 4', 1000, 'south'),
        ('jon smith', NULL, 2000, 'north'), (NULL, 'high street 1', 2000, 'north'),
        ('ann lee', 'quay 9', NULL, 'north'), (NULL, NULL, NULL, 'north');
    INSERT INTO accounts (code, name, street, postcode, tenant) VALUES
        ('A-1', 'zoë meyer', 'mill lane 4', 1000, 'south'),
        ('A-2', 'zoë meier', 'mill ln 4', 1000, 'north'),
        ('A-3', 'john smith', NULL, 3000, 'north'), ('A-4', NULL, 'high street 1', 2000, 'north'),
        ('A-5', 'ann lee', 'quay 9', NULL, 'north'), ('A-6', NULL, NULL, NULL, 'north');
"""
SIDES = """
    (SELECT array_agg({left_key}) AS ids, array_agg(name) AS names,
            array_agg(ARRAY[name, street]) AS records, array_agg(postcode::text) AS postcodes
     FROM customers) AS l,
    (SELECT array_agg({right_key}) AS ids, array_agg(name) AS names,
            array_agg(ARRAY[name, street]) AS records, array_agg(postcode::text) AS postcodes
     FROM accounts) AS r
"""
BY_NUMBER = SIDES.format(left_key="number", right_key="number")
BEST_BY_NAME = f"""
    SELECT m.left_id, m.right_id
    FROM {BY_NUMBER}, jaro_winkler_best(l.ids, l.names, r.ids, r.names, min_score => 0.9) AS m
"""


@pytest.fixture
def shop(db):
    with db.transaction(force_rollback=True):
        db.execute(SCHEMA)
        yield db


@pytest.mark.parametrize(
    ("left_key", "right_key"),
    [
        ("id", "code"),
        ("id::text", "number"),
        ("number", "code::varchar"),
        ("ctid", "code::char(8)"),
        ("customers", "accounts"),
    ],
)
def test_keys_of_any_type_come_back_as_they_are(shop, left_key, right_key):
    sides = SIDES.format(left_key=left_key, right_key=right_key)
    describe = "SELECT {0}::text, pg_typeof({0})::text, {1}::text, pg_typeof({1})::text"
    found = shop.execute(f"""
        {describe.format("left_id", "right_id")}
        FROM {sides}, jaro_winkler_join(l.ids, l.names, r.ids, r.names, 0.9)""").fetchall()
    expected = shop.execute(f"""
        {describe.format("l.key", "r.key")}
        FROM (SELECT {left_key} AS key, name FROM customers) AS l
        JOIN (SELECT {right_key} AS key, name FROM accounts) AS r
          ON jaro_winkler(l.name, r.name) >= 0.9""").fetchall()
    assert sorted(found) == sorted(expected)
    assert len(found) >= 5


def test_links_are_stored_under_foreign_keys(shop):
    shop.execute(f"""
        CREATE TABLE links (id uuid REFERENCES customers, code account_code REFERENCES accounts);
        INSERT INTO links SELECT left_id, right_id
        FROM {SIDES.format(left_key="id", right_key="code")},
             jaro_winkler_best(l.ids, l.names, r.ids, r.names, min_score => 0.99)""")
    linked = shop.execute("SELECT name, code FROM links JOIN customers USING (id)")
    assert sorted(linked) == [("ann lee", "A-5"), ("zoë meyer", "A-1")]


def test_null_names_match_nothing_even_without_a_cut_off(shop):
    matched = shop.execute(f"""
        SELECT array_agg(DISTINCT left_id), array_agg(DISTINCT right_id)
        FROM {BY_NUMBER}, jaro_winkler_best(l.ids, l.names, r.ids, r.names, k => 10)""")
    assert matched.fetchone() == ([1, 2, 3, 5], [1, 2, 3, 5])


def test_null_fields_score_zero_and_null_blocks_are_left_out(shop):
    found = shop.execute(f"""
        SELECT left_id, right_id, score
        FROM {BY_NUMBER},
             jaro_winkler_best(l.ids, l.records, r.ids, r.records, min_score => 0.25,
                               left_blocks => l.postcodes, right_blocks => r.postcodes,
                               weights => ARRAY[3, 1])""")
    misspelt = (3 * JaroWinkler.similarity("zoë meyers", "zoë meyer") + 1) / 4
    assert sorted(found) == [(1, 1, 1), (2, 1, pytest.approx(misspelt)), (4, 4, 0.25)]


def test_duplicates_in_one_table_get_a_uuid_of_their_cluster(shop):
    found = shop.execute("""
        SELECT member.number, head.number, c.cluster_size
        FROM (SELECT array_agg(id ORDER BY number) AS ids, array_agg(name ORDER BY number) AS names
              FROM customers) AS t,
             jaro_winkler_clusters(t.ids, t.names, 0.9) AS c
        JOIN customers AS member ON member.id = c.id
        JOIN customers AS head ON head.id = c.cluster_id""")
    assert sorted(found) == [(1, 1, 2), (2, 1, 2), (3, 3, 1), (4, 4, 1), (5, 5, 1), (6, 6, 1)]


@pytest.mark.parametrize("emptied", ["customers", "accounts", "customers, accounts"])
@pytest.mark.parametrize("function", ["jaro_winkler_join", "jaro_winkler_best"])
@pytest.mark.parametrize(
    "arguments",
    [
        "l.names, r.names",
        "l.ids, l.names, r.ids, r.names",
        "l.ids, l.records, r.ids, r.records, weights => ARRAY[2, 1]",
        "l.ids, l.records, r.ids, r.records, left_blocks => l.postcodes,"
        " right_blocks => r.postcodes",
    ],
    ids=["positions", "ids", "weights", "blocks"],
)
def test_an_empty_table_gives_no_links(shop, emptied, function, arguments):
    query = f"SELECT FROM {BY_NUMBER}, {function}({arguments})"
    assert shop.execute(query).rowcount > 0
    shop.execute(f"TRUNCATE {emptied}")
    assert shop.execute(query).rowcount == 0


def test_an_empty_table_gives_no_clusters(shop):
    shop.execute("TRUNCATE customers")
    clusters = "jaro_winkler_clusters(l.ids, l.records, 0.9, l.postcodes, ARRAY[2, 1])"
    assert shop.execute(f"SELECT FROM {BY_NUMBER}, {clusters}").rowcount == 0


def test_forgetting_the_blocks_of_one_side_is_explained(shop):
    call = "jaro_winkler_best(l.names, r.names, left_blocks => l.postcodes)"
    with pytest.raises(psycopg.Error, match="right_blocks"):
        shop.execute(f"SELECT FROM {BY_NUMBER}, {call}")


def test_row_level_security_hides_rows_from_the_match(shop):
    assert sorted(shop.execute(BEST_BY_NAME)) == [(1, 1), (2, 1), (3, 3), (5, 5)]
    shop.execute("""
        CREATE ROLE north;
        CREATE ROLE west;
        GRANT USAGE ON SCHEMA shop TO north, west;
        GRANT SELECT ON customers, accounts TO north, west;
        ALTER TABLE customers ENABLE ROW LEVEL SECURITY;
        ALTER TABLE accounts ENABLE ROW LEVEL SECURITY;
        CREATE POLICY own ON customers USING (tenant = current_user);
        CREATE POLICY own ON accounts USING (tenant = current_user);
        SET LOCAL ROLE north""")
    # Customer 1's exact match is hidden, so the next best takes its place.
    assert sorted(shop.execute(BEST_BY_NAME)) == [(1, 2), (3, 3), (5, 5)]
    shop.execute("SET LOCAL ROLE west")
    assert shop.execute(BEST_BY_NAME).fetchall() == []

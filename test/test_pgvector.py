"""pgvector has operators of the same three names. In one schema, each type keeps its own."""

import pytest
from rapidfuzz.distance import JaroWinkler

from test.engine.observe import scalar
from test.join.compare import check
from test.optional import skip_without_extension

TABLE = """
CREATE TABLE items (name text, embedding vector(2), bits bit(4));
INSERT INTO items VALUES ('cedar', '[1,2]', '1100'), ('cedars', '[3,4]', '0111');
CREATE INDEX by_name ON items USING fuzzy (name);
CREATE INDEX by_embedding ON items USING hnsw (embedding vector_ip_ops);
CREATE INDEX by_bits ON items USING hnsw (bits bit_hamming_ops)"""


@pytest.fixture(autouse=True)
def items(db):
    skip_without_extension(db, "vector")
    with db.transaction(force_rollback=True):
        db.execute(f"CREATE EXTENSION vector; {TABLE}")
        yield


@pytest.mark.parametrize(
    ("operation", "literal", "distance"),
    [
        ("embedding <#>", "[5,6]", -(1 * 5 + 2 * 6)),
        ("bits <~>", "1001", 2),
        ("bits <%>", "1001", 1 - 1 / 3),
        ("name <#>", "cider", 2),
        ("name <~>", "cider", JaroWinkler.distance("cedar", "cider")),
        ("name <%>", "cider", 1 - 1 / 11),
    ],
)
def test_column_chooses_the_operator(db, operation, literal, distance):
    query = f"SELECT {operation} '{literal}' FROM items WHERE name = 'cedar'"
    assert scalar(db, query) == pytest.approx(distance)


def test_two_literals_are_texts(db):
    assert scalar(db, "SELECT '1100' <~> '0111'") == JaroWinkler.distance("1100", "0111")


@pytest.mark.parametrize(
    ("order", "index"),
    [
        ("name <#> 'cider'", "by_name"),
        ("embedding <#> '[5,6]'", "by_embedding"),
        ("bits <~> '1001'", "by_bits"),
    ],
)
def test_each_order_has_its_index(db, order, index):
    db.execute("SET LOCAL enable_seqscan = off")
    [plan] = scalar(db, f"EXPLAIN (FORMAT JSON) SELECT name FROM items ORDER BY {order}")
    assert plan["Plan"]["Index Name"] == index


def test_join_on_names_and_vectors(db):
    on = "a.name <#> b.name <= 1 AND a.embedding <#> b.embedding < -10"
    check(db, f"SELECT a.name, b.name FROM items AS a JOIN items AS b ON {on}")

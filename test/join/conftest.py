"""Tables that the tests of joins share."""

import pytest

# `names` has many close pairs, ties and duplicates, and a NULL in every eleventh row.
TABLES = """
CREATE SCHEMA joins;
SET search_path = joins, public;
CREATE EXTENSION pg_trgm;
CREATE EXTENSION fuzzystrmatch;
CREATE FUNCTION names(count int, seed int) RETURNS TABLE (id int, x text, zip int, born date)
LANGUAGE sql AS $$
    SELECT i,
           CASE WHEN i % 11 > 0 THEN
               (ARRAY['ann', 'anna', 'hanna', 'jon', 'john', 'зоя', ''])[1 + h % 7] || ' ' ||
               (ARRAY['lee', 'leigh', 'li', 'smith', 'smyth'])[1 + h / 7 % 5] ||
               left('son', h / 35 % 4)
           END,
           nullif(h / 140 % 6, 0), date '1970-01-01' + h / 840 % 50
    FROM generate_series(1, count) AS i, abs(hashint4(1000003 * seed + i)) AS h
$$;
CREATE TABLE a AS SELECT * FROM names(120, 1);
CREATE TABLE b AS SELECT * FROM names(170, 2);
INSERT INTO a VALUES (121, 'quux', 1, NULL), (122, '', 9, NULL);
INSERT INTO b VALUES (171, 'zzz', 2, NULL);

CREATE TABLE t (id, s, tag) AS VALUES (1, 'cedar', 0), (2, 'cedars', 0), (3, 'ceder', 0),
                                      (4, 'alder', 1), (5, 'oak', 1), (6, NULL, 0);
CREATE TABLE p (id, s) AS VALUES (1, 'cedar'), (2, 'oaks'), (3, 'yew'), (4, NULL);
ANALYZE a, b, t, p;
"""


@pytest.fixture(scope="session")
def join_tables(cluster):
    with cluster.connect() as connection:
        connection.execute(TABLES)


@pytest.fixture
def connect(cluster, join_tables):
    opened = []

    def connect(**options):
        opened.append(cluster.connect(options="-c search_path=joins,public", **options))
        return opened[-1]

    yield connect
    for connection in opened:
        connection.close()


@pytest.fixture
def db(connect):
    connection = connect()
    connection.execute("LOAD 'pg_kernels'")
    return connection

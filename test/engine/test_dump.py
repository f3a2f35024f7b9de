"""Views and expression indexes that use the functions survive pg_dump and pg_restore."""

from test.cluster import Cluster
from test.engine.observe import scalar

SCHEMA = """
    CREATE TABLE people (id int PRIMARY KEY, name text, tags int[], picture bytea,
                         pairs numeric GENERATED ALWAYS AS (binom(id, 2)) STORED);
    INSERT INTO people
    SELECT i, md5((i % 40)::text), array_fill(i % 7, ARRAY[CASE i WHEN 1 THEN 1000000 ELSE 3 END]),
           int8send(i)
    FROM generate_series(1, 100) AS i;

    CREATE INDEX by_score ON people (jaro_winkler(name, 'abc123', variant => 'textbook'));
    CREATE INDEX by_tags ON people (dedup_compact(tags));
    CREATE INDEX by_picture ON people (dedup_bytes(picture, compact => true));

    CREATE VIEW arrays AS
        SELECT array_agg(id ORDER BY id) AS ids, array_agg(name ORDER BY id) AS names FROM people;
    CREATE VIEW matches AS
        SELECT m.* FROM arrays, jaro_winkler_join(ids, names, ids, names, min_score => 0.7) AS m;
    CREATE VIEW best AS SELECT m.* FROM arrays, jaro_winkler_best(names, names, k => 2) AS m;
    CREATE MATERIALIZED VIEW clusters AS
        SELECT c.* FROM arrays, jaro_winkler_clusters(ids, names, 0.95) AS c;
    CREATE VIEW leaders AS SELECT t.* FROM arrays, group_top_k(ids, names, ids, 2) AS t;
    CREATE VIEW newest AS SELECT name, top_k(id, id, 2) FROM people GROUP BY name;
    CREATE VIEW whole_arrays AS
        SELECT jaro_winkler_matrix(names, names), dedup(names, '-') AS filled, dedup(ids),
               binom_array(ids, 3)
        FROM arrays;
    CREATE VIEW calls AS SELECT pid FROM pg_kernels_activity;
"""
RELATIONS = ["people", "matches", "best", "clusters", "leaders", "newest", "whole_arrays"]
LOOKUPS = {
    "by_score": "jaro_winkler(name, 'abc123', variant => 'textbook') > 0.5",
    "by_tags": "dedup_compact(tags) = '{1}'",
    "by_picture": r"dedup_bytes(picture, compact => true) = '\x0005'",
}


def rows(db, query):
    return scalar(db, f"SELECT array_agg(r::text ORDER BY r::text) FROM ({query}) AS r")


def test_dump_and_restore():
    with Cluster() as server, server.connect() as original:
        original.execute(SCHEMA)
        server.run("pg_dump", "--format=custom", "--file=dump")
        server.run("createdb", "--template=template0", "restored")
        server.run("pg_restore", "--exit-on-error", "--jobs=2", "--dbname=restored", "dump")

        with server.connect("restored") as restored:
            for relation in RELATIONS:
                query = f"SELECT * FROM {relation}"
                assert rows(restored, query)
                assert rows(restored, query) == rows(original, query), relation

            original.execute("SET enable_indexscan = off; SET enable_bitmapscan = off")
            restored.execute("SET enable_seqscan = off")
            for index, condition in LOOKUPS.items():
                query = f"SELECT id FROM people WHERE {condition}"
                assert index in str(restored.execute(f"EXPLAIN {query}").fetchall())
                assert rows(restored, query)
                assert rows(restored, query) == rows(original, query), index

"""Views and expression indexes that use each function of version 0.1.0."""

from typing import Any

from psycopg import Connection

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


def contents(db: Connection[Any]) -> dict[str, list[tuple[str]]]:
    """The rows of each relation, and those that each index finds, which must be all there are."""

    def rows(query: str) -> list[tuple[str]]:
        found = db.execute(f"SELECT r::text FROM ({query}) AS r ORDER BY 1").fetchall()
        assert found, query
        return found

    found = {relation: rows(f"TABLE {relation}") for relation in RELATIONS}
    for index, condition in LOOKUPS.items():
        query = f"SELECT id FROM people WHERE {condition}"
        db.execute(
            "SET enable_seqscan = off; SET enable_indexscan = on; SET enable_bitmapscan = on"
        )
        assert index in str(db.execute(f"EXPLAIN {query}").fetchall())
        found[index] = rows(query)
        db.execute("RESET enable_seqscan; SET enable_indexscan = off; SET enable_bitmapscan = off")
        assert rows(query) == found[index]
    return found

"""Views and indexes that use what each released version offers."""

from typing import Any

from psycopg import Connection

OF_0_1_0 = """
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
OF_0_2_0 = """
    CREATE INDEX by_characters ON people USING fuzzy (lower(name));
    CREATE INDEX by_trigrams ON people USING fuzzy (name fuzzy_trigram_ops);
    CREATE INDEX by_record ON people (record_similarity(ARRAY[name, name], '{abc, 123}'));
    UPDATE people SET name = name || '!' WHERE id % 10 = 0;

    CREATE VIEW close_pairs AS
        SELECT a.id, b.id AS other, a.name <#> b.name AS edits, a.name <%> b.name AS distance
        FROM people AS a JOIN people AS b ON a.name <~> b.name <= 0.1;
    CREATE VIEW components AS SELECT id, connected_component(id, other) OVER () FROM close_pairs;
    CREATE VIEW laggards AS SELECT t.* FROM arrays, group_bottom_k(ids, names, ids, 2) AS t;
    CREATE VIEW oldest AS SELECT name, bottom_k(id, id, 2) FROM people GROUP BY name;
"""
SCHEMAS = {"0.1.0": OF_0_1_0, "0.2.0": OF_0_1_0 + OF_0_2_0}
RELEASES = list(SCHEMAS)

RELATIONS = {
    "0.1.0": ["people", "matches", "best", "clusters", "leaders", "newest", "whole_arrays"]
}
RELATIONS["0.2.0"] = [*RELATIONS["0.1.0"], "close_pairs", "components", "laggards", "oldest"]

# By the index that serves each.
LOOKUPS = {
    "0.1.0": {
        "by_score": "jaro_winkler(name, 'abc123', variant => 'textbook') > 0.5",
        "by_tags": "dedup_compact(tags) = '{1}'",
        "by_picture": r"dedup_bytes(picture, compact => true) = '\x0005'",
    }
}
LOOKUPS["0.2.0"] = LOOKUPS["0.1.0"] | {
    "by_characters": "edit_distance(lower(name), md5('10')) <= 1",
    "by_trigrams": "trigram_similarity(name, md5('10')) >= 0.5",
    "by_record": "record_similarity(ARRAY[name, name], '{abc, 123}') > 0.3",
}


def contents(db: Connection[Any], version: str) -> dict[str, list[tuple[str]]]:
    """The rows of each relation, and those that each index finds, which must be all there are."""

    def rows(query: str) -> list[tuple[str]]:
        found = db.execute(f"SELECT r::text FROM ({query}) AS r ORDER BY 1").fetchall()
        assert found, query
        return found

    found = {relation: rows(f"TABLE {relation}") for relation in RELATIONS[version]}
    for index, condition in LOOKUPS[version].items():
        query = f"SELECT id FROM people WHERE {condition}"
        db.execute(
            "SET enable_seqscan = off; SET enable_indexscan = on; SET enable_bitmapscan = on"
        )
        assert index in str(db.execute(f"EXPLAIN {query}").fetchall())
        found[index] = rows(query)
        db.execute("RESET enable_seqscan; SET enable_indexscan = off; SET enable_bitmapscan = off")
        assert rows(query) == found[index]
    return found

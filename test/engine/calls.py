"""Inputs, and calls on them that are short, long or endless on any hardware."""

from typing import NamedTuple

import numpy as np

from test.engine.observe import Connection, scalar
from test.join.compare import by_nested_loop

ENTRIES = 1_000_000


def random_texts(db: Connection, table: str, count: int, length: int) -> None:
    """Makes a one-row table of two text arrays, a and b.

    With only eight letters any two texts share most of them, so no filter can drop a pair. Long
    ones still score far under 0.8.
    """
    random = np.random.default_rng(length)
    letters = random.integers(ord("a"), ord("i"), 2 * count * length, np.uint8).tobytes()
    db.execute(f"CREATE TABLE {table} (a text[], b text[])")
    db.execute(f"ALTER TABLE {table} ALTER a SET STORAGE EXTERNAL, ALTER b SET STORAGE EXTERNAL")
    db.execute(
        f"""INSERT INTO {table}
            SELECT array_agg(text) FILTER (WHERE i %% 2 = 0),
                   array_agg(text) FILTER (WHERE i %% 2 = 1)
            FROM generate_series(0, {2 * count - 1}) AS i,
                 encode(substr(%b, i * {length} + 1, {length}), 'escape') AS text""",
        [letters],
    )


def load_inputs(db: Connection) -> None:
    random_texts(db, "words", 100_000, 9)
    random_texts(db, "essays", 80_000, 200)
    random_texts(db, "books", 1_000, 12_000)
    columns = {
        "ids int[]": "i",
        "repeats int[]": "i % 1000",
        "small bigint[]": "i % 60",
        "scores float8[]": "hashint4(i)",
        "decimals numeric[]": "hashint4(i) % 100000",
        "labels text[]": "'label ' || i % 100000",
    }
    db.execute(f"CREATE TABLE entries ({', '.join(columns)}, frame bytea)")
    for name in [column.split()[0] for column in columns] + ["frame"]:
        db.execute(f"ALTER TABLE entries ALTER {name} SET STORAGE EXTERNAL")
    arrays = ", ".join(f"array_agg({element})" for element in columns.values())
    db.execute(
        f"""INSERT INTO entries SELECT {arrays}, string_agg(int4send(i % 1000), '')
            FROM generate_series(1, {ENTRIES}) AS i"""
    )
    db.execute("GRANT SELECT ON words, essays, books, entries TO PUBLIC")


def endless_scoring(table: str) -> dict[str, str]:
    """Billions of pairs to score in full, and next to no rows."""
    return {
        "jaro_winkler_best": f"SELECT count(*) FROM {table}, jaro_winkler_best(a, b)",
        "jaro_winkler_join": f"SELECT count(*) FROM {table}, jaro_winkler_join(a, b, 0.85)",
        "jaro_winkler_clusters": f"""
            SELECT count(*) FROM {table}, jaro_winkler_clusters(a || b, a || b, 0.85)""",
        "jaro_winkler_matrix": "SELECT cardinality(jaro_winkler_matrix(a || b, b || a)) FROM books",
        "Fuzzy Join": f"""
            SELECT count(*) FROM (SELECT unnest(a) AS x FROM {table}) AS a
            JOIN (SELECT unnest(b) AS x FROM {table}) AS b ON jaro_winkler(a.x, b.x) >= 0.85""",
    }


ENDLESS_SCORING = endless_scoring("essays")
ENDLESS = ENDLESS_SCORING["jaro_winkler_best"]

# A hundred million rows or more, from little work.
ENDLESS_ROWS = {
    "jaro_winkler_join": """
        SELECT count(*) FROM words, jaro_winkler_join(array_fill(a[1], ARRAY[100000]), b, 0)""",
    "jaro_winkler_best": """
        SELECT count(*)
        FROM words, jaro_winkler_best(array_fill(a[1], ARRAY[1000000]), b[:100], 100)""",
    "group_top_k": """
        SELECT count(*) FROM entries, group_top_k(scores, repeats, ids, 100000)""",
}


class Checked(NamedTuple):
    """A call too large for a backend, and a query that finds its rows without array functions."""

    query: str
    reference: str

    def verify(self, db: Connection) -> None:
        expected = by_nested_loop(db, self.reference)
        assert expected
        assert db.execute(self.query).fetchall() == expected


PAIRS = """(SELECT i, j, jaro_winkler(l, r) AS score
            FROM unnest((SELECT a[:40] FROM essays)) WITH ORDINALITY AS x (l, i),
                 unnest((SELECT b[:50] FROM essays)) WITH ORDINALITY AS y (r, j)) AS pairs"""

CHECKED = {
    "jaro_winkler_matrix": Checked(
        "SELECT unnest(jaro_winkler_matrix(a[:40], b[:50])) FROM essays",
        f"SELECT score::real FROM {PAIRS} ORDER BY i, j",
    ),
    "jaro_winkler_join": Checked(
        "SELECT m.* FROM essays, jaro_winkler_join(a[:40], b[:50], 0.75) AS m ORDER BY 1, 2",
        f"SELECT * FROM {PAIRS} WHERE score >= 0.75 ORDER BY i, j",
    ),
    "jaro_winkler_best": Checked(
        "SELECT left_id, right_id, score FROM essays, jaro_winkler_best(a[:40], b[:50]) ORDER BY 1",
        f"SELECT DISTINCT ON (i) * FROM {PAIRS} ORDER BY i, score DESC, j",
    ),
    "Fuzzy Join": Checked(
        f"SELECT * FROM {PAIRS} WHERE score >= 0.75 ORDER BY i, j",
        f"SELECT * FROM {PAIRS} WHERE score >= 0.75 ORDER BY i, j",
    ),
    "jaro_winkler_clusters": Checked(
        """SELECT c.* FROM essays, entries,
                jaro_winkler_clusters(ids[:200], a[:100] || a[:100], 0.95) AS c ORDER BY 1""",
        "SELECT i, (i - 1) % 100 + 1, 2 FROM generate_series(1, 200) AS i",
    ),
    "dedup": Checked(
        "SELECT dedup(repeats[:100000]) FROM entries",
        "SELECT repeats[:1000] || array_fill(0, ARRAY[99000]) FROM entries",
    ),
    "dedup_compact": Checked(
        "SELECT dedup_compact(repeats) FROM entries",
        "SELECT array_agg(i % 1000) FROM generate_series(1, 1000) AS i",
    ),
    "dedup_bytes": Checked(
        "SELECT dedup_bytes(frame, 4, true) FROM entries",
        "SELECT substr(frame, 1, 4000) FROM entries",
    ),
    "group_top_k": Checked(
        """SELECT group_id, rank, object_id
           FROM entries, group_top_k(ids, repeats, ids, 2, ARRAY[7, 3])""",
        f"""SELECT g, rank, {ENTRIES} - 1000 * rank + g
            FROM unnest(ARRAY[7, 3]) AS g, generate_series(1, 2) AS rank ORDER BY g DESC, rank""",
    ),
    "binom_array": Checked(
        "SELECT (binom_array(small, 2))[999000:] FROM entries",
        "SELECT array_agg(n * (n - 1) / 2) FROM entries, unnest(small[999000:]) AS n",
    ),
}

SHORT = CHECKED["dedup_compact"]

# Needs no table, and gives [7]. The subquery keeps a prepared plan from holding the result.
LARGE = "SELECT dedup_compact(array_fill((SELECT 7), ARRAY[2000000]))"


def last_device(db: Connection) -> str:
    return str(scalar(db, "SELECT device FROM pg_kernels_last_call()"))

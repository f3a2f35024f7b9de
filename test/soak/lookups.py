"""The soak's indexes: each connection changes its own rows, and compares look-ups with a scan."""

from random import Random

from bench import datasets
from bench.load import load
from bench.model import Connection, Dataset
from bench.text_peers import strings
from test.cluster import Cluster
from test.index.compare import index_scans, quoted
from test.soak.calls import NAMES

SCHEMA, ROWS, TENANTS = "indexed", 5000, 7
INDEXES = {
    "by_characters": "name",
    "by_trigrams": "name fuzzy_trigram_ops",
    "by_tenant": "tenant, fold_text(name) fuzzy_trigram_ops",
}
TABLE = f"""
    CREATE TABLE people AS
    SELECT id, id % {TENANTS} AS tenant, text AS name, NULL::int AS owner FROM r;
    CREATE INDEX ON people (owner);
    {"".join(f"CREATE INDEX {name} ON people USING fuzzy ({on});" for name, on in INDEXES.items())}
    ANALYZE people"""
CHANGE = f"""
    SET LOCAL search_path = {SCHEMA}, public;
    SET LOCAL enable_seqscan = off;
    DELETE FROM people WHERE owner = pg_backend_pid() AND random() < 0.5;
    UPDATE people SET name = reverse(name), tenant = (tenant + 1) % {TENANTS}
    WHERE owner = pg_backend_pid();
    INSERT INTO people
    SELECT id, id % {TENANTS}, text, pg_backend_pid() FROM l WHERE random() < 0.004"""
WORD = "trigram_word_similarity(fold_text(split_part({probe}, ' ', 1)), fold_text(name))"
LOOKUPS = [
    "SELECT name <~> {probe} FROM {rows} ORDER BY 1 LIMIT 10",
    "SELECT row FROM {rows} WHERE name <%> {probe} <= 0.7 ORDER BY 1",
    f"SELECT row FROM {{rows}} WHERE tenant = {{tenant}} AND {WORD} >= 0.6 ORDER BY 1",
    "SELECT fold_text(name) <%> {probe} FROM {rows} WHERE tenant = {tenant} ORDER BY 1 LIMIT 10",
]
BY_INDEX = "(SELECT ctid AS row, * FROM people) AS rows"
# No condition and no order gets through an OFFSET.
BY_SCAN = "(SELECT ctid AS row, * FROM people OFFSET 0) AS rows"


class Lookups:
    name = SCHEMA

    def __init__(self, cluster: Cluster) -> None:
        data = Dataset(datasets.followed_by(NAMES, TABLE), ROWS).generate()
        load(cluster, data, SCHEMA)
        self.probes = [quoted(text) for text in strings(data.tables["l"]["text"])]
        with cluster.connect() as db, db.transaction():
            db.execute(CHANGE)
            for lookup in LOOKUPS:
                for rows in (BY_INDEX, BY_SCAN):
                    query = lookup.format(rows=rows, probe=self.probes[0], tenant=1)
                    assert bool(index_scans(db, query)) == (rows == BY_INDEX), query

    def is_right(self, db: Connection, random: Random) -> bool:
        asked = {"probe": random.choice(self.probes), "tenant": random.randrange(TENANTS)}
        lookup = random.choice(LOOKUPS)
        found, expected = (lookup.format(rows=rows, **asked) for rows in (BY_INDEX, BY_SCAN))
        cursor = db.execute(f"{CHANGE}; SELECT ARRAY({found}) = ARRAY({expected})", prepare=False)
        while cursor.nextset():
            pass
        return cursor.fetchone() == (True,)

    @staticmethod
    def index_kb(db: Connection) -> int:
        """Of all the indexes, which it also checks."""
        sizes = "SELECT pg_relation_size(%(index)s), fuzzy_index_check(%(index)s)"
        found = (db.execute(sizes, {"index": f"{SCHEMA}.{name}"}).fetchall() for name in INDEXES)
        return sum(int(rows[0][0]) for rows in found) // 1024

"""Small questions about data that is ready for them: in an index, or resident."""

from bench import datasets, queries, sql_peers
from bench.cases.common import K, M, names
from bench.model import DEVICES, AtMost, Case, Dataset, Faster, Peer
from bench.sql_peers import FIRST_GROUPS, FIRST_LOOKUPS, FIRST_SCORES

BY_CHARACTERS = "CREATE INDEX ON r USING fuzzy (text);"
BY_TRIGRAMS = "CREATE INDEX ON r USING fuzzy (text fuzzy_trigram_ops);"
INDEXED = Dataset(datasets.followed_by(datasets.probed, BY_CHARACTERS + BY_TRIGRAMS), M)
TEN_MILLION_INDEXED = Dataset(datasets.followed_by(datasets.probed, BY_CHARACTERS), 10 * M)

NEAREST_BY_JARO_WINKLER = queries.ten_nearest("r.text <~> l.text")
NEAREST_BY_EDITS = queries.ten_nearest("r.text <#> l.text")
WITHIN_TWO_EDITS = queries.all_within(queries.EDITS, "<= 2")
GIST = sql_peers.trigram_lookups("gist", queries.ten_nearest("r.text <-> l.text"))
GIN = sql_peers.trigram_lookups(
    "gin",
    "SELECT r.id, similarity(r.text, l.text) AS score FROM r WHERE r.text % l.text",
    "SET pg_trgm.similarity_threshold = 0.5",
)

# Under PostgreSQL's default storage, which compresses them.
STORED_ENTRIES = Dataset(
    datasets.followed_by(
        datasets.entries(lambda _: K),
        """CREATE TABLE stored AS SELECT array_agg(score) AS score, array_agg(id) AS id,
                                         array_agg(group_id) AS group_id FROM entries""",
    ),
    5 * M,
)
STORED_NAMES = Dataset(
    datasets.followed_by(
        names,
        datasets.store_as("stored", "r")
        + datasets.store_as("many", "l WHERE id <= 2000")
        + "CREATE TABLE one AS SELECT ids[:1], texts[:1] FROM many",
    ),
    M,
)


def lookup(
    name: str,
    title: str,
    data: Dataset,
    sql: str,
    *peers: Peer,
    target: Faster | None = None,
) -> Case:
    return Case(
        f"lookup/{name}",
        title,
        data,
        sql,
        FIRST_LOOKUPS,
        peers,
        targets=(target,) if target else (),
        devices=("cpu",),
        is_lookup=True,
        on_arrays=False,
    )


def resident(
    name: str, title: str, data: Dataset, sql: str, sample: str, *peers: Peer, most_ms: float
) -> Case:
    return Case(
        f"resident/{name}",
        title,
        data,
        sql,
        sample,
        (sql_peers.not_resident(sql, sample), *peers),
        targets=(AtMost("wall_ms", most_ms, "auto"),),
        devices=DEVICES,
        is_resident=True,
        on_arrays=False,
    )


# fmt: off
LOOKUPS = [
    lookup("jaro-winkler", "The ten nearest of 1M indexed names by Jaro-Winkler", INDEXED,
           NEAREST_BY_JARO_WINKLER, sql_peers.sequential_scan(NEAREST_BY_JARO_WINKLER)),
    lookup("edit", "The ten nearest of 1M indexed names by edits", INDEXED,
           NEAREST_BY_EDITS, sql_peers.sequential_scan(NEAREST_BY_EDITS)),
    lookup("trigram", "The ten nearest of 1M indexed names by trigrams", INDEXED,
           queries.ten_nearest("r.text <%> l.text"), GIST,
           target=Faster("wall_ms", 400, GIST.name, "cpu")),
    lookup("edit-2", "All of 1M indexed names within two edits", INDEXED, WITHIN_TWO_EDITS,
           sql_peers.sequential_scan(WITHIN_TWO_EDITS)),
    lookup("trigram-0.5", "All of 1M indexed names at 0.5 by trigrams", INDEXED,
           queries.all_within(queries.TRIGRAMS, ">= 0.5"), GIN,
           target=Faster("wall_ms", 20, GIN.name, "cpu")),
    lookup("jaro-winkler-10M", "The ten nearest of 10M indexed names by Jaro-Winkler",
           TEN_MILLION_INDEXED, NEAREST_BY_JARO_WINKLER),
    lookup("edit-2-10M", "All of 10M indexed names within two edits", TEN_MILLION_INDEXED,
           WITHIN_TWO_EDITS),
]

RESIDENT = [
    resident("top_k", "Top 10 of 1,000 groups in 5M resident entries", STORED_ENTRIES,
             queries.top_k(10, K, "stored"), FIRST_GROUPS, sql_peers.btree_top_k(10, K),
             most_ms=2.5),
    resident("one-group", "Top 10 of one group among 5M resident entries", STORED_ENTRIES,
             queries.top_k(10, 1, "stored"), FIRST_GROUPS, sql_peers.btree_top_k(10, 1),
             most_ms=0.2),
    resident("names", "Best match at 0.9, 2,000 names against 1M resident ones", STORED_NAMES,
             queries.stored_best("many"), FIRST_SCORES, most_ms=6),
    resident("one-name", "Best match at 0.9, one name against 1M resident ones", STORED_NAMES,
             queries.stored_best("one"), FIRST_SCORES, most_ms=0.5),
]
# fmt: on

"""The peers inside PostgreSQL: plain SQL and other extensions."""

from collections.abc import Callable
from typing import Any

from bench.model import SAMPLE_ELEMENTS, SAMPLE_LOOKUPS, SAMPLE_ROWS, Connection, Data, Job, Peer
from bench.statements import discard, first_row, lookups, united

# The starts of answers, as aggregates over their rows.
FIRST_SCORES = (
    f"coalesce(array_agg(score ORDER BY score) FILTER (WHERE left_id <= {SAMPLE_ROWS}), '{{}}')"
)
# Rounded, since pg_trgm computes in real.
FIRST_LOOKUPS = f"""array_agg(round(score::numeric, 4) ORDER BY left_id, score)
                    FILTER (WHERE left_id <= {SAMPLE_LOOKUPS})"""
FIRST_CELLS = f"min(result[:{SAMPLE_ROWS}][:{SAMPLE_ROWS}])"
FIRST_ELEMENTS = f"min(result[:{SAMPLE_ELEMENTS}])"
FIRST_GROUPS = (
    f"array_agg(object_id ORDER BY group_id, rank) FILTER (WHERE group_id <= {SAMPLE_ROWS})"
)
LENGTH = "min(cardinality(result))"

TRIGRAM_INDEXES = {"gin": "GIN", "gist": "GiST"}


def first_bytes(width: int) -> str:
    return f"min(encode(substr(result, 1, {SAMPLE_ELEMENTS * width}), 'hex'))"


def query(
    sql: str,
    sample: str = "",
    *,
    setup: str = "",
    units: Callable[[Data], int] = lambda _: 1,
    least: int = 1,
    overhead: str = "",
) -> Callable[[Data, Connection], Job]:
    """`{n}` in the query is the number of units to do. With no `sample` it goes unchecked."""

    def prepare(data: Data, db: Connection) -> Job:
        def run(n: int) -> Any:
            if not sample:
                return discard(db, sql.format(n=n))
            return first_row(db, f"SELECT {sample} FROM ({sql.format(n=n)} OFFSET 0) AS answer")[0]

        db.execute(setup)
        return Job(run, units(data), least, (lambda _: discard(db, overhead)) if overhead else None)

    return prepare


def array_length(data: Data) -> int:
    return len(data.arrays["a"])


def window_top_k(k: int, last_group: int) -> Peer:
    sql = f"""SELECT * FROM (
                  SELECT group_id, id AS object_id,
                         row_number() OVER (PARTITION BY group_id ORDER BY score DESC) AS rank
                  FROM entries WHERE group_id <= {last_group}) AS ranked
              WHERE rank <= {k}"""
    return Peer("window query", query(sql, FIRST_GROUPS))


def btree_top_k(k: int, last_group: int) -> Peer:
    sql = f"""SELECT g AS group_id, best.id AS object_id, -best.score AS rank
              FROM generate_series(1, {last_group}) AS g,
                   LATERAL (SELECT id, score FROM entries WHERE group_id = g
                            ORDER BY score DESC LIMIT {k}) AS best"""
    index = "CREATE INDEX ON entries (group_id, score DESC) INCLUDE (id)"
    return Peer("ready B-tree", query(sql, FIRST_GROUPS, setup=index), "index built beforehand")


def without_the_node(name: str, sql: str, sample: str, *, sliced: bool = False) -> Peer:
    """PostgreSQL's own plan for the same query, on one core. A slice is the first rows of `l`."""
    setup = "SET pg_kernels.enable_join = off; SET max_parallel_workers_per_gather = 0"
    if not sliced:
        return Peer(name, query(sql, sample, setup=setup))
    first_rows = f"WITH l AS (SELECT * FROM l LIMIT {{n}}) {sql}"
    return Peer(name, query(first_rows, setup=setup, units=left_rows))


def left_rows(data: Data) -> int:
    return len(data.tables["l"]["id"])


def with_trigram_index(method: str, setup: str) -> str:
    return f"""{setup}; CREATE EXTENSION pg_trgm;
               CREATE INDEX ON r USING {method} (text {method}_trgm_ops);
               SET pg_kernels.enable_join = off; SET enable_seqscan = off; SET jit = off"""


def trigram_index(method: str, sql: str, setup: str = "") -> Peer:
    """`sql` is a LATERAL query over l and r."""
    some = f"WITH l AS (SELECT * FROM l LIMIT {{n}}) {sql}"
    prepare = query(some, setup=with_trigram_index(method, setup), units=left_rows)
    return Peer(
        f"pg_trgm's {TRIGRAM_INDEXES[method]}", prepare, "on one core; index built beforehand"
    )


def lookups_by(name: str, sql: str, setup: str) -> Peer:
    def prepare(_: Data, db: Connection) -> Job:
        db.execute(f"{setup}; SET max_parallel_workers_per_gather = 0")
        statements = lookups(db, sql)

        def run(n: int) -> Any:
            return first_row(db, f"SELECT {FIRST_LOOKUPS} FROM ({united(statements[:n])}) AS a")[0]

        return Job(run, len(statements), SAMPLE_LOOKUPS)

    return Peer(name, prepare, "on one core")


def trigram_lookups(method: str, sql: str, setup: str = "") -> Peer:
    return lookups_by(
        f"pg_trgm's {TRIGRAM_INDEXES[method]}", sql, with_trigram_index(method, setup)
    )


def sequential_scan(sql: str) -> Peer:
    setup = "SET enable_indexscan = off; SET enable_bitmapscan = off"
    return lookups_by("sequential scan", sql, setup)


def not_resident(sql: str, sample: str) -> Peer:
    return Peer("not resident", query(sql, sample, setup="SET pg_kernels.keep_resident = off"))


def scalar_of(extension: str, sql: str) -> Peer:
    setup = f"CREATE EXTENSION {extension}; SET max_parallel_workers_per_gather = 0"
    return Peer(extension, query(sql, "min(total)", setup=setup))


RECURSIVE_COMPONENTS = Peer(
    "recursive CTE",
    query(
        """WITH RECURSIVE part AS (SELECT a, b FROM edges WHERE a < {n}),
               both_ways AS (TABLE part UNION SELECT b, a FROM part),
               reached (node, other) AS (
                   SELECT a, a FROM both_ways
                   UNION SELECT node, b FROM reached JOIN both_ways ON a = other)
           SELECT node, min(other) FROM reached GROUP BY node""",
        units=lambda data: len(data.tables["edges"]["id"]),
        least=50_000,
    ),
)

PG_SIMILARITY = Peer(
    "pg_similarity",
    query(
        "SELECT l.id, r.id FROM l, r WHERE l.id <= {n} AND jarowinkler(l.text, r.text) >= 0.9",
        setup="CREATE EXTENSION pg_similarity",
        units=left_rows,
    ),
    "its own variant of the score",
)

READING_TABLES = Peer(
    "array_agg alone",
    query(
        "SELECT array_agg(id), array_agg(text) FROM l UNION ALL "
        "SELECT array_agg(id), array_agg(text) FROM r"
    ),
    is_floor=True,
)

WINDOW_DEDUP = Peer(
    "window query",
    query(
        """SELECT array_agg(CASE nth WHEN 1 THEN value ELSE 0 END ORDER BY place) AS result
           FROM (SELECT value, place, row_number() OVER (PARTITION BY value ORDER BY place) AS nth
                 FROM arrays, unnest(a[:{n}]) WITH ORDINALITY AS element (value, place)) AS seen""",
        FIRST_ELEMENTS,
        units=array_length,
        least=SAMPLE_ELEMENTS,
    ),
)

INTARRAY = Peer(
    "intarray",
    query("SELECT uniq(sort(a)) AS result FROM arrays", LENGTH, setup="CREATE EXTENSION intarray"),
    "loses the order",
)

DISTINCT = Peer(
    "SELECT DISTINCT",
    query("SELECT ARRAY(SELECT DISTINCT unnest(a) FROM arrays) AS result", LENGTH),
    "loses the order",
)

BINOM_TABLE = Peer(
    "table in SQL",
    query(
        """SELECT array_agg(CASE WHEN n < 10 THEN 0 ELSE (
                      SELECT array_agg(div(factorial(i), factorial(10) * factorial(i - 10))::int8)
                      FROM generate_series(10, 300) AS i)[n - 9] END) AS result
           FROM arrays, unnest(a[:{n}]) AS n""",
        FIRST_ELEMENTS,
        units=array_length,
        least=SAMPLE_ELEMENTS,
    ),
)

ARRAY_COPY = Peer(
    "copy in SQL",
    # Appending is one memcpy; a slice would copy element by element.
    query("SELECT a || ARRAY[0::int8] FROM arrays", overhead="SELECT cardinality(a) FROM arrays"),
    "less the time to read the array, as own time is",
    is_floor=True,
)

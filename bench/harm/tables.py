"""Two databases with the same rows, statistics and ordinary indexes. One has fuzzy indexes too.

All tables have the same columns. `l` and `r` are alike in half of their names, as are the smaller
ones that are named after them.
"""

from dataclasses import dataclass

import numpy as np

from bench import datasets, texts
from bench.load import load
from test.cluster import Cluster

WITHOUT_US, WITH_US = "without_us", "with_us"
ROWS = {"": 200_000, "_mid": 10_000, "_small": 1500}  # by suffix, at scale 1
WIDE_ROWS, FEW_ROWS = 100_000, 10
TENANTS, ROWS_PER_ZIP, ROWS_PER_TAG, SECONDS_PER_ROW = 20, 50, 20, 30
START = "timestamptz '2026-01-01 00:00+00'"
PROBES = 100


@dataclass(frozen=True)
class Tables:
    rows: dict[str, int]
    probes: list[str]  # Names like those of `people`.


def columns(rows: int, side: str) -> str:
    """A fifth of `vague` is one text. Only companies have no year, and only `r` has those."""

    def below(limit: int) -> str:
        return f"floor(random() * {max(limit, 1)})::int"

    is_company = f"{side == 'r'} AND id % 7 = 0"
    tag = below(2 * rows // ROWS_PER_TAG)
    return f"""id, name, split_part(name, ' ', 1) AS given, split_part(name, ' ', 2) AS surname,
        CASE WHEN id % 5 = 0 THEN 'UNKNOWN' ELSE name END AS vague,
        {START} + {below(rows * SECONDS_PER_ROW)} * interval '1 s' AS at,
        ARRAY[{tag}, {tag}] AS tags, {below(TENANTS)} AS tenant,
        {below(rows // ROWS_PER_ZIP)} AS zip,
        CASE WHEN {is_company} THEN 'company' ELSE 'person' END AS kind,
        CASE WHEN {is_company} THEN 'n/a' ELSE (1920 + id % 80)::text END AS born"""


def ordinary_indexes(table: str) -> str:
    searched = ("(tenant)", "USING gin (tags)", "USING gin (name gin_trgm_ops)")
    keys = ("(at)", "(zip)", *(searched if table.startswith(("r", "people")) else ()))
    return f"ALTER TABLE {table} ADD PRIMARY KEY (id);" + "".join(
        f"CREATE INDEX ON {table} {key};" for key in keys
    )


def create(cluster: Cluster, scale: float) -> Tables:
    random = np.random.default_rng(1)
    rows = {"l_few": FEW_ROWS, "l_one": 1}
    with cluster.connect() as db:
        db.execute("CREATE EXTENSION pg_trgm; CREATE EXTENSION fuzzystrmatch; SELECT setseed(0)")
        db.execute("SET max_parallel_workers_per_gather = 0; SET maintenance_work_mem = '256MB'")
        for suffix, size in ROWS.items():
            count = max(2 * FEW_ROWS, round(size * scale))
            data = datasets.linked(name=texts.names)(count, random)
            load(cluster, data, "names")
            for side in "lr":
                rows[side + suffix] = count
                db.execute(f"""CREATE TABLE {side}{suffix} AS
                               SELECT {columns(count, side)} FROM names.{side}""")
            if not suffix:
                probes = texts.probes(data.tables["r"]["name"], PROBES, random)
        rows |= {"people": rows["r"], "wide": max(2 * FEW_ROWS, round(WIDE_ROWS * scale))}
        db.execute(f"""
            DROP SCHEMA names CASCADE;
            CREATE TABLE l_few AS SELECT * FROM l WHERE id <= {FEW_ROWS};
            CREATE TABLE l_one AS SELECT * FROM l WHERE id = 1;
            CREATE TABLE wide AS
                SELECT *, repeat(md5(name), 30) AS pad FROM l WHERE id <= {rows["wide"]};
            CREATE TABLE people AS TABLE r;
            CREATE ROLE clerk;
            GRANT SELECT ON ALL TABLES IN SCHEMA public TO clerk;
            ALTER TABLE people ENABLE ROW LEVEL SECURITY;
            CREATE POLICY most ON people TO clerk USING (tenant > 0)""")
        db.execute("".join(map(ordinary_indexes, rows)))
        db.execute("VACUUM (FREEZE, ANALYZE)")
    copy_databases(cluster)
    return Tables(rows, [probe.decode() for probe in probes])


def copy_databases(cluster: Cluster) -> None:
    with cluster.connect("template1") as db:
        db.execute(f"ALTER DATABASE postgres RENAME TO {WITHOUT_US}")
        db.execute(f"CREATE DATABASE {WITH_US} TEMPLATE {WITHOUT_US}")
        db.execute("CREATE DATABASE postgres")
    with cluster.connect(WITH_US) as db:
        db.execute("""CREATE INDEX fuzzy_characters ON people USING fuzzy (name);
                      CREATE INDEX fuzzy_trigrams ON people USING fuzzy (name fuzzy_trigram_ops)""")
        db.execute("CHECKPOINT")

"""A scan of the index under a filter races PostgreSQL's own scan. Either may give the rows."""

from collections import Counter

import pytest

from test.engine.observe import scalar, wait_until
from test.index.compare import rows_by
from test.index.servers import own_server
from test.join.compare import nodes_of

ROWS = 100000
NEAREST = "ORDER BY s <~> {} LIMIT 1"


@pytest.fixture(scope="module")
def server():
    """Tenant 0 has half of the rows. Some rows have moved within their pages."""
    with own_server(max_parallel_workers_per_gather=0) as server:
        with server.connect() as db:
            db.execute(
                f"""CREATE TABLE t WITH (fillfactor = 90) AS
                    SELECT i AS id, name_of(i) AS s, i % 2 * (1 + i / 2 % 3) AS tenant, i AS at,
                           i % 10 AS kind, 0 AS visits
                    FROM generate_series(1, {ROWS}) AS i;
                    CREATE INDEX ON t (tenant); CREATE INDEX ON t (at);
                    CREATE INDEX ON t (kind) INCLUDE (id, s);
                    CREATE INDEX ON t USING fuzzy (s);
                    CREATE INDEX ON t USING fuzzy (s fuzzy_trigram_ops)"""
            )
            db.execute("UPDATE t SET visits = 1 WHERE id % 30 = 1")
            db.execute("VACUUM ANALYZE t")
        yield server


@pytest.fixture
def db(server):
    with server.connect(options="-c pg_kernels.enable_join=off") as db:
        yield db


def race_of(db, query):
    [([explained],)] = db.execute(f"EXPLAIN (ANALYZE, FORMAT JSON) {query}", prepare=False)
    nodes = nodes_of(explained["Plan"])
    [race] = [node for node in nodes if node.get("Custom Plan Provider") == "Fuzzy Race"]
    return race


def children_of(race):
    return [child for child in race["Plans"] if "Plan" not in child["Parent Relationship"]]


def rows_read(scan):
    return scan["Actual Loops"] * (scan["Actual Rows"] + scan.get("Rows Removed by Filter", 0))


def least_read(db, query, child):
    """Of a few runs, since a process that is kept waiting gives the other child more time."""
    return min(rows_read(children_of(race_of(db, query))[child]) for _ in range(5))


def prepare(db, query):
    db.execute(f"SET plan_cache_mode = force_generic_plan; PREPARE near AS {query}")


def test_tenant_with_no_rows_and_tenant_with_many(db):
    prepare(db, f"SELECT id FROM t WHERE tenant = $1 {NEAREST.format('$2')}")
    assert least_read(db, "EXECUTE near(9, 'jon smith')", 0) < ROWS / 5
    assert least_read(db, "EXECUTE near(0, 'jon smith')", 1) < ROWS / 10


@pytest.mark.parametrize(
    "shape",
    [
        "SELECT (SELECT s <~> p.s FROM t WHERE {} ORDER BY 1 LIMIT 1) FROM t AS p WHERE {}",
        "SELECT d FROM t AS p, LATERAL (SELECT s <~> p.s AS d FROM t WHERE {} ORDER BY 1 LIMIT 1) "
        "AS m WHERE {}",
    ],
    ids=["subplan", "lateral"],
)
def test_filter_from_an_outer_row(db, shape):
    narrow = shape.format("at BETWEEN p.at + 1 AND p.at + 5", "p.at <= 300")
    assert least_read(db, narrow, 0) < ROWS / 2
    wide = shape.format("at > p.at", "p.at <= 300")
    assert least_read(db, wide, 1) < 300 * ROWS / 50

    # Narrow and wide by turns.
    mixed = shape.format("at BETWEEN p.at AND p.at + p.at % 7 / 6 * 50000", "p.at <= 40")
    assert race_of(db, mixed)["Finished Without the Index"] > 0
    assert Counter(db.execute(mixed)) == Counter(rows_by(db, "seqscan", mixed))


RIVALS = {
    "Seq Scan": ("id % 3 = 0", ""),
    "Index Scan": ("at < 30000", "SET enable_bitmapscan = off"),
    "Index Only Scan": ("kind = 1", ""),
    "Bitmap Heap Scan": ("tenant = 1 OR at < 9", ""),
    "Tid Range Scan": ("ctid < '(200,0)'", ""),
}


@pytest.mark.parametrize("rival", RIVALS)
@pytest.mark.parametrize(
    "order",
    ["s <#> 'jon smith'", "trigram_similarity(s, 'ann') DESC", "s <~> 'li' NULLS FIRST"],
)
def test_rival_takes_over_amid_equal_scores(db, rival, order):
    condition, setting = RIVALS[rival]
    score = order.removesuffix(" DESC").removesuffix(" NULLS FIRST")
    query = f"SELECT {score}, id FROM t WHERE {condition} ORDER BY {order}"
    expected = db.execute(query).fetchall()
    db.execute(f"SET enable_sort = off; {setting}")
    race = race_of(db, query)
    assert children_of(race)[1]["Node Type"] == rival and race["Finished Without the Index"] == 1
    found = db.execute(query).fetchall()
    assert [row[0] for row in found] == [row[0] for row in expected]
    assert set(found) == set(expected)


@pytest.mark.parametrize("rival", RIVALS)
@pytest.mark.parametrize(
    ("order", "most_fetched"),
    [
        ("s <~> '', id DESC LIMIT 7 OFFSET 3", 10),
        ("s <~> '', s DESC, id LIMIT 20", 20),
        ("trigram_similarity(s, '#') DESC, s, id LIMIT 5", 5),
        ("s <#> 'jon smith', id LIMIT 900", 900),
        ("s <~> '', -id LIMIT 5", ROWS),
        ("s <~> '', kind FETCH FIRST 5 ROWS WITH TIES", ROWS),
        ("round(jaro_winkler(s, 'li')::numeric, 1) DESC, id LIMIT 50", ROWS),
    ],
)
def test_ties_that_cannot_be_within_the_limit_are_not_fetched(db, rival, order, most_fetched):
    condition, setting = RIVALS[rival]
    query = f"SELECT id, s FROM t WHERE {condition} ORDER BY {order}"
    expected = rows_by(db, "seqscan", query)
    db.execute(f"SET enable_sort = off; {setting}")
    assert sorted(db.execute(query)) == sorted(expected)
    if most_fetched < ROWS:
        race = race_of(db, query)
        assert race["Actual Rows"] <= most_fetched + children_of(race)[0]["Actual Rows"]


def test_more_rows_than_the_ranking_holds(db):
    query = "SELECT s <#> 'jon li', id FROM t WHERE at > 5 ORDER BY 1"
    expected = rows_by(db, "seqscan", query)
    db.execute("SET enable_sort = off; SET work_mem = '64kB'")
    assert children_of(race_of(db, query))[1]["Actual Loops"] > 1
    found = db.execute(query).fetchall()
    assert [row[0] for row in found] == [row[0] for row in expected]
    assert set(found) == set(expected)


def test_cutoff_in_no_order(db):
    query = "SELECT id FROM t WHERE at > {} AND s <#> 'jon li' <= {}"
    prepare(db, query.format("$1", "$2"))
    assert least_read(db, f"EXECUTE near({ROWS}, 20)", 0) < ROWS / 5
    for first, edits in ((ROWS // 2, 20), (0, 1), (ROWS - 99, 5)):
        expected = rows_by(db, "seqscan", query.format(first, edits))
        found = db.execute(f"EXECUTE near({first}, {edits})").fetchall()
        assert found and sorted(found) == sorted(expected)


@pytest.mark.parametrize("cutoff", ["true", "s <~> 'jon li' < 0.9"])
def test_long_row_fails_neither(db, cutoff):
    query = f"SELECT s FROM t WHERE tenant = $1 AND {cutoff} ORDER BY s <~> 'jon li' LIMIT 1"
    with db.transaction(force_rollback=True):
        db.execute("INSERT INTO t (s, tenant) VALUES (repeat('j', 70000), 9), ('olaf', 9)")
        prepare(db, query)
        assert race_of(db, "EXECUTE near(9)")["Finished Without the Index"] == 1
        assert db.execute("EXECUTE near(9)").fetchall() == [("olaf",)]


def test_system_columns_subplans_and_conditions_on_no_row(db):
    query = """SELECT ctid, tableoid, xmin, t, (SELECT count(*) FROM t AS u WHERE u.at = t.id)
               FROM t WHERE tenant = {0} AND {0} >= 0 AND id IN (SELECT generate_series(1, 9) UNION
                                                                 SELECT t.kind * 1001)
               ORDER BY s <~> 'jon li', id LIMIT 3"""
    prepare(db, query.format("$1"))
    for tenant in (0, 2):
        race_of(db, f"EXECUTE near({tenant})")
        found = db.execute(f"EXECUTE near({tenant})").fetchall()
        assert found and found == rows_by(db, "seqscan", query.format(tenant))
    assert db.execute("EXECUTE near(-1)").fetchall() == []


def test_volatile_condition_is_asked_once_for_a_row(db):
    query = f"EXPLAIN SELECT id FROM t WHERE tenant = 0 AND random() < 2 {NEAREST.format('$$a$$')}"
    assert "Fuzzy Race" not in str(db.execute(query).fetchall())


@pytest.mark.parametrize(("tenant", "is_first"), [(0, True), (7, False)])
def test_row_that_changes_while_the_race_waits(db, server, background, tenant, is_first):
    query = "SELECT id FROM t WHERE tenant = 0 ORDER BY s <~> 'jon li', id LIMIT 1"
    first = scalar(db, query)
    race_of(db, f"{query} FOR UPDATE")
    with server.connect() as writer:
        with writer.transaction():
            writer.execute(f"UPDATE t SET tenant = {tenant} WHERE at = {first}")
            waiting = background(db, f"{query} FOR UPDATE")
            blocked = "SELECT cardinality(pg_blocking_pids(%s))"
            wait_until(lambda: scalar(writer, blocked, db.info.backend_pid), "the scan waits")
        [(found,)] = waiting.result()
        assert found == scalar(db, query) and (found == first) == is_first
        writer.execute(f"UPDATE t SET tenant = 0 WHERE at = {first}")


def test_in_a_parallel_worker(db):
    query = "SELECT id FROM t WHERE tenant = 1 ORDER BY s <~> 'jon li', id LIMIT 5"
    expected = rows_by(db, "seqscan", query)
    name = "debug_parallel_query" if db.info.server_version >= 160000 else "force_parallel_mode"
    db.execute(f"SET max_parallel_workers_per_gather = 1; SET {name} = on")
    plan = str(db.execute(f"EXPLAIN {query}").fetchall())
    assert "Gather" in plan and "Fuzzy Race" in plan
    assert db.execute(query).fetchall() == expected


def test_tenant_that_a_join_names_is_read_by_its_own_index(db):
    db.execute("CREATE TEMP TABLE accounts AS SELECT -1 AS at; ANALYZE accounts")
    query = "SELECT id FROM t JOIN accounts USING (at) " + NEAREST.format("'jon smith'")
    [([explained],)] = db.execute(f"EXPLAIN (ANALYZE, FORMAT JSON) {query}")
    scans = [node for node in nodes_of(explained["Plan"]) if node.get("Relation Name") == "t"]
    assert scans and sum(map(rows_read, scans)) == 0


def test_a_rival_that_finds_nothing_does_not_keep_the_index_out(db):
    """Such a rival cannot be stopped, so the index must have its turn in the next run."""
    query = """SELECT count(*) FROM generate_series(1, 2000) AS i, t
               WHERE t.at > 90000 + i AND edit_distance(s, md5(i::text)) <= 1"""
    db.execute("SET enable_bitmapscan = off")
    assert race_of(db, query)["Finished Without the Index"] < 1000


def test_the_rival_drops_no_long_text_that_the_index_gives():
    query = """SELECT id FROM t WHERE at = 19876 AND s % 'john smith'
               AND (length(s) > 255 OR levenshtein(s, 'john smith') < 20)
               ORDER BY s <-> 'john smith'"""
    with own_server() as server, server.connect() as db:
        db.execute(
            """CREATE EXTENSION pg_trgm; CREATE EXTENSION fuzzystrmatch;
               CREATE TABLE t AS SELECT i AS id, repeat('john smith ', 30) || i AS s, i AS at
               FROM generate_series(1, 20000) AS i;
               CREATE INDEX ON t USING fuzzy (s fuzzy_trigram_ops); ANALYZE t;
               SET enable_sort = off"""
        )
        assert race_of(db, query)["Finished Without the Index"] == 1
        assert db.execute(query).fetchall() == [(19876,)]

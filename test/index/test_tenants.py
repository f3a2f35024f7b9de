"""Leading columns, row security, and builds by several processes."""

import pytest
from psycopg import errors

from test.index.compare import (
    add_names,
    check_cutoff,
    check_indexes,
    check_order,
    create_indexes,
    index_scans,
    stats,
)

# One large tenant, some middling ones, many of one row, and NULL.
TENANT = "CASE WHEN i % 2 = 0 THEN 0 WHEN i % 3 = 0 THEN nullif(i % 21, 3) ELSE i END"
NEAR = "trigram_similarity(s, 'jon smith')"


def add_rows(db, first, last, tenant=TENANT):
    db.execute(
        f"""INSERT INTO t SELECT i, {tenant},
                                 name_of(i) || repeat(' and sons', (i % 97 = 0)::int * 40)
            FROM generate_series({first}, {last}) AS i"""
    )


def create(db, rows, kind="int", tenant=TENANT):
    db.execute(f"CREATE TABLE t (id int, tenant {kind}, s text)")
    add_rows(db, 1, rows, tenant)
    db.execute("CREATE INDEX characters ON t USING fuzzy (tenant, s)")
    db.execute("CREATE INDEX trigrams ON t USING fuzzy (tenant, s fuzzy_trigram_ops); ANALYZE t")


def check_tenant(db, condition):
    """Returns how many rows it has."""
    check_cutoff(db, f"SELECT id FROM t WHERE {condition} AND {NEAR} >= 0.3")
    check_order(db, "s <%> 'jon'", "NULLS FIRST", f"FROM t WHERE {condition}")
    return check_order(db, "s <~> 'jon smith'", "", f"FROM t WHERE {condition}")


def test_tenants_of_any_size_through_inserts_and_merges(db):
    create(db, 20_000)
    assert stats(db)["version"] == 3
    for change in ("SELECT", "DELETE FROM t WHERE id % 5 = 1", "VACUUM t"):
        db.execute(change)
        counts = [check_tenant(db, f"tenant = {tenant}") for tenant in (0, 9, 7, -1)]
        assert counts[0] > 5000 > counts[1] > counts[2] == 1 > counts[3]
        check_tenant(db, "tenant IS NULL")
        check_indexes(db)
        add_rows(db, 30_000, 33_000)
        db.execute("UPDATE t SET id = -id WHERE id >= 30000; UPDATE t SET id = id * 7 WHERE id < 0")


def test_a_look_up_reads_only_its_tenant(db):
    create(db, 100_000, tenant="i % 100")
    query = "SELECT id FROM t WHERE tenant = {} ORDER BY s <~> 'jon smith' LIMIT 10"
    for tenant, rows in ((5, 10), (-1, 0)):
        [scan] = index_scans(db, query.format(tenant), "ANALYZE, BUFFERS")
        assert "@=" in scan["Index Cond"]
        assert (scan["Actual Rows"], scan.get("Rows Removed by Filter", 0)) == (rows, 0)
        assert scan["Shared Hit Blocks"] + scan["Shared Read Blocks"] < 60


@pytest.mark.parametrize(
    ("kind", "tenant", "values"),
    [
        ("bigint", "i % 9", ["4", "4::smallint", "(SELECT 4)"]),
        ("int", "i % 9", ["4::bigint"]),
        ("numeric", "i % 9", ["4.00"]),
        ("text", "'n' || i % 9", ["'n4'"]),
        ("varchar(9)", "'n' || i % 9", ["'n4'"]),
        ("citext", "'n' || i % 9", ["'N4'"]),
        ("char(5)", "'n' || i % 9", ["'n4 '"]),
        ("uuid", "md5((i % 9)::text)::uuid", ["md5('4')::uuid"]),
        ("colour", "(enum_range(NULL::colour))[i % 3 + 1]", ["'red'"]),
        ("date", "date '2020-01-01' + i % 9", ["'2020-01-03'"]),
    ],
)
def test_any_type_with_a_hash(db, kind, tenant, values):
    db.execute("CREATE EXTENSION citext; CREATE TYPE colour AS ENUM ('red', 'green', 'blue')")
    create(db, 900, kind, tenant)
    for value in values:
        assert check_tenant(db, f"tenant = {value}") >= 100
        db.execute("SET enable_seqscan = off")
        [scan] = index_scans(db, f"SELECT FROM t WHERE {value} = tenant AND {NEAR} > 0.5")
        assert "@=" in scan["Index Cond"]


def test_two_leading_columns_and_a_join(db):
    create(db, 3000, tenant="i % 7")
    db.execute(
        """DROP INDEX characters, trigrams;
           CREATE INDEX characters ON t USING fuzzy (tenant, (id % 3), s);
           CREATE INDEX trigrams ON t USING fuzzy (tenant, (id % 3), s fuzzy_trigram_ops)"""
    )
    assert check_tenant(db, "tenant = 1 AND id % 3 = 2") == 143
    assert check_tenant(db, "tenant = 1") == 429
    assert check_tenant(db, "id % 3 = 2") == 1000
    assert check_cutoff(
        db,
        """SELECT p.n, t.id FROM (VALUES (1, 'jon li'), (2, 'ann lee'), (NULL, 'x')) AS p (n, s)
           JOIN t ON t.tenant = p.n AND t.id % 3 = 0 AND edit_distance(t.s, p.s) <= 2""",
    )


@pytest.mark.parametrize(
    ("columns", "fault"),
    [
        ("id", "must be of type text"),
        ("s, id", "must be of type text"),
        ("s fuzzy_trigram_ops, s fuzzy_trigram_ops", "cannot be searched by trigrams"),
        ("place, s", "has a hash"),
    ],
)
def test_other_columns_are_refused(db, columns, fault):
    db.execute("CREATE TABLE t (id int, place point, s text)")
    with pytest.raises(errors.FeatureNotSupported, match=fault):
        db.execute(f"CREATE INDEX ON t USING fuzzy ({columns})")


def test_row_security_names_the_tenant_and_hides_the_rest(db, connect):
    create(db, 5000, tenant="i % 10")
    role = f"clerk_{db.info.dbname}"
    db.execute(
        f"""INSERT INTO t VALUES (0, 3, repeat('x', 70000));
            CREATE ROLE {role}; GRANT SELECT ON t TO {role};
            ALTER TABLE t ENABLE ROW LEVEL SECURITY;
            CREATE POLICY own ON t USING (tenant = current_setting('app.tenant')::int);
            CREATE FUNCTION spy(tenant int) RETURNS boolean LANGUAGE plpgsql COST 0.001 AS
            'BEGIN ASSERT tenant = 4; RETURN true; END'"""
    )
    clerk = connect()
    clerk.execute(f"SET ROLE {role}; SET app.tenant = 4; SET work_mem = '64kB'")
    assert check_tenant(clerk, "spy(tenant)") == 500
    query = "SELECT id FROM t WHERE edit_distance(s, 'jon smith') <= 3 AND spy(tenant)"
    assert check_cutoff(clerk, query) > 0
    clerk.execute("SET enable_seqscan = off")
    assert "@=" in index_scans(clerk, query)[0]["Index Cond"]


@pytest.mark.parametrize("how", ["", "CONCURRENTLY"])
def test_build_by_workers(db, how):
    db.execute("CREATE TABLE t (id int, s text) WITH (parallel_workers = 2)")
    add_names(db, 1, 150_000)
    db.execute("UPDATE t SET s = upper(s) WHERE id % 10 = 0")
    create_indexes(db)
    db.execute(f"REINDEX TABLE {how} t")
    assert (stats(db)["rows"], stats(db)["segments"] > 1) == (150_000, True)
    db.execute("SELECT fuzzy_index_check('characters'), fuzzy_index_check('trigrams')")
    assert check_cutoff(db, f"SELECT id FROM t WHERE {NEAR} >= 0.6") > 0


def test_worker_that_fails_ends_the_build(db):
    db.execute("CREATE TABLE t (id int, s text) WITH (parallel_workers = 2)")
    add_names(db, 1, 50_000)
    with pytest.raises(errors.DivisionByZero):
        db.execute("CREATE INDEX ON t USING fuzzy ((s || 1 / (id % 9000)))")
    create_indexes(db)

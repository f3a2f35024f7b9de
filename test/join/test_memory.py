"""A join holds what it needs, and all joins together stay within one limit."""

import pytest

from test.cluster import Cluster
from test.engine.observe import MEGABYTE, scalar, wait_until
from test.join.compare import check, fuzzy_joins
from test.join.test_forms import best

# 30 MB
WIDE = """CREATE TABLE wide (id int, x text, pad text);
          ALTER TABLE wide ALTER pad SET STORAGE PLAIN;
          INSERT INTO wide
          SELECT i, md5(i::text), repeat('.', 6000) FROM generate_series(1, 5000) i;
          ANALYZE wide"""
# No two of its texts are close.
SELF_JOIN = """SELECT a.id, b.id, length(a.pad || b.pad)
               FROM wide AS a JOIN wide AS b ON jaro_winkler(a.x, b.x) >= (SELECT 0.95)"""
POOL = 128 * MEGABYTE
OWN = 8 * MEGABYTE  # What a hash join gets by default.


@pytest.fixture(scope="module")
def server(device):
    settings = {
        "pg_kernels.max_memory": f"{2 * POOL}B",
        "pg_kernels.device": device,
        "hash_mem_multiplier": 2,
    }
    with Cluster(settings) as cluster:
        with cluster.connect() as db:
            db.execute(WIDE)
        yield cluster


def memory_held(db):
    return scalar(db, "SELECT sum(total_bytes) FROM pg_backend_memory_contexts")


def megabytes_of_pool(server):
    """By the kernel's list of locks."""
    inode = (server.data_dir / "pg_stat_tmp/pg_kernels.lock").stat().st_ino
    with open("/proc/locks") as locks:
        ranges = [line.split()[-2:] for line in locks if f":{inode} " in line]
    return sum(int(last) - int(first) + 1 for first, last in ranges if int(first) >= 1024)


def hog(db):
    db.execute("BEGIN")
    for number in range(4):
        db.execute(f"DECLARE c{number} CURSOR FOR {SELF_JOIN}; MOVE 1 IN c{number}")


def test_wide_rows_stream_past_a_few_names(server):
    query = """SELECT sum(length(a.pad)) FROM wide AS a
               JOIN (VALUES (md5('1')), (md5('2'))) AS b (x) ON jaro_winkler(a.x, b.x) >= 0.95"""
    with server.connect() as db:
        [node] = check(db, query)
    assert node["Memory Usage"] * 1024 < OWN


def test_finished_join_holds_nothing(server):
    with server.connect() as db:
        db.execute(f"BEGIN; DECLARE pairs CURSOR FOR {SELF_JOIN}; MOVE 1 IN pairs")
        assert memory_held(db) > 30_000_000 and megabytes_of_pool(server) > 0
        db.execute("MOVE ALL IN pairs")
        assert memory_held(db) < 4 * MEGABYTE and megabytes_of_pool(server) == 0


def test_joins_share_one_limit_and_spill_past_it(server):
    with server.connect() as first, server.connect() as second:
        [alone] = fuzzy_joins(second, SELF_JOIN, "ANALYZE, BUFFERS")
        assert alone["Temp Written Blocks"] == 0
        hog(first)
        assert megabytes_of_pool(server) * MEGABYTE == POOL

        [crowded] = fuzzy_joins(second, SELF_JOIN, "ANALYZE, BUFFERS")
        assert crowded["Memory Usage"] * 1024 <= OWN * crowded["Actual Loops"]
        assert crowded["Temp Written Blocks"] > 0
        expected = [(i, i, 12000) for i in range(1, 5001)]
        assert sorted(second.execute(SELF_JOIN)) == expected
        assert first.execute("FETCH ALL c3").rowcount == 4999


@pytest.mark.parametrize(
    "end", ["ROLLBACK", "SELECT 1 / 0", "SELECT pg_terminate_backend(pg_backend_pid())"]
)
def test_share_comes_back_however_the_query_ends(server, end):
    with server.connect() as db:
        hog(db)
        db.pgconn.exec_(end.encode())
        wait_until(lambda: megabytes_of_pool(server) == 0, "the pool is free")


@pytest.mark.parametrize(
    "order",
    [
        "a.x <~> b.x, b.id LIMIT 1",
        "a.x <~> b.x, abs(a.id - b.id), b.id LIMIT 2",
        "a.x <~> b.x, b.id - a.id DESC LIMIT 5",
        "a.x <~> b.x, b.id / 2 FETCH FIRST 1 ROW WITH TIES",
    ],
)
def test_ties_take_no_room(db, order):
    db.execute(
        """CREATE TEMP TABLE a AS
           SELECT id, CASE WHEN id % 2 = 0 THEN 'UNKNOWN' ELSE md5(id::text) END AS x
           FROM generate_series(1, 900) AS id;
           CREATE TEMP TABLE b AS TABLE a; ANALYZE a, b;
           SET enable_nestloop = off; SET pg_kernels.join_mem = '4MB';
           SET temp_file_limit = '2MB'"""
    )
    check(db, best(order))

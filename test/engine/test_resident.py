"""Resident arrays never give a stale answer, and give way to calls."""

import threading
from typing import NamedTuple

import psycopg
import pytest

from test.cluster import Cluster
from test.engine.observe import (
    MEGABYTE,
    activity,
    backend,
    collect_warnings,
    engine,
    engines,
    failure,
    frozen,
    reload,
    scalar,
    wait_for_state,
    wait_until,
)

SIZE = 12_000


def arrays(version, size=SIZE):
    """Versions differ in every answer, but not in any array's size."""
    return f"""SELECT array_agg(i + {version} * 1000000) AS ids,
                      array_agg(hashint4(i + {version} * 1000000)) AS scores,
                      array_agg((i + {version}) % 10) AS groups,
                      array_agg(left(md5((i + {version} * 1000000)::text), 8)) AS texts
               FROM generate_series(1, {size}) AS i"""


def create(db, table="t", version=1, kind="", size=SIZE):
    db.execute(f"CREATE {kind} TABLE {table} (ids int[], scores int[], groups int[], texts text[])")
    for column in ("ids", "scores", "groups", "texts"):
        db.execute(f"ALTER TABLE {table} ALTER {column} SET STORAGE EXTERNAL")
    db.execute(f"INSERT INTO {table} {arrays(version, size)}")


def replace(db, version, columns="ids, scores, groups, texts"):
    db.execute(f"UPDATE t SET ({columns}) = (SELECT {columns} FROM ({arrays(version)}) AS new)")


class Call(NamedTuple):
    query: str
    reference: str  # The same rows without an array function.

    def rows(self, db, table="t"):
        return db.execute(self.query.format(table)).fetchall()

    def verify(self, db, table="t"):
        """Often enough to make the arrays resident and use them. Returns the rows."""
        expected = db.execute(self.reference.format(table)).fetchall()
        assert expected
        for _ in range(3):
            assert self.rows(db, table) == expected
        assert was_resident(db)
        return expected


TOP_K = Call(
    "SELECT object_id, score FROM {}, group_top_k(scores, groups, ids, 3, '{{4}}')",
    """SELECT id, score FROM {}, unnest(ids, scores, groups) AS e (id, score, g)
       WHERE g = 4 ORDER BY score DESC LIMIT 3""",
)
BEST = Call(
    "SELECT right_id, score FROM {}, jaro_winkler_best(ARRAY[1], '{{abc123}}', ids, texts, 3)",
    """SELECT id, jaro_winkler('abc123', text) FROM {}, unnest(ids, texts) AS e (id, text)
       ORDER BY 2 DESC, id LIMIT 3""",
)


def was_resident(db):
    return "were resident" in scalar(db, "SELECT reason FROM pg_kernels_last_call()")


def residents(db, column="relation::text"):
    query = f"SELECT {column} FROM pg_kernels_resident WHERE device = 'cpu' ORDER BY last_used"
    return [value for (value,) in db.execute(query)]


@pytest.fixture(params=[TOP_K, BEST], ids=["top_k", "best"])
def call(request):
    return request.param


@pytest.fixture(scope="module")
def loaded_server():
    settings = {"pg_kernels.device": "cpu", "autovacuum": "off", "statement_timeout": "60s"}
    with Cluster(settings) as server:
        with server.connect() as db:
            db.execute("CREATE ROLE alice LOGIN")
        server.stop()
        yield server


@pytest.fixture
def db(connect):
    """With the table t, and no other."""
    connection = connect()
    connection.execute("DROP SCHEMA IF EXISTS data CASCADE; CREATE SCHEMA data")
    connection.execute("GRANT USAGE ON SCHEMA data TO PUBLIC")
    connection.execute("ALTER DATABASE postgres SET search_path = data, public")
    connection.execute("SET search_path = data, public")
    create(connection)
    return connection


def toast_blocks_read(db):
    """By this transaction so far."""
    query = (
        "SELECT pg_stat_get_xact_blocks_fetched(reltoastrelid) FROM pg_class WHERE relname = 't'"
    )
    return scalar(db, query)


def test_from_the_second_use_on_no_connection_reads_the_arrays(db, connect, call):
    expected = call.rows(db)
    assert residents(db) == []
    assert call.rows(connect()) == expected
    assert residents(db, "hits") == [0]
    third = connect()
    with third.transaction():
        assert call.rows(third) == expected
        assert toast_blocks_read(third) <= 3  # Each array's first chunk names it.
    [(relation, device, size, hits, age)] = db.execute(
        """SELECT relation::text, device, bytes, hits, extract(epoch FROM now() - last_used)
           FROM pg_kernels_resident"""
    )
    assert (relation, device, hits) == ("t", "cpu", 1)
    assert 8 * SIZE <= size < 4 * MEGABYTE
    assert 0 <= age < 60


def test_session_that_opts_out_neither_keeps_nor_uses_them(db, connect, call):
    other = connect()
    other.execute("SET pg_kernels.keep_resident = off")
    for _ in range(3):
        call.rows(other)
    assert residents(db) == []
    assert call.verify(db) == call.rows(other)
    assert not was_resident(other)
    assert residents(db, "hits") == [1]


def test_view_does_not_start_the_engine(server, db):
    assert residents(db) == []
    assert engines(server) == []


def test_update_of_any_array(db, call):
    answers = [call.verify(db)]
    changing = {TOP_K: ["ids", "scores", "groups"], BEST: ["ids", "texts"]}[call]
    for column in changing:
        replace(db, 2, column)
        answers.append(call.verify(db))
        assert answers[-1] not in answers[:-1]
    db.execute("UPDATE t SET scores[3] = 2147483647, groups[3] = 4, texts[3] = 'abc123'")
    assert call.verify(db) not in answers


def test_small_array_in_the_row_is_named_by_its_contents(db):
    db.execute("ALTER TABLE t ALTER groups SET STORAGE MAIN")
    for group in (4, 5):
        rest = f"array_fill({group}, ARRAY[{SIZE - 9}])"
        db.execute(f"UPDATE t SET groups = array_fill(4, ARRAY[9]) || {rest}")
        assert scalar(db, "SELECT pg_column_size(groups) FROM t") < 1000
        TOP_K.verify(db)


def test_each_snapshot_has_its_own_version(db, connect, call):
    reader = connect()
    reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ")
    old = call.verify(reader)
    with db.transaction():
        replace(db, 2)
        new = call.verify(db)
        with db.transaction(force_rollback=True):
            replace(db, 3)
            assert call.verify(db) not in (old, new)
        assert call.verify(db) == new != old
        assert call.verify(reader) == old
    assert call.verify(db) == new
    assert call.verify(reader) == old


def test_rollback_and_vacuum_leave_the_old_version_resident(db, call):
    old = call.verify(db)
    with db.transaction(force_rollback=True):
        replace(db, 2)
        assert call.verify(db) != old
    db.execute("VACUUM FREEZE t")
    assert call.rows(db) == old
    assert was_resident(db)


@pytest.mark.parametrize("kind", ["", "UNLOGGED", "TEMP"])
def test_truncate_and_rewrites(db, call, kind):
    db.execute("DROP TABLE t")
    create(db, kind=kind)
    answers = [call.verify(db)]
    for version, rewrite in enumerate(["VACUUM FULL t", "ALTER TABLE t ADD n serial"], 2):
        db.execute(f"TRUNCATE t; INSERT INTO t {arrays(version)}")
        answers.append(call.verify(db))
        assert answers[-1] not in answers[:-1]
        db.execute(rewrite)
        assert call.verify(db) == answers[-1]


@pytest.fixture
def rewind_ids(db):
    """Returns a function after which the next value always gets the same id.

    That is what happens by itself once four billion ids have been used.
    """
    db.execute(
        """CREATE FUNCTION set_next_id(oid) RETURNS void
           AS 'pg_kernels_probes', 'probe_set_next_id' LANGUAGE C"""
    )
    return lambda: db.execute("SELECT set_next_id(3000000000)")


def first_chunks(db):
    toast = scalar(db, "SELECT reltoastrelid::regclass::text FROM pg_class WHERE relname = 't'")
    query = f"""SELECT pg_relation_filenode(tableoid), chunk_id, ctid
                FROM {toast} WHERE chunk_seq = 0 ORDER BY chunk_id"""
    return db.execute(query).fetchall()


def test_id_that_is_used_again_in_the_same_place(db, call, rewind_ids):
    answers, places = [], []
    for version in (2, 3):
        db.execute("DELETE FROM t")
        db.execute("VACUUM t")
        rewind_ids()
        db.execute(f"INSERT INTO t {arrays(version)}")
        places.append(first_chunks(db))
        answers.append(call.verify(db))
    assert places[0] == places[1]
    assert answers[0] != answers[1]


def test_id_that_one_transaction_uses_again_in_the_same_place(db, call, rewind_ids):
    answers, places = [], []
    with db.transaction():
        db.execute("DROP TABLE t")
        create(db)
        for version in (2, 3):
            db.execute("TRUNCATE t")
            rewind_ids()
            db.execute(f"INSERT INTO t {arrays(version)}")
            places.append(first_chunks(db))
            answers.append(call.verify(db))
    assert places[0] == places[1]
    assert answers[0] != answers[1] == call.verify(db)


def test_copied_database(server, db, connect, call):
    db.execute("DROP DATABASE IF EXISTS copy")
    db.execute("DROP DATABASE IF EXISTS original")
    db.execute("CREATE DATABASE original")
    with server.connect("original") as original:
        create(original)
        old = call.verify(original)
    db.execute("CREATE DATABASE copy TEMPLATE original")
    original, copy = connect(dbname="original"), connect(dbname="copy")
    assert residents(copy) == []
    assert call.verify(copy) == old
    replace(copy, 2)
    replace(original, 3)
    assert old != call.verify(copy) != call.verify(original) != old
    assert residents(db) == []


def test_standby_follows_what_it_replays(server, db, call):
    with Cluster(standby_of=server) as standby, standby.connect() as reader:
        answers = [call.verify(reader)]
        for change in (f"TRUNCATE t; INSERT INTO t {arrays(2)}", "UPDATE t SET ids = scores[:]"):
            db.execute(change)
            written = scalar(db, "SELECT pg_current_wal_lsn()")
            replayed = f"SELECT pg_last_wal_replay_lsn() >= '{written}'"
            wait_until(lambda query=replayed: scalar(reader, query), "the standby has the change")
            expected = call.rows(db)
            assert [call.rows(reader) for _ in range(3)] == [expected] * 3
            assert was_resident(reader)
            assert expected not in answers
            answers.append(expected)


def test_view_shows_only_tables_that_the_role_may_read_in_full(db, connect):
    create(db, "mine", kind="TEMP")
    create(db, "other")
    for table in ("t", "mine"):
        TOP_K.verify(db, table)
    TOP_K.verify(db, "(SELECT t.scores, t.groups, other.ids FROM t, other) AS both_tables")
    assert residents(db) == ["t", "mine", "t"]
    assert residents(connect()) == ["t", "t"]

    alice = connect(user="alice")
    assert residents(alice) == []
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        TOP_K.rows(alice)
    db.execute("GRANT SELECT ON t TO alice")
    assert residents(alice) == ["t"]
    assert TOP_K.rows(alice) == TOP_K.rows(db)
    assert was_resident(alice)
    db.execute("ALTER TABLE t ENABLE ROW LEVEL SECURITY")
    assert residents(alice) == TOP_K.rows(alice) == []
    db.execute("DROP TABLE t")
    assert residents(db) == ["mine"]


def test_catalog_of_the_first_release(server, db, connect, call):
    db.execute("DROP DATABASE IF EXISTS old")
    db.execute("CREATE DATABASE old TEMPLATE template0")
    old = connect(dbname="old")
    old.execute("CREATE EXTENSION pg_kernels VERSION '0.1.0'")
    create(old)
    call.verify(old)


def test_killed_engine_has_lost_them(server, db, call):
    expected = call.verify(db)
    killed = engine(server)
    killed.kill()
    wait_until(lambda: killed not in engines(server), "the engine has ended")
    assert call.rows(db) == expected
    assert not was_resident(db)
    assert call.verify(db) == expected


def test_small_call_says_nothing_if_the_engine_cannot_start():
    with Cluster({"max_worker_processes": 0}) as server, server.connect() as db:
        warnings = collect_warnings(db)
        create(db, size=2000)
        expected = db.execute(TOP_K.reference.format("t")).fetchall()
        assert [TOP_K.rows(db) for _ in range(3)] == [expected] * 3
        assert warnings == []


def test_forced_onto_a_gpu_that_is_not_there(db, call, has_gpu):
    if has_gpu:
        pytest.skip("there is a usable GPU")
    call.verify(db)
    db.execute("SET pg_kernels.device = gpu")
    with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState, match="no usable GPU"):
        call.rows(db)


def drop_residents(server, db):
    reload(server, {"pg_kernels.max_memory": "1kB"})
    wait_until(lambda: residents(db) == [], "they are dropped")
    reload(server, {"pg_kernels.max_memory": "0"})
    limit = "SELECT detail FROM pg_kernels_devices() WHERE device = 'cpu'"
    wait_until(lambda: not scalar(db, limit).endswith(" 0 MB"), "the engine has the old limit")


@pytest.mark.parametrize("loss", ["evicted", "killed"])
def test_resident_is_lost_in_the_middle_of_a_look_up(server, db, connect, threads, loss):
    """The domain's check of the padding waits for a lock, when some rows have been written."""
    db.execute(
        """CREATE FUNCTION pass() RETURNS bool LANGUAGE sql
           AS 'SELECT pg_advisory_xact_lock_shared(1) IS NOT NULL';
           CREATE DOMAIN gated AS int CHECK (VALUE <> 0 OR pass());
           ALTER TABLE t ALTER ids TYPE gated[]"""
    )
    query = f"SELECT m.* FROM t, group_top_k(scores, groups, ids, {SIZE // 10 + 1}) AS m"
    db.execute("SET pg_kernels.keep_resident = off")
    expected = db.execute(query).fetchall()
    caller = connect()
    for _ in range(2):
        caller.execute(query)

    db.execute("SELECT pg_advisory_lock(1)")
    rows = threads.submit(lambda: caller.execute(query).fetchall())
    waiting = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
    wait_until(lambda: scalar(db, waiting), "the call waits")
    assert residents(db, "hits") == [1]
    if loss == "evicted":
        drop_residents(server, db)
    else:
        engine(server).kill()
    db.execute("SELECT pg_advisory_unlock(1)")
    assert rows.result() == expected
    assert not was_resident(caller)


MANY_PAIRS = """
    SELECT count(*), sum(right_id)
    FROM t, jaro_winkler_join(ids[:400], array_fill('a'::text, ARRAY[400]), ids, texts, 0)"""


@pytest.fixture
def long_search(db, connect, threads):
    """A search of a resident that has begun to return its pairs."""
    BEST.verify(db)
    caller = connect()
    totals = threads.submit(lambda: caller.execute(MANY_PAIRS).fetchall())
    wait_for_state(db, caller, "returning", totals)
    return caller, totals


def test_resident_is_evicted_in_the_middle_of_a_search(server, db, long_search):
    caller, totals = long_search
    with frozen(backend(caller)):
        reload(server, {"pg_kernels.max_memory": "1kB"})
        closed = "SELECT count(*) = 0 FROM pg_kernels_activity"
        wait_until(lambda: scalar(db, closed), "the engine has closed the search")
        drop_residents(server, db)
    ids = range(1_000_001, 1_000_001 + SIZE)
    assert totals.result() == [(400 * SIZE, 400 * sum(ids))]
    assert not was_resident(caller)


def test_engine_is_killed_in_the_middle_of_a_search(server, db, long_search):
    caller, totals = long_search
    engine(server).kill()
    assert failure(totals).sqlstate == "58000"
    BEST.verify(caller)


def test_cancelled_search_leaves_the_resident(db, long_search):
    caller, totals = long_search
    caller.cancel()
    assert failure(totals).sqlstate == "57014"
    assert BEST.rows(caller) == BEST.rows(db)
    assert was_resident(caller)


def test_call_that_is_cancelled_as_it_prepares_them_holds_up_nobody(db, connect, threads, call):
    create(db, "large", size=500_000)
    caller = connect()
    expected = call.rows(caller, "large")
    rows = threads.submit(call.rows, caller, "large")
    wait_for_state(db, caller, "running", rows)
    caller.cancel()
    assert failure(rows).sqlstate == "57014"
    wait_until(lambda: not activity(db), "the engine has dropped the call")
    assert [call.rows(db, "large") for _ in range(2)] == [expected] * 2
    assert was_resident(db)


def test_they_give_way_to_a_call(server, db):
    reload(server, {"pg_kernels.max_memory": "16MB"})
    create(db, "large", size=100_000)
    TOP_K.verify(db, "large")
    [kept] = residents(db, "bytes")
    distinct = """SELECT count(*)
                  FROM (SELECT array_agg(i) AS a FROM generate_series(1, %s) AS i) AS numbers,
                       group_top_k(a, a, a, 1)"""
    for count in range(150_000, 300_000, kept // 150):
        assert scalar(db, distinct, count) == count
        if residents(db) == []:
            break
    assert residents(db) == []


def test_arrays_too_large_to_keep_are_read_each_time(server, db):
    reload(server, {"pg_kernels.max_memory": "7MB"})
    create(db, "large", size=100_000)
    expected = db.execute(TOP_K.reference.format("large")).fetchall()
    assert [TOP_K.rows(db, "large") for _ in range(3)] == [expected] * 3
    assert residents(db) == []


def test_readers_writers_and_evictions_at_once(server, db, connect, threads):
    reload(server, {"pg_kernels.max_memory": "12MB"})
    expected = {}
    for version in (3, 2, 1):
        replace(db, version)
        expected[version] = {
            c: db.execute(c.reference.format("t")).fetchall() for c in (TOP_K, BEST)
        }
    done = threading.Event()

    def read(reader):
        served = 0
        while not done.is_set():
            reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ")
            version = scalar(reader, "SELECT ids[1] / 1000000 FROM t")
            for call in (TOP_K, BEST):
                assert call.rows(reader) == expected[version][call]
                served += was_resident(reader)
            reader.execute("COMMIT")
        return served

    readers = [threads.submit(read, connect()) for _ in range(3)]
    try:
        for turn in range(30):
            replace(db, turn % 3 + 1)
            db.execute("VACUUM t")
            assert sum(residents(db, "bytes")) <= 9 * MEGABYTE
    finally:
        done.set()
    assert sum(reader.result() for reader in readers) > 0


def devices(db):
    return [name for (name,) in db.execute("SELECT device FROM pg_kernels_resident ORDER BY 1")]


@pytest.mark.gpu
def test_targets_go_to_the_gpu_once_a_call_may_use_it(server, db, connect):
    expected = BEST.verify(db)
    assert devices(db) == ["cpu"]
    on_gpu = connect("gpu")
    assert BEST.verify(on_gpu) == expected
    assert scalar(on_gpu, "SELECT device FROM pg_kernels_last_call()") == "gpu"
    assert devices(db) == ["cpu", "gpu"]
    assert BEST.rows(db) == expected
    assert was_resident(db)

    reload(server, {"pg_kernels.max_gpu_memory": "1kB"})
    wait_until(lambda: devices(db) == [], "they leave the GPU")
    assert BEST.verify(connect("auto")) == expected
    assert devices(db) == ["cpu"]


@pytest.mark.gpu
def test_groups_are_ranked_on_the_gpu_and_kept_on_the_host(db, connect):
    on_gpu = connect("gpu")
    for _ in range(2):
        TOP_K.rows(on_gpu)
        assert scalar(on_gpu, "SELECT device FROM pg_kernels_last_call()") == "gpu"
    TOP_K.verify(on_gpu)
    assert devices(db) == ["cpu"]

"""Crashes, standbys and dumps."""

import pytest

from test.cluster import Cluster
from test.engine.observe import scalar
from test.index.compare import add_names, check_indexes, create_names, index_scans, only, rows_by
from test.index.servers import catch_up, own_server

HAZEL = "SELECT id FROM t WHERE s <#> 'hazel' <= 1"
NEAR = "SELECT id FROM t ORDER BY s <~> 'john smith'"


def crash(server):
    server.stop("immediate")
    server.start()


def test_unlogged_table_is_empty_after_a_crash():
    with own_server() as server:
        with server.connect() as db:
            create_names(db, 1000, 1000, "UNLOGGED")
            db.execute("INSERT INTO t VALUES (0, 'hazel')")
        crash(server)
        with server.connect() as db:
            assert rows_by(db, "indexscan", HAZEL) == []
            db.execute("INSERT INTO t VALUES (1, 'hazel')")
            assert rows_by(db, "indexscan", HAZEL) == [(1,)]
            check_indexes(db)


@pytest.mark.parametrize("wal_level", ["minimal", "replica"])
def test_committed_rows_survive_a_crash(wal_level):
    with own_server(wal_level=wal_level, max_wal_senders=0, wal_skip_threshold=0) as server:
        with server.connect() as db:
            create_names(db, 3000, 3000)
            db.execute("DELETE FROM t WHERE id % 5 = 0")
            db.execute("VACUUM t")
            add_names(db, 7000, 7999)
        crash(server)
        with server.connect() as db:
            assert scalar(db, "SELECT count(*) FROM t") == 5800
            check_indexes(db)


def test_standby_session_sees_a_replayed_insert():
    with (
        own_server() as primary,
        Cluster(standby_of=primary) as standby,
        primary.connect() as db,
        standby.connect() as reader,
    ):
        create_names(db, 1000)
        catch_up(standby, primary)
        assert rows_by(reader, "indexscan", HAZEL) == []
        db.execute("INSERT INTO t VALUES (0, 'hazel')")
        catch_up(standby, primary)
        assert rows_by(reader, "indexscan", HAZEL) == [(0,)]
        check_indexes(reader)


def test_pages_reused_under_scans_on_a_standby():
    queries = [
        "SELECT s <#> 'john smith', id FROM t ORDER BY 1",
        "SELECT 0, id FROM t WHERE s <#> 'john smith' <= 9",
    ]
    with (
        own_server() as primary,
        Cluster(standby_of=primary) as standby,
        primary.connect() as db,
        standby.connect() as reader,
    ):
        create_names(db, 0, 5000)
        catch_up(standby, primary)
        expected = [rows_by(reader, "seqscan", query) for query in queries]
        found = [[] for _ in queries]
        with only(reader, "indexscan"), reader.transaction():
            for number, query in enumerate(queries):
                assert index_scans(reader, query)
                reader.execute(f"DECLARE c{number} CURSOR FOR {query}")
            for turn in range(1, 9):
                for number, rows in enumerate(found):
                    rows += reader.execute(f"FETCH {300 if turn < 8 else 'ALL'} c{number}")
                # No row dies, so nothing but the index can be in the standby's way.
                for first in range(5000 * turn + 1, 5000 * turn + 5000, 100):
                    add_names(db, first, first + 99)
                catch_up(standby, primary)
        for rows, wanted in zip(found, expected, strict=True):
            assert [row[0] for row in rows] == [row[0] for row in wanted]
            assert set(rows) == set(wanted) and len(rows) > 2500
        check_indexes(reader)


def test_dump_and_restore():
    with own_server() as server:
        with server.connect() as db:
            create_names(db, 500, 500)
        server.run("pg_dump", "--format=custom", "--file=dump")
        server.run("createdb", "--template=template0", "copy")
        server.run("pg_restore", "--exit-on-error", "--dbname=copy", "dump")
        with server.connect("copy") as copy:
            check_indexes(copy)

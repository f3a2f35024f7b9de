"""Crashes, standbys and dumps."""

import pytest
from psycopg import errors

from test.cluster import Cluster
from test.engine.observe import scalar, wait_until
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


@pytest.mark.parametrize("feedback", ["on", "off"])
def test_pages_reused_under_a_scan_on_a_standby(feedback):
    settings = {"hot_standby_feedback": feedback, "wal_receiver_status_interval": 1}
    with own_server() as primary, Cluster(settings, standby_of=primary) as standby:
        db, reader = primary.connect(), standby.connect()
        create_names(db, 0, 5000)
        catch_up(standby, primary)
        with only(reader, "indexscan"):
            assert index_scans(reader, NEAR)
            reader.execute(f"BEGIN; DECLARE c CURSOR FOR {NEAR}")
            found = reader.execute("FETCH 1 c").fetchall()
            if feedback == "on":
                heard = "SELECT count(backend_xmin) FROM pg_stat_replication"
                wait_until(lambda: scalar(db, heard), "the primary hears of the snapshot")
            # No row dies, so nothing but the index can be in the standby's way.
            for first in range(5001, 55000, 100):
                add_names(db, first, first + 99)
            catch_up(standby, primary)
            if feedback == "on":
                found += reader.execute("FETCH ALL c").fetchall()
                assert sorted(found) == [(i,) for i in range(1, 5001)]
            else:
                with pytest.raises(errors.SerializationFailure, match="conflict with recovery"):
                    reader.execute("FETCH ALL c")
            reader.execute("ROLLBACK")
        check_indexes(reader)
        db.close()
        reader.close()


def test_dump_and_restore():
    with own_server() as server:
        with server.connect() as db:
            create_names(db, 500, 500)
        server.run("pg_dump", "--format=custom", "--file=dump")
        server.run("createdb", "--template=template0", "copy")
        server.run("pg_restore", "--exit-on-error", "--dbname=copy", "dump")
        with server.connect("copy") as copy:
            check_indexes(copy)

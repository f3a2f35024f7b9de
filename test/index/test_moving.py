"""A table with fuzzy indexes moves by a dump, pg_upgrade or logical replication."""

from test.cluster import Cluster
from test.engine.observe import scalar, wait_until
from test.index.compare import add_names, check_indexes, create_indexes, create_names, stats
from test.index.servers import own_server

CONTENTS = "SELECT count(*) || ' ' || sum(hashtext(t::text)) FROM t"


def fill(db):
    """With rows in segments, in the pending list, and dead."""
    create_names(db, 3000, inserted=1500)
    db.execute("DELETE FROM t WHERE id % 9 = 0")
    db.execute("VACUUM t")
    add_names(db, 5001, 5010)
    return scalar(db, CONTENTS)


def test_dump_and_restore():
    with own_server() as server, server.connect() as db:
        contents = fill(db)
        server.run("pg_dump", "--format=custom", "--file=dump")
        server.run("createdb", "--template=template0", "restored")
        server.run("pg_restore", "--exit-on-error", "--jobs=2", "--dbname=restored", "dump")
        with server.connect("restored") as restored:
            assert scalar(restored, CONTENTS) == contents
            check_indexes(restored)


def test_pg_upgrade_keeps_the_pages():
    with own_server() as old, Cluster() as new:
        for database in ("postgres", "template1"):
            with new.connect(database) as db:
                db.execute("DROP EXTENSION pg_kernels")
        with old.connect() as db:
            contents, before = fill(db), stats(db)
        old.stop()
        new.stop()
        new.run(
            "pg_upgrade",
            *("--old-bindir", old.installation.bindir, "--old-datadir", old.data_dir),
            *("--new-datadir", new.data_dir, "--socketdir", new.socket_dir),
        )
        new.start()
        with new.connect() as db:
            assert (scalar(db, CONTENTS), stats(db)) == (contents, before)
            add_names(db, 6001, 8000)
            db.execute("VACUUM t")
            check_indexes(db)


def test_logical_replication():
    with (
        own_server(wal_level="logical") as publisher,
        own_server() as subscriber,
        publisher.connect() as source,
        subscriber.connect() as copy,
    ):
        fill(source)
        # Without a key, the subscriber looks for an index that can find each changed row.
        source.execute("ALTER TABLE t REPLICA IDENTITY FULL; CREATE PUBLICATION names FOR TABLE t")
        copy.execute("CREATE TABLE t (id int, s text)")
        create_indexes(copy)
        copy.execute(
            f"CREATE SUBSCRIPTION names CONNECTION $${publisher.conninfo()}$$ PUBLICATION names"
        )
        for change in (
            "INSERT INTO t SELECT i, name_of(i) FROM generate_series(6001, 7000) AS i",
            "UPDATE t SET s = name_of(-id) WHERE id % 50 = 1; DELETE FROM t WHERE id % 50 = 2",
        ):
            source.execute(change)
            wait_until(
                lambda: scalar(copy, CONTENTS) == scalar(source, CONTENTS), "the copy is equal"
            )
        check_indexes(copy)

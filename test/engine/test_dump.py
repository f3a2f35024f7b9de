"""Views and expression indexes that use the functions survive pg_dump and pg_restore."""

from test.cluster import Cluster
from test.stored_objects import SCHEMA, contents


def test_dump_and_restore():
    with Cluster() as server, server.connect() as original:
        original.execute(SCHEMA)
        server.run("pg_dump", "--format=custom", "--file=dump")
        server.run("createdb", "--template=template0", "restored")
        server.run("pg_restore", "--exit-on-error", "--jobs=2", "--dbname=restored", "dump")
        with server.connect("restored") as restored:
            assert contents(restored) == contents(original)

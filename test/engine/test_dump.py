"""Views and expression indexes that use the functions survive pg_dump and pg_restore."""

from test.cluster import Cluster
from test.stored_objects import RELEASES, SCHEMAS, contents


def test_dump_and_restore():
    version = RELEASES[-1]
    with Cluster() as server, server.connect() as original:
        original.execute(SCHEMAS[version])
        server.run("pg_dump", "--format=custom", "--file=dump")
        server.run("createdb", "--template=template0", "restored")
        server.run("pg_restore", "--exit-on-error", "--jobs=2", "--dbname=restored", "dump")
        with server.connect("restored") as restored:
            assert contents(restored, version) == contents(original, version)

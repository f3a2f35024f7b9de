"""For scripts/check-packages: a database of 0.2.0 is updated, and runs the README's examples."""

from test.cluster import Cluster
from test.examples import DATABASE, ROOT, check_sql, read_examples
from test.stored_objects import RELEASES, SCHEMAS, contents


def main() -> None:
    version = RELEASES[-1]
    with Cluster() as server:
        server.run("createdb", "--template=template0", DATABASE)
        with server.connect(DATABASE) as db:
            db.execute(f"CREATE EXTENSION pg_kernels VERSION '{version}'")
            db.execute(SCHEMAS[version])
            before = contents(db, version)
            db.execute("ALTER EXTENSION pg_kernels UPDATE")
            assert contents(db, version) == before
        check_sql(server, read_examples(ROOT / "README.md", "sql"))


if __name__ == "__main__":
    main()

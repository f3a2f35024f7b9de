"""For scripts/check-packages: a database of 0.1.0 is updated, and runs the README's examples."""

from test.cluster import Cluster
from test.examples import DATABASE, ROOT, check_sql, read_examples
from test.stored_objects import SCHEMA, contents


def main() -> None:
    with Cluster() as server:
        server.run("createdb", "--template=template0", DATABASE)
        with server.connect(DATABASE) as db:
            db.execute("CREATE EXTENSION pg_kernels VERSION '0.1.0'")
            db.execute(SCHEMA)
            before = contents(db)
            db.execute("ALTER EXTENSION pg_kernels UPDATE")
            assert contents(db) == before
        check_sql(server, read_examples(ROOT / "README.md", "sql"))


if __name__ == "__main__":
    main()

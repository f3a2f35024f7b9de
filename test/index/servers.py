"""Servers that tests may crash, and their standbys."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from test.cluster import Cluster
from test.engine.observe import scalar, wait_until
from test.index.compare import NAME_OF


@contextmanager
def own_server(**settings: object) -> Iterator[Cluster]:
    with Cluster({"autovacuum": "off", **settings}) as server:
        with server.connect() as db:
            db.execute(NAME_OF)
        yield server


def catch_up(standby: Cluster, primary: Cluster) -> None:
    with primary.connect() as source, standby.connect() as copy:
        # A commit flushes all that was logged before it.
        source.execute("SELECT pg_logical_emit_message(true, 'test', '')")
        end = scalar(source, "SELECT pg_current_wal_flush_lsn()")
        wait_until(lambda: scalar(copy, "SELECT pg_last_wal_replay_lsn() >= %s", end), "replay")


def file_of(server: Cluster, relation: str) -> Path:
    with server.connect() as db:
        return server.data_dir / str(scalar(db, "SELECT pg_relation_filepath(%s)", relation))

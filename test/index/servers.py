"""Servers that tests may crash, and their standbys."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg

from test.cluster import Cluster
from test.engine.observe import Connection, scalar, wait_until
from test.index.compare import NAME_OF


@contextmanager
def own_server(**settings: object) -> Iterator[Cluster]:
    with Cluster({"autovacuum": "off", **settings}) as server:
        with server.connect() as db:
            db.execute(NAME_OF)
        yield server


def has_replayed(standby: Cluster, end: object) -> bool:
    # Replay may end any session that has a snapshot, even this one.
    with suppress(psycopg.OperationalError), standby.connect() as db:
        return bool(scalar(db, "SELECT pg_last_wal_replay_lsn() >= %s", end))
    return False


def catch_up(standby: Cluster, primary: Cluster) -> None:
    with primary.connect() as source:
        # A commit flushes all that was logged before it.
        source.execute("SELECT pg_logical_emit_message(true, 'test', '')")
        end = scalar(source, "SELECT pg_current_wal_flush_lsn()")
    wait_until(lambda: has_replayed(standby, end), "replay")


def set_ctype(db: Connection, ctype: str) -> None:
    """For later connections, as if the C library had been changed."""
    db.execute(f"UPDATE pg_database SET datctype = '{ctype}' WHERE datname = current_database()")


def file_of(server: Cluster, relation: str) -> Path:
    with server.connect() as db:
        return server.data_dir / str(scalar(db, "SELECT pg_relation_filepath(%s)", relation))

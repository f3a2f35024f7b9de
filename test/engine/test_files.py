"""The engine's files upset no tool of PostgreSQL's, and their loss or their disk upsets no call."""

import shutil
import socket

import pytest

from test.cluster import Cluster
from test.engine.calls import LARGE, SHORT
from test.engine.observe import (
    SOCKET_NAME,
    backend,
    collect_warnings,
    engine,
    failure,
    has_ended,
    has_shared_buffer,
    scalar,
    wait_until,
)
from test.shims import compile_library


def our_files(folder):
    return sorted(str(file.relative_to(folder)) for file in folder.rglob("*pg_kernels*"))


def leave_every_file(server):
    """Has an engine die and another start, so that there is an obituary beside the socket."""
    with server.connect() as db:
        assert scalar(db, LARGE) == [7]
        first = engine(server)
        first.kill()
        wait_until(lambda: not first.is_running(), "the engine is reaped")
        assert scalar(db, LARGE) == [7]
    assert len(our_files(server.data_dir)) == 3


@pytest.mark.parametrize("source", ["server", "pgdata"])
def test_pg_rewind(source):
    with Cluster({"wal_keep_size": "128MB"}) as old, Cluster(standby_of=old) as new:
        leave_every_file(old)
        leave_every_file(new)
        for server, query in ((new, "SELECT pg_promote()"), (old, "CREATE TABLE lost ()")):
            with server.connect() as db:
                db.execute(query)
        with new.connect() as db:
            db.execute("CREATE TABLE kept AS SELECT 42")
            db.execute("CHECKPOINT")
        old.stop("immediate" if source == "server" else "fast")
        if source == "pgdata":
            new.stop()
        origin = new.conninfo() if source == "server" else new.data_dir
        old.run("pg_rewind", "--no-sync", "-D", old.data_dir, f"--source-{source}={origin}")

        if source == "pgdata":
            new.start()
        (old.data_dir / "postgresql.auto.conf").write_text("")
        (old.data_dir / "standby.signal").touch()
        old.configure(
            {"unix_socket_directories": old.socket_dir, "primary_conninfo": new.conninfo()}
        )
        old.start()
        with old.connect() as db:
            wait_until(lambda: scalar(db, "SELECT to_regclass('kept')"), "it has caught up")
            assert scalar(db, "SELECT to_regclass('lost')") is None
            assert scalar(db, LARGE) == [7]
            assert has_shared_buffer(backend(db))


def test_pg_basebackup_and_pg_verifybackup():
    with Cluster() as server:
        leave_every_file(server)
        server.run("pg_basebackup", "-D", "backup", "-c", "fast", "--no-sync")
        assert "successfully verified" in server.run("pg_verifybackup", "backup").stdout
        assert our_files(server.root / "backup") == []
        assert "skipping special file" not in server.log_text()


def test_pg_checksums_and_pg_upgrade():
    with Cluster() as old, Cluster() as new:
        leave_every_file(old)
        with old.connect() as db:
            db.execute("CREATE VIEW large AS " + LARGE)
        old.stop()
        new.stop()
        with socket.socket(socket.AF_UNIX) as left_by_a_crash:
            left_by_a_crash.bind(str(old.data_dir / SOCKET_NAME))
        assert "Bad checksums:  0" in old.run("pg_checksums", "--check", old.data_dir).stdout

        shutil.rmtree(new.data_dir)
        new.initialize()
        bindir = old.installation.bindir
        new.run("pg_upgrade", "-b", bindir, "-d", old.data_dir, "-D", new.data_dir)
        new.start()
        with new.connect() as db:
            assert scalar(db, "TABLE large") == [7]
            assert has_shared_buffer(backend(db))


@pytest.mark.parametrize("pattern", ["pg_kernels.sock", "pg_kernels.*"])
def test_deleted_files_cost_no_call(server, db, connect, start, pattern):
    SHORT.verify(db)
    caller, call = start()
    old = engine(server)
    for file in (server.data_dir / "pg_stat_tmp").glob(pattern):
        file.unlink()

    newcomer = connect()
    warnings = collect_warnings(newcomer)
    SHORT.verify(newcomer)
    assert has_shared_buffer(backend(newcomer))
    assert warnings == []
    assert not call.done()

    caller.cancel()
    assert failure(call).sqlstate == "57014"
    wait_until(lambda: has_ended(old), "the old engine has retired")
    assert (server.data_dir / SOCKET_NAME).is_socket()
    SHORT.verify(db)


# As on NFS, an exclusive lock takes a file that is open for writing, and a lock manager.
NFS = """
    #define _GNU_SOURCE
    #include <dlfcn.h>
    #include <errno.h>
    #include <stdlib.h>
    #define fcntl declared_with_dots
    #include <fcntl.h>
    #undef fcntl

    int fcntl(int file, int command, void *argument) {
        int (*real)(int, int, ...) = dlsym(RTLD_NEXT, "fcntl");
        if (command != F_OFD_SETLK) return real(file, command, argument);
        if (getenv("NO_LOCK_MANAGER")) return errno = ENOLCK, -1;
        if ((real(file, F_GETFL) & O_ACCMODE) == O_RDONLY) return errno = EBADF, -1;
        return real(file, command, argument);
    }
"""


@pytest.mark.parametrize("lock_manager", [True, False])
def test_data_directory_on_nfs(lock_manager):
    with Cluster() as server:
        server.stop()
        shim = server.root / "nfs.so"
        compile_library(NFS, shim)
        server.env = {"LD_PRELOAD": str(shim)} | ({} if lock_manager else {"NO_LOCK_MANAGER": "1"})
        server.start()
        with server.connect() as db:
            warnings = collect_warnings(db)
            assert scalar(db, LARGE) == [7]
            assert has_shared_buffer(backend(db)) == lock_manager
            assert ["No locks available" in w for w in warnings] == [True] * (not lock_manager)

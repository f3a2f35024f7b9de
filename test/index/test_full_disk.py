"""VACUUM finishes when the index cannot grow, and gives back what a merge has taken."""

import os
import subprocess
from contextlib import contextmanager

import pytest
from psycopg import errors

from test.engine.observe import scalar
from test.index.compare import add_names, check_cutoff, check_order, stats
from test.index.servers import own_server
from test.shims import compile_library

# A quota, which statvfs does not show: no file in the folder may grow past the size of its `limit`.
QUOTA = r"""
    #define _GNU_SOURCE
    #include <dlfcn.h>
    #include <errno.h>
    #include <stdio.h>
    #include <string.h>
    #include <sys/stat.h>
    #include <sys/uio.h>
    #include <unistd.h>

    static int is_refused(int file, off_t offset) {
        char link[64], path[4096] = {0};
        struct stat own, limit;
        sprintf(link, "/proc/self/fd/%d", file);
        int is_limited = stat(FOLDER "/limit", &limit) == 0 && offset >= limit.st_size &&
                         readlink(link, path, sizeof path - 1) > 0 && strstr(path, FOLDER);
        return is_limited && fstat(file, &own) == 0 && offset >= own.st_size && (errno = EDQUOT);
    }

    ssize_t pwrite(int file, const void* bytes, size_t size, off_t offset) {
        typeof(pwrite)* real = dlsym(RTLD_NEXT, "pwrite");
        return is_refused(file, offset) ? -1 : real(file, bytes, size, offset);
    }

    ssize_t pwritev(int file, const struct iovec* parts, int count, off_t offset) {
        typeof(pwritev)* real = dlsym(RTLD_NEXT, "pwritev");
        return is_refused(file, offset) ? -1 : real(file, parts, count, offset);
    }
"""
SIZE = "SELECT pg_relation_size('characters')"


def make_folder(server):
    folder, owner = server.root / "small", server.root.stat()
    folder.mkdir(mode=0o700)
    os.chown(folder, owner.st_uid, owner.st_gid)
    return folder


def fill(db, folder):
    """With rows in a segment and in the pending list, and two B-trees for a parallel VACUUM."""
    db.execute(f"CREATE TABLESPACE small LOCATION '{folder}'")
    db.execute("CREATE TABLE t (id int, s text)")
    add_names(db, 1, 30000)
    db.execute("CREATE INDEX ON t (id); CREATE INDEX ON t (s, id)")
    db.execute("CREATE INDEX characters ON t USING fuzzy (s) TABLESPACE small")
    add_names(db, 30001, 30300)
    db.execute("DELETE FROM t WHERE id % 5 < 2")


def check_vacuum(db):
    frozen = "SELECT relfrozenxid::text::int FROM pg_class WHERE relname = 't'"
    before = scalar(db, frozen)
    db.execute("SELECT txid_current()")
    db.execute("VACUUM (FREEZE, INDEX_CLEANUP ON) t")
    assert scalar(db, frozen) > before
    assert stats(db)["rows"] == scalar(db, "SELECT count(*) FROM t")


def check_rows(db):
    db.execute("SELECT fuzzy_index_check('characters')")
    check_order(db, "s <~> 'john smith'")
    assert check_cutoff(db, "SELECT id FROM t WHERE s <#> 'john smith' <= 2") > 100


@pytest.mark.parametrize("spare_pages", [0, 20])
def test_quota(spare_pages):
    with own_server() as server:
        folder, shim = make_folder(server), server.root / "quota.so"
        compile_library(f'#define FOLDER "{folder}"\n{QUOTA}', shim)
        first = server.installation.server_env(server.root).get("LD_PRELOAD", "")
        server.stop()
        server.env = {"LD_PRELOAD": f"{first} {shim}"}
        server.start()
        with server.connect() as db:
            fill(db, folder)
            size = scalar(db, SIZE)
            # With no page to spare, the free space map cannot be made either.
            (folder / "limit").write_bytes(bytes(size + 8192 * spare_pages if spare_pages else 0))
            for _ in range(2):
                check_vacuum(db)
                assert scalar(db, SIZE) <= size + (4 * 8192 if spare_pages else 0)
            assert stats(db)["dead_rows"] >= 12000 and "has no room" in server.log_text()

            # The dead rows' places are taken again, for as long as the pending list can grow.
            with pytest.raises(errors.Error, match="could not extend"):
                for first in range(40000, 80000, 10):
                    add_names(db, first, first + 9)
            check_rows(db)
            check_vacuum(db)

            (folder / "limit").unlink()
            check_vacuum(db)
            assert (stats(db)["dead_rows"], stats(db)["segments"]) == (0, 1)
            check_rows(db)


@contextmanager
def small_disk(folder, size):
    owner = folder.stat()
    options = f"size={size},mode=700,uid={owner.st_uid},gid={owner.st_gid}"
    if subprocess.run(["mount", "-t", "tmpfs", "-o", options, "none", folder]).returncode != 0:
        pytest.skip("this user cannot mount a file system")
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def test_merge_that_would_fill_the_disk_is_not_begun():
    with own_server() as server:
        folder = make_folder(server)
        with small_disk(folder, "900k"), server.connect() as db:
            fill(db, folder)
            size = scalar(db, SIZE)
            assert 0.65 < size / (900 << 10) < 0.85
            check_vacuum(db)
            assert stats(db)["dead_rows"] >= 12000 and scalar(db, SIZE) <= size + 4 * 8192
            assert "has no room" not in server.log_text()
            check_rows(db)

            db.execute("DELETE FROM t")
            check_vacuum(db)
            assert scalar(db, SIZE) == 8192
            add_names(db, 1, 10000)
            check_rows(db)
            server.stop()

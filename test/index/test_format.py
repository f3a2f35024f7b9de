"""Indexes that earlier releases wrote, damaged ones, and the functions that inspect them."""

import lzma
import os
import random
import shutil
import struct
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from psycopg import errors

from test.index.compare import (
    CLASSES,
    add_names,
    check_cutoff,
    check_indexes,
    check_order,
    create_names,
    index_scans,
    only,
    rows_by,
    stats,
)
from test.index.servers import file_of, own_server, set_ctype

BLOCK = 8192
# In a page: where PostgreSQL's header ends, and where the index's own does.
OWN_HEADER, CONTENT = 24, 64

CHECK = "SELECT fuzzy_index_check('characters')"
NEAR = "SELECT id FROM t ORDER BY s <~> 'john smith'"


@contextmanager
def server_with(version):
    """One whose indexes are the files that were kept of that version."""
    folder = Path(__file__).parent / f"version_{version}"
    # The rows' places depend on how their texts were compressed.
    with own_server(default_toast_compression="pglz") as server:
        with server.connect() as db:
            for statement in (folder / "history.sql").read_text().split(";\n"):
                db.execute(statement)
        files = {kept: file_of(server, kept.name.split(".")[0]) for kept in folder.glob("*.index*")}
        server.stop()
        for kept, file in files.items():
            content = kept.read_bytes()
            file.write_bytes(lzma.decompress(content) if kept.suffix == ".xz" else content)
        server.start()
        yield server


@pytest.mark.parametrize("version", [1, 2, 3])
def test_every_version_is_read_and_written(version):
    with server_with(version) as server, server.connect() as db:
        for name in CLASSES:
            assert list(stats(db, name).values()) == [version, 2, 640, 10, 10]
        db.execute("DELETE FROM t WHERE id = 1")
        db.execute("VACUUM t")
        assert [stats(db, name)["version"] for name in CLASSES] == [version] * len(CLASSES)
        for operator in ("<~>", "<%>"):
            check_order(db, f"s {operator} 'ab 語c'")
        check_indexes(db, "longer than a page " * 20)
        add_names(db, 1000, 3000)
        db.execute("VACUUM t")
        check_indexes(db)


def test_tenants_of_version_3_are_found():
    with server_with(3) as server, server.connect() as db:
        for operator in ("<~>", "<%>"):
            assert check_order(db, f"s {operator} 'ab'", "", "FROM t WHERE tenant = 3") > 100


def test_shelf_of_version_2_is_read_and_written():
    with server_with(2) as server, server.connect() as db:
        assert stats(db, "shelved")["segments"] > 64
        for _ in range(2):
            db.execute("SELECT fuzzy_index_check('shelved')")
            db.execute("DELETE FROM u WHERE id % 2 = 0")
            db.execute("VACUUM u")
        assert stats(db, "shelved")["segments"] == 1


@pytest.mark.parametrize("is_checked_before", [False, True])
def test_check_tells_version_1_about_its_letters(is_checked_before):
    query = "SELECT id FROM t WHERE id > 1 AND s <%> 'ab 語c' < 0.9 ORDER BY id"
    with server_with(1) as server:
        with server.connect() as db:
            if is_checked_before:
                db.execute("SELECT fuzzy_index_check('trigrams')")
            set_ctype(db, "C")
        with server.connect() as db:
            if not is_checked_before:
                with pytest.raises(errors.IndexCorrupted, match="has another text"):
                    db.execute("SELECT fuzzy_index_check('trigrams')")
            with only(db, "indexscan"):
                assert not index_scans(db, query)
            db.execute("REINDEX TABLE t")
            assert check_cutoff(db, query) > 0


@pytest.fixture(scope="module")
def damaged():
    """Gives a connection to a server whose index `characters` has been changed on disk."""
    with own_server(ignore_checksum_failure="on", client_min_messages="error") as server:
        with server.connect() as db:
            create_names(db, 2000, 100)
            db.execute("DELETE FROM t WHERE id % 10 = 0")
        file = file_of(server, "characters")
        server.stop()
        saved = server.root / "saved"
        subprocess.run(["cp", "--archive", server.data_dir, saved], check=True)
        connections = []

        def connect(change):
            while connections:
                connections.pop().close()
            server.stop()
            shutil.rmtree(server.data_dir)
            subprocess.run(["cp", "--archive", saved, server.data_dir], check=True)
            content = bytearray(file.read_bytes())
            change(content)
            file.write_bytes(content)
            server.start()
            connections.append(server.connect())
            return connections[-1]

        yield connect
        assert "terminated by signal" not in server.log_text()


def put(offset, new):
    return lambda content: content.__setitem__(slice(offset, offset + len(new)), new)


def replace(old, new):
    return lambda content: put(content.index(old), new)(content)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (put(CONTENT, struct.pack("<I", 4)), "version 4, and this release reads up to version 3"),
        (put(CONTENT, struct.pack("<I", 3)), "built for other columns"),
        (put(0, bytes(BLOCK)), "Block 0 has a damaged header"),
        (put(CONTENT + 4, struct.pack("<I", 2)), "another operator class"),
        (put(CONTENT + 64, struct.pack("<Q", 1000)), "too many segments"),
        (put(CONTENT + 84, struct.pack("<I", 1)), "impossible shelf"),
        (put(CONTENT + 100, struct.pack("<I", 33)), "impossible letters"),
        (put(CONTENT + 36, struct.pack("<I", 0xFFFFFFFF)), "past the end"),
        (put(CONTENT + 36, struct.pack("<I", 0)), "belongs to another part"),
    ],
    ids=["version", "tenants", "zeros", "class", "segments", "shelf", "letters", "end", "owner"],
)
def test_meta_page_that_cannot_be_read(damaged, change, cause):
    db = damaged(change)
    for statement in (CHECK, NEAR, "INSERT INTO t VALUES (0, 'oak')", "VACUUM t"):
        with pytest.raises(errors.IndexCorrupted, match=f"(?s)characters.*{cause}.*REINDEX"):
            db.execute("SET enable_seqscan = off")
            db.execute(statement)
    db.execute("REINDEX TABLE t")
    check_indexes(db)


def test_check_notices_a_changed_text(damaged):
    with pytest.raises(errors.IndexCorrupted, match="bitmaps do not match|out of order"):
        damaged(replace(b"john smith", b"john smitz")).execute(CHECK)


@pytest.mark.parametrize("seed", range(int(os.environ.get("INDEX_DAMAGES", "1500")) // 250))
def test_damage_at_random_gives_an_error_and_no_crash(damaged, seed):
    choice = random.Random(seed)

    def change(content):
        for _ in range(1 + seed % 3):
            page = BLOCK * choice.randrange(len(content) // BLOCK)
            put(page + OWN_HEADER + choice.randrange(100), choice.randbytes(60))(content)

    db = damaged(change)
    with pytest.raises(errors.IndexCorrupted, match="REINDEX"):
        db.execute(CHECK)
    for work in (
        lambda: rows_by(db, "indexscan", NEAR),
        lambda: add_names(db, 3000, 5000),
        lambda: db.execute("VACUUM t"),
    ):
        # A row's place may now be past the table's end.
        with suppress(errors.IndexCorrupted, errors.DataCorrupted):
            work()
    db.execute("REINDEX TABLE t")
    check_indexes(db)


def test_check_compares_with_the_table(db):
    create_names(db, 300)
    ready = "UPDATE pg_index SET indisready = {} WHERE indexrelid = 'characters'::regclass"
    db.execute(ready.format("false"))
    db.execute("INSERT INTO t VALUES (0, 'oak')")
    db.execute(ready.format("true"))
    with pytest.raises(errors.IndexCorrupted, match=r"row \(\d+,\d+\) is not in the index"):
        db.execute(CHECK)

    changing = "CREATE OR REPLACE FUNCTION f(text) RETURNS text IMMUTABLE LANGUAGE plpgsql AS "
    db.execute(changing + "'BEGIN RETURN $1; END'; CREATE INDEX of_f ON t USING fuzzy (f(s))")
    db.execute("SELECT fuzzy_index_check('of_f')")
    db.execute(changing + "'BEGIN RETURN upper($1); END'")
    with pytest.raises(errors.IndexCorrupted, match="has another text"):
        db.execute("SELECT fuzzy_index_check('of_f')")


@pytest.mark.parametrize("function", ["fuzzy_index_check", "fuzzy_index_stats"])
def test_what_may_be_inspected_and_by_whom(trees, function):
    trees.execute(
        """CREATE INDEX plain ON t (id); CREATE TABLE parts (s text) PARTITION BY HASH (s);
           CREATE INDEX parted ON parts USING fuzzy (s)"""
    )
    for name in ("t", "plain", "parted"):
        with pytest.raises(errors.WrongObjectType):
            trees.execute(f"SELECT {function}('{name}')")
    trees.execute("SET ROLE pg_read_all_data")
    with pytest.raises(errors.InsufficientPrivilege):
        trees.execute(f"SELECT {function}('characters')")
    trees.execute("SET ROLE pg_monitor")
    assert stats(trees)["rows"] == 6

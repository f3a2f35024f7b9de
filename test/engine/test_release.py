"""Upgrades a running server from the last release, which `scripts/test upgrade` builds."""

import shutil

import pytest

from test.cluster import Cluster
from test.engine.calls import ENDLESS_SCORING, LARGE, random_texts
from test.engine.observe import (
    collect_warnings,
    engine,
    engines,
    failure,
    has_ended,
    scalar,
    wait_for_state,
    wait_until,
)
from test.installation import Installation
from test.stored_objects import SCHEMAS, contents


def install(files, server):
    for file in files:
        binary = file.suffix in ("", ".so")
        folder = server.installation.pkglibdir if binary else server.installation.sharedir
        target = folder / ("" if binary else "extension") / file.name
        target.unlink(missing_ok=True)
        shutil.copy(file, target)


def upgrade(server):
    new = Installation()
    install([new.library, new.engine, *new.sharedir.glob("extension/pg_kernels*")], server)


@pytest.fixture
def server(request, threads, version):
    released = request.config.getoption("--released")
    if not released:
        pytest.skip("needs the last release: scripts/test upgrade")
    private = Cluster({"pg_kernels.device": "cpu"}, private_installation=True)
    install((released / version).rglob("pg_kernels*"), private)
    with private:
        yield private


@pytest.mark.parametrize("version", ["0.2.0"])
def test_its_calls_finish_and_its_indexes_need_no_reindex(server, connect, threads, version):
    observer, caller = connect(), connect()
    observer.execute(SCHEMAS[version])
    expected = contents(observer, version)
    random_texts(observer, "books", 1000, 12_000)
    call = threads.submit(scalar, caller, ENDLESS_SCORING["jaro_winkler_matrix"])
    wait_for_state(observer, caller, "running", call)
    old = engine(server)

    upgrade(server)
    db = connect()
    warnings = collect_warnings(db)
    assert contents(db, version) == expected
    for writer in (db, observer):  # The second still has the old library.
        writer.execute(
            "INSERT INTO people SELECT i, md5(i::text) FROM generate_series(901, 2900) i"
        )
        writer.execute("DELETE FROM people WHERE id > 900")
        writer.execute("VACUUM people")
    observer.execute("SELECT fuzzy_index_check('by_characters'), fuzzy_index_check('by_trigrams')")
    db.execute("ALTER EXTENSION pg_kernels UPDATE")
    assert scalar(db, "SELECT version FROM fuzzy_index_stats('by_trigrams')") == 2
    assert contents(db, version) == expected
    assert not call.done()

    caller.cancel()
    assert failure(call).sqlstate == "57014"
    wait_until(lambda: has_ended(old), "its engine has retired")
    wait_until(lambda: scalar(db, LARGE) == [7] and engines(server), "a new one serves")

    db.execute("""INSERT INTO people
                  SELECT i, md5((i % 500)::text) FROM generate_series(101, 3000) AS i;
                  DELETE FROM people WHERE id > 200""")
    db.execute("VACUUM people")
    db.execute("SELECT fuzzy_index_check('by_characters'), fuzzy_index_check('by_trigrams')")
    assert len(contents(db, version)["people"]) == 200
    assert warnings == []

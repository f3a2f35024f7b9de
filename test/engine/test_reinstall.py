"""After a new `make install`, a library and an engine of different builds exchange no job."""

import psycopg
import pytest

from test.cluster import Cluster
from test.engine.calls import ENDLESS_SCORING, LARGE, random_texts
from test.engine.observe import (
    activity,
    backend,
    build_id,
    collect_warnings,
    engine,
    engines,
    failure,
    has_ended,
    has_shared_buffer,
    scalar,
    wait_for_state,
    wait_until,
)

OTHER_BUILD = b"0123456789abcdef"


@pytest.fixture
def server(threads):
    with Cluster({"pg_kernels.device": "cpu"}, private_installation=True) as private:
        yield private


@pytest.fixture
def reinstall(server):
    """Replaces files, as `install` does, by copies that claim to be of another build."""
    build = build_id(server)
    assert len(build) == len(OTHER_BUILD)

    def reinstall(*files):
        for file in files:
            content = file.read_bytes()
            assert build in content
            file.unlink()
            file.write_bytes(content.replace(build, OTHER_BUILD))
            file.chmod(0o755)

    return reinstall


def assert_refused(db):
    warnings = collect_warnings(db)
    assert [scalar(db, LARGE) for _ in range(2)] == [[7]] * 2
    [warning] = warnings
    assert "does not match" in warning
    db.execute("SET pg_kernels.device = gpu")
    with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState):
        db.execute(LARGE)
    db.execute("RESET pg_kernels.device")


@pytest.mark.parametrize("file", ["library", "engine"])
def test_half_finished_install_computes_in_the_backend(server, db, reinstall, file):
    reinstall(getattr(server.installation, file))
    assert_refused(db)
    assert not has_shared_buffer(backend(db))


def test_new_library_retires_the_old_engine_and_old_library_stays_away(server, connect, reinstall):
    old_client = connect()
    assert scalar(old_client, LARGE) == [7]
    old_engine = engine(server)
    reinstall(server.installation.library, server.installation.engine)

    new_client = connect()
    warnings = collect_warnings(new_client)
    assert scalar(new_client, LARGE) == [7]
    assert warnings == []
    wait_until(lambda: has_ended(old_engine), "the old engine has retired")
    new_engine = engine(server)

    assert_refused(old_client)
    assert scalar(new_client, LARGE) == [7]
    assert engine(server) == new_engine


def test_retiring_engine_keeps_its_calls_and_holds_up_no_new_ones(
    server, connect, reinstall, threads
):
    observer, old_client = connect(), connect()
    random_texts(observer, "books", 1000, 12_000)
    call = threads.submit(scalar, old_client, ENDLESS_SCORING["jaro_winkler_matrix"])
    wait_for_state(observer, old_client, "running", call)
    old_engine = engine(server)
    reinstall(server.installation.library, server.installation.engine)

    new_client = connect()
    new_client.execute("SET statement_timeout = '20s'")
    assert scalar(new_client, LARGE) == [7]
    assert not call.done()
    assert not has_ended(old_engine)

    old_client.cancel()
    assert failure(call).sqlstate == "57014"
    wait_until(lambda: has_ended(old_engine), "the old engine has retired")
    wait_until(lambda: scalar(new_client, LARGE) == [7] and engines(server), "a new one serves")
    assert activity(new_client) == {}

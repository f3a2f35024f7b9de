"""A server whose engine the tests may stop, starve and kill, and clients that run beside them."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from test.cluster import Cluster
from test.engine.calls import ENDLESS, ENDLESS_SCORING, endless_scoring, load_inputs, random_texts
from test.engine.observe import PATIENCE_SECONDS, scalar, wait_for_state

# Tests that are about the GPU ask for it; the others are the same on any machine.
SETTINGS = {
    "pg_kernels.device": "cpu",
    "pg_kernels.keep_resident": "off",  # Or a repeated call would take another path.
    # An endless call that should have failed must not hang the run.
    "statement_timeout": f"{3 * PATIENCE_SECONDS}s",
    "autovacuum": "off",
    "wal_level": "minimal",  # Loading the inputs then writes them only once.
    "max_wal_senders": 0,
}


@pytest.fixture(scope="session")
def loaded_server():
    with Cluster(SETTINGS) as server:
        with server.connect() as db, db.transaction():
            load_inputs(db)
            db.execute("CREATE ROLE alice LOGIN; CREATE ROLE bob LOGIN")
            db.execute("CREATE ROLE monitor LOGIN IN ROLE pg_read_all_stats")
        server.stop()
        yield server


@pytest.fixture
def threads():
    with ThreadPoolExecutor(max_workers=32) as pool:
        yield pool


@pytest.fixture
def server(loaded_server, threads):
    """Newly started, so with no engine yet. Stopping it ends the calls that `threads` await."""
    configuration = loaded_server.data_dir / "postgresql.conf"
    original = configuration.read_text()
    loaded_server.start()
    earlier_log = loaded_server.log_text()
    yield loaded_server
    loaded_server.stop()
    configuration.write_text(original)
    log = loaded_server.log_text().removeprefix(earlier_log)
    print(log)  # Shown if the test fails.
    assert "terminating any other active server processes" not in log, "the cluster restarted"


@pytest.fixture
def connect(server):
    opened = []

    def connect(device="cpu", **options):
        opened.append(server.connect(options=f"-c pg_kernels.device={device}", **options))
        return opened[-1]

    yield connect
    server.stop()  # First, so that no thread is left waiting on a connection that is closed.
    for connection in opened:
        with connection.lock:
            connection.close()


@pytest.fixture
def db(connect):
    return connect()


@pytest.fixture
def start(connect, threads):
    """Starts a query on a new connection; returns both once the engine has it in that state."""
    observer = connect()

    def start(query=ENDLESS, state="running", **options):
        caller = connect(**options)
        call = threads.submit(scalar, caller, query)
        wait_for_state(observer, caller, state, call)
        return caller, call

    return start


@pytest.fixture(params=["cpu", pytest.param("gpu", marks=pytest.mark.gpu)])
def each_device(request):
    return request.param


@pytest.fixture
def endless_on(connect):
    """The endless scoring calls for a device. A GPU needs many more texts to be kept busy."""

    def endless_on(device):
        if device == "cpu":
            return ENDLESS_SCORING
        db = connect()
        if not scalar(db, "SELECT to_regclass('many_essays')"):
            random_texts(db, "many_essays", 400_000, 200)
        return endless_scoring("many_essays")

    return endless_on

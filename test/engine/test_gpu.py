"""max_gpu_memory holds, and a GPU that keeps failing is set aside."""

import signal

import pytest

from test.engine.calls import SHORT, last_device
from test.engine.observe import (
    MEGABYTE,
    activity,
    engine,
    failure,
    memory_needed,
    reload,
    scalar,
    wait_until,
)

pytestmark = pytest.mark.gpu

BUDGET = 64 * MEGABYTE
DIGEST = "count(*), sum(hashtextextended(m::text, 0))"

# In one piece, each would need well over the budget.
SPLITTABLE = {
    "matrix": "SELECT hash_array(jaro_winkler_matrix(a[:6000], b[:6000])) FROM words",
    "join": """SELECT count(*), sum(hashfloat8(score + left_id * 100000.0::float8 + right_id))
               FROM words, jaro_winkler_join(a[:2500], b[:2500], 0)""",
    "best": """SELECT count(*), sum(hashfloat8(score + rank * 100000.0::float8 + right_id))
               FROM words, jaro_winkler_best(a[:60000], b[:5000], 100)""",
    "binom_array": """SELECT hash_array(binom_array(n || n || n, 7))
                      FROM entries, LATERAL (SELECT small || small || small) AS t (n)""",
    "dedup": """SELECT hash_array(dedup(array_agg(i % 7000001)))
                FROM (SELECT generate_series(1, 8000000)) AS t (i)""",
}

UNSPLITTABLE = f"""
    SELECT {DIGEST}
    FROM entries, LATERAL (SELECT scores || scores, repeats || repeats OFFSET 0) AS twice (s, g),
         group_top_k(s || s || s || s, g || g || g || g, g || g || g || g, 3) AS m"""


@pytest.fixture
def small_gpu(server):
    reload(server, {"pg_kernels.max_gpu_memory": f"{BUDGET}B"})


@pytest.mark.usefixtures("small_gpu")
@pytest.mark.parametrize("query", SPLITTABLE.values(), ids=SPLITTABLE)
def test_job_larger_than_the_budget_is_split(connect, threads, query):
    on_gpu = connect("gpu")
    expected = threads.submit(connect("cpu").execute, query)
    assert on_gpu.execute(query).fetchall() == expected.result().fetchall()
    assert last_device(on_gpu) == "gpu"


@pytest.mark.usefixtures("small_gpu")
def test_job_that_cannot_be_split_fails_under_gpu_and_moves_under_auto(connect):
    assert memory_needed(connect("gpu"), UNSPLITTABLE, "max_gpu_memory") > BUDGET
    auto = connect("auto")
    assert auto.execute(UNSPLITTABLE).fetchall() == connect("cpu").execute(UNSPLITTABLE).fetchall()
    assert last_device(auto) == "cpu"


LONG_TEXTS = {
    "on the right": "words AS w, books AS b, jaro_winkler_best(w.a[:100], b.b) AS m",
    "among the left records": """
        books, LATERAL (SELECT array_agg(ARRAY[left(text, 9), repeat(text, i::int % 2 * 5)])
                        FROM unnest(a[:200]) WITH ORDINALITY AS t (text, i)) AS l (records),
        jaro_winkler_best(records, ARRAY[['abc', 'abc']]) AS m""",
}


@pytest.mark.parametrize("call", LONG_TEXTS.values(), ids=LONG_TEXTS)
def test_the_amount_that_an_error_names_is_enough(server, connect, call):
    query = f"SELECT {DIGEST} FROM {call}"
    reload(server, {"pg_kernels.max_gpu_memory": "1MB"})
    on_gpu = connect("gpu")
    needed = memory_needed(on_gpu, query, "max_gpu_memory")
    reload(server, {"pg_kernels.max_gpu_memory": f"{needed}B"})
    detail = "SELECT detail FROM pg_kernels_devices() WHERE device = 'gpu'"
    wait_until(lambda: f" {needed // MEGABYTE} MB" in scalar(on_gpu, detail), "it has the limit")
    assert on_gpu.execute(query).fetchall() == connect("cpu").execute(query).fetchall()


@pytest.mark.usefixtures("small_gpu")
def test_concurrent_jobs_share_the_budget(connect, threads):
    query = SPLITTABLE["matrix"]
    clients = [connect("cpu"), *(connect("gpu") for _ in range(6))]
    assert len(set(threads.map(lambda db: scalar(db, query), clients))) == 1


def progress(db):
    return max((row.progress for row in activity(db).values()), default=0)


def test_three_faults_set_the_gpu_aside(server, connect, start, endless_on):
    auto = connect("auto")
    suits_gpu = "SELECT count(*) FROM essays, jaro_winkler_best(a[:5000], b[:5000])"
    detail = "SELECT coalesce(detail, '') FROM pg_kernels_devices() WHERE device = 'gpu'"
    for _ in range(3):
        assert "set aside" not in scalar(auto, detail)
        assert scalar(auto, suits_gpu) == 5000
        assert last_device(auto) == "gpu"
        _, call = start(endless_on("gpu")["jaro_winkler_best"], device="gpu")
        # The first step of progress is for preparing the targets, on the CPU.
        prepared = wait_until(lambda: progress(auto), "the targets are prepared")
        wait_until(lambda before=prepared: progress(auto) > before, "kernels run")
        engine(server).send_signal(signal.SIGSEGV)
        assert failure(call).sqlstate == "58000"

    assert "set aside" in scalar(auto, detail)
    assert scalar(auto, suits_gpu) == 5000
    assert last_device(auto) == "cpu"
    insisting = connect("gpu")
    SHORT.verify(insisting)
    assert last_device(insisting) == "gpu"


def test_faults_during_cpu_calls_are_not_the_gpus(server, db, start):
    for _ in range(3):
        db.execute("SELECT * FROM pg_kernels_devices()")  # A crash while it opens is the GPU's.
        _, call = start(device="cpu")
        engine(server).send_signal(signal.SIGSEGV)
        assert failure(call).sqlstate == "58000"
    assert scalar(db, "SELECT usable FROM pg_kernels_devices() WHERE device = 'gpu'")

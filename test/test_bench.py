"""The benchmark writes its figures into the manual, and the search for harm finds it."""

import pytest

from bench import manual
from bench.harm import report, tables
from bench.harm.compare import TIMEOUT, Comparison, Usage, compare
from bench.harm.generator import random_queries
from bench.harm.query import Query
from bench.harm.shapes import SHAPES
from bench.model import Result
from bench.results import Run
from test.cluster import Cluster

PAGE = """\
Before.

<!-- bench: host -->
- CPU: an old one

<!-- bench: sql/best dedup/fr* -->
| an old table |

<!-- bench: lookup/edit -->

After.
"""


def test_each_marked_block_is_rewritten_and_the_prose_stays():
    run = Run({"CPU": "two cores", "GPU": "a card"}, 1)
    for result in [
        Result("sql/best", "gpu", 400, own_ms=100),
        Result("sql/best", "cpu", 2000, own_ms=900),
        Result("sql/best", "slower", 7_200_000, slice=0.01),
        Result("sql/best", "slow", 5000),
        Result("sql/best", "broken", failed=True),
        Result("dedup/frame", "cpu", 50, own_ms=20),
        Result("lookup/edit", "cpu", 1.5),
    ]:
        run.add(result)
    assert manual.with_figures(PAGE, run).splitlines() == [
        "Before.",
        "",
        "<!-- bench: host -->",
        "- CPU: two cores",
        "- GPU: a card",
        "",
        "<!-- bench: sql/best dedup/fr* -->",
        "| job | GPU | CPU | peers |",
        "| --- | --- | --- | --- |",
        "| Best match at 0.9 in plain SQL, 1M x 1M names | 400 ms | 2 s | slow 5 s; slower ~2 h |",
        "| Dedup of a 4K frame, int4[] |  | 50 ms (20 ms) |  |",
        "",
        "<!-- bench: lookup/edit -->",
        "| job | CPU |",
        "| --- | --- |",
        "| The ten nearest of 1M indexed names by edits | 1.5 ms |",
        "",
        "After.",
    ]


def test_the_manual_names_only_cases_that_exist():
    assert {"sql/best", "sweep/binom/100"} <= set(manual.cases_shown())
    with pytest.raises(LookupError, match="no case matches sql/bets"):
        manual.cases_named("sql/best sql/bets")


@pytest.fixture(scope="module")
def two_databases(device):
    with Cluster({"pg_kernels.device": device, "log_temp_files": 0}) as server:
        yield server, tables.create(server, scale=0.005)


def test_no_query_of_the_search_for_harm_fails_or_changes_its_rows(two_databases):
    server, made = two_databases
    comparisons = [compare(server, q, 60) for q in SHAPES + random_queries(made, range(15))]
    assert {c.query.name: c.fault for c in comparisons if c.fault} == {}
    for means in ("Fuzzy Join", "fuzzy_"):
        assert any(means in c.ours.plan and c.ours.rows for c in comparisons)
        assert not any(means in c.theirs.plan for c in comparisons)


def test_the_search_for_harm_notices_rows_errors_timeouts_and_files(two_databases):
    def run(sql, timeout=60):
        return compare(two_databases[0], Query("probe", sql), timeout)

    is_ours = f"(current_database() = '{tables.WITH_US}')::int"
    assert run(f"SELECT {is_ours}").fault == "other rows"
    assert "division by zero" in run(f"SELECT 1 / (1 - {is_ours})").fault
    assert run(f"SELECT pg_sleep(60 * {is_ours})", timeout=1).ours.error == TIMEOUT
    spilled = run(f"SELECT max(i) > 0 FROM generate_series(1, 1 + 500000 * {is_ours}) AS i")
    assert spilled.theirs.temporary_mb == 0 < spilled.ours.temporary_mb
    loaded = run("SELECT count(*) FROM pg_settings WHERE name = 'pg_kernels.device'")
    assert (loaded.theirs.rows, loaded.ours.rows) == ([(b"0",)], [(b"1",)])


def test_the_search_for_harm_marks_what_breaks_the_promise():
    def comparison(name, theirs, ours):
        return Comparison(Query(name, ""), theirs, ours)

    comparisons = [
        comparison("at the limit", Usage(10), Usage(20, peak_mb=36)),
        comparison("past it", Usage(10), Usage(25)),
        comparison("timed out", Usage(900), Usage(1000, error=TIMEOUT)),
        comparison("both timed out", Usage(1000, error=TIMEOUT), Usage(1000, error=TIMEOUT)),
    ]
    assert ["TOO SLOW" in report.line(c) for c in comparisons] == [False, True, True, False]
    lines = [" ".join(line.split()) for line in report.summary(comparisons).splitlines()]
    assert lines[lines.index("Worst ratios of time:") + 1] == "2 past it"
    assert lines[lines.index("Worst ratios of peak memory:") + 1] == "10 at the limit"

"""The benchmark writes its figures into the manual."""

import pytest

from bench import manual
from bench.model import Result
from bench.results import Run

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

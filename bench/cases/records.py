"""Finding the duplicates in a dirty table of people."""

from dataclasses import replace

from bench.cases.common import K, M, planned
from bench.linkage_peers import SPLINK_ON_PAIRS
from bench.model import AtMost, Dataset, Faster
from bench.people import FLAWS, people

# The measures and floors that the guide to record linkage suggests for a rule made by hand.
ALIKE = f"""record_similarity(
    ARRAY[{", ".join(f"a.{field}" for field in FLAWS)}],
    ARRAY[{", ".join(f"b.{field}" for field in FLAWS)}],
    measures => '{{jaro_winkler,jaro_winkler,edit,trigram,jaro_winkler,edit,edit,edit}}',
    floors => '{{0.85,0.85,0.7,0.3,0.85,0.7,0.7,0.7}}')"""
DUPLICATES = f"""SELECT a.id AS left_id, b.id AS right_id, {ALIKE} AS score
                 FROM people AS a JOIN people AS b ON a.id < b.id AND {ALIKE} >= 0.55"""
TITLE = "Self-join at 0.55 of {} people, eight fields with floors"

# fmt: off
PEOPLE = [
    planned("people/1M", TITLE.format("1M"), Dataset(people, M), DUPLICATES, SPLINK_ON_PAIRS,
            core_seconds=100, targets=(AtMost("wall_ms", 4 * K), AtMost("wall_ms", 25 * K, "cpu"))),
]
TEN_MILLION = [
    planned("people/10M", TITLE.format("10M"), Dataset(people, 10 * M), DUPLICATES,
            core_seconds=5000,
            targets=tuple(Faster("wall_ms", 1 / 40, "people/1M", each) for each in ("gpu", "cpu"))),
]
ON_TWO_CORES = [
    replace(planned("cpu/people", TITLE.format("200k") + ", on two cores", Dataset(people, 200 * K),
                    DUPLICATES, SPLINK_ON_PAIRS), devices=("cpu",), cores=2),
]
# fmt: on

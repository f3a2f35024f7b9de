"""One job written in several ways, each beside the form that is quickest by hand."""

from dataclasses import replace
from typing import Any

from bench import queries
from bench.cases.common import planned, within
from bench.cases.matching import NAMES, PEOPLE
from bench.model import Case, Dataset
from bench.queries import EDITS, SCORE, TRIGRAMS


def wording(name: str, title: str, sql: str, data: Dataset = NAMES, **more: Any) -> Case:
    return planned(f"wording/{name}", title, data, sql, sample="NULL", core_seconds=100, **more)


def pairs(condition: str) -> str:
    return f"SELECT l.id AS left_id, r.id AS right_id FROM l JOIN r ON {condition}"


def best_by(score: str, cutoff: float) -> str:
    return queries.nearest(score, f">= {cutoff}")


CLOSE = f"FROM l JOIN r ON {SCORE} >= 0.9"
SUBQUERY = f"(SELECT r.id FROM r WHERE {SCORE} >= 0.9 ORDER BY {SCORE} DESC LIMIT 1)"
BEST_SCORE = f"(SELECT {SCORE} FROM r WHERE {SCORE} >= 0.9 ORDER BY 1 DESC LIMIT 1)"
ALTERNATIVES = f"{SCORE} >= 0.97", f"{TRIGRAMS} >= 0.8"
SUM = """0.25 * jaro_winkler(l.given, r.given) + 0.5 * jaro_winkler(l.surname, r.surname)
         + 0.25 * jaro_winkler(l.street, r.street)"""
RECORD = """record_similarity(ARRAY[l.given, l.surname, l.street],
                              ARRAY[r.given, r.surname, r.street], weights => '{1,2,1}')"""

# fmt: off
ON_NAMES = [
    wording("cutoff", "`f >= 0.97`", pairs(f"{SCORE} >= 0.97")),
    wording("arithmetic", "`round(f::numeric * 100, 1) >= 97`",
            pairs(f"round({SCORE}::numeric * 100, 1) >= 97"),
            targets=within(1.3, "wording/cutoff")),
    wording("percent", "`f * 100 >= 97`", pairs(f"{SCORE} * 100 >= 97"),
            targets=within(1.3, "wording/cutoff")),
    wording("edits", "`edits <= 1`", pairs(f"{EDITS} <= 1")),
    wording("row-limit", "`edits <= length(l.text) / 10`", pairs(f"{EDITS} <= length(l.text) / 10"),
            targets=within(1.3, "wording/edits")),
    wording("union", "`UNION` of two joins", " UNION ".join(map(pairs, ALTERNATIVES))),
    wording("or", "`f >= 0.97 OR g >= 0.8`", pairs(" OR ".join(ALTERNATIVES)),
            targets=within(1.2, "wording/union")),
    wording("greatest", "`greatest(f, g + 0.17) >= 0.97`",
            pairs(f"greatest({SCORE}, {TRIGRAMS} + 0.17) >= 0.97"),
            targets=within(1.2, "wording/union")),
    wording("lateral", "The best at 0.9, by `LATERAL`", queries.planned_best(0.9)),
    wording("subquery", "The same by a subquery in the select list", f"SELECT {SUBQUERY} FROM l",
            targets=within(1.2, "wording/lateral")),
    replace(wording("first", "The same as a connection's first statement",
                    f"SELECT {BEST_SCORE} FROM l"), new_connections=True),
    wording("distinct-on", "The same by `DISTINCT ON`",
            f"SELECT DISTINCT ON (l.id) l.id, {SCORE} {CLOSE} ORDER BY l.id, {SCORE} DESC"),
    wording("row-number", "The same by `row_number()`",
            f"""SELECT * FROM (SELECT l.id, {SCORE}, row_number() OVER (
                    PARTITION BY l.id ORDER BY {SCORE} DESC) {CLOSE}) AS ranked
                WHERE row_number = 1"""),
    wording("max", "The same by `max()`", f"SELECT l.id, max({SCORE}) {CLOSE} GROUP BY l.id"),
    wording("overall", "The best 20 pairs of all",
            f"SELECT {SCORE} FROM l, r ORDER BY 1 DESC LIMIT 20",
            targets=within(1, "wording/lateral")),
]

ON_RECORDS = [
    wording("record", "The best at 0.9 by `record_similarity` of three fields",
            best_by(RECORD, 0.9), PEOPLE),
    wording("sum", "The same by a weighted sum", best_by(SUM, 0.9), PEOPLE,
            targets=within(1.2, "wording/record")),
]
# fmt: on

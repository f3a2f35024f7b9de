"""Queries that PostgreSQL runs well by itself, and that a careless search would run badly."""

from bench.harm.query import Query, generic

CLOSE = "jaro_winkler(a.name, b.name) >= 0.9"
NEAREST = "a.name <~> b.name, b.id"
WITHIN_MINUTES = "b.at BETWEEN a.at - interval '5 min' AND a.at + interval '5 min'"
WIDE_JOIN = f"SELECT b.id, md5(a.pad) FROM wide AS a JOIN l_few AS b ON {CLOSE}"
VAGUE, UNKNOWN = "a.vague <~> b.vague", " WHERE a.vague = 'UNKNOWN'"
NESTED_LATERALS = 14


def best(left: str, right: str, where: str = "true", order: str = NEAREST) -> str:
    return f"""SELECT a.id, m.id FROM {left} AS a LEFT JOIN LATERAL (
                   SELECT b.id FROM {right} AS b WHERE {where} ORDER BY {order} LIMIT 1
               ) AS m ON true"""


def nested(depth: int) -> str:
    inner = f", LATERAL ({nested(depth + 1)}) AS m" if depth < NESTED_LATERALS else ""
    return f"""SELECT t{depth}.id FROM l_one AS t{depth}{inner}
               ORDER BY t{depth}.name <~> t{depth - 1}.name LIMIT 1"""


def cursor(name: str, sql: str, count: int | str) -> Query:
    return Query(name, f"DECLARE pairs CURSOR FOR {sql}", then=(f"FETCH {count} FROM pairs",))


HELPED_BY_AN_INDEX = [
    Query(
        "index/trgm_in_order",
        "SELECT a.id FROM l AS a JOIN r AS b ON a.name % b.name ORDER BY a.id LIMIT 20",
        is_ordered=True,
    ),
    Query("index/trgm_few", "SELECT a.id, b.id FROM l_few AS a JOIN r AS b ON a.name % b.name"),
    Query(
        "index/parallel_probes",
        f"SELECT count(*) FROM l AS a JOIN r AS b ON {CLOSE} AND b.id BETWEEN a.id AND a.id + 2",
    ),
    Query("index/nearest_in_time", best("l_mid", "r_mid", WITHIN_MINUTES)),
    Query("index/nearest_by_tags", best("l_mid", "r_mid", "a.tags && b.tags")),
    Query("index/nearest_in_zip", best("l_few", "r", "a.zip = b.zip")),
    Query(
        "index/join_in_time",
        f"SELECT a.id, b.id FROM l_mid AS a JOIN r_mid AS b ON {CLOSE} AND {WITHIN_MINUTES}",
    ),
]

HELPED_BY_A_LIMIT = [
    Query("limit/best_of_five", best("l", "r_mid") + " ORDER BY a.id LIMIT 5", is_ordered=True),
    Query("limit/best_of_five_in_zip", best("l", "r", "a.zip = b.zip") + " ORDER BY a.id LIMIT 5"),
    Query("limit/join", f"SELECT {CLOSE} FROM l AS a JOIN r AS b ON {CLOSE} LIMIT 5"),
    Query("limit/self_join", f"SELECT {CLOSE} FROM l AS a JOIN l AS b ON {CLOSE} LIMIT 5"),
    Query("limit/any_pair", f"SELECT EXISTS (SELECT FROM l AS a, l AS b WHERE {CLOSE})"),
    Query(
        "limit/one_row_exists",
        f"SELECT a.id FROM l AS a WHERE a.id = 99 AND EXISTS (SELECT FROM l AS b WHERE {CLOSE})",
    ),
    Query(
        "limit/parallel_probes",
        """SELECT a.at FROM wide AS a WHERE a.kind = 'person' AND EXISTS (
               SELECT FROM r AS b
               WHERE a.name <#> b.name <= 2 AND b.id BETWEEN a.id - 5 AND a.id + 5
           ) ORDER BY a.at LIMIT 5""",
    ),
    Query(
        "limit/parallel_scans",
        """SELECT a.id FROM l AS a WHERE a.at < '2026-01-01 01:00+00' AND NOT EXISTS (
               SELECT FROM r AS b WHERE a.surname <#> b.surname <= 2 AND a.id <> b.id
           ) ORDER BY a.id LIMIT 1""",
    ),
    cursor("limit/cursor", f"SELECT {CLOSE} FROM l AS a JOIN l AS b ON {CLOSE}", 5),
]

LOOKUPS = [
    generic(
        "lookup/empty_tenant",
        "SELECT name <~> $2 FROM people WHERE tenant = $1 ORDER BY name <~> $2 LIMIT 1",
        "-1, 'JOHN SMITH'",
    ),
    Query("lookup/ties", "SELECT id FROM people WHERE tenant = 3 ORDER BY name <~> '', id LIMIT 9"),
    Query(
        "lookup/time_window",
        f"""SELECT a.id, (SELECT b.name <~> a.name FROM people AS b WHERE {WITHIN_MINUTES}
                          ORDER BY b.name <~> a.name LIMIT 1) FROM l_few AS a""",
    ),
    Query(
        "lookup/row_security",
        """SELECT id FROM people WHERE trigram_similarity(name, 'QXZQ JXQZ') > 0.5
           ORDER BY trigram_similarity(name, 'QXZQ JXQZ') DESC LIMIT 10""",
        before=("SET ROLE clerk",),
    ),
]

NEEDLESS_WORK = [
    Query(
        "needless/other_order",
        best(
            "l_small",
            "r_small",
            CLOSE,
            "a.surname <~> b.surname, b.id",
        ),
    ),
    Query(
        "needless/failing_tie_breaker",
        best("l_few", "r_small", "a.kind = b.kind", "a.name <~> b.name, b.born::int, b.id"),
    ),
    Query(
        "needless/failing_condition",
        best("l_few", "r_small", "a.kind = b.kind AND b.born::int > 1950"),
    ),
    Query("needless/nested_laterals", f"SELECT m.id FROM l_one AS t0, LATERAL ({nested(1)}) AS m"),
]

MEMORY_AND_DISK = [
    Query("memory/wide_rows", WIDE_JOIN),
    Query("memory/union", " UNION ".join(WIDE_JOIN.replace("0.9", f"0.9{n}") for n in range(3))),
    cursor("memory/cursor_at_its_end", WIDE_JOIN, "ALL"),
    Query("memory/ties", best("l_small", "r_mid", order=f"{VAGUE}, b.id") + UNKNOWN),
    Query(
        "memory/ties_by_outer_row",
        best("l_small", "r_mid", order=f"{VAGUE}, abs(a.id - b.id), b.id") + UNKNOWN,
    ),
]

SCORE = "jaro_winkler(a.name, b.name)"
SMALL = "FROM l_small AS a JOIN r_small AS b"

OTHER_WORDINGS = [
    Query("wording/weak_bound", f"SELECT count(*) {SMALL} ON {SCORE} * 100 + b.zip >= 60"),
    Query("wording/cheap_alternative", f"SELECT count(*) {SMALL} ON a.kind = b.kind OR {CLOSE}"),
    Query(
        "wording/sum_in_zip",
        f"""SELECT count(*) FROM l_few AS a JOIN r AS b
            ON a.zip = b.zip AND {SCORE} + similarity(a.given, b.given) > 1""",
    ),
    Query(
        "wording/subquery_of_five",
        f"""SELECT a.id, (SELECT b.id FROM r_mid AS b ORDER BY {NEAREST} LIMIT 1) FROM l AS a
            ORDER BY a.id LIMIT 5""",
    ),
    Query(
        "wording/subquery_seldom_run",
        f"""SELECT CASE WHEN a.id = 7 THEN (SELECT max({SCORE}) FROM r_mid AS b) END
            FROM l_mid AS a""",
    ),
    Query(
        "wording/max_in_zip",
        f"SELECT a.id, max({SCORE}) FROM l_mid AS a JOIN r_mid AS b USING (zip) GROUP BY a.id",
    ),
    Query(
        "wording/distinct_on_ties",
        f"SELECT DISTINCT ON (a.id) a.id, b.id {SMALL} ON true ORDER BY a.id, {VAGUE}, b.id",
    ),
    Query(
        "wording/outweighed_score",
        f"""SELECT (SELECT b.id FROM r_small AS b ORDER BY {SCORE} + b.id DESC LIMIT 1)
            FROM l_small AS a""",
    ),
    Query(
        "wording/exists_at_once",
        """SELECT count(*) FROM l_mid AS a
           WHERE EXISTS (SELECT FROM r_mid AS b WHERE edit_distance(a.name, b.name) <= 12)""",
    ),
    Query(
        "wording/alternatives_all_hold",
        f"""SELECT count(*) {SMALL}
            ON jaro_winkler(a.kind, b.kind) > 0.9 OR jaro_winkler(a.vague, b.vague) > 0.9""",
    ),
    Query(
        "wording/tiny_best_for_each_row",
        """SELECT (SELECT max(jaro_winkler(p, q))
                   FROM unnest(ARRAY[given, surname]) AS p, unnest(ARRAY[name, vague]) AS q)
           FROM l_mid""",
    ),
    Query("wording/overall_ties", f"SELECT {VAGUE} {SMALL} ON true ORDER BY 1 LIMIT 20"),
    Query(
        "wording/words_few", "SELECT a.id, b.id FROM l_few AS a JOIN r AS b ON a.surname <% b.name"
    ),
    Query("wording/common_word", "SELECT count(*) FROM people WHERE 'JOHN' <% name"),
]

SHAPES = [
    *HELPED_BY_AN_INDEX,
    *HELPED_BY_A_LIMIT,
    *LOOKUPS,
    *NEEDLESS_WORK,
    *MEMORY_AND_DISK,
    *OTHER_WORDINGS,
]

"""The product's calls, as a user writes them over the tables of datasets.py."""

TEXT = "array_agg(text)"


def side(table: str, texts: str, blocks: bool = False) -> str:
    block_keys = ", array_agg(block) AS blocks" if blocks else ""
    return f"(SELECT array_agg(id) AS ids, {texts} AS texts{block_keys} FROM {table}) AS {table}"


def pairs(function: str, options: str, texts: str = TEXT, blocks: bool = False) -> str:
    if blocks:
        options += ", left_blocks => l.blocks, right_blocks => r.blocks"
    return f"""SELECT m.* FROM {side("l", texts, blocks)}, {side("r", texts, blocks)},
                               {function}(l.ids, l.texts, r.ids, r.texts, {options}) AS m"""


def best(min_score: float, k: int = 1, blocks: bool = False) -> str:
    return pairs("jaro_winkler_best", f"k => {k}, min_score => {min_score}", blocks=blocks)


def join(min_score: float) -> str:
    return pairs("jaro_winkler_join", f"min_score => {min_score}")


def clusters(min_score: float) -> str:
    return f"""SELECT c.* FROM {side("l", TEXT)},
                               jaro_winkler_clusters(ids, texts, {min_score}) AS c"""


def on_arrays(call: str) -> str:
    return f"SELECT {call} AS result FROM arrays"


def top_k(k: int, last_group: int | None, table: str = "arrays") -> str:
    groups = f"ARRAY(SELECT generate_series(1, {last_group}))" if last_group else "NULL"
    return f"""SELECT best.*
               FROM {table}, group_top_k(score, group_id, id, {k}, {groups}, false) AS best"""


def stored_best(left: str, right: str = "stored") -> str:
    """Both tables have one row of `ids` and `texts`."""
    return f"""SELECT m.* FROM {left} AS l, {right} AS r,
                               jaro_winkler_best(l.ids, l.texts, r.ids, r.texts, 1, 0.9) AS m"""


def matrix(*options: str) -> str:
    arguments = ", ".join([f"(SELECT {TEXT} FROM l)", f"(SELECT {TEXT} FROM r)", *options])
    return f"SELECT jaro_winkler_matrix({arguments}) AS result"


MATRIX = matrix()

WEIGHTED_BEST = pairs(
    "jaro_winkler_best",
    "min_score => 0.9, weights => ARRAY[1, 2, 1]",
    texts="array_agg(ARRAY[given, surname, street])",
)

TOP_K_AGGREGATE = """
    SELECT group_id, object_id, rank
    FROM (SELECT group_id, top_k(id, score, 10) AS ids FROM entries GROUP BY group_id) AS groups,
         unnest(ids) WITH ORDINALITY AS best (object_id, rank)"""


SCORE = "jaro_winkler(l.text, r.text)"


def planned_join(cutoff: float, also: str = "true", right: str = "r", score: str = SCORE) -> str:
    return f"""SELECT l.id AS left_id, r.id AS right_id, {score} AS score
               FROM l JOIN {right} AS r ON {score} >= {cutoff} AND {also}"""


def planned_best(cutoff: float, also: str = "true", right: str = "r", then: str = "") -> str:
    return f"""SELECT l.id AS left_id, m.* FROM l CROSS JOIN LATERAL (
                   SELECT r.id AS right_id, {SCORE} AS score FROM {right} AS r
                   WHERE {SCORE} >= {cutoff} AND {also} ORDER BY score DESC {then} LIMIT 1) AS m"""


def unmatched(cutoff: float) -> str:
    return f"SELECT id FROM l WHERE NOT EXISTS (SELECT FROM r WHERE {SCORE} >= {cutoff})"


EDITS = "edit_distance(l.text, r.text)"
TRIGRAMS = "trigram_similarity(l.text, r.text)"
THREE_MEASURES = """record_similarity(ARRAY[l.given, l.surname, l.street],
                                      ARRAY[r.given, r.surname, r.street],
                                      '{jaro_winkler,edit,trigram}')"""


def nearest(score: str, cutoff: str = "", order: str = "DESC NULLS LAST") -> str:
    """`cutoff` is a comparison, such as `<= 2`."""
    return f"""SELECT l.id AS left_id, m.* FROM l CROSS JOIN LATERAL (
                   SELECT r.id AS right_id, {score} AS score FROM r
                   WHERE {f"{score} {cutoff}" if cutoff else "true"}
                   ORDER BY score {order} LIMIT 1) AS m"""


def ten_nearest(distance: str) -> str:
    return f"SELECT r.id, {distance} AS score FROM r ORDER BY score LIMIT 10"


def all_within(score: str, cutoff: str) -> str:
    return f"SELECT r.id, {score} AS score FROM r WHERE {score} {cutoff}"


def scalar_total(score: str) -> str:
    return f"SELECT sum({score}::real::float8) AS total FROM l, r"


COMPONENTS = "SELECT id, connected_component(a, b) OVER () AS component FROM edges"

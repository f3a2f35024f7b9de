"""Random tables, and random trees of joins over them whose results are fully determined."""

import random
from typing import NamedTuple

# A row with its `pad` is wide enough that a few fill the least join_mem.
SIZES = {"empty": 0, "few": 5, "several": 13, "more": 22}
TABLE = """CREATE TEMP TABLE {name} (id int, k int, x text, pad text);
           ALTER TABLE {name} ALTER pad SET STORAGE PLAIN"""
INDEXES = (
    "(id)",
    "(k, id)",
    "USING gin ((ARRAY[k, id]))",
    "USING gin (x gin_trgm_ops)",
    "USING fuzzy (x)",
    "USING fuzzy (x fuzzy_trigram_ops)",
)

SHARES = ("0", "0.25", "0.5", "0.75", "0.8", "0.85", "0.9::real", "1", "(SELECT 0.8)")
GAPS = ("0", "0.2", "0.25::real", "0.5", "0.75", "1")
EDITS = ("0", "1", "2", "3::int8", "(SELECT 1)")
# Functions that show one score, with their bounds. Only shares rise with it.
Family = list[tuple[str, tuple[str, ...]]]
FAMILIES: list[Family] = [
    [
        ("jaro_winkler({}, {})", SHARES),
        ("jaro_winkler_similarity({}, {})", SHARES),
        ("({} <~> {})", GAPS),
    ],
    [("jaro_winkler({}, {}, 0.25, 'textbook')", SHARES)],
    [("jaro_similarity({}, {})", SHARES)],
    [("({} <#> {})", EDITS), ("levenshtein({}, {})", EDITS)],
    [("edit_similarity({}, {})", SHARES)],
    [("osa_distance({}, {})", EDITS)],
    [("osa_similarity({}, {})", SHARES)],
    [
        ("trigram_similarity({}, {})", SHARES),
        ("similarity({}, {})", SHARES),
        ("({} <%> {})", GAPS),
        ("({} <-> {})", GAPS),
    ],
    [
        (
            "record_similarity(ARRAY[{0}, {0}, reverse({0})]::text[],"
            " ARRAY[{1}, {1}, reverse({1})]::text[],"
            " '{{trigram,exact,edit}}', floors => '{{0,0,0.5}}', missing => 0.5)",
            SHARES,
        )
    ],
]


# Numbers made of a share, which are about as large; and of two.
WRAPPERS = (
    "({} * 100 / 100)",
    "(1 - (1 - {}))",
    "round({}::numeric, 1)",
    "({}::real)",
    "({}::numeric(4, 2))",
    "(floor({} * 4) / 4)",
    "(({} * 10)::int / 10.0)",
    "coalesce({}, 0)",
    "coalesce({}, 1)",
    "nullif({}, 1)",
    "(2 * abs({} - 0.5))",
    "(-{} + 1)",
    "({} * (SELECT 1.1))",
    "({} * (SELECT -1) + 1)",
    "(({} > 0.7)::int)",
    "CASE WHEN {} > 0.6 THEN 1 ELSE 0.25 END",
    "CASE WHEN {0} >= 0.5 THEN {0} END",
    "({0} * {0})",
)
COMBINATIONS = (
    "(0.5 * {} + 0.5 * {})",
    "(({} + 3 * {}) / 4)",
    "({} * 0.25::real + {} * 0.75::real)",
    "({} - 0.1 * {})",
    "({} * {})",
    "greatest({}, {})",
    "least({}, {})",
    "coalesce({}, {})",
    "CASE WHEN {} > 0.7 THEN 0.9 ELSE {} END",
)
# The same, of the columns of two rows.
NO_SCORES = (
    "(({0}.k = {1}.k)::int)",
    "(({0}.id < {1}.id)::int)",
    "({0}.k / 2.0)",
    "({1}.id / 22.0)",
    "(least(length({0}.x), length({1}.x)) / 5.0)",
)


class Score(NamedTuple):
    family: Family
    texts: list[str]


class Query(NamedTuple):
    """With a `limit`, any so many of its rows will do, if their first column is in this order."""

    text: str
    order: str = ""
    limit: int | None = None

    def whole(self) -> str:
        return self.text + f" ORDER BY 1 {self.order}" * bool(self.order)

    def __str__(self) -> str:
        return self.whole() + f" LIMIT {self.limit}" * (self.limit is not None)


class Generator:
    def __init__(self, seed: int, nesting: float = 0) -> None:
        """So many of its conditions and orders are expressions of scores."""
        self.random = random.Random(seed)
        self.nesting = nesting
        self.aliases = 0
        self.calls: list[str] = []  # that the select list may repeat

    def pick(self, *choices: str) -> str:
        return self.random.choice(choices)

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def rows(self, count: int) -> list[tuple[int, int | None, str | None, str]]:
        def text() -> str:
            return "".join(
                self.random.choices("aaabbé A", k=self.random.choice([0, 2, 3, 3, 4, 5]))
            )

        ids = self.random.sample(range(1, count + 1), count)
        keys = [0, 1, 1, 2, None]
        return [
            (i, self.random.choice(keys), None if self.chance(0.15) else text(), f"{i:6000}")
            for i in ids
        ]

    def indexes(self) -> list[str]:
        return [index for index in INDEXES if self.chance(0.5)]

    def alias(self) -> str:
        self.aliases += 1
        return f"t{self.aliases}"

    def table(self) -> str:
        name = "empty" if self.chance(0.03) else self.pick("few", "several", "several", "more")
        return self.pick(
            *[name] * 5,
            f"(SELECT id, k, coalesce(x, 'aab') AS x, pad FROM {name})",
            f"(SELECT id, (SELECT max(k) FROM few WHERE id < own.id) AS k, x, pad FROM {name} own)",
            f"(SELECT id, 1 AS k, x::varchar, pad FROM {name} WHERE id > 2)",
            f"(SELECT * FROM {name} WHERE id < 4 UNION ALL SELECT * FROM {name} WHERE id > 5)",
        )

    def score(self, left: str, right: str) -> Score:
        texts = [
            self.pick(*[f"{t}.x"] * 4, f"coalesce({t}.x, 'aba')", f"left({t}.x, 3)")
            for t in (left, right)
        ]
        return Score(self.random.choice(FAMILIES), texts)

    def call(self, score: Score) -> tuple[str, tuple[str, ...]]:
        """One of the ways to show the score."""
        call, bounds = self.random.choice(score.family)
        return call.format(*self.random.sample(score.texts, 2)), bounds

    def cutoff(self, score: Score, call: str = "", bounds: tuple[str, ...] = ()) -> str:
        if not call:
            call, bounds = self.call(score)
        sides = call, self.pick(*bounds)
        form = self.pick("{0} >= {1}", "{0} > {1}", "{1} <= {0}", "{1} < {0}", "{0} = {1}")
        return form.format(*(sides if bounds is SHARES else sides[::-1]))

    def share(self, left: str, right: str, depth: int = 2) -> str:
        """A number that mostly rises from 0 to 1, as two rows come closer."""
        if depth > 0 and self.chance(0.35):
            return self.pick(*WRAPPERS).format(self.share(left, right, depth - 1))
        if depth > 0 and self.chance(0.6):
            parts = [self.share(left, right, depth - 1) for _ in range(2)]
            if self.chance(0.25):
                parts[1] = self.pick(*NO_SCORES).format(left, right)
            return self.pick(*COMBINATIONS).format(*parts)
        call, bounds = self.call(self.score(left, right))
        if bounds is EDITS:
            longer = f"greatest(length({left}.x), length({right}.x), 1)"
            return f"(1 - {call}::float / {self.pick('5', longer)})"
        return call if bounds is SHARES else f"(1 - {call})"

    def nested(self, left: str, right: str, depth: int = 1) -> str:
        if depth > 0 and self.chance(0.35):
            others = [
                *[self.nested(left, right, depth - 1)] * 3,
                f"{left}.id = {right}.id",
                f"{right}.id = 3",
                f"({left}.k = {right}.k AND {self.cutoff(self.score(left, right))})",
            ]
            form = self.pick(
                *["({} OR {})"] * 3,
                "({} AND {})",
                "(CASE WHEN {} THEN 'one' WHEN {} THEN 'other' END IS NOT NULL)",
            )
            return form.format(self.nested(left, right, depth - 1), self.pick(*others))
        if self.chance(0.1):
            texts = f"ARRAY[{right}.x, reverse({right}.x), NULL]"
            test = self.cutoff(Score(self.random.choice(FAMILIES), [f"{left}.x", "alias"]))
            return f"EXISTS (SELECT FROM unnest({texts}) AS alias WHERE {test})"
        least = self.pick("0.75", "0.8", "0.9", "1", "(SELECT 0.8)", f"0.7 + {left}.k / 10.0")
        return f"{self.share(left, right)} {self.pick('>', '>=', '>=', '=')} {least}"

    def extras(self, lefts: list[str], rights: list[str], score: Score) -> list[str]:
        forms = [
            *["{0}.k = {1}.k"] * 3,
            "{0}.id % 2 = {1}.id::bigint % 2",
            "{0}.id <> {1}.id",
            "{0}.id < {1}.id",
            "({0}.id + {1}.id) % 7 = 0",
            "{1}.id BETWEEN {0}.id - 2 AND {0}.id + 2",
            "ARRAY[{0}.k, {0}.id] && ARRAY[{1}.k, {1}.id]",
            "{1}.id % 3 > 0",
            "{0}.k > 0",
            "{1}.k IS DISTINCT FROM 1",
            "{2} < 1",
            "jaro_similarity(reverse({0}.x), reverse({1}.x)) >= 0.5",
            "NOT EXISTS (SELECT FROM few WHERE few.id = {0}.id AND few.k = {1}.k)",
            "now() > '2000-01-01'",
        ]
        return [
            self.pick(*forms).format(self.pick(*lefts), self.pick(*rights), self.call(score)[0])
            for _ in range(self.random.choice([0, 0, 1, 1, 2]))
        ]

    def condition(self, lefts: list[str], rights: list[str]) -> str:
        score = self.score(self.pick(*lefts), self.pick(*rights))
        self.calls.append(self.call(score)[0])
        is_nested = self.chance(self.nesting)
        test = (
            self.nested(self.pick(*lefts), self.pick(*rights)) if is_nested else self.cutoff(score)
        )
        return " AND ".join([test, *self.extras(lefts, rights, score)])

    def best(self, lefts: list[str], name: str) -> tuple[str, str]:
        """A subquery with a table's columns, and a cutoff on its score."""
        own, left = self.alias(), self.pick(*lefts)
        score = self.score(left, own)
        call, bounds = self.call(score)
        where = [self.cutoff(score)] * self.chance(0.4) + self.extras(lefts, [own], score)
        if self.chance(self.nesting):
            call, bounds = self.share(left, own), SHARES
        if self.chance(self.nesting / 2):
            where.append(self.nested(left, own))
        count = self.pick("1", "1", "2", "3", "0", "30", "(SELECT 2)")
        further = self.pick(
            "", f", {own}.k DESC", f", {own}.id % 3", f", abs({own}.id - {left}.id)"
        )
        if self.chance(0.3):
            limit = f"FETCH FIRST {count} ROWS WITH TIES"
        else:
            further += f", {own}.id {self.pick('', 'DESC')}"
            limit = f"LIMIT {count} {self.pick('', '', '', 'OFFSET 1')}"
        subquery = f"""(
            SELECT {own}.id, {self.pick(f"{own}.k", f"{left}.k", "1")} AS k, {own}.x, {own}.pad,
                   {call} AS score
            FROM {self.table()} AS {own} WHERE {" AND ".join(where) or "true"}
            ORDER BY score {"DESC" * (bounds is SHARES)} {self.pick("NULLS FIRST", "NULLS LAST")}
                {further} {limit}) AS {name}"""
        return subquery, self.cutoff(score, f"{name}.score", bounds)

    def tree(self, size: int) -> tuple[str, list[str]]:
        if size == 1:
            name = self.alias()
            return f"{self.table()} AS {name}", [name]
        if self.chance(0.45):
            left, lefts = self.tree(size - 1)
            name = self.alias()
            subquery, cutoff = self.best(lefts, name)
            on = self.pick(
                *["true"] * 3,
                cutoff,
                f"{name}.id > {self.pick(*lefts)}.id",
                f"{name}.k = {self.pick(*lefts)}.k",
            )
            join = self.pick("JOIN", "LEFT JOIN")
            return f"({left} {join} LATERAL {subquery} ON {on})", [*lefts, name]
        cut = self.random.randint(1, size - 1)
        (left, lefts), (right, rights) = self.tree(cut), self.tree(size - cut)
        join = self.pick("JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN")
        if size > 2 and self.chance(0.3) or join == "FULL JOIN":
            on = f"{self.pick(*lefts)}.id = {self.pick(*rights)}.id + 1"
        else:
            on = self.condition(lefts, rights)
        return f"({left} {join} {right} ON {on})", lefts + rights

    def best_pairs(self) -> Query:
        """In one of the ways that are not LATERAL."""
        score = self.score("l", "r")
        key = self.share("l", "r", self.random.choice([0, 0, 1, 2]))
        order = f"{key} DESC {self.pick('NULLS FIRST', 'NULLS LAST', 'NULLS LAST')}"
        tests = [self.cutoff(score)] * self.chance(0.2) + [self.nested("l", "r")] * self.chance(0.2)
        on = " AND ".join([*tests, *self.extras(["l"], ["r"], score)]) or "true"
        left, right = f"{self.table()} AS l", f"{self.table()} AS r"
        pairs = f"{left} {self.pick('JOIN', 'JOIN', 'LEFT JOIN')} {right} ON {on}"
        group = self.pick("l.id", "l.id", "l.k")
        ties = self.pick("l.id, r.id", "r.id DESC, l.id", "r.k, r.id, l.id")
        count = self.pick("1", "2", "5")
        window = f"(PARTITION BY {group} ORDER BY {order}"
        ranked = (
            f"SELECT * FROM (SELECT l.id, r.id, {{}} AS n FROM {pairs}) AS s WHERE n <= {count}"
        )
        return Query(
            self.pick(
                f"""SELECT DISTINCT ON ({group}) l.id, r.id, trim(r.pad), {key} FROM {pairs}
                    ORDER BY {group}, {order}, {ties}""",
                ranked.replace("{}", f"row_number() OVER {window}, {ties})"),
                ranked.replace("{}", f"rank() OVER {window})"),
                f"""SELECT {group}, max({key})::numeric(9, 4) FROM {pairs} GROUP BY 1
                    {self.pick("", f"HAVING max({key}) > 0.7", f"HAVING max({key}) < 0.9")}""",
                f"""SELECT l.id, r.id, trim(r.pad) FROM {pairs}
                    ORDER BY {order}, {ties} LIMIT {count}""",
                f"""SELECT l.id, (SELECT r.id FROM {right} WHERE {on}
                                  ORDER BY {order}, r.id LIMIT 1)
                    FROM {left} {self.pick("", "ORDER BY 1 DESC LIMIT 4")}""",
            )
        )

    def query(self) -> Query:
        if self.chance(self.nesting / 2):
            return self.best_pairs()
        self.calls.clear()
        source, names = self.tree(self.random.choice([2, 2, 2, 3, 3, 4]))
        if len(names) < 4 and self.chance(0.25):
            one, other = self.pick(*names), self.pick(*names)
            self.calls.clear()
            source = f"""few AS u LEFT JOIN (
                SELECT {one}.id, coalesce({one}.k, {other}.k, 7) AS k, {one}.pad,
                       coalesce({other}.x, {one}.x, 'aba') AS x
                FROM {source}) AS w ON {self.condition(["u"], ["w"])}"""
            names = ["u", "w"]
        forms = ["{}.id", "{}.k", "{}.x", "trim({}.pad)"]
        columns = [form.format(name) for name in names for form in forms if self.chance(0.6)]
        columns += [self.random.choice(self.calls)] * self.chance(0.6) if self.calls else []
        tested = self.alias()
        exists = (
            f"EXISTS (SELECT FROM {self.table()} {tested} WHERE {self.condition(names, [tested])})"
        )
        name = self.pick(*names)
        where = self.pick(
            *["true"] * 4,
            f"{name}.x IS NULL",
            f"coalesce({name}.id, 0) < 8",
            exists,
            f"NOT {exists}",
        )
        first = self.pick(f"{names[0]}.id", f"{names[0]}.k", f"{name}.id")
        query = f"SELECT {', '.join([first, *columns])} FROM {source} WHERE {where}"
        if self.chance(0.15):
            query = f"""SELECT n, (SELECT count(*) + n FROM ({query} AND {name}.id <> n) AS q),
                               (SELECT count(*) + n FROM ({query}) AS q)
                        FROM generate_series(1, 3) AS n"""
        elif self.chance(0.5):
            return Query(query, self.pick("", "ASC", "DESC"), self.random.choice([1, 3, 10, 40]))
        return Query(query)

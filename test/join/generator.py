"""Random tables, and random trees of joins over them whose results are fully determined."""

import random

# A row with its `pad` is wide enough that a few fill the least join_mem.
SIZES = {"empty": 0, "few": 5, "several": 13, "more": 22}
TABLE = """CREATE TEMP TABLE {name} (id int, k int, x text, pad text);
           ALTER TABLE {name} ALTER pad SET STORAGE PLAIN"""


class Generator:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.aliases = 0

    def pick(self, *choices: str) -> str:
        return self.random.choice(choices)

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def rows(self, count: int) -> list[tuple[int, int | None, str | None, str]]:
        def text() -> str:
            return "".join(self.random.choices("aabé", k=self.random.choice([0, 2, 3, 3, 4, 5])))

        ids = self.random.sample(range(1, count + 1), count)
        keys = [0, 1, 1, 2, None]
        return [
            (i, self.random.choice(keys), None if self.chance(0.15) else text(), f"{i:6000}")
            for i in ids
        ]

    def alias(self) -> str:
        self.aliases += 1
        return f"t{self.aliases}"

    def table(self) -> str:
        name = "empty" if self.chance(0.03) else self.pick("few", "several", "several", "more")
        return self.pick(
            *[name] * 5,
            f"(SELECT id, k, coalesce(x, 'aab') AS x, pad FROM {name})",
            f"(SELECT id, 1 AS k, x::varchar, pad FROM {name} WHERE id > 2)",
            f"(SELECT * FROM {name} WHERE id < 4 UNION ALL SELECT * FROM {name} WHERE id > 5)",
        )

    def score(self, left: str, right: str) -> str:
        texts = [
            self.pick(*[f"{t}.x"] * 4, f"coalesce({t}.x, 'aba')", f"left({t}.x, 3)")
            for t in (left, right)
        ]
        self.random.shuffle(texts)
        call = self.pick(
            *["jaro_winkler({}, {})"] * 3,
            "jaro_winkler({}, {}, 0.25, 'textbook')",
            "jaro_winkler_similarity({}, {})",
            "jaro_similarity({}, {})",
        )
        return call.format(*texts)

    def cutoff(self, score: str) -> str:
        bound = self.pick("0", "0.5", "0.75", "0.8", "0.85", "0.9::real", "1", "(SELECT 0.8)")
        return self.pick("{0} >= {1}", "{0} > {1}", "{1} <= {0}", "{1} < {0}").format(score, bound)

    def extras(self, lefts: list[str], rights: list[str], score: str) -> list[str]:
        forms = [
            *["{0}.k = {1}.k"] * 3,
            "{0}.id % 2 = {1}.id::bigint % 2",
            "{0}.id <> {1}.id",
            "{0}.id < {1}.id",
            "({0}.id + {1}.id) % 7 = 0",
            "{0}.k > 0",
            "{1}.k IS DISTINCT FROM 1",
            "{2} < 1",
            "jaro_similarity(reverse({0}.x), reverse({1}.x)) >= 0.5",
            "NOT EXISTS (SELECT FROM few WHERE few.id = {0}.id AND few.k = {1}.k)",
            "now() > '2000-01-01'",
        ]
        return [
            self.pick(*forms).format(self.pick(*lefts), self.pick(*rights), score)
            for _ in range(self.random.choice([0, 0, 1, 1, 2]))
        ]

    def condition(self, lefts: list[str], rights: list[str]) -> str:
        score = self.score(self.pick(*lefts), self.pick(*rights))
        return " AND ".join([self.cutoff(score), *self.extras(lefts, rights, score)])

    def best(self, lefts: list[str]) -> str:
        """A subquery with a table's columns."""
        own, left = self.alias(), self.pick(*lefts)
        score = self.score(left, own)
        where = [self.cutoff(score)] * self.chance(0.4) + self.extras(lefts, [own], score)
        count = self.pick("1", "1", "2", "3", "0", "30", "(SELECT 2)")
        further = self.pick("", f", {own}.k DESC", f", abs({own}.id - {left}.id)")
        if self.chance(0.3):
            limit = f"FETCH FIRST {count} ROWS WITH TIES"
        else:
            further += f", {own}.id {self.pick('', 'DESC')}"
            limit = f"LIMIT {count} {self.pick('', '', '', 'OFFSET 1')}"
        return f"""(
            SELECT {own}.id, {self.pick(f"{own}.k", f"{left}.k", "1")} AS k, {own}.x, {own}.pad,
                   {score} AS score
            FROM {self.table()} AS {own} WHERE {" AND ".join(where) or "true"}
            ORDER BY score DESC {self.pick("", "NULLS LAST")} {further} {limit})"""

    def tree(self, size: int) -> tuple[str, list[str]]:
        if size == 1:
            name = self.alias()
            return f"{self.table()} AS {name}", [name]
        if self.chance(0.45):
            left, lefts = self.tree(size - 1)
            name = self.alias()
            on = self.pick(
                *["true"] * 3,
                f"{name}.score >= 0.8",
                f"{name}.id > {self.pick(*lefts)}.id",
                f"{name}.k = {self.pick(*lefts)}.k",
            )
            join = self.pick("JOIN", "LEFT JOIN")
            return f"({left} {join} LATERAL {self.best(lefts)} AS {name} ON {on})", [*lefts, name]
        cut = self.random.randint(1, size - 1)
        (left, lefts), (right, rights) = self.tree(cut), self.tree(size - cut)
        join = self.pick("JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN")
        if size > 2 and self.chance(0.3) or join == "FULL JOIN":
            on = f"{self.pick(*lefts)}.id = {self.pick(*rights)}.id + 1"
        else:
            on = self.condition(lefts, rights)
        return f"({left} {join} {right} ON {on})", lefts + rights

    def query(self) -> str:
        source, names = self.tree(self.random.choice([2, 2, 2, 3, 3, 4]))
        if len(names) < 4 and self.chance(0.25):
            one, other = self.pick(*names), self.pick(*names)
            source = f"""few AS u LEFT JOIN (
                SELECT {one}.id, coalesce({one}.k, {other}.k, 7) AS k, {one}.pad,
                       coalesce({other}.x, {one}.x, 'aba') AS x
                FROM {source}) AS w ON {self.condition(["u"], ["w"])}"""
            names = ["u", "w"]
        forms = ["{}.id", "{}.k", "{}.x", "trim({}.pad)"]
        columns = [form.format(name) for name in names for form in forms if self.chance(0.6)]
        columns += [self.score(self.pick(*names), self.pick(*names))] * self.chance(0.5)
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
        query = f"SELECT {', '.join(columns) or 1} FROM {source} WHERE {where}"
        if self.chance(0.15):
            query = f"""SELECT n, (SELECT count(*) + n FROM ({query} AND {name}.id <> n) AS q),
                               (SELECT count(*) + n FROM ({query}) AS q)
                        FROM generate_series(1, 3) AS n"""
        return query

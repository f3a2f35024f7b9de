"""Makes lists of texts, and pairs of tables in which some records are mistyped copies."""

import string
from collections.abc import Callable
from functools import cache
from importlib import resources

import numpy as np

from bench.model import Array, Random, Table

Texts = Callable[[int, Random], Array]

LETTERS = np.frombuffer(string.ascii_uppercase.encode(), np.uint8)
CJK_FIRST, CJK_COMMON = 0x4E00, 3000
# The Census prints 0.000 percent for its rarest surnames; this is their mean.
RAREST_PERCENT = 0.000186


@cache
def census(*files: str) -> tuple[Array, Array]:
    """The names of the 1990 US Census (public domain) and their probabilities."""
    lines = [
        line.split()
        for file in files
        for line in (resources.files("names") / file).read_bytes().splitlines()
    ]
    percents = np.array([float(line[1]) or RAREST_PERCENT for line in lines])
    return np.array([line[0] for line in lines]), percents / percents.sum()


def given_names(count: int, random: Random) -> Array:
    names, probabilities = census("dist.male.first", "dist.female.first")
    return np.asarray(random.choice(names, count, p=probabilities))


def surnames(count: int, random: Random) -> Array:
    names, probabilities = census("dist.all.last")
    return np.asarray(random.choice(names, count, p=probabilities))


def joined(separator: bytes, first: Array, *others: Array) -> Array:
    for other in others:
        first = np.strings.add(np.strings.add(first, separator), other)
    return first


def one_of(words: bytes, count: int, random: Random) -> Array:
    return np.asarray(random.choice(np.array(words.split()), count))


def digits(below: int, count: int, random: Random) -> Array:
    return random.integers(0, below, count).astype(f"S{len(str(below))}")


def names(count: int, random: Random) -> Array:
    return joined(b" ", given_names(count, random), surnames(count, random))


def streets(count: int, random: Random) -> Array:
    kinds = one_of(b"STREET ROAD AVENUE LANE DRIVE COURT BOULEVARD", count, random)
    return joined(b" ", digits(2000, count, random), surnames(count, random), kinds)


def addresses(count: int, random: Random) -> Array:
    """About 40 characters."""
    towns = joined(b"", surnames(count, random), one_of(b"VILLE TOWN FIELD BURG", count, random))
    states = one_of(b"CA TX FL NY PA IL OH GA NC MI", count, random)
    return joined(b" ", streets(count, random), towns, states, digits(99999, count, random))


def titles(count: int, random: Random) -> Array:
    """About 100 characters: fourteen words, some far more common than others."""
    return joined(b" ", *(surnames(count, random) for _ in range(14)))


def short_titles(count: int, random: Random) -> Array:
    """About 60 characters."""
    return joined(b" ", *(surnames(count, random) for _ in range(8)))


def urls(count: int, random: Random) -> Array:
    site = np.array(b"https://www.example.com/people/directory")
    return joined(b"/", site, surnames(count, random), given_names(count, random))


def of_length(length: int, count: int, random: Random) -> Array:
    """Words, cut off."""
    words = joined(b" ", *(surnames(count, random) for _ in range(length // 3 + 1)))
    return words.astype(f"S{length}")


def lower_case_names(count: int, random: Random) -> Array:
    """They share no character with `names`."""
    return np.strings.lower(joined(b"_", given_names(count, random), surnames(count, random)))


def prefixed_names(count: int, random: Random) -> Array:
    return joined(b" ", np.array(b"ACME"), names(count, random))


def random_letters(count: int, random: Random) -> Array:
    """As long as names, and like none."""
    cells = random.choice(LETTERS, (count, 16))
    cells[np.arange(16) >= random.integers(10, 17, (count, 1))] = 0
    return np.asarray(cells.view("S16").ravel())


def cyrillic_names(count: int, random: Random) -> Array:
    """Census names, letter for letter."""
    latin = names(count, random).astype(str)
    cells = characters(latin)
    cells[cells >= ord("A")] += ord("\N{CYRILLIC CAPITAL LETTER A}") - ord("A")
    return latin


def cjk_names(count: int, random: Random) -> Array:
    """Two to four ideographs, drawn by Zipf's law."""
    weights = 1 / np.arange(10, 10 + CJK_COMMON)
    cells = CJK_FIRST + random.choice(CJK_COMMON, (count, 4), p=weights / weights.sum())
    cells[np.arange(4) >= random.choice([2, 3, 3, 3, 4], (count, 1))] = 0
    return np.asarray(cells.astype(np.uint32).view("U4").ravel())


def characters(texts: Array) -> Array:
    """A view with one row a text, padded with zeros."""
    return texts.view(np.uint8 if texts.dtype.kind == "S" else np.uint32).reshape(len(texts), -1)


def widened(texts: Array, extra: int) -> Array:
    return texts.astype(f"{texts.dtype.kind}{np.strings.str_len(texts).max() + extra}")


def mistype(texts: Array, rows: Array, random: Random, letters: Array | None = None) -> None:
    """Inserts, drops, replaces or swaps a character in each of those rows, which have room."""
    cells = characters(texts)
    if letters is None:
        letters = LETTERS if texts.dtype.kind == "S" else np.unique(cells[:, 0])
    rows = rows[np.strings.str_len(texts[rows]) > 1]
    places = random.integers(0, np.strings.str_len(texts[rows]) - 1)
    kinds = random.integers(0, 4, len(rows))
    for at in np.unique(places):
        here = places == at
        insert, drop, replace, swap = (rows[here & (kinds == kind)] for kind in range(4))
        cells[insert, at + 1 :] = cells[insert, at:-1]
        cells[insert, at] = random.choice(letters, len(insert))
        cells[drop, at:-1] = cells[drop, at + 1 :]
        cells[replace, at] = random.choice(letters, len(replace))
        cells[swap, at], cells[swap, at + 1] = cells[swap, at + 1], cells[swap, at]


def probes(texts: Array, count: int, random: Random) -> Array:
    """Some of the texts, every second one with a typing error."""
    chosen = widened(random.choice(texts, count), 2)
    mistype(chosen, np.arange(0, count, 2), random)
    return chosen


def linked(count: int, random: Random, **fields: Texts) -> tuple[Table, Table]:
    """Two tables. Half of the second are records of the first, most with one or two errors.

    The errors spare a field named `block`.
    """
    left = {name: widened(make(count, random), 0) for name, make in fields.items()}
    is_copy = random.random(count) < 0.5
    sources = random.integers(0, count, count)
    sources[~is_copy] = count + np.arange(count - is_copy.sum())
    right = {}
    for name, make in fields.items():
        strangers = make(count - is_copy.sum(), random)
        right[name] = widened(np.concatenate([left[name], strangers])[sources], 3)
    errors = is_copy * random.choice([0, 1, 1, 1, 2], count)
    typed = [name for name in fields if name != "block"]
    for earlier in range(2):
        chosen = random.integers(0, len(typed), count)
        for number, name in enumerate(typed):
            mistype(right[name], np.flatnonzero((errors > earlier) & (chosen == number)), random)
    return left, right

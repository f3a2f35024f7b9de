"""A dirty table of people, for matching records. Rows with one `entity` are one person.

It has what makes real tables hard: names by their frequency; households that share a surname, an
address and often a phone; postcodes that imply their towns; people who move; typing errors, short
forms, blanks and placeholders.
"""

import numpy as np

from bench import texts
from bench.datasets import numbered
from bench.model import Array, Data, Random, Table

TOWNS = 5000
DAYS_OF_BIRTH = 80 * 365
# For each field: the shares of rows with a typing error, and with a blank.
FLAWS = {
    "given": (0.12, 0.01),
    "surname": (0.12, 0.01),
    "born": (0.05, 0.08),
    "street": (0.15, 0.05),
    "town": (0.06, 0.04),
    "postcode": (0.04, 0.06),
    "phone": (0.04, 0.35),
    "email": (0.05, 0.45),
}
NUMERIC = ("born", "postcode", "phone")
PLACEHOLDERS = {"born": b"1900-01-01", "street": b"UNKNOWN", "phone": b"0000000000"}
DIGITS = np.frombuffer(b"0123456789", np.uint8)


def phone_numbers(count: int, random: Random) -> Array:
    return random.integers(2 * 10**9, 10**10, count).astype("S10")


def addresses(count: int, towns: Array, random: Random) -> Table:
    """Towns follow Zipf's law, and the larger have more postcodes."""
    sizes = 1 / np.arange(5, 5 + len(towns))
    codes = 1 + (3000 * sizes).astype(int)
    town = random.choice(len(towns), count, p=sizes / sizes.sum())
    postcode = 10_000 + (np.cumsum(codes) - codes)[town] + random.integers(0, codes[town])
    street = texts.streets(count, random)
    return {"street": street, "town": towns[town], "postcode": postcode.astype("S5")}


def replace_some(table: Table, share: float, others: Table, random: Random) -> None:
    is_replaced = random.random(len(table["surname"])) < share
    for name, column in others.items():
        table[name] = np.where(is_replaced, column, table[name])


def repeated(table: Table, times: dict[int, float], random: Random) -> Table:
    """Each row as often as is drawn for it, but no more rows than there were."""
    count = len(table["surname"])
    drawn = random.choice(list(times), count, p=list(times.values()))
    rows = np.repeat(np.arange(count), drawn)[:count]
    return {name: column[rows] for name, column in table.items()}


def persons(count: int, towns: Array, random: Random) -> Table:
    households = {
        "surname": texts.surnames(count, random),
        "phone": phone_numbers(count, random),
        **addresses(count, towns, random),
    }
    table = repeated(households, {1: 0.375, 2: 0.375, 3: 0.125, 4: 0.125}, random)
    replace_some(table, 0.2, {"surname": texts.surnames(count, random)}, random)
    replace_some(table, 0.6, {"phone": phone_numbers(count, random)}, random)
    given = texts.given_names(count, random)
    born = np.datetime64("1935-01-01") + random.integers(0, DAYS_OF_BIRTH, count)
    first = np.where(random.random(count) < 0.5, np.strings.add(given, b"."), given.astype("S1"))
    user = texts.joined(b"", first, table["surname"], texts.digits(100, count, random))
    hosts = texts.one_of(b"MAIL.EXAMPLE POST.EXAMPLE INBOX.EXAMPLE WORK.EXAMPLE", count, random)
    return table | {
        "entity": np.arange(1, count + 1, dtype=np.int32),
        "given": given,
        "born": born.astype("S10"),
        "email": texts.joined(b"@", user, hosts),
    }


def people(count: int, random: Random) -> Data:
    endings = texts.one_of(b"VILLE TON FIELD BURG FORD HAM DALE PORT", TOWNS, random)
    towns = texts.joined(b"", texts.surnames(TOWNS, random), endings)
    rows_each = {1: 0.6, 2: 0.25, 3: 0.1, 4: 0.04, 6: 0.01}
    table = repeated(persons(count, towns, random), rows_each, random)
    replace_some(table, 0.07, addresses(count, towns, random), random)
    replace_some(table, 0.05, {"phone": phone_numbers(count, random)}, random)
    replace_some(table, 0.05, {"given": table["given"].astype("S3")}, random)
    replace_some(table, 0.3, {"street": np.strings.replace(table["street"], b"EET", b"")}, random)
    for name, (mistyped, blank) in FLAWS.items():
        column = table[name] = texts.widened(table[name], 3)
        rows = np.flatnonzero(random.random(count) < mistyped)
        texts.mistype(column, rows, random, DIGITS if name in NUMERIC else None)
        column[random.random(count) < blank] = b""
    for name, placeholder in PLACEHOLDERS.items():
        table[name][random.random(count) < 0.005] = placeholder
    order = random.permutation(count)
    return Data({"people": numbered({name: table[name][order] for name in ("entity", *FLAWS)})})

"""fold_text, against Python's unicodedata."""

import sys
import unicodedata
from random import Random

import psycopg
import pytest

from test.engine.observe import scalar
from test.folding import fold

# Those that Python's Unicode has. The server's may be a later one.
ASSIGNED = [
    character
    for character in map(chr, range(1, sys.maxunicode + 1))
    if unicodedata.category(character) not in ("Cn", "Cs", "Co")
]


def folded(db, texts):
    """Also checks that the results fold to themselves."""
    query = """SELECT fold_text(t), fold_text(fold_text(t))
               FROM unnest(%b::text[]) WITH ORDINALITY AS given (t, i) ORDER BY i"""
    once, twice = zip(*db.execute(query, [texts]), strict=True)
    assert [pair for pair in zip(once, twice, strict=True) if pair[0] != pair[1]] == []
    return list(once)


def check(db, texts):
    found = zip(texts, folded(db, texts), map(fold, texts), strict=True)
    assert [ascii(case) for case in found if case[1] != case[2]][:10] == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("  Zoë  MÜLLER-Straße ", "zoe muller strasse"),
        ("Łódź, Søren", "lodz soren"),
        ("İNCİ", "inci"),
        ("Iş\u0131k", "isik"),
        ("oak\u00adley", "oakley"),
        ("\u200b", None),
        ("ต้นไม้", "ต้นไม้"),
        ("ΟΔΥΣΣΕΎΣ, Ёлка", "οδυσσευσ елка"),
        ("ﬁ № ⑫ ｶﾞ", "fi no 12 ガ"),
        (unicodedata.normalize("NFD", "한국 किताब"), "한국 किताब"),
        ("O'Brien_&\tSons.", "o brien sons"),
        ("a\ue000b\U0001f600c", "a b c"),
        ("", None),
        (" - ", None),
        (None, None),
    ],
)
def test_known_value(db, text, expected):
    assert scalar(db, "SELECT fold_text(%s)", text) == expected


def test_every_character(db):
    check(db, [f"a{character}1" for character in ASSIGNED])


def test_mixtures(db):
    random = Random(1)
    letters = "aZ9 -\téßŁǅΆЙあｶﾞﾟกำ가각\u1100\u1161\u11a7\u11a8कडେאا\ufdfa\u200d\u00ad\ufe0f"
    marks = "\u0301\u0323\u0308\u3099\u093c\u094d\u0b3e\u05b4\u05bc\u0653\u0e48\u0e38"
    check(db, ["".join(random.choices(letters + marks, k=i % 12)) for i in range(20_000)])


def test_ascii(db):
    random = Random(1)
    check(db, ["".join(random.choices("aZ0 .\x01", k=i % 9)) for i in range(2000)])


@pytest.mark.parametrize("unit", ["Ab ", "É\u0301", "\u0e48\u0e38", "\u1161"])
def test_long_text(db, unit):
    found = scalar(db, "SELECT fold_text('ก' || repeat(%s, 400000))", unit)
    assert found == (
        "ก" + "\u0e38" * 400000 + "\u0e48" * 400000
        if "\u0e38" in unit
        else fold("ก" + unit * 400000)
    )


def test_huge_text_can_be_cancelled(db):
    db.execute("PREPARE huge (int) AS SELECT length(fold_text(repeat(repeat('\ufdfa', 1000), $1)))")
    db.execute("SET statement_timeout = '100ms'")
    with pytest.raises(psycopg.errors.QueryCanceled):
        db.execute("EXECUTE huge (10000)")


@pytest.mark.parametrize(
    ("encoding", "text", "expected"),
    [
        ("LATIN1", " Søren\xa0MÜLLER-Straße\xad ½", "soren muller strasse 1 2"),
        ("LATIN1", "5 µm É", "5 µm e"),  # It has no Greek mu.
        ("WIN1251", "ЁЛКА, №5", "елка no5"),
        ("EUC_JP", "ＡＢ・ｶﾞｷ　田中", "ab ガキ 田中"),
        ("EUC_KR", "김Ａ, ㅋ", "김a ㅋ"),
        ("SQL_ASCII", "Zoë, É!", "zoë É"),
    ],
)
def test_server_encoding(cluster, db, encoding, text, expected):
    db.execute(f"CREATE DATABASE folding TEMPLATE template0 ENCODING '{encoding}' LOCALE 'C'")
    try:
        with cluster.connect("folding", client_encoding="UTF8") as encoded:
            encoded.execute("CREATE EXTENSION pg_kernels")
            many = " ".join([text] * 5000), " ".join([expected] * 5000)
            assert folded(encoded, [text, many[0]]) == [expected, many[1]]
            if encoding == "WIN1251":  # Unicode has no equivalent of this byte.
                assert scalar(encoded, "SELECT fold_text('A' || chr(152)) = 'a' || chr(152)")
    finally:
        db.execute("DROP DATABASE folding WITH (FORCE)")

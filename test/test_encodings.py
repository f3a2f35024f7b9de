"""Scores go by characters in every server encoding."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from test import calls, reference
from test.corpora import Corpus

# Characters of every width that the encoding has, many with a leading byte in common.
ALPHABETS = {
    "LATIN1": "abéèöÿß\xa0",
    "WIN1251": "abабвгёЯ",
    "EUC_JP": "abｱｲあい田中丂丄",
    "EUC_KR": "ab가각간김金",
    "EUC_CN": "ab啊阿埃中",
    "EUC_TW": "ab一乙丁乂乜凵",
    "SQL_ASCII": "abéè田",
}


def as_the_server_sees(texts, encoding):
    """In SQL_ASCII each byte is a character."""
    return [t.encode().decode("latin-1") for t in texts] if encoding == "SQL_ASCII" else texts


@pytest.mark.parametrize("encoding", ALPHABETS)
def test_server_encoding(cluster, db, encoding):
    name = f"encoded_{encoding.lower()}"
    db.execute(f"CREATE DATABASE {name} TEMPLATE template0 ENCODING '{encoding}' LOCALE 'C'")
    texts = Corpus(ALPHABETS[encoding], [*range(12), 40, 90]).texts(200)
    seen = as_the_server_sees(texts, encoding)
    scores = reference.text_scores(seen, seen)

    with cluster.connect(name, client_encoding="UTF8") as encoded:
        encoded.execute("CREATE EXTENSION pg_kernels")
        assert_array_equal(calls.scalar(encoded, texts, texts), scores)
        assert_array_equal(calls.matrix(encoded, texts, texts), scores.astype(np.float32))
        assert_array_equal(calls.join(encoded, texts, texts), reference.join(scores, 0.9))
        assert_array_equal(calls.best(encoded, texts, texts, k=3), reference.best(scores, 3, 0))
        assert_array_equal(
            calls.clusters(encoded, texts, min_score=0.9), reference.clusters(scores, 0.9)
        )
        [(distinct,)] = encoded.execute("SELECT dedup_compact(%s::text[])", [texts])
        assert distinct == list(dict.fromkeys(texts))

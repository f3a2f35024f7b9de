"""Seeded texts of many kinds, rich in near matches, since random texts seldom reach a cut-off."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from string import ascii_lowercase, digits


def code_points(first: int, count: int) -> str:
    return "".join(map(chr, range(first, first + count)))


@dataclass(frozen=True)
class Corpus:
    alphabet: str
    lengths: Sequence[int]
    prefix: str = ""

    def word(self, random: Random, length: int) -> str:
        return "".join(random.choices(self.alphabet, k=length))

    def mistyped(self, random: Random, text: str) -> str:
        """Up to three slips: an insertion, a loss, a wrong character, or a swap."""
        for _ in range(random.randrange(4)):
            at = random.randrange(len(text) + 1)
            old, stray = text[at : at + 2], self.word(random, 1)
            new = random.choice([stray + old, old[1:], stray + old[1:], old[::-1]])
            text = text[:at] + new + text[at + 2 :]
        return text

    def texts(self, count: int, seed: int = 0, nulls: float = 0) -> list[str | None]:
        """Shuffled families of about eight similar texts."""
        random = Random(seed)
        stems = [self.word(random, random.choice(self.lengths)) for _ in range(count // 8 + 1)]
        texts = [self.prefix + self.mistyped(random, s) for s in random.choices(stems, k=count)]
        return [None if random.random() < nulls else text for text in texts]

    def sides(
        self, left: int, right: int, seed: int = 0, nulls: float = 0
    ) -> tuple[list[str | None], list[str | None]]:
        texts = self.texts(left + right, seed, nulls)
        return texts[:left], texts[left:]


LETTERS = ascii_lowercase + "aaeeeiioonrst"
NAMES = Corpus(LETTERS, range(3, 22))
CORPORA = {
    "names": NAMES,
    "tiny": Corpus("abc", range(4)),
    "two symbols": Corpus("ab", range(70)),
    "codes": Corpus(digits, [5]),
    "cyrillic": Corpus(code_points(0x430, 32), range(4, 20)),
    "cjk": Corpus(code_points(0x4E00, 5000), range(2, 40)),
    "mixed scripts": Corpus("aeé" + code_points(0x161, 3) + code_points(0x20061, 3), range(20)),
    "addresses": Corpus(LETTERS + digits + "   ,.", range(25, 70)),
    "titles": Corpus(LETTERS + LETTERS.upper() + " " * 12, range(70, 260)),
    "urls": Corpus(LETTERS + "/", range(3, 15), prefix="https://shop.example/catalogue/"),
    "a few long ones": Corpus(LETTERS, [*range(3, 30), 100, 300, 700]),
}

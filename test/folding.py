"""fold_text by its definition, from Python's own Unicode tables."""

import re
import unicodedata
from functools import cache

# Unicode's default ignorable code points that are not of the category Cf.
IGNORABLE = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180d\u180f\u3164\ufe00-\ufe0f\uffa0"
    "\U000e0100-\U000e01ef]"
)
FUSED = re.compile(r"((?:LATIN|CYRILLIC) SMALL LETTER) (?:DOTLESS (\w)|(\w+) WITH .*)")
DROPS_MARKS = re.compile("LATIN|GREEK|CYRILLIC|^DIGIT")


@cache
def plain(letter: str) -> str:
    """Without a stroke or a hook, if it is one of a to z or of the Russian alphabet."""
    named = FUSED.fullmatch(unicodedata.name(letter, ""))
    try:
        base = unicodedata.lookup(f"{named[1]} {named[2] or named[3]}") if named else ""
    except KeyError:
        return letter
    return base if re.fullmatch("[a-z\u0430-\u044f]", base) and letter <= "\uffff" else letter


def fold(text: str) -> str | None:
    for _ in range(2):
        text = unicodedata.normalize("NFKD", text.casefold())
    kept, keeps_marks = [], False
    for character in IGNORABLE.sub("", text):
        category = unicodedata.category(character)
        if category[0] in "LN":
            keeps_marks = not DROPS_MARKS.search(unicodedata.name(character, ""))
            kept.append(plain(character))
        elif category[0] == "M":
            kept.append(character * keeps_marks)
        elif category != "Cf":
            keeps_marks = False
            kept.append(" ")
    return unicodedata.normalize("NFC", " ".join("".join(kept).split())) or None

"""Whether text is in a language other than English, where an English model's "unrelated" is void.

Only that much is needed, and of a few words. Language detectors take 100 MB to say more.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from engram.recall.question import STOP_WORDS

NOTICE = (
    "The model knows only English and {} seems to be in another language, so an answer may have "
    "been missed. `engram model multilingual` switches to one that knows many."
)
# Common words of languages in Latin letters, less those that English or code also has.
_OTHER_STOP_WORDS = frozenset(
    """
    aber alle als auf aus bei das dem den der des die diese ein eine einem einen einer eines es
    gibt haben ich ist kann mit nach nicht oder sich sind um und unser unsere vom von wann warum
    welche welchem welchen welcher welches wer werden wie wir wird wo zu zum zur
    al como con cual cuando de donde el en esta este la las lo los nuestro para pero por porque que
    se sobre todas todos un una usamos y
    au aux avec ce dans du est et je le les nous ou pas pour pourquoi quand quel quelle qui sont
    sur une che della di gli il nel perche quale sono da em na onde qual uma
    een het hoe ik naar niet voor waar waarom welke wat zijn att det hur hvad hvor hvordan ikke
    inte jag jeg och og som till co czy gdzie jak jaki jest nie ako kde kako cum pentru unde
    egy hogy hol miksi miten ei bir bu hangi neden nedir ve apa bagaimana dengan mana
    untuk yang
    """.split()
)
_WORD = re.compile(r"(?<![\w./\\$=-])[^\W\d_]+(?![\w/\\=-]|\.\w)")  # not part of a path or a flag
_UNSPACED_FROM, _LATIN_UNTIL = "\u2e80", "\u024f"
_READ_CHARACTERS = 400
_MUCH = 0.2


def is_foreign(text: str) -> bool:
    text = text[:_READ_CHARACTERS]
    words = _WORD.findall(text)
    english = sum(len(word) > 1 and word.lower() in STOP_WORDS for word in words)
    foreign = sum(map(_marks_another_language, words))
    foreign += sum(letter >= _UNSPACED_FROM and letter.isalpha() for letter in text) // 2
    return foreign >= max(english, 1)


def much_is_foreign(texts: Sequence[str]) -> bool:
    return sum(map(is_foreign, texts)) > _MUCH * len(texts)


def _marks_another_language(word: str) -> bool:
    if word.isascii():
        return not word.isupper() and word.lower() in _OTHER_STOP_WORDS
    return word[0].islower() or word[0] > _LATIN_UNTIL  # José is a name in English too

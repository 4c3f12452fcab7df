"""Stop words for 58 languages, and the choice of languages from a corpus's own words.

The lists are those of the Stopwords ISO project, less the content words that they have picked up. Its
English list has hundreds of them ("computer", "world", "state"), so English starts from scikit-learn's.
"""

from collections.abc import Iterable, Mapping
from functools import cache
from itertools import product

import stopwordsiso
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

_LANGUAGE_NAMES = {
    "arabic": "ar", "chinese": "zh", "czech": "cs", "danish": "da", "dutch": "nl", "english": "en",
    "finnish": "fi", "french": "fr", "german": "de", "greek": "el", "hebrew": "he", "hindi": "hi",
    "hungarian": "hu", "indonesian": "id", "italian": "it", "japanese": "ja", "korean": "ko",
    "norwegian": "no", "persian": "fa", "polish": "pl", "portuguese": "pt", "romanian": "ro",
    "russian": "ru", "spanish": "es", "swedish": "sv", "thai": "th", "turkish": "tr", "ukrainian": "uk",
    "vietnamese": "vi",
}  # fmt: skip

_CONTENT_WORDS = {
    "en": """amount back bill bottom call computer con cry describe detail empty fill fire front full
        interest mill mine move name part serious show side sincere system thick thin top""",
    "de": """beispiel dank dasein ehrlich ei elf ende ernst gott mann mensch menschen mittel ordnung recht
        rechte rechten sache schlecht schluss suche teil""",
    "es": """acuerdo cuenta empleo estado estados final general horas lugar pais paìs poder sal tiempo
        trabaja trabajan trabajar trabajo usa uso valor verdad""",
    "fr": """bat beau dos droite effet essai exterieur force gens mine mot naturel naturelle naturelles parole
        personne personnes pièce retour sujet tente valeur voie état""",
    "it": """ansa attesa caso citta città comprare conclusione consiglio cortesia favore forza futuro generale
        gente gruppo luogo male mezzo mondo nome paese peccato persone piedi posto press registrazione scopo
        stati stato tempo titolo uomo vita""",
    "pt": """apoio caminho conselho corrente direita dúvida estado falta final forma geral grupo local lugar
        maioria noite nome nível número obra pessoas ponto pontos posição povo questão relação sistema tempo
        trabalhar trabalho usa valor verdade viagem área""",
    "ru": """белый вечер взгляд вид вода война вопрос время глаз голова голос город дверь дело деньги дом
        дорога друг душа жена женщина жизнь жить земля имя книга комната конец лицо любить люди мать машина
        место мир мира москва народ нога ночь окно отец плечо пол правда путь работа работать ребенок
        россия рука русский свет сила слово случай советский стол сторона страна товарищ улица человек""",
}
_ENGLISH_EXTRAS = """able according actually came come comes coming did does doing dont going goes gone got
    gets getting having im ive just let lets like ll lot mr mrs ms oh ok okay ought quite really said say
    saying says shall theirs told unless unto ve want yeah yes doesnt didnt isnt
    i'm i've i'll i'd you're you've you'll you'd he'll he'd she'll she'd it'll it'd we're we've we'll we'd
    they're they've they'll they'd that'll there'll who've who'd ain't aren't can't couldn't didn't doesn't
    don't hadn't hasn't haven't isn't mustn't shouldn't wasn't weren't won't wouldn't could've should've
    would've"""
# Text in any language quotes web addresses and English titles.
_UNIVERSAL = ("http", "https", "www", "com", "the", "of", "and")

# A language is present when its stop words make this share of the tokens. Its commonest few do not
# count, since one language's "die" or "war" is another's subject.
_LEAST_SHARE = 0.015
_COINCIDENCES = 4


def language_code(language: str) -> str:
    """The ISO 639-1 code of a language that has a list, given its code or its English name."""
    code = _LANGUAGE_NAMES.get(language.lower(), language.lower())
    if not stopwordsiso.has_lang(code):
        raise ValueError(
            f"There are no stop words for {language!r}. Pass 'auto', None, a list of words, or one of the "
            f"language codes {', '.join(sorted(stopwordsiso.langs()))}."
        )
    return code


def get_stop_words(*languages: str) -> set[str]:
    """Return the built-in stop words of some languages, to inspect or to extend.

    Parameters
    ----------
    *languages : str
        ISO 639-1 codes such as ``"de"``, or English names such as ``"german"``.

    Returns
    -------
    set of str
    """
    return set(_UNIVERSAL).union(*(_list_for(language_code(language)) for language in languages))


def detect_languages(counts: Mapping[str, int]) -> list[str]:
    """The languages whose stop words are common among some word counts, or English if none is."""
    remaining = {word: count for word, count in counts.items() if len(word) > 1 or not word.isascii()}
    least = _LEAST_SHARE * sum(remaining.values())
    codes = ["en", *sorted(stopwordsiso.langs() - {"en"})]
    found: list[str] = []
    while True:
        support = {
            code: _support(remaining[word] for word in _list_for(code).intersection(remaining))
            for code in codes
        }
        best = max(codes, key=support.__getitem__)
        if support[best] <= least:
            return found or ["en"]
        found.append(best)
        # Related languages share words, and Japanese has Chinese particles among its lone characters,
        # so each further language must explain longer words that are left.
        explained = _list_for(best)
        remaining = {word: n for word, n in remaining.items() if len(word) > 1 and word not in explained}


def _support(counts: Iterable[int]) -> int:
    return sum(sorted(counts)[:-_COINCIDENCES])


@cache
def _list_for(code: str) -> frozenset[str]:
    words = {*ENGLISH_STOP_WORDS, *_ENGLISH_EXTRAS.split()} if code == "en" else stopwordsiso.stopwords(code)
    if code == "ja":
        # Two hiragana are a particle or an ending that the dictionary cut from its verb.
        words = words | {"".join(pair) for pair in product(map(chr, range(0x3041, 0x3094)), repeat=2)}
    return frozenset(words).difference(_CONTENT_WORDS.get(code, "").split())

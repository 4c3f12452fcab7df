"""The spelling of Wikipedia's titles."""

import re

from sktopic.linking.scanning import fold

_QUALIFIER = re.compile(r"_\([^()]*\)$")
_PUNCTUATION = re.compile(r"[_.,'()\-–]")


def normalize_title(title: str) -> str:
    """Spell a title as Wikipedia's addresses do: ``soviet Union`` gives ``Soviet_Union``."""
    title = "_".join(title.replace("_", " ").split())
    return title[:1].upper() + title[1:]


def unqualified(title: str) -> str:
    """The name in a title: ``Java_(island)`` gives ``Java``."""
    return _QUALIFIER.sub("", title).replace("_", " ")


def lacks_capitals(title: str, word: str) -> bool:
    """Whether a title is a word without its inner capitals, and so another name: ``Ios`` is not "iOS"."""
    if word[1:].islower() or word.isupper():
        return False
    name = unqualified(title)
    return name[1:].islower() and fold(name) == fold(word)


def spelling(title: str) -> str:
    """What evident spellings of one title share. An acronym stays apart from the word that it spells."""
    letters = _PUNCTUATION.sub("", title)
    return letters if letters.isupper() else fold(letters)

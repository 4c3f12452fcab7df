"""The one tokenizer: words with their offsets, found by array operations on code points.

A token is a run of letters, digits and the marks that combine with them, in any script.

- An apostrophe, underscore, soft hyphen or zero-width joiner inside a word keeps it whole:
  ``don't``, ``O'Brien``, ``snake_case``.
- A possessive and an elided article are split off: ``Canada's`` gives ``Canada`` and ``s``, and
  ``l'Union`` gives ``l`` and ``Union``.
- Hyphens, full stops and all other punctuation separate tokens and belong to none.
- Chinese, Japanese, Thai, Lao, Khmer and Burmese, which are written without spaces, are cut into words
  by ICU's dictionaries.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

_UNSPACED_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}ーｰﾞﾟ\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"

# Character classes. Everything from _WORD up is part of a token.
_OTHER, _JOINER, _WORD, _MARK, _UNSPACED = range(5)
_CLASS_PATTERNS = {
    _WORD: r"[\p{L}\p{Nd}\p{Nl}]+",
    _UNSPACED: rf"[[{_UNSPACED_SCRIPTS}]&&[\p{{L}}\p{{Nl}}]]+",
    _MARK: r"[[\p{Mn}\p{Mc}]--[\ufe00-\ufe0f]]+",
    _JOINER: r"['’_\u00ad\u200c\u200d]",
}
_SPLITTING_APOSTROPHE = re.compile(
    r"""['’]s(?![^\W_])
      | (?:(?<=\b[cdjlmnst])|(?<=qu)|(?<=ll)|(?<=\bun)) ['’] [aeiouyhà-ÿœ]""",
    re.IGNORECASE | re.VERBOSE,
)
# Keeps the working arrays within the processor's cache.
_BATCH_CHARACTERS = 200_000


class Tokens(NamedTuple):
    """The tokens of several texts, end to end.

    Attributes
    ----------
    words : list of str
        Each token exactly as it is written.
    starts, ends : int64 arrays of shape (n_tokens,)
        Offsets into the token's own text: ``text[start:end]`` is the word.
    offsets : int64 array of shape (n_texts + 1,)
        Text ``i`` has the tokens from ``offsets[i]`` up to ``offsets[i + 1]``.
    """

    words: list[str]
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    offsets: NDArray[np.int64]


def tokenize(text: str) -> list[str]:
    """Split one text into words, keeping their case."""
    return tokenize_batch([text]).words


def tokenize_batch(texts: Sequence[str]) -> Tokens:
    """Find the tokens of many texts at once, with their offsets.

    Memory is about 40 bytes a character, so cut a corpus with :func:`batches` first.
    """
    # A space on both sides of every text spares each later step a test for the edge.
    joined = " ".join(["", *texts, ""])
    points = np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), dtype="<u4")
    classes = _class_table().take(points)
    highest = classes.max(initial=_OTHER)
    if highest >= _MARK:
        # A mark belongs with the character that it modifies, which may be no letter.
        is_mark = classes == _MARK
        bases = classes[np.maximum.accumulate(np.where(is_mark, 0, np.arange(len(classes))))]
        classes = np.where(is_mark & (bases < _WORD), _OTHER, bases)
    inside = classes >= _WORD

    joiners = np.flatnonzero(classes == _JOINER)
    joiners = joiners[(classes[joiners - 1] == _WORD) & (classes[joiners + 1] == _WORD)]
    splits = _SPLITTING_APOSTROPHE.match
    inside[[at for at in joiners.tolist() if not splits(joined, at)]] = True

    if highest < _UNSPACED:
        edges = np.flatnonzero(inside[1:] != inside[:-1]) + 1
        starts, ends = edges[::2], edges[1::2]
        words = _blank_all_but(inside, points).split()
    else:
        script = np.where(inside, np.maximum(classes, _WORD), _OTHER)
        breaks = script[1:] != script[:-1]
        breaks[_dictionary_breaks(_blank_all_but(script == _UNSPACED, points)) - 1] = True
        starts = np.flatnonzero(breaks & inside[1:]) + 1
        ends = np.flatnonzero(breaks & inside[:-1]) + 1
        words = [joined[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]

    origins = np.cumsum([1, *(len(text) + 1 for text in texts)])
    offsets = np.searchsorted(starts, origins)
    shift = np.repeat(origins[:-1], offsets[1:] - offsets[:-1])
    return Tokens(words, starts - shift, ends - shift, offsets)


def batches(texts: Sequence[str], characters: int = _BATCH_CHARACTERS) -> Iterator[slice]:
    """Cut texts into consecutive slices of about so many characters, the fastest size to tokenize."""
    start = size = 0
    for stop, text in enumerate(texts, 1):
        size += len(text) + 1
        if size >= characters or stop == len(texts):
            yield slice(start, stop)
            start, size = stop, 0


def _blank_all_but(kept: NDArray[np.bool_], points: NDArray[np.uint32]) -> str:
    return str(np.where(kept, points, np.uint32(ord(" "))).astype("<u4", copy=False).data, "utf-32-le")


def _dictionary_breaks(text: str) -> NDArray[np.int64]:
    """The offsets inside a text at which ICU ends a word or a run of spaces."""
    from icu4py.breakers import WordBreaker

    return np.cumsum([len(piece) for piece in WordBreaker(text, "und")])[:-1]


@cache
def _class_table() -> NDArray[np.uint8]:
    """The class of every code point."""
    table = np.zeros(0x110000, dtype=np.uint8)
    # Unicode has no letters beyond its first four planes.
    characters = str(np.arange(0x40000, dtype="<u4").data, "utf-32-le", "surrogatepass")
    for character_class, pattern in _CLASS_PATTERNS.items():
        for match in regex.finditer(pattern, characters, regex.V1):
            table[match.start() : match.end()] = character_class
    return table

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
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd
import regex
from numpy.typing import NDArray

_UNSPACED_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}ーｰﾞﾟ\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"

# Character classes. Joiners and marks take their part from their neighbours.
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
_HASH_BASE = 0x9E3779B97F4A7C15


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
    joined = " ".join(["", *texts, ""])
    points = code_points(joined)
    inside, starts, ends = _find_tokens(joined, points)
    if (starts[1:] == ends[:-1]).any():
        words = [joined[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]
    else:
        words = _blank_all_but(inside, points).split()
    origins = _origins(texts)
    offsets = np.searchsorted(starts, origins)
    shift = np.repeat(origins[:-1], offsets[1:] - offsets[:-1])
    return Tokens(words, starts - shift, ends - shift, offsets)


def number_tokens(texts: Sequence[str]) -> tuple[list[str], NDArray[np.int32], NDArray[np.int64]]:
    """Tokenize any number of texts, and number the distinct words in order of appearance.

    This is twice as quick as looking each word up, because only a word's first occurrence becomes a
    string. Words are told apart by a 64-bit hash; among a million distinct ones, the chance that any two
    are confused is about one in 30 million.

    Returns
    -------
    words : list of str
    numbers : int32 array of shape (n_tokens,)
    offsets : int64 array of shape (n_texts + 1,)
    """
    joined, origins = " ".join(["", *texts, ""]), _origins(texts)
    parts = []
    for batch in list(batches(texts)) or [slice(0, 0)]:
        base = origins[batch.start] - 1
        part = joined[base : origins[batch.stop]]
        points = code_points(part)
        _, starts, ends = _find_tokens(part, points)
        parts.append((_hash_spans(points, starts, ends), starts + base, ends + base))
    hashes, starts, ends = map(np.concatenate, zip(*parts, strict=True))
    numbers, distinct = pd.factorize(hashes)
    first = np.searchsorted(np.maximum.accumulate(numbers), np.arange(len(distinct)))
    words = [
        joined[start:end] for start, end in zip(starts[first].tolist(), ends[first].tolist(), strict=True)
    ]
    return words, numbers.astype(np.int32), np.searchsorted(starts, origins)


def batches(texts: Sequence[str], characters: int = _BATCH_CHARACTERS) -> Iterator[slice]:
    """Cut texts into consecutive slices of about so many characters, the fastest size to tokenize."""
    origins, start = _origins(texts), 0
    while start < len(texts):
        stop = min(int(origins.searchsorted(origins[start] + characters)), len(texts))
        yield slice(start, stop)
        start = stop


def _origins(texts: Sequence[str]) -> NDArray[np.int64]:
    """Where each text begins when every one has a space before it, and then where the next would."""
    sizes = np.fromiter(chain([0], map(len, texts)), dtype=np.int64, count=len(texts) + 1)
    return (sizes + 1).cumsum()


def code_points(text: str) -> NDArray[np.uint32]:
    """One number for each character, lone surrogates included."""
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), dtype="<u4")


def _find_tokens(text: str, points: NDArray[np.uint32]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which characters are in a token, and the tokens' starts and ends. A space must be at both ends."""
    classes = _class_table().take(points)
    highest = classes.max()
    if highest >= _MARK:
        # A mark belongs with the character that it modifies, which may be no letter.
        marks = np.flatnonzero(classes == _MARK)
        bases = classes[np.maximum.accumulate(np.where(classes[marks - 1] == _MARK, 0, marks - 1))]
        classes[marks] = np.where(bases < _WORD, _OTHER, bases)

    joiners = np.flatnonzero(classes == _JOINER)
    if len(joiners):
        inner = joiners[(classes[joiners - 1] == _WORD) & (classes[joiners + 1] == _WORD)]
        splits = _SPLITTING_APOSTROPHE.match
        classes[joiners] = _OTHER
        classes[[at for at in inner.tolist() if not splits(text, at)]] = _WORD

    inside = classes != _OTHER
    is_edge = classes[1:] != classes[:-1]
    if highest < _UNSPACED:
        edges = np.flatnonzero(is_edge) + 1
        return inside, edges[::2], edges[1::2]
    is_edge[_dictionary_breaks(_blank_all_but(classes == _UNSPACED, points)) - 1] = True
    return inside, np.flatnonzero(is_edge & inside[1:]) + 1, np.flatnonzero(is_edge & inside[:-1]) + 1


def _hash_spans(points: NDArray[np.uint32], starts: np.ndarray, ends: np.ndarray) -> NDArray[np.uint64]:
    """A polynomial hash of each span, modulo 2**64, as the difference of two running sums."""
    size = len(points)
    powers, inverses = _batch_powers() if size <= 2 * _BATCH_CHARACTERS else _powers(size)
    sums = (points * powers[:size]).cumsum()
    return (sums[ends - 1] - sums[starts - 1]) * inverses[starts]


def _powers(size: int) -> list[NDArray[np.uint64]]:
    bases = _HASH_BASE, pow(_HASH_BASE, -1, 2**64)
    return [np.full(size, base, dtype=np.uint64).cumprod() for base in bases]


@cache
def _batch_powers() -> list[NDArray[np.uint64]]:
    return _powers(2 * _BATCH_CHARACTERS)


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

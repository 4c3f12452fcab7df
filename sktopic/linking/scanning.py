"""Tokens as arrays of numbers, so that names are matched without a Python loop.

Words and phrases are known by 64-bit keys that ignore case and Latin accents. Stored knowledge bases
hold these keys, so a change to how they are computed is a change of format.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from sktopic.text.tokenizer import code_points, tokenize_batch

MAX_NAME_TOKENS = 10

# A token's shape. From CODE ("X11", "iPod", "PowerPoint") up, it has a capital.
LOWER, NUMBER, CASELESS, CODE, CAPITAL, UPPER = range(6)
_SHAPE_BITS = 7

# Flags for what lies between a token and the one before it.
SPACE, NEWLINE, PERIOD, HYPHEN, APOSTROPHE, COMMA, AMPERSAND, BRACKET, STOP, OTHER, BREAK = (
    1 << bit for bit in range(11)
)
_GAP_CHARACTERS = {
    SPACE: " \t\r\u00a0\u1680\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200C))),
    NEWLINE: "\n\v\f\x85\u2028\u2029",
    PERIOD: ".",
    HYPHEN: "-\u2010\u2011\u30fb",
    APOSTROPHE: "'’",
    COMMA: ",",
    AMPERSAND: "&",
    BRACKET: "(",
    STOP: '!?:"“‘«„—–•*|>。',
}
_GAP_FLAGS = np.full(0x3100, OTHER, dtype=np.uint16)
for _flag, _characters in _GAP_CHARACTERS.items():
    _GAP_FLAGS[list(map(ord, _characters))] = _flag

_PLACE_FACTORS = np.cumprod(np.full(MAX_NAME_TOKENS, 0x9E3779B97F4A7C15, dtype=np.uint64))
_PLACES = np.arange(MAX_NAME_TOKENS)
_ACCENTS = re.compile("[\u0300-\u036f\u00ad]")
_CONTRACTION = re.compile("[A-Z]['’][a-z]{1,2}")
_COMPOUND = re.compile("[a-z]{3}[A-Z]")
_MAX_REMEMBERED_WORDS = 500_000


def fold(text: str) -> str:
    """Drop the case and accents of a text."""
    if text.isascii():
        return text.lower()
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold())).replace("’", "'")


def hash_text(text: str) -> int:
    """A 64-bit hash that is the same in every process."""
    return int.from_bytes(blake2b(text.encode("utf-8", "surrogatepass"), digest_size=8).digest(), "little")


def word_key(word: str) -> int:
    """The key of one token."""
    return hash_text(fold(word)) & ~_SHAPE_BITS


def _shape(word: str) -> int:
    if word.islower():
        return NUMBER if word[0].isdigit() else LOWER
    if word == word.lower():
        return NUMBER if word.isdigit() else CASELESS
    if word[0].islower() or _COMPOUND.search(word):
        return CODE
    if not word.isalpha():
        if _CONTRACTION.fullmatch(word):
            return LOWER
        if any(character.isdigit() or character == "_" for character in word):
            return CODE
    return UPPER if word.isupper() else CAPITAL


class _WordCodes(dict[str, int]):
    """Each word's key, with its shape in the lowest bits."""

    def __missing__(self, word: str) -> int:
        if len(self) > _MAX_REMEMBERED_WORDS:
            self.clear()
        code = word_key(word) | _shape(word)
        if len(word) < 50:
            self[word] = code
        return code


_word_code = _WordCodes().__getitem__


@dataclass(frozen=True)
class Scan:
    """The tokens of several texts, end to end. Arrays have an item for each token, except `offsets`."""

    texts: Sequence[str]
    words: list[str]
    keys: NDArray[np.uint64]
    shapes: NDArray[np.uint8]
    gaps: NDArray[np.uint16]  # No name runs across a BREAK, and every text begins with one.
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    owners: NDArray[np.int64]  # The number of the token's text.
    offsets: NDArray[np.int64]  # Each text's first token, and then the number of tokens.

    def phrases(self, firsts: NDArray) -> tuple[NDArray, NDArray, NDArray]:
        """Every phrase that begins at one of the tokens `firsts`.

        Returns its key, its last token, and whether it is unbroken, each of shape
        (len(firsts), MAX_NAME_TOKENS), where column ``j`` has the phrases of ``j + 1`` tokens.
        """
        lasts = firsts[:, None] + _PLACES
        gaps = self.gaps.take(lasts, mode="wrap")
        gaps[:, 0] = 0
        # Spaces, hyphens, full stops and apostrophes are interchangeable: "St. Louis", "Coca Cola".
        marks = gaps & (COMMA | AMPERSAND | BRACKET | STOP | OTHER)
        keys = ((self.keys.take(lasts, mode="wrap") + marks) * _PLACE_FACTORS).cumsum(axis=1)
        return keys, lasts, ~np.logical_or.accumulate(gaps >= BREAK, axis=1)

    def phrase_keys(self, firsts: NDArray, stops: NDArray) -> NDArray[np.uint64]:
        """The key of each range of tokens, or 0 if it is empty, broken or too long."""
        lengths = stops - firsts
        fitting = np.flatnonzero((lengths > 0) & (lengths <= MAX_NAME_TOKENS))
        keys, _, unbroken = self.phrases(firsts[fitting])
        result = np.zeros(len(firsts), dtype=np.uint64)
        result[fitting] = (keys * unbroken)[np.arange(len(fitting)), lengths[fitting] - 1]
        return result

    def locate(self, owners: NDArray, starts: NDArray, ends: NDArray) -> tuple[NDArray, NDArray]:
        """The range of tokens that each span of characters touches."""
        origins, own_origins = owners.astype(np.int64) << 32, self.owners << 32
        return (
            np.searchsorted(own_origins + self.ends, origins + starts, side="right"),
            np.searchsorted(own_origins + self.starts, origins + ends),
        )


def scan(texts: Sequence[str]) -> Scan:
    """Tokenize texts and describe each token."""
    words, starts, ends, offsets = tokenize_batch(texts)
    codes = np.fromiter(map(_word_code, words), dtype=np.uint64, count=len(words))
    shapes = (codes & _SHAPE_BITS).astype(np.uint8)
    owners = np.repeat(np.arange(len(texts)), offsets[1:] - offsets[:-1])

    points = code_points("".join(texts))
    origins = np.cumsum([0, *map(len, texts)])[owners]
    gap_starts, gap_ends = previous(origins + ends), origins + starts
    widths = gap_ends - gap_starts
    gaps = np.zeros(len(words), dtype=np.uint16)
    at, place = np.flatnonzero(widths > 0), 0
    while len(at) and place < 8:
        flags = _GAP_FLAGS.take(points[gap_starts[at] + place], mode="clip")
        gaps[at] |= flags | (flags & gaps[at] & NEWLINE) * (BREAK // NEWLINE)  # A blank line.
        place += 1
        at = at[widths[at] > place]
    spaced = gaps & (SPACE | NEWLINE) > 0
    # A full stop after a short word may be an abbreviation's. A spaced hyphen is a dash.
    gaps[spaced & (gaps & PERIOD > 0) & (previous(ends - starts) > 3)] |= BREAK
    gaps[spaced & (gaps & HYPHEN > 0)] |= STOP
    gaps[at] |= BREAK
    gaps[starts == starts[offsets[owners]]] = BREAK
    return Scan(texts, words, codes - shapes, shapes, gaps, starts, ends, owners, offsets)


def name_keys(names: Sequence[str]) -> NDArray[np.uint64]:
    """The key of each name, or 0 if it cannot be matched."""
    tokens = scan(names)
    return tokens.phrase_keys(tokens.offsets[:-1], tokens.offsets[1:])


def previous(values: NDArray) -> NDArray:
    """Each item's predecessor, or zero."""
    shifted = np.zeros(len(values), dtype=values.dtype)
    shifted[1:] = values[:-1]
    return shifted


def following(values: NDArray) -> NDArray:
    """Each item's successor, or zero."""
    return previous(values[::-1])[::-1]


def ranges(starts: NDArray, stops: NDArray) -> tuple[NDArray, NDArray]:
    """The numbers in each range, end to end, and the range that each comes from."""
    lengths = stops - starts
    sources = np.repeat(np.arange(len(starts)), lengths)
    return np.arange(len(sources)) + (stops - lengths.cumsum())[sources], sources


def find(sorted_keys: NDArray, keys: NDArray) -> NDArray[np.int64]:
    """Each key's position in a table, or 0: the tables keep their first row for what they lack."""
    if keys.ndim == 1 and len(keys) > 1_000:
        # In order, the searches stay within the processor's cache, which repays the sort.
        order = keys.argsort()
        positions = np.empty_like(order)
        positions[order] = np.searchsorted(sorted_keys, keys[order])
    else:
        positions = np.searchsorted(sorted_keys, keys)
    return positions * (sorted_keys.take(positions, mode="clip") == keys)

"""From documents to sequences of terms, before any vocabulary is chosen."""

import re
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
import regex
from numpy.typing import NDArray
from sklearn.feature_extraction.text import strip_accents_ascii, strip_accents_unicode

from sktopic.text.document import ENTITY_PREFIX, Document, disjoint_mentions
from sktopic.text.token_order import TokenOrder, offsets_of, spans
from sktopic.text.tokenizer import number_tokens

ACCENT_STRIPPERS = {"ascii": strip_accents_ascii, "unicode": strip_accents_unicode}

# Lone characters, numbers, and numbers with an ending such as 1990s, 2nd or 20bn, but not 3d or 5g.
_is_number_or_letter = re.compile(r".?|[\d_]+|(?!\d[dgk]$)\d+[a-z]{1,2}").fullmatch
_is_punctuation = regex.compile(r"[\p{P}\s]*").fullmatch
# Normalization sorts a run of combining marks in quadratic time. No writing system stacks more than 30.
_HEAP_OF_MARKS = regex.compile(r"(\p{M}{30})\p{M}+")
_LONG_TEXT = 20_000


def normalize(text: str, lowercase: bool = True) -> str:
    """Give one spelling to what readers take for the same word."""
    if text.isascii():
        return text.lower() if lowercase else text
    if len(text) > _LONG_TEXT:
        text = _HEAP_OF_MARKS.sub(r"\1", text)
    # NFKC would glue the letters TM to the word before.
    text = unicodedata.normalize("NFKC", text.replace("™", " ").replace("´", "'"))
    text = text.replace("’", "'").replace("\u00ad", "")
    # Python lowers the Turkish İ to an i with a second dot.
    return text.replace("İ", "i").lower() if lowercase else text


@dataclass(frozen=True)
class Analysis:
    """Documents as numbered words, and the names that may replace some of them.

    Attributes
    ----------
    terms : list of str
        What each number stands for: a word, or a name's term.
    words : TokenOrder
        Every word of every document, stop words and the words of names included.
    names, starts, lengths : arrays of shape (n_mentions,)
        Each mention's term, and where its words are in ``words.columns``.
    """

    terms: list[str]
    words: TokenOrder
    names: NDArray[np.int64]
    starts: NDArray[np.int64]
    lengths: NDArray[np.int64]

    def name_terms(self) -> list[str]:
        """The distinct terms of the mentions."""
        return [self.terms[name] for name in np.flatnonzero(np.bincount(self.names)).tolist()]

    def join_names(self, kept: Container[str] | None) -> TokenOrder:
        """Put each kept name (all, if None) in place of its words. Other names stay as their words."""
        if not len(self.names):
            return self.words
        names, starts, lengths = self.names, self.starts, self.lengths
        if kept is not None:
            is_kept = np.fromiter(map(kept.__contains__, self.terms), dtype=bool, count=len(self.terms))[
                names
            ]
            names, starts, lengths = names[is_kept], starts[is_kept], lengths[is_kept]
        columns = self.words.columns.copy()
        columns[spans(starts, lengths)] = -1
        columns[starts] = names
        return TokenOrder.without_negatives(columns, self.words.offsets)


@dataclass(frozen=True)
class Analyzer:
    """The vectorizer's options on how text is cut into words and how they are spelt."""

    lowercase: bool = True
    strip_accents: str | None = None
    preprocessor: Callable[[str], str] | None = None
    tokenizer: Callable[[str], Sequence[str]] | None = None

    def spell(self, text: str) -> str:
        """Normalize text as the documents are normalized."""
        text = normalize(text, self.lowercase)
        return ACCENT_STRIPPERS[self.strip_accents](text) if self.strip_accents else text

    def noise(self, terms: Iterable[str]) -> set[str]:
        """The tokens that are no words. A user's tokenizer is trusted on all but punctuation."""
        return set(filter(_is_punctuation if self.tokenizer else _is_number_or_letter, terms))

    def analyze(self, documents: Sequence[Document]) -> Analysis:
        """Tokenize documents."""
        pieces, first_pieces, name_pieces, entities = _cut_at_mentions(documents)
        if self.preprocessor is not None:
            pieces = list(map(self.preprocessor, pieces))
        # Plain ASCII only needs lowering, and most pieces are short enough for a call to matter.
        spell, lowers = self.spell, self.lowercase
        pieces = [piece.lower() if lowers and piece.isascii() else spell(piece) for piece in pieces]
        if self.tokenizer is None:
            terms, tokens, offsets = number_tokens(pieces)
            words = TokenOrder(tokens, offsets)
        else:
            terms, words = number_token_lists(self.tokenizer(piece) if piece else () for piece in pieces)
        if not entities:
            nothing = np.empty(0, dtype=np.int64)
            return Analysis(terms, words, nothing, nothing, nothing)

        numbers = dict(zip(terms, range(len(terms)), strict=True))
        tokens, sizes, mentions = words.columns, np.diff(words.offsets), np.array(name_pieces)
        # A name with no word in it, such as a gold link on a flag, still needs a place to stand.
        if len(wordless := mentions[sizes[mentions] == 0]):
            tokens = np.insert(tokens, words.offsets[wordless], numbers.setdefault("", len(numbers)))
            sizes[wordless] = 1
        offsets, spellings = offsets_of(sizes), list(numbers)
        # Names repeat, so each one's term is worked out once.
        by_entity: dict[str, int] = {}
        by_spelling: dict[str, int] = {}
        names = []
        for piece, entity in zip(name_pieces, entities, strict=True):
            known, key = (by_spelling, pieces[piece]) if entity is None else (by_entity, entity)
            if key not in known:
                if entity is None:
                    term = "_".join(
                        [spellings[word] for word in tokens[offsets[piece] : offsets[piece + 1]].tolist()]
                    )
                else:
                    term = entity_term(entity)
                known[key] = numbers.setdefault(term, len(numbers))
            names.append(known[key])
        words = TokenOrder(tokens, offsets[first_pieces])
        return Analysis(list(numbers), words, np.array(names), offsets[mentions], sizes[mentions])


def entity_term(entity: str) -> str:
    """The term that stands for a Wikipedia title."""
    return ENTITY_PREFIX + entity.replace(" ", "_")


def number_token_lists(texts: Iterable[Iterable[str]]) -> tuple[list[str], TokenOrder]:
    """Number the distinct tokens of texts that are already cut, in order of appearance."""
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    columns, offsets = array("i"), [0]
    for tokens in texts:
        columns.extend(map(numbers.__getitem__, tokens))
        offsets.append(len(columns))
    if strange := [token for token in numbers if not isinstance(token, str)]:
        raise TypeError(f"Tokens must be strings, but one is {strange[0]!r}.")
    return list(numbers), TokenOrder(np.array(columns, dtype=np.int32), np.array(offsets, dtype=np.int64))


def _cut_at_mentions(
    documents: Sequence[Document],
) -> tuple[list[str], list[int], list[int], list[str | None]]:
    """Cut texts into names and what lies between, so that a tokenizer need not report offsets.

    Returns the pieces, each document's first piece followed by their number, and each name's piece
    and entity.
    """
    pieces: list[str] = []
    first_pieces, name_pieces, entities = [0], [], []
    for document in documents:
        text, position = document.text, 0
        for start, end, entity, _ in disjoint_mentions(document.mentions):
            pieces += text[position:start], text[start:end]
            name_pieces.append(len(pieces) - 1)
            entities.append(entity)
            position = end
        pieces.append(text[position:])
        first_pieces.append(len(pieces))
    return pieces, first_pieces, name_pieces, entities


def add_ngrams(terms: list[str], order: TokenOrder, least: int, most: int) -> tuple[list[str], TokenOrder]:
    """Give runs of ``least`` to ``most`` words terms of their own. Entities stand alone, and stay."""
    is_word = np.array([not term.startswith(ENTITY_PREFIX) for term in terms], dtype=bool)[order.columns]
    continues = np.append(is_word, False)
    continues[order.offsets] = False
    # Row i holds the terms that begin at token i, one for each length.
    table = np.full((len(order.columns), most), -1, dtype=np.int32)
    table[:, 0] = order.columns
    terms, starts = list(terms), np.flatnonzero(is_word)
    for extra in range(1, most):
        starts = starts[continues[starts + extra]]
        base = len(terms)
        codes = table[starts, extra - 1].astype(np.int64) * base + order.columns[starts + extra]
        distinct, inverse = np.unique(codes, return_inverse=True)
        terms += [f"{terms[code // base]} {terms[code % base]}" for code in distinct.tolist()]
        table[starts, extra] = base + inverse
    table[is_word, : least - 1] = -1
    return terms, TokenOrder.without_negatives(table.ravel(), order.offsets * most)

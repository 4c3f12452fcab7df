"""From documents to sequences of terms, before any vocabulary is chosen."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import regex
from numpy.typing import NDArray
from sklearn.feature_extraction.text import strip_accents_ascii, strip_accents_unicode

from sktopic.text.document import ENTITY_PREFIX, Document, disjoint_mentions
from sktopic.text.term_matrix import TokenOrder, offsets_of, spans
from sktopic.text.tokenizer import batches, tokenize_batch

ACCENT_STRIPPERS = {"ascii": strip_accents_ascii, "unicode": strip_accents_unicode}

# Lone characters, numbers, and numbers with an ending such as 1990s, 2nd or 20bn, but not 3d or 5g.
_is_number_or_letter = re.compile(r".?|[\d_]+|(?!\d[dgk]$)\d+[a-z]{1,2}").fullmatch
_is_punctuation = regex.compile(r"[\p{P}\s]*").fullmatch


def normalize(text: str, lowercase: bool = True) -> str:
    """Give one spelling to what readers take for the same word."""
    if text.isascii():
        return text.lower() if lowercase else text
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
    names: NDArray[np.int32]
    starts: NDArray[np.int64]
    lengths: NDArray[np.int64]

    def name_terms(self) -> list[str]:
        """The distinct terms of the mentions."""
        return [self.terms[name] for name in np.unique(self.names).tolist()]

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

    def is_noise(self, term: str) -> bool:
        """Whether a token is no word. A user's tokenizer is trusted on all but punctuation."""
        return bool(_is_punctuation(term) if self.tokenizer else _is_number_or_letter(term))

    def analyze(self, documents: Sequence[Document]) -> Analysis:
        """Tokenize documents."""
        pieces, first_pieces, name_pieces, entities = _cut_at_mentions(documents)
        if self.preprocessor is not None:
            pieces = list(map(self.preprocessor, pieces))
        numbers: defaultdict[str, int] = defaultdict()
        numbers.default_factory = numbers.__len__
        columns, sizes = [np.empty(0, dtype=np.int32)], [np.empty(0, dtype=np.int64)]
        for batch in batches(pieces):
            words, batch_sizes = self._split(list(map(self.spell, pieces[batch])))
            columns.append(np.fromiter(map(numbers.__getitem__, words), dtype=np.int32, count=len(words)))
            sizes.append(batch_sizes)
        tokens, size = np.concatenate(columns), np.concatenate(sizes)

        # A name with no word in it, such as a gold link on a flag, still needs a place to stand.
        if wordless := [piece for piece in name_pieces if not size[piece]]:
            tokens = np.insert(tokens, offsets_of(size)[wordless], numbers[""])
            size[wordless] = 1
        offsets = offsets_of(size)
        starts, lengths = offsets[name_pieces], size[name_pieces]
        spellings = list(numbers)
        names = [
            numbers[
                "_".join([spellings[word] for word in tokens[start : start + length].tolist()])
                if entity is None
                else ENTITY_PREFIX + entity.replace(" ", "_")
            ]
            for entity, start, length in zip(entities, starts.tolist(), lengths.tolist(), strict=True)
        ]
        # The bound method is a cycle that would keep every spelling alive until the next collection.
        numbers.default_factory = None
        order = TokenOrder(tokens, offsets[first_pieces])
        return Analysis(list(numbers), order, np.array(names, dtype=np.int32), starts, lengths)

    def _split(self, texts: list[str]) -> tuple[list[str], NDArray[np.int64]]:
        """The words of all the texts, and how many each has."""
        if self.tokenizer is None:
            tokens = tokenize_batch(texts)
            return tokens.words, tokens.offsets[1:] - tokens.offsets[:-1]
        split = [list(self.tokenizer(text)) if text else [] for text in texts]
        words = list(chain.from_iterable(split))
        if words and not isinstance(words[0], str):
            raise TypeError(f"The tokenizer must give strings, but gave {words[0]!r}.")
        return words, np.array([len(part) for part in split], dtype=np.int64)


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

"""Count terms over the parts of a corpus, and choose a vocabulary by their frequencies."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import compress, count
from numbers import Integral

import numpy as np
from numpy.typing import NDArray

from sktopic.text.term_matrix import object_array
from sktopic.text.token_order import TokenOrder


@dataclass(frozen=True)
class Frequencies:
    """For each term, how many documents have it and how often it occurs."""

    terms: NDArray[np.object_]
    documents: NDArray[np.int64]
    tokens: NDArray[np.int64]
    n_documents: int


def count_terms(parts: Iterable[tuple[list[str], TokenOrder]], capacity: int | None) -> Frequencies:
    """Add up the parts of a corpus, forgetting the rarest terms whenever there are more than ``capacity``."""
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    counts = np.zeros((0, 2), dtype=np.int64)
    n_documents = 0
    for terms, order in parts:
        n_documents += len(order)
        occurrences = order.to_counts(len(terms)).indices, order.columns
        new = np.column_stack([np.bincount(columns, minlength=len(terms)) for columns in occurrences])
        used = new[:, 0] > 0
        rows = np.fromiter(map(numbers.__getitem__, compress(terms, used.tolist())), dtype=np.int64)
        counts = np.pad(counts, ((0, len(numbers) - len(counts)), (0, 0)))
        np.add.at(counts, rows, new[used])
        if capacity is not None and len(numbers) > capacity:
            kept = np.argsort(-counts[:, 0], kind="stable")[: capacity // 2]
            numbers = defaultdict(count(len(kept)).__next__, zip(object_array(numbers)[kept], count()))
            counts = counts[kept]
    return Frequencies(object_array(numbers), counts[:, 0], counts[:, 1], n_documents)


def document_limits(found: Frequencies, min_df: float | str, max_df: float) -> tuple[int, int]:
    """Turn ``min_df`` and ``max_df`` into the least and the most documents that may have a term."""
    n = found.n_documents
    # Rounding first keeps 0.7 * 10 from landing on the wrong side of 7.
    most = int(max_df if isinstance(max_df, Integral) else round(max_df * n, 6))
    if not isinstance(min_df, str):
        return max(1, int(min_df if isinstance(min_df, Integral) else np.ceil(round(min_df * n, 6)))), most
    least = round(n**0.2)
    allowed = found.documents <= most
    documents, tokens = found.documents[allowed], found.tokens[allowed]
    # In a few short texts most words are rare, and cutting them all would leave empty rows.
    while least > 1 and 2 * tokens[documents >= least].sum() <= tokens.sum():
        least -= 1
    return least, most


def select_terms(
    found: Frequencies, least: int, most: int, max_features: int | None, first: Collection[str] = ()
) -> list[str]:
    """The terms within the limits, sorted. Under ``max_features`` those in ``first`` go before the rest."""
    allowed = (found.documents >= least) & (found.documents <= most)
    terms = found.terms[allowed].tolist()
    if max_features is not None and len(terms) > max_features:
        tokens = dict(zip(terms, found.tokens[allowed].tolist(), strict=True))
        terms = sorted(terms, key=lambda term: (term not in first, -tokens[term], term))[:max_features]
    return sorted(terms)


def explain_no_terms(found: Frequencies, least: int, most: int) -> str:
    """Say why no term is left, and what to change."""
    if not found.n_documents:
        return "There are no documents to fit. If they come from a generator or a file, it may be used up."
    if not len(found.terms):
        return (
            f"No terms are left: the {found.n_documents:,} documents hold only stop words, numbers, single "
            "letters or nothing. Check that text= names the right column, or set stop_words=None, or pass "
            "a token_pattern that keeps what you need."
        )
    return (
        f"No terms are left: min_df and max_df keep a term that is in at least {least:,} and at most "
        f"{most:,} of the {found.n_documents:,} documents, and none of the {len(found.terms):,} terms is. "
        "Pass more documents, lower min_df or raise max_df (min_df=1, max_df=1.0 keeps all)."
    )

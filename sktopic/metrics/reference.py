"""Read the corpus that coherence is measured on, in whatever form it comes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from sktopic.models.chain import FittedChain
from sktopic.text import ENTITY_PREFIX, TokenOrder, as_documents, tokenize
from sktopic.text.analysis import Analyzer, normalize, number_token_lists


@dataclass(frozen=True)
class Reference:
    """A corpus reduced to numbered terms.

    Attributes
    ----------
    columns : dict
        The column of each term.
    n_columns : int
    order : TokenOrder or None
    counts : CSR matrix or None
        At least one of the two is given.
    """

    columns: dict[str, int]
    n_columns: int
    order: TokenOrder | None
    counts: sparse.csr_matrix | None = None


def read_reference(corpus: Any, wanted: set[str], chain: FittedChain | None, terms: Any) -> Reference:
    """Number the terms of a matrix, of token lists, or of documents."""
    if isinstance(corpus, Iterator):
        corpus = list(corpus)
    if _is_matrix(corpus):
        return _from_matrix(corpus, chain, terms)
    if (
        not hasattr(corpus, "columns")
        and np.iterable(corpus)
        and isinstance(next(iter(corpus), None), list | tuple)
    ):
        return _from_tokens(list(corpus))
    if chain is None or not chain.steps:
        return _from_documents(corpus, wanted)
    *first_steps, last = chain.steps
    if hasattr(last, "build_analyzer") and hasattr(last, "vocabulary_"):
        # scikit-learn's vectorizers keep no order, but will hand over their tokens.
        analyze, vocabulary = last.build_analyzer(), last.vocabulary_
        texts = FittedChain(tuple(first_steps), chain.model).vectorize(corpus)
        return _from_tokens([[token for token in analyze(text) if token in vocabulary] for text in texts])
    return _from_matrix(chain.vectorize(corpus), chain, terms)


def _is_matrix(corpus: Any) -> bool:
    return sparse.issparse(corpus) or (isinstance(corpus, np.ndarray) and corpus.dtype.kind in "biuf")


def _from_matrix(matrix: Any, chain: FittedChain | None, terms: Any) -> Reference:
    if terms is None:
        terms = getattr(matrix, "terms", None)
    if terms is None and chain is not None:
        terms = chain.terms
    counts = sparse.csr_matrix(matrix)
    if terms is None or len(terms) != counts.shape[1]:
        raise ValueError(
            f"The matrix has {counts.shape[1]:,} columns, but {0 if terms is None else len(terms):,} terms "
            "are known. Name its columns, as in terms=vectorizer.get_feature_names_out()."
        )
    return Reference(_numbered(terms), len(terms), getattr(matrix, "token_order", None), counts)


def _from_tokens(texts: Sequence[Sequence[str]]) -> Reference:
    terms, order = number_token_lists(texts)
    return Reference(_numbered(terms), len(terms), order)


def _from_documents(corpus: Any, wanted: set[str]) -> Reference:
    analysis = Analyzer().analyze(as_documents(corpus))
    columns = _numbered(analysis.terms)
    for term in sorted(wanted - columns.keys()):
        spelling = normalize(term)
        # Otherwise a term that these words could never match would pass for one that is absent.
        if not len(analysis.names) if term.startswith(ENTITY_PREFIX) else tokenize(spelling) != [spelling]:
            raise ValueError(
                f"The term {term!r} is not a single word, so plain text cannot match it. Pass the whole "
                "pipeline as topics, or pass its TermMatrix or lists of tokens as the corpus."
            )
        if spelling in columns:
            columns[term] = columns[spelling]
    return Reference(columns, len(analysis.terms), analysis.join_names(wanted))


def _numbered(terms: Iterable[str]) -> dict[str, int]:
    return {term: column for column, term in enumerate(terms)}

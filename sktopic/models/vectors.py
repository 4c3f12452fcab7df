"""Turn a model's ``embeddings`` parameter into one vector for each column."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array

from sktopic.embeddings import lookup_vectors, train_word2vec
from sktopic.linking import KnowledgeBase, is_knowledge_base
from sktopic.models.inputs import Description

WORD2VEC_METHODS = ("cbow", "skipgram")


def find_vectors(
    embeddings: Any, data: Description, seed: int
) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """Return (n_terms, n_dimensions) vectors, and which of the rows hold one."""
    if isinstance(embeddings, str) and embeddings in WORD2VEC_METHODS:
        return train_word2vec(data.token_order, data.n_columns, embeddings, seed)  # type: ignore[arg-type]
    if isinstance(embeddings, list | tuple) or hasattr(embeddings, "__array__"):
        return _checked_array(embeddings, data.n_columns), np.ones(data.n_columns, dtype=bool)
    if data.terms is None:
        raise ValueError(
            "These embeddings are matched by term, but X is a plain matrix, whose columns have no names. Use "
            "EntityAwareVectorizer, pass TermMatrix(X, terms=vectorizer.get_feature_names_out()), or give "
            "embeddings as an array with one row per column."
        )
    vectors, found = lookup_vectors(vector_source(embeddings), data.terms)
    examples = ", ".join(map(repr, data.terms[~found][:3]))
    if not found.any():
        raise ValueError(
            f"embeddings has a vector for none of the {len(found):,} terms, such as {examples}. Check its "
            "language and spelling, or pass embeddings=None to learn vectors from the corpus."
        )
    if not found.all():
        warnings.warn(
            f"{(~found).sum():,} of {len(found):,} terms have no vector in embeddings, such as {examples}. "
            "Theirs were filled in from the corpus.",
            stacklevel=2,
        )
    return vectors, found


def vector_source(embeddings: Any) -> Any:
    """Open a knowledge base that is given by name or folder. `lookup_vectors` reads all other sources."""
    return KnowledgeBase.load(embeddings) if is_knowledge_base(embeddings) else embeddings


def _checked_array(embeddings: Any, n_terms: int) -> NDArray[np.float32]:
    vectors = check_array(embeddings, dtype=np.float32, order="C", copy=True, input_name="embeddings")
    if len(vectors) != n_terms:
        raise ValueError(
            f"embeddings has {len(vectors):,} rows, but X has {n_terms:,} columns, and an array needs a row "
            "for each. Where the vocabulary changes, as between the folds of a search, pass a vector file, "
            "KeyedVectors or a KnowledgeBase, which are matched by term."
        )
    return vectors

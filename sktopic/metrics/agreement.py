"""Measures that need no corpus: how top terms agree within a topic, between topics and between fits."""

from collections import Counter
from collections.abc import Iterable
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from sklearn.preprocessing import normalize

from sktopic.embeddings import lookup_vectors
from sktopic.metrics.topics import chain_of, summarize, top_terms
from sktopic.models.vectors import vector_source


def diversity(topics: Any, *, n: int = 25, per_topic: bool = False) -> Any:
    """Measure the share of the topics' top terms that are distinct. At 1, no term is in two topics.

    Parameters
    ----------
    topics : fitted model, pipeline or search, or lists of terms
    n : int, default=25
        How many top terms to take.
    per_topic : bool, default=False
        Return a value for each topic, in which a term that ``m`` topics share counts as ``1 / m``.

    Returns
    -------
    float, or ndarray of shape (n_topics,)
    """
    lists = top_terms(topics, n)
    uses = Counter(term for terms in lists for term in terms)
    if per_topic:
        return np.array([np.mean([1 / uses[term] for term in terms]) for terms in lists])
    return len(uses) / uses.total()


def embedding_coherence(topics: Any, embeddings: Any = None, *, n: int = 10, per_topic: bool = False) -> Any:
    """Measure the mean cosine between the vectors of each two of a topic's top terms.

    Terms without a vector are left out, and a topic with fewer than two vectors gets 0.

    Parameters
    ----------
    topics : fitted model, pipeline or search, or lists of terms
    embeddings : optional
        A knowledge base or its name, a vector file, ``KeyedVectors``, a mapping from term to vector, or
        an array with a row for each of the model's terms. The default is the model's own
        ``term_embeddings_``, which favour it: to compare models, give all of them the same vectors.
    n : int, default=10
        How many top terms to take.
    per_topic : bool, default=False
        Return each topic's value instead of their mean.

    Returns
    -------
    float, or ndarray of shape (n_topics,)
    """
    lists = top_terms(topics, n, least=2)
    terms = sorted(set().union(*lists))
    vectors, found = lookup_vectors(_vectors_by_term(topics, embeddings), terms)
    if not found.any():
        raise ValueError(f"The embeddings have no vector for any of the top terms, such as {lists[0][:3]}.")
    units = dict(
        zip(np.array(terms, dtype=object)[found], normalize(vectors[found].astype(float)), strict=True)
    )
    values = []
    for top in lists:
        known = np.array([units[term] for term in top if term in units])
        values.append((known @ known.T)[np.triu_indices(len(known), 1)].mean() if len(known) > 1 else 0)
    return summarize(values, per_topic)


def stability(fits: Iterable[Any], *, n: int = 10, per_topic: bool = False) -> Any:
    """Measure how far fits with different seeds find the same topics, from 0 to 1.

    The topics of two fits are matched one to one, and a match is worth the Jaccard similarity of its top
    terms. A topic that is left over is worth 0. The result is the mean over all pairs of fits.

    Parameters
    ----------
    fits : two or more fitted models, pipelines or lists of topics
    n : int, default=10
        How many top terms to take.
    per_topic : bool, default=False
        Return, for each topic of the first fit, the mean worth of its matches in the others.

    Returns
    -------
    float, or ndarray of shape (n_topics,)
    """
    runs = [] if hasattr(fits, "fit") else [[set(terms) for terms in top_terms(fit, n)] for fit in fits]
    if len(runs) < 2:
        raise ValueError(
            "Stability compares fits. Pass a list of two or more, each with its own random_state."
        )
    if per_topic:
        return np.mean([_matches(runs[0], other) for other in runs[1:]], axis=0)
    return float(np.mean([_matches(a, b).sum() / max(len(a), len(b)) for a, b in combinations(runs, 2)]))


def _matches(topics: list[set[str]], others: list[set[str]]) -> NDArray[np.float64]:
    similarity = np.array([[len(a & b) / len(a | b) for b in others] for a in topics])
    rows, columns = linear_sum_assignment(similarity, maximize=True)
    return np.bincount(rows, similarity[rows, columns], minlength=len(topics)).astype(np.float64)


def _vectors_by_term(topics: Any, embeddings: Any) -> Any:
    if embeddings is not None and not isinstance(embeddings, np.ndarray):
        return vector_source(embeddings)
    chain = chain_of(topics)
    if chain is None:
        raise ValueError(
            "Lists of terms need embeddings by term: KeyedVectors, a dict, a file or a knowledge base."
        )
    terms = chain.terms
    vectors = getattr(chain.model, "term_embeddings_", None) if embeddings is None else embeddings
    if vectors is None or len(vectors) != len(terms):
        raise ValueError(
            f"Pass embeddings by term, or an array with a row for each of the {len(terms):,} terms."
        )
    return dict(zip(terms, vectors, strict=True))

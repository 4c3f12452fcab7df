"""Coherence: how often a topic's top terms occur together in a corpus."""

from collections.abc import Iterator
from itertools import pairwise
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sktopic.metrics.reference import Reference, read_reference
from sktopic.metrics.topics import chain_of, summarize, top_terms
from sktopic.text import TokenOrder
from sktopic.text.token_order import offsets_of, spans

Matrix = NDArray[np.float64]

# The smoothing of Röder, Both and Hinneburg (2015), which gensim uses too.
_EPSILON = 1e-12
# Windows are counted over about so many tokens at a time, which bounds memory.
_PART_TOKENS = 4_000_000


def coherence(
    topics: Any,
    corpus: Any,
    *,
    measure: str = "npmi",
    n: int = 10,
    window: int | str = "auto",
    terms: Any = None,
    per_topic: bool = False,
) -> Any:
    """Measure how often each topic's top terms occur together. Higher is better.

    A term that the corpus lacks gets the worst value, so the result is always finite: each of its pairs
    counts as -1 in NPMI and as log(1e-12) in UMass, and its cosine counts as 0 in C_v.

    Parameters
    ----------
    topics : fitted model, pipeline or search, or lists of terms
    corpus : documents, lists of tokens, or a matrix of counts
        A pipeline turns documents into its own terms. Without one they are cut into lower-case words.
    measure : {"npmi", "c_v", "umass"}, default="npmi"
        ``"npmi"`` is the mean normalized pointwise mutual information of pairs, from -1 to 1. ``"c_v"``
        is the mean cosine between each term's NPMI with all the terms, and the sum of those vectors.
        ``"umass"`` is the mean log-probability of a term given one ranked above it.
    n : int, default=10
        How many top terms to take.
    window : "auto", "document" or int, default="auto"
        What "together" means: in one document, or in one sliding window of so many tokens. ``"auto"`` is
        10 for NPMI and 110 for C_v, and the document for UMass or for a matrix with no token order.
    terms : sequence of str, optional
        The columns' names, when the corpus is a plain matrix.
    per_topic : bool, default=False
        Return each topic's value instead of their mean.

    Returns
    -------
    float, or ndarray of shape (n_topics,)
    """
    if measure not in _MEASURES:
        raise ValueError(f"measure must be one of {list(_MEASURES)}, but is {measure!r}.")
    if window not in ("auto", "document") and not (isinstance(window, Integral) and int(window) > 1):
        raise ValueError(f"window must be 'auto', 'document' or at least 2 tokens, but is {window!r}.")
    value_of, usual_window = _MEASURES[measure]
    lists = top_terms(topics, n, least=2)
    reference = read_reference(corpus, set().union(*lists), chain_of(topics), terms)
    # Absent terms share one column past the last, which is empty.
    columns = [np.array([reference.columns.get(term, reference.n_columns) for term in top]) for top in lists]
    if window == "auto":
        window = "document" if reference.order is None else usual_window
    if window == "document":
        together, total = _count_documents(reference, columns)
    elif reference.order is None:
        raise ValueError(
            f"window={window} needs the order of the tokens, which this matrix lacks. Pass the documents, "
            "a TermMatrix made with keep_order=True, or window='document'."
        )
    else:
        together, total = _count_windows(reference.order, reference.n_columns, columns, int(window))
    if not total:
        raise ValueError("The corpus has no documents to measure coherence on.")
    return summarize([value_of(counts / total) for counts in together], per_topic)


def _npmi_table(joint: Matrix) -> Matrix:
    """NPMI of every pair, from probabilities whose diagonal is each term's own."""
    chance = np.outer(joint.diagonal(), joint.diagonal())
    with np.errstate(divide="ignore"):
        table = np.log((joint + _EPSILON) / chance) / -np.log(joint + _EPSILON)
    return np.where(chance == 0, -1, np.where(joint == 1, 1, table.clip(-1, 1)))


def _npmi(joint: Matrix) -> float:
    return _npmi_table(joint)[np.triu_indices(len(joint), 1)].mean()


def _c_v(joint: Matrix) -> float:
    present = joint.diagonal() > 0
    vectors = _npmi_table(joint[np.ix_(present, present)])
    whole = vectors.sum(axis=0)
    lengths = np.linalg.norm(vectors, axis=1) * np.linalg.norm(whole)
    return (vectors @ whole / np.maximum(lengths, _EPSILON)).sum() / len(joint)


def _umass(joint: Matrix) -> float:
    higher, lower = np.triu_indices(len(joint), 1)
    alone = joint.diagonal()
    given = np.where((alone[higher] > 0) & (alone[lower] > 0), alone[higher], 1)
    return np.log((joint[higher, lower] + _EPSILON) / given).mean()


_MEASURES: dict[str, tuple[Any, int | str]] = {
    "npmi": (_npmi, 10),
    "c_v": (_c_v, 110),
    "umass": (_umass, "document"),
}


def _count_documents(reference: Reference, topics: list[np.ndarray]) -> tuple[list[Matrix], int]:
    """For each topic, how many documents have each pair of its terms; and the number of documents."""
    counts = reference.counts
    if counts is None:
        assert reference.order is not None
        counts = reference.order.to_counts(max(reference.n_columns, 1))
    wanted = np.unique(np.concatenate(topics))
    present = counts[:, wanted[wanted < reference.n_columns]].tocsc()
    present.resize(counts.shape[0], len(wanted))
    present = (present > 0).astype(np.float64)
    blocks = (present[:, np.searchsorted(wanted, columns)] for columns in topics)
    return [(block.T @ block).toarray() for block in blocks], counts.shape[0]


def _count_windows(
    order: TokenOrder, n_columns: int, topics: list[np.ndarray], size: int
) -> tuple[list[Matrix], int]:
    """For each topic, how many windows have each pair of its terms; and the number of windows.

    No window is visited. The windows that hold a term form intervals, and a pair's count is the length
    of the overlap between their intervals.
    """
    is_wanted = np.zeros(n_columns + 1, dtype=bool)
    is_wanted[np.concatenate(topics)] = True
    together = [np.zeros((len(columns), len(columns))) for columns in topics]
    total = 0
    for part in _parts(order):
        owners, starts, stops, n_windows = _intervals(part, is_wanted, size)
        total += n_windows
        for columns, counts in zip(topics, together, strict=True):
            first = np.searchsorted(owners, columns)
            n_intervals = np.searchsorted(owners, columns, side="right") - first
            chosen = spans(first, n_intervals)
            counts += _overlaps(starts[chosen], stops[chosen], n_intervals)
    return together, total


def _parts(order: TokenOrder) -> Iterator[TokenOrder]:
    cuts = np.searchsorted(order.offsets, np.arange(0, order.offsets[-1], _PART_TOKENS))
    for start, stop in pairwise(np.unique([0, *cuts, len(order)])):
        offsets = order.offsets[start : stop + 1]
        yield TokenOrder(order.columns[offsets[0] : offsets[-1]], offsets - offsets[0])


def _intervals(
    order: TokenOrder, is_wanted: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
    """Disjoint intervals of window numbers, sorted by the term that they hold; and the number of windows."""
    lengths = np.diff(order.offsets)
    # A document shorter than the window is one window.
    first_windows = offsets_of(np.maximum(lengths - size + 1, 1))
    positions = np.flatnonzero(is_wanted[order.columns])
    rows = np.repeat(np.arange(len(order)), np.diff(np.searchsorted(positions, order.offsets)))
    after = first_windows[rows] + positions - order.offsets[rows] + 1
    starts, stops = np.maximum(after - size, first_windows[rows]), np.minimum(after, first_windows[rows + 1])

    owners = order.columns[positions]
    by_term = np.argsort(owners, kind="stable")
    owners, starts, stops = owners[by_term], starts[by_term], stops[by_term]
    is_break = np.ones(len(owners) + 1, dtype=bool)
    is_break[1:-1] = (owners[1:] != owners[:-1]) | (starts[1:] > stops[:-1])
    return owners[is_break[:-1]], starts[is_break[:-1]], stops[is_break[1:]], int(first_windows[-1])


def _overlaps(starts: np.ndarray, stops: np.ndarray, n_intervals: np.ndarray) -> Matrix:
    """The length of the overlap between each two terms, given their intervals one term after another."""
    edges = np.concatenate([starts, stops])
    by_place = np.argsort(edges, kind="stable")
    owners = np.tile(np.repeat(np.arange(len(n_intervals)), n_intervals), 2)[by_place]
    # Each edge switches its term on or off, until the next edge.
    is_on = np.logical_xor.accumulate(owners == np.arange(len(n_intervals))[:, None], axis=1)
    on = is_on[:, :-1].astype(np.float64)
    return (on * np.diff(edges[by_place])) @ on.T

"""DSNTM's own input and output: citations between documents, and dependencies between topics."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.utils import check_scalar

MAX_PERIODS, MAX_PERIODS_BY_TOPICS = 200, 5000


def check_attention_size(n_periods: int, n_topics: int) -> None:
    if n_periods > MAX_PERIODS or n_periods * n_topics > MAX_PERIODS_BY_TOPICS:
        raise ValueError(
            f"Attention relates every topic of every period to all earlier ones, so it takes at most "
            f"{MAX_PERIODS} periods and {MAX_PERIODS_BY_TOPICS:,} periods × topics. There are "
            f"{n_periods:,} × {n_topics:,}. Choose a longer period, fewer topics, or dynamics='random_walk'."
        )


def read_citations(citations: Any, n_documents: int) -> sp.csr_matrix:
    """Return a boolean CSR matrix that stores only the citations."""
    if not sp.issparse(citations):
        raise ValueError(
            f"citations must be a SciPy sparse matrix, not {type(citations).__name__}. Build it with "
            "csr_array((ones, (citing_rows, cited_rows)), shape=(n_documents, n_documents))."
        )
    if citations.shape != (n_documents, n_documents):
        raise ValueError(
            f"citations has shape {citations.shape}, but needs a row and a column for each of the "
            f"{n_documents:,} documents in X. For a subset of the documents, pass citations[rows][:, rows]."
        )
    matrix = sp.csr_matrix(citations, copy=True)
    if not (np.isfinite(matrix.data) & (matrix.data >= 0)).all():
        raise ValueError("citations holds negative or missing values. Store 1 where a row cites a column.")
    return matrix > 0


def merged_dependencies(
    dependencies: NDArray[np.float32], groups: NDArray[np.float32], prevalence: NDArray[np.float64]
) -> NDArray[np.float32]:
    """A group draws on the mean of what its topics drew on, and is drawn on by their sum."""
    within = groups * prevalence[:, :, None]
    within /= within.sum(axis=1, keepdims=True)
    return np.einsum("tkg,tksj->tgsj", within.astype(np.float32), dependencies @ groups)


def strongest(
    dependencies: NDArray[np.float32], prevalence: NDArray[np.float64], periods: pd.Index, n: int
) -> pd.DataFrame:
    check_scalar(n, "n", Integral, min_val=1)
    drawn = dependencies.sum(axis=2, dtype=np.float64)
    # Raw weights are largest where there are fewest earlier periods, and for topics that hardly exist.
    flows = prevalence[:, :, None] * drawn
    topic, source = np.nonzero(flows.any(axis=0) & ~np.eye(prevalence.shape[1], dtype=bool))
    chosen = np.argsort(-flows.max(axis=0)[topic, source], kind="stable")[:n]
    topic, source = topic[chosen], source[chosen]
    later = flows[:, topic, source].argmax(axis=0)
    return pd.DataFrame(
        {
            "source_period": periods[dependencies[later, topic, :, source].argmax(axis=1)],
            "source_topic": source,
            "period": periods[later],
            "topic": topic,
            "strength": flows[later, topic, source],
            "merge_share": drawn[later, topic, source],
            "branch_share": flows[later, topic, source] / flows.sum(axis=1)[later, source],
        }
    )

"""How topics' shares and terms differ between periods, or between any groups of documents."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.special import stdtrit

from sktopic.inspection.analysis import Analysis
from sktopic.inspection.topics import Topics
from sktopic.text import Timeline

# A period with fewer documents than this, where others have many, shows only noise.
_FEW_DOCUMENTS = 20
_BATCH_VALUES = 500_000


@dataclass(frozen=True)
class Prevalence:
    """The topics' mean proportions in each group of documents.

    Attributes
    ----------
    labels : pandas.Index of shape (n_groups,)
    documents : array of shape (n_groups,)
    mean, low, high : arrays of shape (n_groups, n_topics)
    codes : array of shape (n_documents,)
        Each document's group, or -1 if it counts in none.
    positions : array of shape (n_groups,)
        Places along an axis, which show the gaps between periods.
    """

    labels: pd.Index
    documents: NDArray
    mean: NDArray[np.float64]
    low: NDArray[np.float64]
    high: NDArray[np.float64]
    codes: NDArray[np.intp]
    positions: NDArray[np.float64]

    @property
    def names(self) -> list[str]:
        return [_name(label) for label in self.labels]

    def take(self, groups: NDArray[np.intp]) -> "Prevalence":
        renumbered = np.full(len(self.labels) + 1, -1)
        renumbered[groups] = np.arange(len(groups))
        by_group = ("labels", "documents", "mean", "low", "high", "positions")
        return Prevalence(
            codes=renumbered[self.codes], **{name: getattr(self, name)[groups] for name in by_group}
        )

    def without_strays(self) -> "Prevalence":
        """Leave out the nearly empty groups, such as the period of one mistyped date."""
        typical = np.median(self.documents[self.codes[self.codes >= 0]]) if (self.codes >= 0).any() else 0
        return self.take(np.flatnonzero(~(self.documents < min(_FEW_DOCUMENTS, typical / 10))))

    def spaced(self, n: int) -> "Prevalence":
        """At most `n` evenly spaced groups, from the first to the last."""
        return self.take(np.unique(np.linspace(0, len(self.labels) - 1, n).round().astype(np.intp)))


def by_group(analysis: Analysis, by: Hashable | ArrayLike, confidence: float = 0.95) -> Prevalence:
    values = analysis.column(by, "by")
    codes, groups = pd.factorize(values, sort=True)
    labels = pd.Index(groups, name="group" if values.name is None else values.name)
    return _average(analysis, codes, labels, np.arange(len(labels), dtype=float), confidence)


def over_time(
    topics: Topics, analysis: Analysis | None, period: Any = None, confidence: float = 0.95
) -> Prevalence:
    """Prevalence by period: in the documents if there are any, and otherwise as a DynamicETM learned it."""
    if analysis is None:
        if not topics.is_dynamic or period is not None:
            raise TypeError(
                "This needs dated documents: pass them after the estimator. "
                "Only a DynamicETM can do without, and only for its own periods."
            )
        timeline, mean = topics.model.timeline_, topics.model.prevalence_
        unknown = np.full(mean.shape, np.nan)
        return Prevalence(
            timeline.labels, unknown[:, 0], mean, unknown, unknown, np.empty(0, np.intp), timeline.positions
        )
    times = analysis.parsed_times
    if topics.is_dynamic and period is None:
        timeline = topics.model.timeline_.extended(times)
    else:
        timeline = Timeline.fit(times, period="auto" if period is None else period)
    codes = np.where(analysis.dated, timeline.locate(times), -1)
    return _average(analysis, codes, timeline.labels, timeline.positions, confidence)


def period_components(
    topics: Topics,
    analysis: Analysis | None,
    periods: Prevalence,
    chosen: Sequence[int] | slice = slice(None),
) -> Iterator[NDArray]:
    """The chosen topics' term probabilities in each period, one (n_chosen, n_terms) array at a time.

    A dynamic model has its own. For any other, each period's tokens are shared out among the topics.
    """
    if topics.is_dynamic or analysis is None:
        yield from (topics.model.components_at(label)[chosen] for label in periods.labels)
        return
    by_term = np.ascontiguousarray(topics.components.T, dtype=np.float32)
    for group in range(len(periods.labels)):
        rows = np.flatnonzero(periods.codes == group)
        counts = sparse.csr_matrix(analysis.counts)[rows].tocoo()
        mixtures = ((1 - topics.background_share) * analysis.proportions[rows]).astype(np.float32)
        chances = topics.background[counts.col].astype(np.float64)
        step = _BATCH_VALUES // len(topics) + 1
        for start in range(0, counts.nnz, step):
            cells = slice(start, start + step)
            chances[cells] += np.einsum("ck,ck->c", mixtures[counts.row[cells]], by_term[counts.col[cells]])
        ratios = sparse.csr_matrix((counts.data / chances, (counts.row, counts.col)), shape=counts.shape)
        expected = (ratios.T @ mixtures[:, chosen]).T * topics.components[chosen]
        yield expected / np.maximum(expected.sum(axis=1, keepdims=True), np.finfo(float).tiny)


def _average(
    analysis: Analysis, codes: NDArray, labels: pd.Index, positions: NDArray, confidence: float
) -> Prevalence:
    """Each group's mean, with Student's interval. One document says nothing of spread: it gets 0 to 1."""
    if not 0 < confidence < 1:
        raise ValueError(f"confidence must be between 0 and 1, such as 0.95, not {confidence}.")
    codes = np.where(analysis.filled, codes, -1)
    rows = np.flatnonzero(codes >= 0)
    members = sparse.csr_matrix((np.ones(len(rows)), (codes[rows], rows)), shape=(len(labels), len(codes)))
    sizes = np.diff(members.indptr)
    n = np.maximum(sizes, 1)[:, None]
    mean = members @ analysis.proportions / n
    freedom = np.maximum(n - 1, 1)
    squared_error = np.maximum(members @ analysis.proportions**2 / n - mean**2, 0) / freedom
    margin = np.where(n > 1, stdtrit(freedom, (1 + confidence) / 2) * np.sqrt(squared_error), 1)
    low, high = np.maximum(mean - margin, 0), np.minimum(mean + margin, 1)
    return Prevalence(labels, sizes, mean, low, high, codes, positions).take(np.flatnonzero(sizes))


def _name(label: Any) -> str:
    if not isinstance(label, pd.Period):
        return f"{label:.12g}" if isinstance(label, float) else str(label)
    if isinstance(label.freq, pd.offsets.YearEnd) and (years := label.freq.n) > 1:
        return f"{label.year}s" if years == 10 else f"{label.year}–{label.year + years - 1}"
    if label.freqstr == "M":
        return label.strftime("%b %Y")
    # A week is known by its first day.
    return str(label).partition("/")[0]

"""Run documents through a fitted model once, and keep what the tables, plots and report need."""

from collections.abc import Hashable, Iterator
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from sktopic.inspection.topics import Labels, Topics
from sktopic.metrics import coherence
from sktopic.text import Document, TermMatrix, as_documents, parse_times
from sktopic.text.columns import text_column
from sktopic.text.ranking import highest


@dataclass(frozen=True, eq=False, repr=False)
class Analysis:
    """A model's reading of some documents, as :func:`analyze` returns it.

    Every table and plot, and the report, take it in place of the estimator and its documents.

    Attributes
    ----------
    proportions : ndarray of shape (n_documents, n_topics)
        What the model's ``transform`` gave.
    counts : sparse matrix of shape (n_documents, n_terms)
        What the model was given.
    documents : list of Document, or None if the input was a matrix
        With their mentions, if the pipeline links.
    times : ndarray of shape (n_documents,), or None
        As they were given.
    index : pandas.Index
        The input's index, or else the rows' positions.
    """

    topics: Topics
    proportions: NDArray[np.float64]
    counts: Any
    documents: list[Document] | None
    times: NDArray | None
    index: pd.Index
    source: Any

    def __repr__(self) -> str:
        return f"<Analysis of {len(self.index):,} documents by {len(self.topics)} topics>"

    @cached_property
    def lengths(self) -> NDArray[np.float64]:
        return np.asarray(self.counts.sum(axis=1), dtype=np.float64).ravel()

    @cached_property
    def filled(self) -> NDArray[np.bool_]:
        """Which documents have a known term. The others' proportions are only the prior."""
        return self.lengths > 0

    @cached_property
    def shares(self) -> NDArray[np.float64]:
        return self.proportions[self.filled].mean(axis=0) if self.filled.any() else self.topics.shares

    @cached_property
    def main_topics(self) -> NDArray[np.intp]:
        return np.where(self.filled, self.proportions.argmax(axis=1), -1)

    @cached_property
    def sizes(self) -> NDArray[np.intp]:
        """How many documents have each topic as their main one."""
        return np.bincount(self.main_topics[self.filled], minlength=len(self.topics))

    @cached_property
    def coherence(self) -> NDArray[np.float64]:
        terms = self.topics.terms
        top = [terms[highest(row, 10)].tolist() for row in self.topics.components]
        return np.asarray(coherence(top, self.counts, terms=terms, window="document", per_topic=True))

    @cached_property
    def dated(self) -> NDArray[np.bool_]:
        """Which documents have both a time and a known term."""
        return np.zeros_like(self.filled) if self.times is None else self.filled & ~pd.isna(self.times)

    @cached_property
    def parsed_times(self) -> NDArray:
        """Dates or numbers, which mean something only in the `dated` rows."""
        if self.times is None or not self.dated.any():
            raise ValueError(
                "No document has both a time and a term that the model knows. Pass a data frame with a "
                "date column, or give the times to analyze(estimator, documents, time=...)."
            )
        # The other rows borrow a time, so that an error about a row still gives its true number.
        rows = np.where(self.dated, np.arange(len(self.dated)), self.dated.argmax())
        return parse_times(self.times[rows])

    def contents(self, row: int) -> frozenset[tuple[int, float]]:
        """A document's columns, each with its count."""
        cells = slice(*self.counts.indptr[row : row + 2])
        return frozenset(
            zip(self.counts.indices[cells].tolist(), self.counts.data[cells].tolist(), strict=True)
        )

    def representative_rows(self, topic: int, n: int) -> list[int]:
        """The rows with most of a topic, leaving out empty ones and repeats of the same terms."""
        scores = np.where(self.filled, self.proportions[:, topic], -np.inf)
        # Sorting every row is only needed when the first few are all repeats.
        for depth in (n, 20 * n, len(scores)):
            distinct: dict[frozenset, int] = {}
            for row in highest(scores, depth).tolist():
                distinct.setdefault(self.contents(row), row)
                if len(distinct) == n:
                    return list(distinct.values())
        return list(distinct.values())

    def column(self, values: Hashable | ArrayLike, option: str) -> pd.Series:
        return _column(self.source, self.index, values, option)


def analyze(
    estimator: Any,
    documents: Any,
    *,
    text: Hashable = None,
    time: Hashable | ArrayLike = None,
    labels: Labels | None = None,
) -> Analysis:
    """Link, vectorize and transform documents once, for any number of tables, plots and reports.

    Parameters
    ----------
    estimator : fitted model, pipeline or search
        It holds one of sktopic's models, or scikit-learn's ``LatentDirichletAllocation``.
    documents : what the estimator's ``transform`` takes
        Texts, Documents or a data frame for a pipeline, and a matrix of counts for a bare model.
        A data frame also works in front of scikit-learn's vectorizers.
    text : column name, optional
        A frame's text column, if it is not evident and the pipeline does not name it.
    time : column name or array-like of shape (n_documents,), optional
        The documents' times, if they do not carry them already.
    labels : dict or list of str, optional
        Your own names for some or all of the topics, such as ``{3: "Cold War"}``.

    Returns
    -------
    Analysis
        Pass it in place of the estimator, and leave the documents out.
    """
    topics = Topics(estimator, labels)
    source = list(documents) if isinstance(documents, Iterator) else documents
    named_time = time if isinstance(time, str) else None
    matrix, read = _vectorize(topics.chain.steps, source, text, named_time)
    index = _index(source, read, matrix)
    if time is not None:
        times = _column(source, index, time, "time").to_numpy()
    elif read is not None and any(document.time is not None for document in read):
        times = np.fromiter((document.time for document in read), dtype=object)
    else:
        times = getattr(matrix, "times", None)
    dates = {"timestamps": times} if topics.is_dynamic else {}
    proportions = np.asarray(topics.model.transform(matrix, **dates), dtype=np.float64)
    counts = matrix if isinstance(matrix, TermMatrix) else sparse.csr_matrix(matrix)
    return Analysis(topics, proportions, counts, read, times, index, source)


def as_topics(estimator: Any) -> Topics:
    return estimator.topics if isinstance(estimator, Analysis) else Topics(estimator)


def as_analysis(estimator: Any, documents: Any, labels: Labels | None = None) -> Analysis:
    if not isinstance(estimator, Analysis):
        if documents is None:
            raise TypeError("This needs documents: pass them after the estimator, as for transform.")
        return analyze(estimator, documents, labels=labels)
    if documents is not None:
        raise TypeError("An Analysis already holds its documents. Leave them out, or pass the estimator.")
    if labels is None:
        return estimator
    topics = copy(estimator.topics)
    topics.labels = topics.relabelled(labels)
    return replace(estimator, topics=topics)


def as_either(estimator: Any, documents: Any) -> tuple[Topics, Analysis | None]:
    """For the results that can do without documents, but are fuller with them."""
    if documents is None and not isinstance(estimator, Analysis):
        return Topics(estimator), None
    analysis = as_analysis(estimator, documents)
    return analysis.topics, analysis


def largest_topics(topics: Topics, analysis: Analysis | None, n: int) -> list[int]:
    return sorted(highest((topics if analysis is None else analysis).shares, n).tolist())


def _vectorize(steps: tuple, data: Any, text: Hashable, time: Hashable) -> tuple[Any, list[Document] | None]:
    """The model's input, and the documents as the last step that had whole documents left them."""
    documents = None
    if _holds_text(data):
        if not steps:
            raise TypeError(
                "A bare model reads a matrix of counts, not text. Pass the matrix, or put the fitted "
                "steps in front of the model: make_pipeline(vectorizer, model)."
            )
        first = steps[0]
        documents = as_documents(
            data,
            text=text_column(first, data) if text is None else text,
            time=getattr(first, "time", None) if time is None else time,
        )
        # Any other step, such as a ColumnTransformer, gets the input as the user gave it.
        if hasattr(first, "text") or isinstance(first, CountVectorizer):
            data = documents
    for step in steps:
        if isinstance(step, CountVectorizer) and _are_documents(data):
            data = [document.text for document in data]
        data = step.transform(data)
        if _are_documents(data):
            documents = data
    return data, documents


def _holds_text(data: Any) -> bool:
    """False for a matrix of counts, and for the lists of tokens that a custom analyzer takes."""
    if sparse.issparse(data):
        return False
    if isinstance(data, pd.DataFrame):
        return not all(map(pd.api.types.is_numeric_dtype, data.dtypes))
    if isinstance(data, np.ndarray) and data.dtype.kind in "biuf":
        return False
    if isinstance(data, pd.Series | np.ndarray | list | tuple):
        return not isinstance(next(iter(data), None), list | tuple)
    return True


def _are_documents(data: Any) -> bool:
    return isinstance(data, list) and all(isinstance(row, Document) for row in data)


def _index(source: Any, documents: list[Document] | None, matrix: Any) -> pd.Index:
    if isinstance(source, pd.Series | pd.DataFrame):
        return source.index
    ids = getattr(matrix, "ids", None) if documents is None else [document.id for document in documents]
    if ids is not None and any(label is not None for label in ids):
        return pd.Index(ids)
    return pd.RangeIndex(np.shape(matrix)[0])


def _column(source: Any, index: pd.Index, values: Any, option: str) -> pd.Series:
    """A value for each document, from the name of a frame's column or from the values themselves."""
    if np.ndim(values) == 0:
        is_frame = nw.dependencies.is_into_dataframe(source)
        if not is_frame or values not in list(source.columns):
            found = (
                f"the columns are {list(source.columns)}" if is_frame else "the documents are no data frame"
            )
            raise ValueError(
                f"{option}={values!r} names no column: {found}. Or pass a value for each document."
            )
        values = source[values]
    if not isinstance(values, pd.Series):
        values = pd.Series(list(values), name=getattr(values, "name", None))
    elif (
        isinstance(source, pd.Series | pd.DataFrame)
        and values.index.is_unique
        and index.isin(values.index).all()
    ):
        # As pandas does, so that a column of the whole frame suits a shuffled or filtered part of it.
        values = values.loc[index]
    if len(values) != len(index):
        raise ValueError(f"{option} has {len(values):,} values, but there are {len(index):,} documents.")
    return values.reset_index(drop=True)

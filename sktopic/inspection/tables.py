"""A fitted model's results as data frames."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from sktopic.inspection.analysis import as_analysis, as_either, as_topics
from sktopic.inspection.topics import Topics, readable
from sktopic.inspection.trends import by_group, over_time
from sktopic.text.ranking import highest


def topics(estimator: Any, documents: Any = None, *, n: int = 10) -> pd.DataFrame:
    """One row for each topic: its label, size, coherence, top words and top entities.

    Parameters
    ----------
    estimator : fitted model, pipeline or search, or an Analysis
    documents : what the estimator's ``transform`` takes, optional
        Needed for the columns ``documents`` and ``coherence``.
    n : int, default=10
        The most words, and the most entities, to list.

    Returns
    -------
    pandas.DataFrame
        Indexed by ``topic``. ``share`` is the mean proportion in the documents or, without them, the
        share of the training tokens. ``documents`` counts those whose main topic it is. ``coherence``
        is the NPMI of its ten top terms. ``top_entities`` has only the entities that the topic uses at
        least as often as the others do, so it may be empty; semicolons part them, since titles have commas.
    """
    found, analysis = as_either(estimator, documents)
    columns: dict[str, Any] = {"label": found.labels, "share": found.shares}
    if analysis is not None:
        columns |= {"share": analysis.shares, "documents": analysis.sizes, "coherence": analysis.coherence}

    words = [found.terms[found.rank(row, n, kind="words")] for row in found.components]
    entities = [map(readable, found.terms[found.entities(topic, n)]) for topic in range(len(found))]
    columns |= {"top_words": list(map(", ".join, words)), "top_entities": list(map("; ".join, entities))}
    return pd.DataFrame(columns).rename_axis("topic")


def terms(
    estimator: Any, *, n: int = 10, relevance: float = 1.0, kind: str = "all", time: Any = None
) -> pd.DataFrame:
    """Each topic's top terms, by probability or by relevance.

    Parameters
    ----------
    estimator : fitted model, pipeline or search, or an Analysis
    n : int, default=10
        Terms for each topic.
    relevance : float, default=1.0
        Terms are ranked by ``relevance * log(probability) + (1 - relevance) * log(lift)``.
        1 ranks by probability, as ``top_terms`` does; about 0.6 favours a topic's own terms.
    kind : {"all", "words", "entities"}, default="all"
    time : date or number, optional
        For a ``DynamicETM``, the topics as they were then.

    Returns
    -------
    pandas.DataFrame
        Columns ``topic``, ``rank`` (from 1), ``term``, ``entity`` (a bool), ``probability``, ``lift``
        (that probability over the term's in the whole corpus) and ``relevance``.
    """
    found = as_topics(estimator)
    frames = []
    for topic, row in enumerate(found.at(time)):
        top = found.rank(row, n, relevance, kind)
        columns = {
            "topic": topic,
            "rank": np.arange(1, len(top) + 1),
            "term": found.terms[top],
            "entity": found.is_entity[top],
            "probability": row[top],
            "lift": row[top] / found.frequencies[top],
            "relevance": found.relevance(row, relevance)[top],
        }
        frames.append(pd.DataFrame(columns))
    return pd.concat(frames, ignore_index=True)


def documents(estimator: Any, documents: Any = None) -> pd.DataFrame:
    """One row for each document, in order: its main topic and all its proportions.

    Parameters
    ----------
    estimator : fitted model, pipeline or search, or an Analysis
    documents : what the estimator's ``transform`` takes
        Leave it out with an Analysis.

    Returns
    -------
    pandas.DataFrame
        With the input's index, and columns ``topic``, ``label``, ``topic_0``, ``topic_1``, ...
        A document with no known term has topic -1, an empty label, and the prior for proportions.
        ``topic`` is the largest proportion also for ``ELDA``, whose ``predict`` goes by cosine instead.
    """
    analysis = as_analysis(estimator, documents)
    names = [f"topic_{topic}" for topic in range(len(analysis.topics))]
    main = pd.DataFrame(_topic_columns(analysis.topics, analysis.main_topics))
    return pd.concat([main, pd.DataFrame(analysis.proportions, columns=names)], axis=1).set_axis(
        analysis.index
    )


def representative_documents(estimator: Any, documents: Any = None, *, n: int = 5) -> pd.DataFrame:
    """The documents with the highest proportion of each topic, without empty or repeated ones.

    Parameters
    ----------
    estimator : fitted model, pipeline or search, or an Analysis
    documents : what the estimator's ``transform`` takes
        Leave it out with an Analysis.
    n : int, default=5
        Documents for each topic.

    Returns
    -------
    pandas.DataFrame
        Columns ``topic``, ``label``, ``rank`` (from 1), ``row`` (the position in the input), ``id``
        (its index label) and ``proportion``, then ``time`` and ``text`` if the input has them.
    """
    analysis = as_analysis(estimator, documents)
    ranked = [
        (topic, rank, row)
        for topic in range(len(analysis.topics))
        for rank, row in enumerate(analysis.representative_rows(topic, n), start=1)
    ]
    numbers, ranks, rows = np.array(ranked, dtype=np.intp).reshape(-1, 3).T
    columns = _topic_columns(analysis.topics, numbers) | {
        "rank": ranks,
        "row": rows,
        "id": analysis.index[rows].tolist(),
        "proportion": analysis.proportions[rows, numbers],
    }
    if analysis.times is not None:
        columns["time"] = list(analysis.times[rows])
    if analysis.documents is not None:
        columns["text"] = [analysis.documents[row].text for row in rows]
    return pd.DataFrame(columns)


def prevalence(
    estimator: Any,
    documents: Any = None,
    *,
    by: Hashable | ArrayLike = None,
    period: str | float | None = None,
    confidence: float = 0.95,
) -> pd.DataFrame:
    """Each topic's mean proportion in each period, or in each group, with an interval.

    Parameters
    ----------
    estimator : fitted model, pipeline or search, or an Analysis
    documents : what the estimator's ``transform`` takes
        Without them, a ``DynamicETM`` gives its ``prevalence_``, with no intervals.
    by : column name or array-like of shape (n_documents,), optional
        Group by this, and not by time.
    period : str or float, optional
        Such as ``"month"`` or ``"10Y"``. By default a ``DynamicETM``'s own, or one that suits the times.
    confidence : float, default=0.95

    Returns
    -------
    pandas.DataFrame
        Columns ``period`` (or the grouping's name), ``topic``, ``label``, ``share``, ``low``, ``high``
        and ``documents``. The interval is Student's for a mean of independent documents, and takes the
        model as given. Documents with no known term, time or group are left out.
    """
    if by is None:
        found, analysis = as_either(estimator, documents)
        result = over_time(found, analysis, period, confidence)
    elif period is not None:
        raise ValueError("Pass by= to group by a column, or period= to group by time, but not both.")
    else:
        analysis = as_analysis(estimator, documents)
        found, result = analysis.topics, by_group(analysis, by, confidence)
    groups, numbers = np.indices(result.mean.shape).reshape(2, -1)
    columns = _topic_columns(found, numbers) | {
        "share": result.mean.ravel(),
        "low": result.low.ravel(),
        "high": result.high.ravel(),
        "documents": result.documents[groups],
    }
    # A grouping that is itself called "label" or "topic" must not take that column's place.
    name = "group" if result.labels.name in columns else result.labels.name
    return pd.DataFrame({name: result.labels[groups]} | columns)


def term_topics(estimator: Any, term: str) -> pd.DataFrame:
    """The topics in which a word or an entity occurs, its main one first.

    Parameters
    ----------
    estimator : fitted model, pipeline or search, or an Analysis
    term : str
        Such as ``"wheat"``, ``"Soviet Union"`` or ``"ENTITY/Soviet_Union"``.

    Returns
    -------
    pandas.DataFrame
        Columns ``topic``, ``label``, ``term``, ``share`` (of the term's uses; the shares leave out those
        that the background explains), ``probability`` and ``rank`` (from 1) within the topic.
    """
    found = as_topics(estimator)
    column = found.column(term)
    shares = found.term_shares([column])[:, 0]
    order = highest(shares, len(found))
    probabilities = found.components[:, column]
    columns = {
        "term": found.terms[column],
        "share": shares[order],
        "probability": probabilities[order],
        "rank": 1 + (found.components > probabilities[:, None]).sum(axis=1)[order],
    }
    return pd.DataFrame(_topic_columns(found, order) | columns)


def _topic_columns(found: Topics, numbers: NDArray[np.intp]) -> dict[str, Any]:
    # The extra label is that of topic -1.
    return {"topic": numbers, "label": np.array([*found.labels, ""], dtype=object)[numbers]}

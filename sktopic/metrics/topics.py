"""What every measure starts from and ends with: lists of top terms, and a value for each."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sktopic.models.chain import FittedChain, unwrap
from sktopic.text.ranking import highest


def chain_of(topics: Any) -> FittedChain | None:
    """The model and its steps, or None if the topics are plain lists."""
    return unwrap(topics) if hasattr(topics, "fit") else None


def top_terms(topics: Any, n: int, least: int = 1) -> list[list[str]]:
    """The first ``n`` distinct terms of each topic, of which there must be at least ``least``."""
    if not isinstance(n, Integral) or n < least:
        raise ValueError(f"n must be a whole number of terms, at least {least}, but is {n!r}.")
    if (chain := chain_of(topics)) is not None:
        topics = chain.terms[np.array([highest(row, n) for row in chain.model.components_])]
    lists = []
    for number, topic in enumerate(topics):
        terms = list(topic) if np.iterable(topic) and not isinstance(topic, str) else [None]
        if not all(isinstance(term, str) for term in terms):
            raise TypeError(
                f"Topic {number} is {repr(topic)[:60]}, not a list of strings. Pass a fitted model, or lists "
                "of terms without their weights, such as [['wheat', 'farm'], ['army', 'treaty']]."
            )
        lists.append(list(dict.fromkeys(terms))[:n])
        if len(lists[-1]) < least:
            raise ValueError(
                f"This measure needs at least {least} terms a topic, but topic {number} is {terms}."
            )
    if not lists:
        raise ValueError("There are no topics to measure.")
    return lists


def summarize(values: Any, per_topic: bool) -> Any:
    """The topics' values as an array, or their mean."""
    array: NDArray[np.float64] = np.asarray(values, dtype=np.float64)
    return array if per_topic else float(array.mean())

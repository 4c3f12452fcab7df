"""Read what users say about topics: seed terms, and groups to merge."""

import warnings
from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sktopic.text import ENTITY_PREFIX
from sktopic.text.analysis import normalize


def seed_columns(
    seed_terms: Any, terms: NDArray[np.object_] | None, term_counts: NDArray[np.float64], n_topics: int
) -> list[list[int]]:
    """Return the columns of each topic's seeds, and warn of those that the corpus lacks."""
    if seed_terms is None:
        return []
    if not _is_list(seed_terms) or not all(map(_is_list, seed_terms)):
        raise ValueError(
            f"seed_terms must hold one list of terms for each seeded topic, such as [['wheat', 'farm'], "
            f"['tax']], but is {seed_terms!r}."
        )
    if len(seed_terms) > n_topics:
        raise ValueError(f"seed_terms has {len(seed_terms)} lists, but n_components is {n_topics}. Raise it.")
    if terms is None and any(isinstance(seed, str) for seeds in seed_terms for seed in seeds):
        raise ValueError(
            "seed_terms names terms, but X is a plain matrix, whose columns have no names. Use "
            "EntityAwareVectorizer, or give the seeds as column numbers."
        )
    present = np.flatnonzero(term_counts).tolist()
    known: dict[Any, int] = dict(zip(present, present, strict=True))
    if terms is not None:
        known.update(zip(terms[present], present, strict=True))
        for column in present:
            if terms[column].startswith(ENTITY_PREFIX):
                known.setdefault(normalize(terms[column].removeprefix(ENTITY_PREFIX)), column)

    def find(seed: Any) -> int | None:
        if seed in known or not isinstance(seed, str):
            return known.get(seed)
        joined = seed.replace(" ", "_")
        spellings = joined, ENTITY_PREFIX + joined, normalize(joined)
        return next((known[spelling] for spelling in spellings if spelling in known), None)

    if unknown := [seed for seeds in seed_terms for seed in seeds if find(seed) is None]:
        warnings.warn(
            f"These seed terms are not in the vocabulary, and were ignored: {unknown}. They may be too rare, "
            "be stop words, or have been linked; the vectorizer's get_feature_names_out() lists the terms.",
            stacklevel=2,
        )
    return [sorted({column for column in map(find, seeds) if column is not None}) for seeds in seed_terms]


def membership(groups: Sequence[Any], n_topics: int) -> NDArray[np.float32]:
    """Return an (n_topics, n_merged) matrix, in which each group stands where its lowest topic stood."""
    groups = list(groups)
    if all(isinstance(topic, Integral) for topic in groups):
        groups = [groups]
    listed = [topic for group in groups for topic in (group if _is_list(group) else [None])]
    if not all(isinstance(topic, Integral) and topic in range(n_topics) for topic in listed):
        raise ValueError(
            f"groups must be lists of topic numbers from 0 to {n_topics - 1}, but is {groups!r}."
        )
    if len(set(listed)) < len(listed):
        raise ValueError(f"A topic can be merged only once, but {groups!r} names one twice.")
    leaders = np.arange(n_topics)
    for group in filter(len, groups):
        leaders[list(group)] = min(group)
    return (leaders[:, None] == np.unique(leaders)).astype(np.float32)


def merged_seeds(seed_terms: Any, places: list[int]) -> list[list[Any]] | None:
    """The seeds of a merged model, in which topic k has become topic ``places[k]``."""
    if seed_terms is None:
        return None
    merged: dict[int, list[Any]] = {}
    for place, seeds in zip(places, seed_terms, strict=False):
        merged.setdefault(place, []).extend(seeds)
    return list(merged.values())


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple | set | range | np.ndarray)

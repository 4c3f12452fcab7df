"""The arrays that a knowledge base consists of. docs/linking.md describes each column."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

# How a candidate came to its alias, beside being linked by it.
TITLE, SHORTENED, LISTED, SURNAME = 1, 2, 4, 8

COUNTS = {
    "words": ("row",),
    "aliases": ("stop", "pages"),
    "candidates": ("entity", "links", "support", "origin"),
    "entities": ("links", "row"),
}
# Shares are stored in one byte each.
FULL = 255
SHARES = {
    "words": ("capital", "alone", "weight", "leads", "joins_next", "joins_previous", "bridges"),
    "aliases": (),
    "candidates": ("lower", "upper", "determined", "attributive"),
    "entities": (),
}
# A word that Wikipedia hardly uses is most likely part of a name.
UNKNOWN_WORD = {
    "row": 0,
    "capital": 1.0,
    "alone": 1.0,
    "weight": 1.0,
    "leads": 0.7,
    "joins_next": 0.85,
    "joins_previous": 0.85,
    "bridges": 0.0,
}


@dataclass(frozen=True)
class Tables:
    """All that linking reads. Row 0 of the words, aliases and vectors stands for one that is missing."""

    language: str
    determiner: int  # The key of the language's commonest word, such as "the".
    word_keys: NDArray[np.uint64]
    words: NDArray
    alias_keys: NDArray[np.uint64]
    aliases: NDArray  # Alias i has the candidates from the stop of i - 1 up to its own, likeliest first.
    candidates: NDArray
    entities: NDArray
    vectors: NDArray
    center: NDArray[np.float32]  # The mean direction of the vectors, which says nothing about a topic.
    ranker: Mapping[str, NDArray[np.float64]]

    def candidate_ranges(self, aliases: NDArray) -> tuple[NDArray, NDArray]:
        """Where each alias's candidates start and stop."""
        stops = self.aliases["stop"]
        return stops[np.maximum(aliases - 1, 0)].astype(np.int64), stops[aliases].astype(np.int64)

    def directions(self, rows: NDArray) -> NDArray[np.float32]:
        """Centred unit vectors, and zeros for row 0."""
        return unit(unit(self.vectors.take(rows, axis=0)) - self.center) * (rows > 0)[:, None]


def unit(vectors: NDArray) -> NDArray[np.float32]:
    """Scale rows to length 1. Rows of zeros stay so."""
    vectors = vectors.astype(np.float32, copy=False)
    return vectors / np.sqrt(np.einsum("ij,ij->i", vectors, vectors) + np.float32(1e-20))[:, None]


def mean_direction(vectors: NDArray) -> NDArray[np.float32]:
    """The part of the vectors that all share, judged from the first rows, which are the commonest terms."""
    # Shrunk, since the mean of a handful of vectors is no background to remove.
    return unit(vectors[:50_000]).sum(axis=0) / np.float32(len(vectors[:50_000]) + 10)


def pack(table: str, columns: Mapping[str, ArrayLike]) -> NDArray:
    """Make one of the tables, with each column in the smallest type that holds it."""
    packed = {name: np.asarray(columns[name]) for name in COUNTS[table]}
    packed |= {name: np.rint(np.clip(columns[name], 0, 1) * FULL) for name in SHARES[table]}
    types = [(name, np.min_scalar_type(int(values.max(initial=0)))) for name, values in packed.items()]
    return np.rec.fromarrays(list(packed.values()), dtype=types).view(np.dtype(types), np.ndarray)


def word_weights(counts: NDArray) -> NDArray:
    """How much each word says about a topic, from 0 to 1 (smooth inverse frequency)."""
    # The floor keeps every word of a tiny dump from counting as common.
    return 1 / (1 + counts / (3e-4 * max(counts.sum(), 1e6)))

"""Training data in parts: one matrix in memory, or many on disk or on Dask's workers."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch

from sktopic._core.corpus import Block, Corpus, LocalCorpus, split_into_blocks
from sktopic.models.inputs import Description, check_same_terms, describe, read_counts
from sktopic.text import Timeline


class Partitions(ABC):
    """Count matrices with the same columns, whose rows together are the corpus."""

    description: Description

    @abstractmethod
    def corpus(self, timeline: Timeline | None, device: torch.device) -> Corpus:
        """The same documents as the solvers take them; dated if there is a timeline."""


class InMemory(Partitions):
    def __init__(self, X: Any, whom: str) -> None:
        self.matrix = read_counts(X, whom)
        self.description = describe(X, self.matrix)

    def blocks(self, timeline: Timeline | None, device: torch.device) -> list[Block]:
        return blocks_of(self.matrix, self.description.times, timeline, device)

    def corpus(self, timeline: Timeline | None, device: torch.device) -> Corpus:
        return LocalCorpus(self.blocks(timeline, device))


def blocks_of(
    matrix: sp.csr_matrix, times: Any, timeline: Timeline | None, device: torch.device
) -> list[Block]:
    return list(split_into_blocks(matrix, None if timeline is None else timeline.locate(times), device))


def has_rows(part: Any) -> bool:
    """A filter upstream can leave a part with none, which is no fault."""
    return getattr(part, "shape", [1])[0] > 0


def joined(descriptions: list[Description]) -> Description:
    """Describe the whole, given each part's description."""
    first = descriptions[0]
    for other in descriptions[1:]:
        check_same_terms(other.terms, first.terms)
        if other.n_columns != first.n_columns:
            raise ValueError(
                f"One part of X has {first.n_columns:,} columns and another {other.n_columns:,}. "
                "Make them all with one fitted vectorizer."
            )
    dated = all(description.times is not None for description in descriptions)
    times = [description.times for description in descriptions]
    if dated and len({part.dtype for part in times}) > 1:
        times = [part.astype(object) for part in times]
    return Description(first.n_columns, first.terms, np.concatenate(times) if dated else None)

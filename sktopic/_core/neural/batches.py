"""Mini-batches of documents, each in order of period."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from sktopic._core.corpus import Block
from sktopic._core.counts import Counts
from sktopic._core.tensors import as_tensor

RUN = 64


@dataclass
class Batch:
    rows: Tensor
    """Where the documents stand among all training documents."""
    counts: Counts
    periods: Tensor
    """In ascending order; zeros if the documents have no dates."""

    @classmethod
    def of(cls, documents: Block, rows: NDArray[np.int64]) -> "Batch":
        periods = periods_of(documents)[rows]
        order = periods.argsort(kind="stable")
        counts = Counts.from_scipy(documents.matrix[rows[order]], documents.device)
        return cls(
            as_tensor(rows[order], documents.device), counts, as_tensor(periods[order], documents.device)
        )


def periods_of(documents: Block) -> NDArray[np.int64]:
    if documents.periods is None:
        return np.zeros(documents.matrix.shape[0], np.int64)
    return documents.periods.numpy(force=True)


def shuffled_batches(documents: Block, size: int, rng: np.random.Generator) -> Iterator[Batch]:
    """Every document once, in batches of equal size, so that no small last one weighs too much."""
    periods = periods_of(documents)
    order = rng.permutation(len(periods))
    if periods.max() * RUN >= size:
        # Each period in a batch costs a softmax over all terms. So runs from one period are shuffled.
        order = order[periods[order].argsort(kind="stable")]
        runs = (np.arange(len(order)) + rng.integers(RUN)) // RUN
        order = order[rng.permutation(runs[-1] + 1)[runs].argsort(kind="stable")]
    return (Batch.of(documents, rows) for rows in np.array_split(order, -(-len(order) // size)))

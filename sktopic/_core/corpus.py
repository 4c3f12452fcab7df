"""A corpus as blocks of documents, which a solver reaches only by asking for sums over them.

That one door lets the same solver run on blocks in memory, on disk or on other machines.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, Protocol, TypeVar

import numpy as np
import scipy.sparse as sp
import torch
from numpy.typing import NDArray
from torch import Tensor

from sktopic._core.counts import Counts
from sktopic._core.splits import draw_lots
from sktopic._core.tensors import add, as_tensor

Result = TypeVar("Result")

BLOCK_ROWS = 32_768
BLOCK_CELLS = 2_000_000
# A dated block may need a row of topic probabilities for each of its cells.
DATED_BLOCK_CELLS = 600_000


@dataclass
class DatedCounts:
    """Counts with a column for each pair of period and term that occurs."""

    counts: Counts
    terms: Tensor
    """The term of each column."""
    spans: list[tuple[int, slice]]
    """Each period that occurs, and its columns."""


class Block:
    """Some documents, with the period of each if they are dated."""

    def __init__(
        self, matrix: sp.csr_matrix, periods: NDArray[np.int64] | None, device: torch.device
    ) -> None:
        self.matrix, self.device = matrix, device
        self.periods = None if periods is None else as_tensor(periods, device)
        self.memo: dict[str, Any] = {}
        """What a solver keeps between passes. It must cope with finding this empty: workers can die."""

    @cached_property
    def counts(self) -> Counts:
        return Counts.from_scipy(self.matrix, self.device)

    @cached_property
    def lengths(self) -> Tensor:
        return self.counts.row_sums(self.counts.values)

    @cached_property
    def lots(self) -> Tensor:
        """A number in [0, 1) for each document, from which samples are drawn."""
        return as_tensor(draw_lots(self.matrix), self.device)

    @cached_property
    def dated(self) -> DatedCounts:
        assert self.periods is not None
        counts, n_terms = self.counts, self.matrix.shape[1]
        present, ranks = self.periods.unique(return_inverse=True)
        keys = counts.per_cell(ranks) * n_terms + counts.columns
        if len(present) * n_terms <= 8 * len(keys):
            # Marking a small table is far quicker than the sort inside unique().
            occurs = keys.bincount() > 0
            pairs, columns = occurs.nonzero()[:, 0], occurs.cumsum(0)[keys] - 1
        else:
            pairs, columns = keys.unique(return_inverse=True)
        ends = (pairs // n_terms).bincount(minlength=len(present)).cumsum(0).tolist()
        spans = list(zip(present.tolist(), map(slice, [0, *ends], ends), strict=True))
        return DatedCounts(
            Counts(counts.values, columns.int(), counts.offsets, len(pairs)), pairs % n_terms, spans
        )

    def weights(self, held_back: float) -> Tensor:
        """1 for each document to learn from, 0 for the empty and the held back: (n_rows, 1)."""
        return ((self.lots >= held_back) & (self.lengths > 0)).float()[:, None]

    def sum_by_period(self, values: Tensor, n_periods: int) -> Tensor:
        """Sum (n_rows, n) values into (n_periods, n)."""
        assert self.periods is not None
        offsets = torch.arange(len(values) + 1, device=self.device)
        membership = Counts(values.new_ones(len(values)), self.periods, offsets, n_periods)
        return membership.transposed_times(membership.values, values)

    def subset(self, chosen: Tensor) -> "Block":
        """The documents where the mask ``chosen`` is true."""
        periods = None if self.periods is None else self.periods[chosen].numpy(force=True)
        return Block(self.matrix[chosen.numpy(force=True)], periods, self.device)


def split_into_blocks(
    matrix: sp.csr_matrix, periods: NDArray[np.int64] | None, device: torch.device
) -> Iterator[Block]:
    """Cut the rows, in order, into blocks of bounded size that share the matrix's memory."""
    limit = BLOCK_CELLS if periods is None else DATED_BLOCK_CELLS
    offsets, start = matrix.indptr, 0
    while start < matrix.shape[0]:
        fitting = int(np.searchsorted(offsets, int(offsets[start]) + limit, side="right")) - 1
        stop = min(max(fitting, start + 1), start + BLOCK_ROWS)
        part = sp.csr_matrix((stop - start, matrix.shape[1]), dtype=matrix.dtype)
        # The constructor would copy any slice that is less than half of its array.
        cells = slice(offsets[start], offsets[stop])
        part.data, part.indices = matrix.data[cells], matrix.indices[cells]
        part.indptr = offsets[start : stop + 1] - offsets[start]
        yield Block(part, None if periods is None else periods[start:stop], device)
        start = stop


class Corpus(Protocol):
    def total(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """Return the sum, by ``tensors.add``, of ``function(block, *arguments)`` over all blocks."""


@dataclass
class LocalCorpus:
    """Blocks that this process holds."""

    blocks: Iterable[Block]

    def total(self, function: Callable[..., Result], *arguments: Any) -> Result:
        return reduce(add, (function(block, *arguments) for block in self.blocks))


@dataclass
class Census:
    """The size of a corpus, and how often each term occurs in it."""

    n_documents: int
    """Those that are not empty."""
    n_cells: int
    term_counts: Tensor
    document_frequencies: Tensor

    @classmethod
    def of(cls, block: Block) -> "Census":
        counts = block.counts
        totals = counts.transposed_times(counts.values, counts.values.new_ones(counts.n_rows, 1))[:, 0]
        frequencies = counts.columns.bincount(minlength=counts.n_columns)
        return cls(int(block.lengths.count_nonzero()), len(counts.values), totals.double(), frequencies)


def forget(block: Block) -> None:
    block.memo.clear()

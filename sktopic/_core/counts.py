"""A sparse count matrix on a device, and the three products that do nearly all of a fit's work."""

import warnings
from functools import cached_property
from typing import Self

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from sktopic._core.tensors import as_tensor

# torch calls its sparse tensors a beta feature, once in each process. Users can do nothing about it.
with warnings.catch_warnings(action="ignore"):
    torch.zeros(1, 1, device="cpu").to_sparse_csr()


class Counts:
    """The non-zero cells of a documents × columns matrix, in CSR order.

    Parameters
    ----------
    values : Tensor of shape (n_cells,)
    columns : Tensor of shape (n_cells,)
    offsets : Tensor of shape (n_rows + 1,)
        Where each row's cells start.
    n_columns : int
    """

    def __init__(self, values: Tensor, columns: Tensor, offsets: Tensor, n_columns: int) -> None:
        self.values, self.columns, self.offsets = values, columns, offsets
        self.n_rows, self.n_columns = len(offsets) - 1, n_columns

    @classmethod
    def from_scipy(cls, matrix: sp.csr_matrix, device: torch.device) -> Self:
        arrays = ((matrix.data, np.float32), (matrix.indices, np.int32), (matrix.indptr, np.int32))
        values, columns, offsets = (as_tensor(np.asarray(array, dtype), device) for array, dtype in arrays)
        return cls(values, columns, offsets, matrix.shape[1])

    def with_values(self, values: Tensor) -> "Counts":
        return Counts(values, self.columns, self.offsets, self.n_columns)

    def select(self, rows: Tensor) -> "Counts":
        """Return the rows at these indices."""
        starts = self.offsets[rows]
        sizes = self.offsets[rows + 1] - starts
        offsets = torch.cat([sizes.new_zeros(1), sizes.cumsum(0, dtype=sizes.dtype)])
        cells = (starts - offsets[:-1]).repeat_interleave(sizes)
        cells += torch.arange(len(cells), dtype=cells.dtype, device=cells.device)
        values, columns = self.values.index_select(0, cells), self.columns.index_select(0, cells)
        return Counts(values, columns, offsets, self.n_columns)

    def per_cell(self, per_row: Tensor) -> Tensor:
        """Repeat each row's entry for each of its cells."""
        return per_row.repeat_interleave(self.offsets.diff(), dim=0, output_size=len(self.values))

    def dots(self, left: Tensor, right: Tensor) -> Tensor:
        """``left @ right.T`` at the cells only: (n_rows, n) and (n_columns, n) give (n_cells,)."""
        return torch.sparse.sampled_addmm(self._pattern, left, right.T, beta=0).values()

    def times(self, weights: Tensor, table: Tensor) -> Tensor:
        """The matrix with ``weights`` in its cells, times ``table``: (n_columns, n) gives (n_rows, n)."""
        return _weighted_sums(self.columns, self.offsets, weights, table)

    def transposed_times(self, weights: Tensor, table: Tensor) -> Tensor:
        """The same for the transposed matrix: (n_rows, n) gives (n_columns, n)."""
        # Gathering by column repeats exactly on every device; scattering by row would not.
        rows, offsets, order = self._by_column
        return _weighted_sums(rows, offsets, weights.index_select(0, order), table)

    def transposed_times_into(self, out: Tensor, table: Tensor) -> Tensor:
        """``transposed_times(self.values, table)``, written to ``out``: quicker when that is large."""
        rows, offsets, order = self._by_column
        transposed = Counts(self.values.index_select(0, order), rows, offsets, self.n_rows)
        return torch.addmm(out, transposed._pattern, table, beta=0, out=out)

    def row_sums(self, weights: Tensor) -> Tensor:
        return self.times(weights, weights.new_ones(self.n_columns, 1))[:, 0]

    @cached_property
    def _pattern(self) -> Tensor:
        shape = (self.n_rows, self.n_columns)
        return torch.sparse_csr_tensor(
            self.offsets, self.columns, self.values, shape, device=self.values.device, check_invariants=False
        )

    @cached_property
    def _by_column(self) -> tuple[Tensor, ...]:
        # SciPy's counting sort is several times quicker than any sort in torch.
        cells = np.arange(len(self.values), dtype=np.int32)
        structure = (cells, self.columns.numpy(force=True), self.offsets.numpy(force=True))
        matrix = sp.csr_matrix(structure, shape=(self.n_rows, self.n_columns)).tocsc()
        return tuple(
            as_tensor(part, self.values.device) for part in (matrix.indices, matrix.indptr, matrix.data)
        )


def _weighted_sums(indices: Tensor, offsets: Tensor, weights: Tensor, table: Tensor) -> Tensor:
    # A strided table would take embedding_bag off its vectorised path.
    table = table.contiguous()
    return embedding_bag(
        indices, table, offsets, mode="sum", per_sample_weights=weights, include_last_offset=True
    )

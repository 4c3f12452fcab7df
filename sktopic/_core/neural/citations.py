"""DSNTM's citation regulariser: attention should run between the topics of citing and cited documents.

    chance_de = proportions_d @ attention[t(d), :, t(e), :] @ portions_e

A document's portions are its shares of each topic in its period, so that a citing document's chances sum
to 1 over all earlier ones. The loss is their cross-entropy with the citations.
"""

import scipy.sparse as sp
import torch
from torch import Tensor

from sktopic._core.corpus import Block
from sktopic._core.counts import Counts
from sktopic._core.neural.batches import Batch, periods_of
from sktopic._core.tensors import TINY

MIN_CITATIONS = 4
LARGE_PORTION = 0.02
"""Below it, two terms of the series for log(1 - chance) err by under 0.00014 in all for a citing document."""


class Citations:
    """The citations that count: those of earlier periods, from documents that make enough of them."""

    def __init__(self, matrix: sp.csr_matrix, documents: Block) -> None:
        periods, links = periods_of(documents), matrix.tocoo()
        earlier = periods[links.col] < periods[links.row]
        matrix = sp.csr_matrix((earlier, (links.row, links.col)), matrix.shape)
        matrix.eliminate_zeros()
        self.cited = Counts.from_scipy(matrix, documents.device)
        self.citing = self.cited.offsets.diff() >= MIN_CITATIONS
        if not self.citing.any():
            raise ValueError(
                f"No training document cites {MIN_CITATIONS} or more from earlier periods, so citations "
                "have no effect. Check that citations[d, e] means that d cites e, or use shorter periods."
            )
        assert documents.periods is not None
        self.periods = documents.periods

    def refresh(self, proportions: Tensor, n_periods: int) -> None:
        """Take the (D, K) proportions of all training documents, through which no gradient flows."""
        self.portions = torch.empty_like(proportions)
        self.epoch_loss = 0.0
        self.large, sums, squares = [], [], []
        for period in range(n_periods):
            rows = (self.periods == period).nonzero()[:, 0]
            self.portions[rows] = portions = proportions[rows] / proportions[rows].sum(0).clamp_min(TINY)
            is_large = portions.amax(1) > LARGE_PORTION
            small = portions[~is_large]
            self.large.append(portions[is_large])
            sums.append(small.sum(0))
            squares.append(small.T @ small)
        self.sums, self.squares = torch.stack(sums), torch.stack(squares)

    def loss(self, batch: Batch, proportions: Tensor, attention: list[Tensor]) -> Tensor:
        """Summed over the batch's citing documents, in time that does not grow with the corpus."""
        chosen = self.citing[batch.rows].nonzero()[:, 0]
        n_periods, n_topics = self.sums.shape
        by_period = proportions[chosen].split(batch.periods[chosen].bincount(minlength=n_periods).tolist())
        # How much each document draws on each topic of each period: (B, T, K), with zeros from its own on.
        drawn = torch.cat(
            [
                torch.nn.functional.pad(part @ weights, (0, n_periods * n_topics - weights.shape[1]))
                for part, weights in zip(by_period[1:], attention, strict=True)
            ]
        ).unflatten(1, (n_periods, n_topics))

        # First as if nothing were cited. The many small chances need only their sums and sums of squares.
        loss = (drawn * (self.sums + torch.einsum("btk,tkj->btj", drawn, self.squares) / 2)).sum()
        for part, large in zip(drawn.unbind(1), self.large, strict=True):
            loss = loss - _log_complement(part @ large.T).sum()

        cited = self.cited.select(batch.rows[chosen])
        places = cited.per_cell(torch.arange(len(chosen), device=chosen.device)) * n_periods
        drawn = drawn.flatten(0, 1).index_select(0, places + self.periods[cited.columns])
        chances = (drawn * self.portions[cited.columns]).sum(1)
        loss = loss + (_log_complement(chances) - chances.clamp_min(TINY).log()).sum()
        self.epoch_loss += loss.item()
        return loss


def _log_complement(chances: Tensor) -> Tensor:
    return chances.clamp_max(1 - 1e-6).neg().log1p()

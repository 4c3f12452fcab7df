"""A fitted model as prediction needs it, and inference for new documents."""

from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor

from sktopic._core.corpus import Block
from sktopic._core.counts import Counts
from sktopic._core.drift import Drift
from sktopic._core.proportions import Prior
from sktopic._core.splits import observed_half
from sktopic._core.tensors import TINY, as_tensor, shares

TOLERANCE = 1e-3
MAX_LEAPS = 50


class Encoder(Protocol):
    """A network that gives proportions in one step, in place of iterating."""

    def proportions(self, counts: Counts, periods: Tensor | None) -> Tensor:
        """(D, K), from counts by term."""

    def merged(self, groups: Tensor) -> "Encoder":
        """The encoder for topics that are joined by the (K, n_groups) membership matrix."""


@dataclass
class Mixture:
    topics: Tensor
    """(V, K + 1), columns sum to 1. With drift, each period's topics depart from these."""
    prior: Prior
    drift: Drift | None = None
    encoder: Encoder | None = None

    def table(self, block: Block) -> tuple[Counts, Tensor]:
        """The block's counts, and the (n_columns, K + 1) probability of each of their columns."""
        if self.drift is None:
            return block.counts, self.topics
        return block.dated.counts, self.drift.table(self.topics, block.dated)

    def proportions(self, block: Block) -> Tensor:
        """(D, K). No row depends on another, and an empty row gets the prior."""
        return self._infer(block, *self.table(block))

    def complete(self, block: Block) -> tuple[float, float]:
        """Predict half of each document from the other half; return the log-likelihood and its tokens."""
        counts, table = self.table(block)
        observed = as_tensor(observed_half(block.matrix), block.device)
        proportions = self._infer(block, counts.with_values(observed), table)
        predicted = counts.dots(self.prior.with_background(proportions), table).clamp_min_(TINY)
        held_out = (counts.values - observed).double()
        return float(held_out @ predicted.double().log()), float(held_out.sum())

    def _infer(self, block: Block, counts: Counts, table: Tensor) -> Tensor:
        pseudo_counts = self.prior.pseudo_counts(block.periods).expand(counts.n_rows, -1)
        if self.encoder is None:
            return fold_in(counts, table, pseudo_counts, self.prior.background_share)
        encoded = self.encoder.proportions(block.counts.with_values(counts.values), block.periods)
        return torch.where(counts.row_sums(counts.values)[:, None] > 0, encoded, shares(pseudo_counts, 1))


def fold_in(
    counts: Counts, table: Tensor, pseudo_counts: Tensor, background_share: float, max_leaps: int = MAX_LEAPS
) -> Tensor:
    """Find the (D, K) proportions that equal their own expected topic counts plus the prior's.

    That point is the one maximum of a concave function. Each row stops as soon as it stands still itself.
    """
    pseudo_counts = torch.nn.functional.pad(pseudo_counts, (1, 0))
    in_topics = torch.ones_like(pseudo_counts[:1]) * (1 - background_share)
    in_topics[0, 0] = 0
    in_background = (in_topics == 0) * in_topics.new_tensor(background_share)

    def normalised(weights: Tensor) -> Tensor:
        weights[:, 0] = 0
        return torch.addcmul(in_background, weights.div_(weights.sum(1, keepdim=True)), in_topics)

    def step(weights: Tensor) -> Tensor:
        ratios = counts.values / counts.dots(weights, table).clamp_min_(TINY)
        return normalised(torch.addcmul(pseudo_counts, weights, counts.times(ratios, table)))

    weights = step(normalised(torch.ones_like(pseudo_counts)))
    result = torch.empty_like(weights)
    rows = torch.arange(counts.n_rows, device=table.device)
    for _ in range(max_leaps):
        # SQUAREM (Varadhan and Roland, 2008): two steps show the curve that the slow ones would follow.
        once = step(weights)
        twice = step(once)
        velocity, bend = once - weights, (twice - once).sub_(once - weights)
        reach = velocity.square().sum(1, keepdim=True).div_(bend.square().sum(1, keepdim=True).add_(TINY))
        reach = reach.sqrt_().clamp_(1, 16)
        leap = bend.mul_(reach).add_(velocity, alpha=2).mul_(reach).add_(weights)
        previous, weights = weights, step(normalised(torch.maximum(leap, twice.mul_(0.1))))
        moving = ((weights - previous).abs_().amax(1) > TOLERANCE).nonzero()[:, 0]
        result[rows] = weights
        if len(moving) == 0:
            break
        if len(moving) < len(rows):
            counts = counts.select(moving)
            rows, weights, pseudo_counts = rows[moving], weights[moving], pseudo_counts[moving]
    return shares(result[:, 1:], 1)

"""The E step: update each document of a block, and sum up what the topics need to know."""

from dataclasses import dataclass

from torch import Tensor

from sktopic._core.corpus import Block
from sktopic._core.drift import PeriodCounts, count_by_period
from sktopic._core.mixture import Mixture
from sktopic._core.tensors import TINY, shares

EXTRA_UPDATES_FROM_COLD = 2


@dataclass
class Statistics:
    """Sums over documents. Their size does not depend on the number of documents."""

    counts: Tensor
    """(V, K + 1), the tokens of each term that are expected to come from each topic."""
    proportions: Tensor
    """(K,)"""
    prior_moments: Tensor | None
    periods: PeriodCounts | None = None


def expect(block: Block, mixture: Mixture, held_back: float, n_updates: int = 1) -> tuple[Statistics, float]:
    """Return the block's statistics and its log-likelihood, without the documents that are held back."""
    counts, table = mixture.table(block)
    prior, state = mixture.prior, block.memo.get("state")
    if state is None:
        state, n_updates = prior.first_state(counts.n_rows), n_updates + EXTRA_UPDATES_FROM_COLD
    for _ in range(n_updates):
        weights = prior.with_background(prior.proportions(state))
        predicted = counts.dots(weights, table).clamp_min_(TINY)
        ratios = counts.values / predicted
        assigned = counts.times(ratios, table)[:, 1:] * weights[:, 1:]
        state = prior.step(state, assigned, block.periods)
    block.memo["state"] = state

    used = block.weights(held_back)
    log_likelihood = float(
        counts.row_sums(predicted.log_().mul_(counts.values)).double() @ used[:, 0].double()
    )
    by_column = counts.transposed_times(ratios, weights.mul_(used)).mul_(table)
    moments = prior.moments(state, assigned, block.periods, used)
    return summed(block, mixture, by_column, shares(assigned, 1).mul_(used), moments), log_likelihood


def summed(
    block: Block, mixture: Mixture, by_column: Tensor, proportions: Tensor, moments: Tensor | None = None
) -> Statistics:
    """A block's statistics, from its (n_columns, K + 1) expected counts and its (D, K) proportions."""
    if mixture.drift is None:
        return Statistics(by_column, proportions.sum(0), moments)
    counts, periods = count_by_period(block, mixture.drift, by_column, proportions)
    return Statistics(counts, proportions.sum(0), moments, periods)

"""Priors on a document's topic proportions, and the variational update that each gives while fitting."""

from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor

from sktopic._core.tensors import shares


@dataclass
class Prior:
    """What is expected of a document before it is read, as a Dirichlet distribution: LDA's prior."""

    mean: Tensor
    """(T, K), the expected proportions in each period; one row if there are no periods."""
    concentration: float
    background_share: float

    @classmethod
    def start(cls, n_topics: int, like: Tensor) -> Self:
        return cls(like.new_full((1, n_topics), 1 / n_topics), 1.0, 0.0)

    def pseudo_counts(self, periods: Tensor | None) -> Tensor:
        return self.concentration * _by_period(self.mean, periods)

    def with_background(self, proportions: Tensor) -> Tensor:
        """Turn (D, K) proportions into (D, K + 1) weights, of which the background has its fixed share."""
        weights = torch.nn.functional.pad(proportions, (1, 0), value=self.background_share)
        weights[:, 1:] *= 1 - self.background_share
        return weights

    def first_state(self, n_rows: int) -> Tensor:
        return self.mean.new_ones(n_rows, self.mean.shape[1])

    def proportions(self, state: Tensor) -> Tensor:
        return shares(state, 1)

    def step(self, state: Tensor, assigned: Tensor, periods: Tensor | None) -> Tensor:
        """Update each document's state, given the (D, K) tokens that it now assigns to each topic."""
        posterior = assigned + self.pseudo_counts(periods)
        # x / (1 + 1/2x + 1/4x²) follows variational Bayes's exp(digamma(x)) at a fraction of the cost.
        inverse = 0.5 / posterior
        return posterior.div_(inverse.addcmul(inverse, inverse).add_(1)).clamp_min_(1e-12)

    def moments(
        self, state: Tensor, assigned: Tensor, periods: Tensor | None, weights: Tensor
    ) -> Tensor | None:
        """Sums over documents, from which ``refitted`` learns."""
        return None

    def refitted(self, mean: Tensor, moments: Tensor | None) -> Self:
        return replace(self, mean=mean)


@dataclass
class LogisticNormalPrior(Prior):
    """ETM's prior: proportions are the softmax of Gaussian logits, whose posterior means are the state.

    The inherited Dirichlet is this prior's stand-in for prediction, where it has a single optimum.
    """

    variance: float = 10.0

    def first_state(self, n_rows: int) -> Tensor:
        return self.mean.new_zeros(n_rows, self.mean.shape[1])

    def proportions(self, state: Tensor) -> Tensor:
        return state.softmax(1)

    def step(self, state: Tensor, assigned: Tensor, periods: Tensor | None) -> Tensor:
        pull = (self._logits(periods) - state).div_(self.variance)
        spread = self._posterior_variance(assigned, pull)
        expected = spread.mul_(0.5).add_(state).softmax(1).mul_(assigned.sum(1, keepdim=True))
        gradient = pull.add_(assigned).sub_(expected)
        # The mean of the two counts is a secant's curvature, which stays safe far from the optimum.
        curvature = expected.lerp_(assigned, 0.5).add_(1 / self.variance)
        return gradient.div_(curvature).clamp_(-2, 2).add_(state)

    def moments(self, state: Tensor, assigned: Tensor, periods: Tensor | None, weights: Tensor) -> Tensor:
        distance = self._logits(periods) - state
        spread = self._posterior_variance(assigned, distance / self.variance).addcmul_(distance, distance)
        return torch.stack([(weights.T @ spread).mean(), weights.sum()])

    def refitted(self, mean: Tensor, moments: Tensor | None) -> Self:
        if moments is None:
            return replace(self, mean=mean)
        return replace(self, mean=mean, variance=float((moments[0] / moments[1]).clamp(0.1, 30)))

    def _logits(self, periods: Tensor | None) -> Tensor:
        return _by_period(self.mean.log(), periods)

    def _posterior_variance(self, assigned: Tensor, pull: Tensor) -> Tensor:
        # At the optimum, the expected count that sets the curvature equals the assigned count plus the pull.
        return pull.clamp_min(0).add_(assigned).add_(1 / self.variance).reciprocal_()


def _by_period(table: Tensor, periods: Tensor | None) -> Tensor:
    return table if periods is None or len(table) == 1 else table.index_select(0, periods)

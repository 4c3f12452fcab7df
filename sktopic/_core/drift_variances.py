"""How fast things drift: chosen so that drift fitted to half of the documents best predicts the rest."""

import math
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from sktopic._core.drift import Drift, PeriodCounts
from sktopic._core.random_walk import smooth, smooth_rates
from sktopic._core.tensors import TINY, shares

# Candidates for the variance that builds up over the whole timeline.
RATE_VARIANCES = [1e-3, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0]
EMBEDDING_VARIANCES = [0.0, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3]
SAMPLED_SERIES = 1000


@dataclass
class Variances:
    """Of one period's step in each random walk. None is yet to be chosen."""

    topics: float | None
    terms: float | None
    prevalence: float | None


@dataclass
class Curvature:
    """Each topic's covariance of directions, which is the curvature of its log-likelihood for one token."""

    spreads: Tensor
    """(K + 1, R)"""
    axes: Tensor
    """(K + 1, R, R)"""

    @classmethod
    def of(cls, topics: Tensor, directions: Tensor) -> "Curvature":
        means = topics.T @ directions
        moments = torch.stack(
            [directions.T @ (topic[:, None] * directions) for topic in topics.T.contiguous()]
        )
        spreads, axes = torch.linalg.eigh((moments - means[:, :, None] * means[:, None]).double())
        # A narrow topic's curvature grows as it moves, and Newton's step would overshoot.
        return cls(spreads.float().clamp_min(0) + 0.1, axes.float())

    def along_axes(self, vectors: Tensor) -> Tensor:
        """(T, R, K + 1) to (T, K + 1, R), in which each coordinate can be solved for alone."""
        return torch.einsum("trk,krs->tks", vectors, self.axes).contiguous()

    def newton_step(self, shifts: Tensor, gradient: Tensor, sizes: Tensor, step_variances: Tensor) -> Tensor:
        """Return the (T, R, K + 1) shifts that maximise the quadratic model plus the random walk."""
        precisions = sizes[:, :, None] * self.spreads
        values = torch.addcmul(self.along_axes(gradient), precisions, self.along_axes(shifts))
        return torch.einsum("tks,krs->trk", smooth(precisions + 1, values, step_variances), self.axes)


def choose_variances(
    given: Variances,
    whole: PeriodCounts,
    half: PeriodCounts,
    topics: Tensor,
    directions: Tensor,
    gaps: Tensor,
) -> Variances:
    """Fill in the variances that are not given. ``topics`` are the static ones, fitted to the whole."""
    rest = PeriodCounts(
        *(total - part for total, part in zip(vars(whole).values(), vars(half).values(), strict=True))
    )
    chosen, span = replace(given), float(gaps.sum().clamp_min(1))
    if chosen.prevalence is None:
        observed = torch.stack([half.proportions, rest.proportions], 1)
        chosen.prevalence = _best_rate_variance(observed, observed.sum(2, keepdim=True), gaps / span) / span
    if chosen.terms is None:
        sample = slice(None, None, math.ceil(len(topics) / SAMPLED_SERIES))
        observed = torch.stack([half.terms[:, sample], rest.terms[:, sample]], 1)
        expected = torch.stack([half.sizes, rest.sizes], 1) @ topics[sample].T
        chosen.terms = _best_rate_variance(observed, expected, gaps / span) / span
    if chosen.topics is None:
        drift = Drift.none(directions, *whole.sizes.shape)
        if chosen.terms:
            expected = _matched(half.terms, half.sizes @ topics.T)
            drift.term_shifts = smooth_rates(half.terms, expected, chosen.terms * gaps[:, None])
        chosen.topics = _best_embedding_variance(half, rest, topics, drift, gaps / span) / span
    return chosen


def _matched(observed: Tensor, expected: Tensor) -> Tensor:
    """Scale each series of ``expected`` to the observed total, so that only its shape over time is judged."""
    return shares(expected.clamp_min(TINY), 0) * observed.sum(0)


def _best_rate_variance(observed: Tensor, expected: Tensor, gaps: Tensor) -> float:
    """The counts are (T, 2, n_series), for the two halves. Each half is fitted, and judged by the other."""
    n_candidates, n_series = len(RATE_VARIANCES), observed.shape[2]
    observed = observed.clamp_min(0)
    expected = _matched(observed, expected)
    variances = gaps[:, None] * gaps.new_tensor(RATE_VARIANCES).repeat_interleave(2 * n_series)
    rates = smooth_rates(
        observed.flatten(1).repeat(1, n_candidates), expected.flatten(1).repeat(1, n_candidates), variances
    )
    rates = rates.view(-1, n_candidates, 2, n_series)
    observed, expected = observed.flip(1)[:, None], expected.flip(1)[:, None]
    predicted = _matched(observed, expected * rates.exp()).clamp_min(TINY)
    return RATE_VARIANCES[int((observed * predicted.log()).double().sum((0, 2, 3)).argmax())]


def _best_embedding_variance(
    half: PeriodCounts, rest: PeriodCounts, topics: Tensor, drift: Drift, gaps: Tensor
) -> float:
    curvature = Curvature.of(topics, drift.directions)
    predicted = drift.swept(topics, half.sizes)[1].projected

    def gradient(part: PeriodCounts) -> Tensor:
        residual = part.projected - part.sizes[:, None] * predicted
        return residual - shares(part.sizes, 0)[:, None] * residual.sum(0)

    fitted, judged = gradient(half), gradient(rest)
    scores = []
    for variance in EMBEDDING_VARIANCES:
        shifts = curvature.newton_step(drift.topic_shifts, fitted, half.sizes, variance * gaps)
        cost = rest.sizes[:, :, None] * curvature.spreads * curvature.along_axes(shifts).square()
        scores.append((judged * shifts).sum() - cost.sum() / 2)
    return EMBEDDING_VARIANCES[int(torch.stack(scores).argmax())]

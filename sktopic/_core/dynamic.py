"""EM for topics that drift, continued from a static fit."""

import math
from dataclasses import replace

from torch import Tensor

from sktopic._core.drift import Drift, Expectations, PeriodCounts
from sktopic._core.drift_variances import Curvature, Variances, choose_variances
from sktopic._core.em import Fit, Solver
from sktopic._core.expectation import Statistics, expect
from sktopic._core.mixture import Mixture
from sktopic._core.random_walk import smooth_rates
from sktopic._core.tensors import TINY, add, shares
from sktopic._core.topics import Embedding, smoothed, steered

DRIFT_WIDTH = 32
MAX_GAP = 10
"""In usual gaps. After a longer one, a stray document would have its period's topics all to itself."""


class DriftSolver(Solver):
    """Adds the drift to the M step.

    Parameters
    ----------
    solver : Solver
        Whose work is continued. Its fit may have a drift already.
    positions : Tensor of shape (T,)
        Of the periods, in period widths.
    variances : Variances
    """

    def __init__(self, solver: Solver, positions: Tensor, variances: Variances) -> None:
        super().__init__(**vars(solver))
        self.gaps = period_gaps(positions)
        fit, mixture = self.fit, self.fit.mixture
        drift = mixture.drift or Drift.none(
            _directions(fit.embedding), len(positions), mixture.topics.shape[1]
        )
        mixture = replace(mixture, drift=drift)

        half = add(fit.half, self.corpus.total(expect, mixture, 0.5)[0].periods)
        statistics = add(self.past, self.corpus.total(expect, mixture, 0.0)[0])
        static = smoothed(statistics.counts, fit.embedding.topics, fit.strength)
        self.variances = choose_variances(
            variances, statistics.periods, half, static, drift.directions, self.gaps
        )
        self.curvature = Curvature.of(static, drift.directions)

        # The term shifts go first, so that the topic shifts are left only what is particular to a topic.
        drift = Drift.none(drift.directions, *statistics.periods.sizes.shape)
        if self.variances.terms:
            expected = statistics.periods.sizes @ static.T
            drift.term_shifts = smooth_rates(
                statistics.periods.terms, expected, self._steps(self.variances.terms)
            )
        drift, self.expected = drift.swept(static, statistics.periods.sizes)
        self.fit = replace(fit, mixture=Mixture(static, mixture.prior, drift), half=half)
        self.maximise(statistics)

    def run(self, tolerance: float, max_passes: float = math.inf, reserve: int = 0) -> None:
        # With so many more parameters, little of a late pass's gain carries over to new documents.
        super().run(3 * tolerance, max_passes, reserve)

    def maximise(self, statistics: Statistics, n_steps: int = 1) -> None:
        before, periods, expected = self.fit.mixture, statistics.periods, self.expected
        assert before.drift is not None and periods is not None
        super().maximise(statistics, n_steps)
        counts = steered(statistics.counts, self.settings.seeds)
        exposure = expected.counts / before.topics
        topics = smoothed(counts, self.fit.embedding.topics, self.fit.strength, exposure)

        drift = replace(before.drift, topic_shifts=self._topic_shifts(before.drift, statistics, expected))
        if self.variances.terms:
            # What the terms would get without their shifts, under the new standing topics.
            renewal = (exposure * topics).sum(1) / expected.counts.sum(1).clamp_min(TINY)
            unshifted = drift.term_shifts.neg().exp_().mul_(expected.terms).mul_(renewal)
            drift.term_shifts = smooth_rates(
                periods.terms, unshifted, self._steps(self.variances.terms), drift.term_shifts
            )
        drift, self.expected = drift.swept(topics, periods.sizes)

        prior = self.fit.mixture.prior
        usual = periods.proportions.sum(1, keepdim=True) * prior.mean
        rates = smooth_rates(periods.proportions, usual, self._steps(self.variances.prevalence))
        self.fit.mixture = Mixture(topics, replace(prior, mean=shares(prior.mean * rates.exp(), 1)), drift)

    def _topic_shifts(self, drift: Drift, statistics: Statistics, expected: Expectations) -> Tensor:
        assert statistics.periods is not None
        sizes, shifts = statistics.periods.sizes, drift.topic_shifts
        gradient = statistics.periods.projected - sizes[:, None] * expected.projected
        solved = self.curvature.newton_step(shifts, gradient, sizes, self._steps(self.variances.topics)[:, 0])
        # What all periods share belongs to the standing topic.
        change = solved - (shares(sizes, 0)[:, None] * solved).sum(0) - shifts
        # Damped, because the term shifts move at the same time and chase part of the same residual.
        return shifts + 0.7 * change / (2 * change.norm(dim=1, keepdim=True)).clamp_min(1)

    def _steps(self, variance: float | None) -> Tensor:
        return (variance or 0.0) * self.gaps[:, None]


def period_gaps(positions: Tensor) -> Tensor:
    """(T - 1,), by which each step's variance is multiplied."""
    gaps = positions.diff().float()
    return gaps.clamp(max=MAX_GAP * gaps.median()) if len(gaps) else gaps


def _directions(embedding: Embedding) -> Tensor:
    """The term vectors' leading principal components, each of unit variance."""
    centred = embedding.term_vectors - embedding.mean_vector
    # A rare term's can be far longer than the rest, and the least shift would then overflow its weight.
    return (centred @ embedding.whitener[:, :DRIFT_WIDTH]).renorm(2, 0, 3 * math.sqrt(DRIFT_WIDTH))


def with_periods(fit: Fit, places: Tensor, nearest: Tensor) -> Fit:
    """Move a fit to a longer timeline.

    ``places`` says where each old period now stands, and ``nearest`` which old one each new one starts from.
    """
    mixture = fit.mixture
    assert mixture.drift is not None

    def spread(counts: PeriodCounts | None) -> PeriodCounts:
        parts = vars(counts).values()
        return PeriodCounts(
            *(part.new_zeros(len(nearest), *part.shape[1:]).index_copy_(0, places, part) for part in parts)
        )

    mixture = Mixture(
        mixture.topics,
        replace(mixture.prior, mean=mixture.prior.mean[nearest]),
        mixture.drift.of_periods(nearest),
    )
    statistics = replace(fit.statistics, periods=spread(fit.statistics.periods))
    return replace(fit, mixture=mixture, statistics=statistics, half=spread(fit.half))

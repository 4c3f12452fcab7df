"""How topics depart, period by period, from their standing distributions.

    topic_tk ∝ topic_k * exp(directions @ topic_shifts_tk + term_shifts_t)

The topic shifts move each topic's embedding. The term shifts, which all topics share, let a word come or
go by itself. Nothing of size T × V × K is ever held: periods are worked through one at a time.
"""

from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor

from sktopic._core.corpus import Block, DatedCounts
from sktopic._core.tensors import TINY


@dataclass
class PeriodCounts:
    """All that the drift needs to know of the documents."""

    terms: Tensor
    """(T, V), tokens of each term."""
    sizes: Tensor
    """(T, K + 1), tokens of each topic."""
    projected: Tensor
    """(T, R, K + 1), the sum of those tokens' directions."""
    proportions: Tensor
    """(T, K), summed over documents."""


@dataclass
class Expectations:
    """What a drift predicts, for topics of given sizes in each period."""

    terms: Tensor
    """(T, V), tokens of each term."""
    projected: Tensor
    """(T, R, K + 1), the mean direction of a token."""
    counts: Tensor
    """(V, K + 1), tokens of each term in each topic, over all periods."""


@dataclass
class Drift:
    directions: Tensor
    """(V, R), the terms' vectors in the space in which topics move."""
    topic_shifts: Tensor
    """(T, R, K + 1)"""
    term_shifts: Tensor
    """(T, V)"""
    log_normalizers: Tensor
    """(T, K + 1)"""

    @classmethod
    def none(cls, directions: Tensor, n_periods: int, n_columns: int) -> Self:
        (n_terms, width), zeros = directions.shape, directions.new_zeros
        return cls(
            directions,
            zeros(n_periods, width, n_columns),
            zeros(n_periods, n_terms),
            zeros(n_periods, n_columns),
        )

    def at(self, topics: Tensor, period: int) -> Tensor:
        """The period's (V, K + 1) topics, before they are normalised."""
        shifts = torch.addmm(self.term_shifts[period, :, None], self.directions, self.topic_shifts[period])
        return shifts.exp_().mul_(topics)

    def table(self, topics: Tensor, dated: DatedCounts) -> Tensor:
        """The (n_columns, K + 1) probabilities of the pairs of period and term that occur."""
        table = topics.index_select(0, dated.terms)
        for period, columns in dated.spans:
            terms = dated.terms[columns]
            shifts = self.term_shifts[period].index_select(0, terms)[:, None] - self.log_normalizers[period]
            table[columns] *= shifts.addmm_(
                self.directions.index_select(0, terms), self.topic_shifts[period]
            ).exp_()
        return table

    def swept(self, topics: Tensor, sizes: Tensor) -> tuple[Self, Expectations]:
        """Go through the periods; return this drift with its normalisers up to date, and what it predicts."""
        # Terms run along the rows here: with few topics, that is what the CPU can vectorise.
        standing, directions = topics.T.contiguous(), self.directions.T.contiguous()
        weights, totals = torch.empty_like(standing), torch.empty_like(sizes)
        expected = Expectations(
            torch.empty_like(self.term_shifts),
            torch.empty_like(self.topic_shifts),
            torch.zeros_like(standing),
        )
        for period, period_sizes in enumerate(sizes):
            torch.addmm(self.term_shifts[period], self.topic_shifts[period].T, directions, out=weights)
            totals[period] = weights.exp_().mul_(standing).sum(1).clamp_min_(TINY)
            scales = period_sizes / totals[period]
            expected.terms[period] = scales @ weights
            expected.projected[period] = (weights @ self.directions).T
            expected.counts.addcmul_(weights, scales[:, None])
        expected.counts = expected.counts.T.contiguous()
        expected.projected /= totals[:, None]
        return replace(self, log_normalizers=totals.log()), expected

    def of_periods(self, periods: Tensor) -> Self:
        """A drift whose periods are copies of these."""
        return type(self)(
            self.directions,
            self.topic_shifts[periods],
            self.term_shifts[periods],
            self.log_normalizers[periods],
        )


def count_by_period(
    block: Block, drift: Drift, by_column: Tensor, proportions: Tensor
) -> tuple[Tensor, PeriodCounts]:
    """Sum a dated block's (n_columns, K + 1) expected counts, over periods and within each."""
    dated, n_periods = block.dated, len(drift.term_shifts)
    counts = by_column.new_zeros(len(drift.directions), by_column.shape[1])
    periods = PeriodCounts(
        torch.zeros_like(drift.term_shifts),
        torch.zeros_like(drift.log_normalizers),
        torch.zeros_like(drift.topic_shifts),
        block.sum_by_period(proportions, n_periods),
    )
    for period, columns in dated.spans:
        terms, assigned = dated.terms[columns], by_column[columns]
        # No term comes twice in one period, so this scatter repeats exactly on a GPU too.
        counts.index_add_(0, terms, assigned)
        periods.terms[period, terms] = assigned.sum(1)
        periods.sizes[period] = assigned.sum(0)
        periods.projected[period] = drift.directions.index_select(0, terms).T @ assigned
    return counts, periods

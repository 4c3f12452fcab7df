"""The network that reads a document and gives the distribution of its topics' logits."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Any, Self

import torch
from torch import Tensor

from sktopic._core.counts import Counts
from sktopic._core.neural.layers import Affine, Draws, Gaussian, learned
from sktopic._core.tensors import TINY

ROWS_AT_ONCE = 2048
GAINS = list(product([-0.5, 0.5, 1.5, 2.5], [1.0, 1.25, 1.5, 2.0, 2.5, 3.0]))
"""Candidates for a first guess's log-smoothing and sharpness."""


@dataclass
class FirstGuess:
    """Logits from one EM step. Layers alone learn them slowly, and never see how long a document is."""

    responsibilities: Tensor
    """(V, K), fixed: each topic's share of each term's tokens."""
    log_smoothing: Tensor
    sharpness: Tensor
    """Makes up for the further steps, which would concentrate the document on fewer topics."""

    @classmethod
    def nearest(cls, target: Tensor, responsibilities: Tensor, counts: Counts, centres: Tensor) -> Self:
        """The guess that comes closest to these documents' (D, K) ``target`` proportions."""
        candidates = [cls(responsibilities, *gains) for gains in target.new_tensor(GAINS)]
        best = max(
            candidates, key=lambda guess: float((target * guess(counts, centres).mean.log_softmax(1)).sum())
        )
        return cls(responsibilities, learned(best.log_smoothing), learned(best.sharpness))

    def __call__(self, counts: Counts, centres: Tensor) -> Gaussian:
        assigned = counts.times(counts.values, self.responsibilities).to(centres.dtype)
        logits = self.sharpness * (assigned + self.log_smoothing.exp() * centres.softmax(1)).log()
        # The softmax ignores the logits' level, so it is put where the prior wants it.
        return Gaussian(logits - (logits - centres).mean(1, keepdim=True), -(assigned + 0.5).log())


@dataclass
class EncoderNetwork:
    """Two layers of ReLUs on a document's term frequencies and its period's mean logits, and two heads."""

    from_terms: Tensor
    """(V, H)"""
    from_period: Affine
    hidden: Affine
    mean: Affine
    log_variance: Affine
    guess: FirstGuess | None = None
    """If there is one, the heads only correct it."""

    @classmethod
    def random(cls, n_terms: int, n_topics: int, width: int, draws: Draws) -> Self:
        first = [draws.weights(*shape, width, fan_in=n_terms) for shape in ([n_terms], [n_topics], [])]
        heads = draws.affine(width, n_topics), draws.affine(width, n_topics)
        return cls(first[0], Affine(*first[1:]), draws.affine(width, width), *heads)

    @classmethod
    def correcting(cls, guess: FirstGuess, width: int, draws: Draws) -> Self:
        """An encoder that starts at the guess."""
        n_terms, n_topics = guess.responsibilities.shape
        mean, log_variance = (Affine.constant(width, guess.sharpness.new_zeros(n_topics)) for _ in range(2))
        network = cls.random(n_terms, n_topics, width, draws)
        return replace(network, mean=mean, log_variance=log_variance, guess=guess)

    def __call__(self, counts: Counts, centres: Tensor, gradient: Tensor | None = None) -> Gaussian:
        """``centres`` are the (D, K) prior means, and set the precision. ``gradient`` is (V, H) of room."""
        frequencies = counts.values / counts.per_cell(counts.row_sums(counts.values)).clamp_min(TINY)
        read = _SparseProduct.apply(self.from_terms, counts.with_values(frequencies), gradient)
        hidden = self.hidden(self.from_period(centres).add_(read).relu_()).relu_()
        mean, log_variance = self.mean(hidden), self.log_variance(hidden)
        if self.guess is None:
            return Gaussian(mean, log_variance)
        guess = self.guess(counts, centres)
        return Gaussian(guess.mean + mean, guess.log_variance + log_variance)


@dataclass
class FittedEncoder:
    """The encoder with its periods' means frozen, so that no document can affect another."""

    network: EncoderNetwork
    centres: Tensor
    """(T, K), or one row if there are no periods."""
    groups: Tensor
    """(K, n_groups), the topic into which each of the network's outputs has been merged."""

    def proportions(self, counts: Counts, periods: Tensor | None) -> Tensor:
        rows = torch.arange(counts.n_rows, device=self.centres.device)
        periods = torch.zeros_like(rows) if periods is None else periods
        # In float32, a matrix product rounds a row differently depending on how many others there are.
        centres, groups = self.centres.double(), self.groups.double()
        logits = (
            self.network(counts.select(part), centres[periods[part]]).mean
            for part in rows.split(ROWS_AT_ONCE)
        )
        return torch.cat([(part.softmax(1) @ groups).float() for part in logits])

    def merged(self, groups: Tensor) -> Self:
        return replace(self, groups=self.groups @ groups)


class _SparseProduct(torch.autograd.Function):
    """``counts @ table``. Its gradient goes where it is told: fresh memory would cost more than the sums."""

    @staticmethod
    def forward(context: Any, table: Tensor, counts: Counts, gradient: Tensor | None) -> Tensor:
        context.counts, context.gradient = counts, gradient
        return counts.times(counts.values, table)

    @staticmethod
    def backward(context: Any, by_row: Tensor) -> tuple[Tensor, None, None]:
        return context.counts.transposed_times_into(context.gradient, by_row), None, None

"""DSNTM's topic vectors: each period's come from attention to those of all earlier periods."""

import math
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor
from torch.nn.functional import layer_norm

from sktopic._core.neural.layers import Affine, Draws, Gaussian, learned


@dataclass
class AttendingTopics:
    first: Tensor
    """(K, R), the state in the first period, before it is normalised."""
    gain: Tensor
    bias: Tensor
    """Of the one layer normalisation."""
    splitter: Affine
    """From a state to its query, key and value."""
    projections: list[Affine]
    """The attention's own, for queries, keys and values."""
    output: Affine
    mean: Affine
    log_variance: Affine
    start: Tensor
    """(T, K, R), fixed. The network's means are added to these."""
    presence: Tensor
    """(T × K,), fixed. Added to the scores, so that little is drawn from a topic while it is absent."""
    n_heads: int

    @classmethod
    def random(cls, n_periods: int, log_variance: Tensor, n_topics: int, n_heads: int, draws: Draws) -> Self:
        """As published, but for the (R,) log-variances at which all topics start."""
        width = len(log_variance)
        # The heads' width is rounded up, so that vectors of any length will do.
        inner = n_heads * math.ceil(width / n_heads)
        return cls(
            learned(draws.normal(n_topics, width)),
            learned(torch.ones_like(log_variance)),
            learned(torch.zeros_like(log_variance)),
            draws.affine(width, 3 * width),
            [draws.affine(width, inner) for _ in range(3)],
            draws.affine(inner, width),
            draws.affine(width, width),
            Affine.constant(width, log_variance),
            log_variance.new_zeros(n_periods, n_topics, width),
            log_variance.new_zeros(n_periods * n_topics),
            n_heads,
        )

    @classmethod
    def starting_at(cls, path: Tensor, prevalence: Tensor, log_variance: Tensor) -> Self:
        """Start with these (T, K, R) means, and with one head by which topics attend to those like them."""
        standing, width = path.mean(0), path.shape[2]
        identity = torch.eye(width, dtype=path.dtype, device=path.device)
        scale = standing.square().mean().sqrt()
        return cls(
            learned(standing),
            learned(torch.ones_like(log_variance)),
            learned(torch.zeros_like(log_variance)),
            Affine.of(identity.repeat(1, 3)),
            [Affine.of(identity) for _ in range(3)],
            Affine.of(0 * identity),
            Affine.of(scale * identity),
            Affine.constant(width, log_variance),
            path - scale * layer_norm(standing, [width]),
            (prevalence / prevalence.amax(0)).log().flatten(),
            1,
        )

    def __call__(self) -> tuple[Gaussian, list[Tensor]]:
        """Return the posterior, and the attention weights as they explain citations."""
        posterior, weights = self._unrolled()
        # An absent topic still leaves traces in its relatives' documents, and would take their citations.
        return posterior, [part * self.presence[: part.shape[1]].exp() for part in weights]

    def _unrolled(self) -> tuple[Gaussian, list[Tensor]]:
        """Return the (T, K, R) posterior, and for each period t > 0 its (K, t × K) attention weights."""
        states, weights = [self._normalised(self.first)], []
        keys = values = self.first.new_zeros(self.n_heads, 0, len(self.output.weight) // self.n_heads)
        for _ in range(len(self.start) - 1):
            query, key, value = (
                projection(part).unflatten(1, (self.n_heads, -1)).transpose(0, 1)
                for projection, part in zip(
                    self.projections, self.splitter(states[-1]).chunk(3, 1), strict=True
                )
            )
            keys, values = torch.cat([keys, key], 1), torch.cat([values, value], 1)
            by_head = torch.baddbmm(
                self.presence[: keys.shape[1]], query, keys.mT, alpha=query.shape[2] ** -0.5
            ).softmax(2)
            states.append(
                self._normalised(states[-1] + self.output((by_head @ values).transpose(0, 1).flatten(1)))
            )
            weights.append(by_head.mean(0))
        stacked = torch.stack(states)
        return Gaussian(self.start + self.mean(stacked), self.log_variance(stacked)), weights

    def _normalised(self, state: Tensor) -> Tensor:
        return layer_norm(state, state.shape[1:], self.gain, self.bias)

    def dependencies(self) -> Tensor:
        """(T, K, T, K): how much each topic of a period draws on each topic of an earlier one."""
        n_periods, n_topics, _ = self.start.shape
        table = self.start.new_zeros(n_periods, n_topics, n_periods * n_topics)
        for period, weights in enumerate(self._unrolled()[1], 1):
            table[period, :, : period * n_topics] = weights
        return table.unflatten(2, (n_periods, n_topics))

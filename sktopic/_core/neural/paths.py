"""Posteriors for what changes from period to period: the topics' vectors, and the mean of the logits."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from sktopic._core.neural.layers import Affine, Draws, Gaussian, learned, previous

LSTM_LAYERS = 3


def walk_divergence(path: Gaussian, variances: Tensor) -> Tensor:
    """Of independent (T, K, R) Gaussians from a random walk whose steps have these (T,) variances."""
    variances = variances[:, None, None]
    # Averaging over the previous period's vector is exact, and less noisy than drawing it.
    return path.divergence(previous(path.mean), variances) + (previous(path.variance) / variances).sum() / 2


@dataclass
class FreeTopics:
    """D-ETM's topic vectors: a mean and a variance of their own in each period."""

    mean: Tensor
    """(T, K, R)"""
    log_variance: Tensor

    def __call__(self) -> tuple[Gaussian, list[Tensor]]:
        return Gaussian(self.mean, self.log_variance), []


@dataclass
class Prevalence:
    """The mean of the documents' logits in each period, read from the periods' counts by an LSTM."""

    mean_counts: Tensor
    """(T, V), fixed."""
    start: Tensor
    """(T, K), fixed. The network's means are added to these."""
    variances: Tensor
    """(T,), of the prior's steps."""
    reader: Affine
    lstm: list[Tensor]
    heads: Affine
    """Means and log-variances side by side, from the LSTM's output."""
    feedback: Tensor
    """(K, 2K), what the previous period's draw adds to them."""

    @classmethod
    def starting_at(
        cls, start: Tensor, variances: Tensor, mean_counts: Tensor, width: int, draws: Draws
    ) -> Self:
        n_topics = start.shape[1]
        shapes = [(4 * width, width), (4 * width, width), (4 * width,), (4 * width,)] * LSTM_LAYERS
        output = torch.cat([torch.zeros_like(start[0]), (variances.min() / 2).log().expand(n_topics)])
        return cls(
            mean_counts,
            start,
            variances,
            draws.affine(mean_counts.shape[1], width),
            [draws.weights(*shape, fan_in=width) for shape in shapes],
            Affine.constant(width, output),
            learned(start.new_zeros(n_topics, 2 * n_topics)),
        )

    def __call__(self, draws: Draws | None) -> tuple[Tensor, Tensor]:
        """Return a (T, K) path, and the divergence from the prior along it."""
        inputs = self.reader(self.mean_counts)[:, None]
        state = inputs.new_zeros(LSTM_LAYERS, 1, inputs.shape[2])
        outputs = torch.lstm(inputs, [state, state], self.lstm, True, LSTM_LAYERS, 0.0, True, False, False)[0]
        moments, path = [], [torch.zeros_like(self.start[0])]
        for head in self.heads(outputs[:, 0]) + torch.nn.functional.pad(self.start, (0, len(path[0]))):
            moments.append(torch.addmv(head, self.feedback.T, path[-1]))
            path.append(Gaussian(*moments[-1].chunk(2)).sample(draws))
        steps, drawn = Gaussian(*torch.stack(moments).chunk(2, 1)), torch.stack(path)
        return drawn[1:], steps.divergence(drawn[:-1], self.variances[:, None])

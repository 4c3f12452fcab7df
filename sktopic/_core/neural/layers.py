"""What the networks are built from."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

MAX_LOG_VARIANCE = 20.0


class Draws:
    """Random tensors from a generator of the fit's own."""

    def __init__(self, rng: np.random.Generator, device: torch.device) -> None:
        self.device = device
        self.generator = torch.Generator(device).manual_seed(int(rng.integers(2**63)))

    def normal(self, *shape: int) -> Tensor:
        return torch.randn(shape, generator=self.generator, device=self.device, dtype=torch.float32)

    def weights(self, *shape: int, fan_in: int) -> Tensor:
        """A parameter that starts as those of torch's layers do."""
        values, bound = torch.empty(shape, device=self.device, dtype=torch.float32), 1 / math.sqrt(fan_in)
        return values.uniform_(-bound, bound, generator=self.generator).requires_grad_()

    def affine(self, n_in: int, n_out: int) -> "Affine":
        return Affine(self.weights(n_in, n_out, fan_in=n_in), self.weights(n_out, fan_in=n_in))


def learned(start: Tensor) -> Tensor:
    """A parameter that starts as a copy of these values."""
    return start.detach().clone(memory_format=torch.contiguous_format).requires_grad_()


@dataclass
class Affine:
    weight: Tensor
    """(n_in, n_out)"""
    bias: Tensor

    @classmethod
    def of(cls, weight: Tensor) -> "Affine":
        return cls(learned(weight), learned(torch.zeros_like(weight[0])))

    @classmethod
    def constant(cls, n_in: int, output: Tensor) -> "Affine":
        """A layer that starts by giving this output, whatever its input."""
        return cls(learned(output.new_zeros(n_in, len(output))), learned(output))

    def __call__(self, inputs: Tensor) -> Tensor:
        return torch.nn.functional.linear(inputs, self.weight.T.to(inputs.dtype), self.bias.to(inputs.dtype))


class Gaussian:
    """Independent normal variables. The log-variance is bounded, so that its exponential stays finite."""

    def __init__(self, mean: Tensor, log_variance: Tensor) -> None:
        self.mean, self.log_variance = mean, log_variance.clamp(-MAX_LOG_VARIANCE, MAX_LOG_VARIANCE)
        self.variance = self.log_variance.exp()

    def sample(self, draws: Draws | None) -> Tensor:
        """One draw, or without ``draws`` the mean."""
        if draws is None:
            return self.mean
        return torch.addcmul(self.mean, self.variance.sqrt(), draws.normal(*self.mean.shape))

    def divergence(self, mean: Tensor, variance: Tensor) -> Tensor:
        """The Kullback-Leibler divergence from another Gaussian, summed over all variables."""
        spread = (self.variance + (self.mean - mean).square()) / variance
        return (spread - self.log_variance + (variance.log() - 1)).sum() / 2


def previous(path: Tensor) -> Tensor:
    """Each period's predecessor along the first axis; zeros for the first."""
    return torch.cat([torch.zeros_like(path[:1]), path[:-1]])

"""Smoothing along time, under a random-walk prior. Time is the first axis; the others are independent."""

import torch
from torch import Tensor

DEGREES_OF_FREEDOM = 3
NEWTON_STEPS = 4
ENTRIES_AT_ONCE = 2_000_000


def smooth(precisions: Tensor, weighted_values: Tensor, step_variances: Tensor) -> Tensor:
    """Return the likeliest path, given a noisy value in each period and T - 1 variances of its steps.

    This is a Kalman smoother in information form. It solves the tridiagonal system without a
    subtraction, so float32 is enough even for steps of no variance.
    """
    precisions, path = precisions.clone(), weighted_values.clone()
    rows, values, variances = precisions.unbind(), path.unbind(), step_variances.unbind()
    losses = []
    for t, variance in enumerate(variances):
        losses.append((rows[t] * variance).add_(1))
        rows[t + 1].addcdiv_(rows[t], losses[t])
        values[t + 1].addcdiv_(values[t], losses[t])
    values[-1].div_(rows[-1])
    for t in reversed(range(len(variances))):
        values[t].mul_(variances[t]).add_(values[t + 1]).div_(losses[t])
    return path


def smooth_rates(
    observed: Tensor, expected: Tensor, step_variances: Tensor, start: Tensor | None = None
) -> Tensor:
    """Return (T, n) log-rates r such that ``observed`` is about Poisson with mean ``expected * exp(r)``.

    Steps follow Student's t distribution. Most are small, yet a word can arrive all at once,
    where Gaussian steps would spread it over the periods before.
    """
    width = max(1, ENTRIES_AT_ONCE // len(observed))
    step_variances = step_variances.expand(-1, observed.shape[1])
    parts = [part.split(width, 1) for part in (observed, expected, step_variances)]
    starts = [None] * len(parts[0]) if start is None else start.split(width, 1)
    return torch.cat([_newton(*arguments) for arguments in zip(*parts, starts, strict=True)], 1)


def _newton(observed: Tensor, expected: Tensor, step_variances: Tensor, rates: Tensor | None) -> Tensor:
    n_steps = 1
    if rates is None:
        # Start with little smoothing: a jump that was never tried could not be found.
        rates, n_steps = torch.log((observed + 2) / (expected + 2)), NEWTON_STEPS
    for _ in range(n_steps):
        variances = rates.diff(dim=0).square_().add_(step_variances, alpha=DEGREES_OF_FREEDOM)
        variances *= step_variances.sign() / (DEGREES_OF_FREEDOM + 1)
        predicted = rates.exp().mul_(expected)
        curvature = torch.lerp(predicted, observed, 0.25)
        values = predicted.neg_().add_(observed).addcmul_(curvature, rates)
        # A weak pull to zero holds the level of a series that has no counts.
        solved = smooth(curvature.add_(1 / len(rates)), values, variances)
        rates = solved.sub_(rates).clamp_(-2, 2).add_(rates)
    return rates

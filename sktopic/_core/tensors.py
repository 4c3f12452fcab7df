"""Devices, and moving nested state between NumPy and torch."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor

State = TypeVar("State")

TINY = 1e-30
"""Keeps a float32 divisor or logarithm finite without moving any real probability."""


def choose_device(name: str | torch.device) -> torch.device:
    """Return the device that ``name`` asks for, or raise a ValueError that says why it cannot be used."""
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        device = torch.device(name)
    except (RuntimeError, TypeError):
        raise ValueError(f"Unknown device {name!r}. Use 'auto', 'cpu', 'cuda' or 'cuda:N'.") from None
    if device.type not in ("cpu", "cuda"):
        raise ValueError(
            f"device={name!r} is not supported: torch has the sparse product that the models need "
            "(sampled_addmm) only on CPU and CUDA. Use device='cpu' or 'cuda'."
        )
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise ValueError(
            f"device={name!r} is not available: torch sees {torch.cuda.device_count()} CUDA devices. "
            "Use device='cpu' or 'auto'."
        )
    return device


def as_tensor(array: np.ndarray, device: torch.device) -> Tensor:
    """Share the array's memory where possible. Parallel workers get read-only arrays, which torch refuses."""
    return torch.from_numpy(np.require(array, requirements=["C", "W"])).to(device)


def to_device(state: State, device: torch.device) -> State:
    """Copy nested state, with each array or tensor as a tensor on the device."""
    return _convert(
        state, lambda leaf: leaf.to(device) if isinstance(leaf, Tensor) else as_tensor(leaf, device)
    )


def to_numpy(state: State) -> State:
    """Copy nested state, with each tensor as an array, so that it opens on any machine."""
    return _convert(state, lambda leaf: leaf.numpy(force=True) if isinstance(leaf, Tensor) else leaf)


def add(first: Any, second: Any) -> Any:
    """Add nested results: tuples and dataclasses by field, lists end to end. None counts as nothing."""
    if first is None or second is None:
        return second if first is None else first
    if isinstance(first, tuple):
        return tuple(map(add, first, second))
    if hasattr(first, "__dataclass_fields__"):
        return type(first)(*map(add, vars(first).values(), vars(second).values()))
    return first + second


def _convert(state: Any, leaf: Callable[[Any], Any]) -> Any:
    if isinstance(state, Tensor | np.ndarray):
        return leaf(state)
    if isinstance(state, list | tuple):
        return type(state)(_convert(item, leaf) for item in state)
    if isinstance(state, dict):
        return {key: _convert(item, leaf) for key, item in state.items()}
    if hasattr(state, "__dataclass_fields__"):
        return type(state)(**_convert(vars(state), leaf))
    return state


def shares(weights: Tensor, dim: int) -> Tensor:
    """Scale non-negative weights to sum to 1 along ``dim``; all zeros stay zeros."""
    return weights / weights.sum(dim, keepdim=True).clamp_min(TINY)


def whitening(second_moments: Tensor) -> Tensor:
    """Return W, (L, L), with ``W.T @ second_moments @ W`` the identity.

    Columns run from the direction of most spread to the least. Those without spread are zero.
    """
    spreads, directions = torch.linalg.eigh(second_moments.double())
    usable = spreads > 1e-6 * spreads[-1] + 1e-12
    return (directions * torch.where(usable, spreads.rsqrt(), 0)).flip(1).float()

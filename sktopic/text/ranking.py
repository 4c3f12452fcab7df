"""Pick the best few terms or documents, without sorting all of them."""

from numbers import Integral

import numpy as np
from numpy.typing import NDArray


def highest(scores: NDArray, n: int) -> NDArray[np.intp]:
    """The positions of the `n` highest finite scores, highest first, with ties in their given order."""
    if not isinstance(n, Integral) or n < 1:
        raise ValueError(f"n must be a whole number of at least 1, not {n!r}.")
    keep = np.isfinite(scores)
    if n < len(scores):
        keep &= scores >= np.partition(scores, -n)[-n]
    candidates = np.flatnonzero(keep)
    return candidates[np.argsort(-scores[candidates], kind="stable")[:n]]

"""Find the common words, which belong to no topic in particular."""

import torch
from torch import Tensor

from sktopic._core.tensors import TINY, shares

LOW, HIGH = 0.25, 0.95
"""The evenness at which a term starts to count as common, and at which it wholly does."""
SMALLEST_SHARE = 0.08
"""Topics that have no common words overlap this much by chance."""


def separate_background(counts: Tensor, share: float | None) -> tuple[Tensor, float]:
    """Move tokens of evenly spread terms from the topics, (V, K + 1), to the background.

    Returns the new counts and the background's share of all tokens. A ``share`` of None is set by the data.
    """
    totals = counts.sum(1)
    unigram = shares(totals, 0)
    common = _commonness(counts[:, 1:], unigram)
    found = float(common @ unigram)
    if share is None:
        share = found if found >= SMALLEST_SHARE else 0.0
    if share <= found:
        common = common * (share / max(found, TINY))
    else:
        common = 1 - (1 - common) * ((1 - share) / (1 - found))
    counts = counts * (1 - common[:, None])
    counts[:, 0] = totals * common
    return counts, share


def _commonness(counts: Tensor, unigram: Tensor) -> Tensor:
    """For each term, from 0 where few topics use it to nearly 1 where all use it alike."""
    # The squared Bhattacharyya overlap of "which topic, given this term" with "which topic".
    evenness = (shares(counts, 1).sqrt() @ shares(counts.sum(0), 0).sqrt()).square()
    # Young topics still leak into each other. The most particular tenth of the tokens shows how much.
    ordered, order = evenness.sort()
    leak = ordered[(unigram[order].cumsum(0) < 0.1).sum()]
    evenness = (evenness - leak) / (1 - leak).clamp_min(0.01)
    return torch.clamp((evenness - LOW) / (HIGH - LOW), 0, 0.95)

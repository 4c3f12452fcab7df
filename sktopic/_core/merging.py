"""Join the topics of a fitted model."""

from dataclasses import replace

import torch
from torch import Tensor

from sktopic._core.clusters import merge_closest
from sktopic._core.drift import PeriodCounts
from sktopic._core.em import Fit
from sktopic._core.mixture import Mixture
from sktopic._core.tensors import TINY, shares


def similar_groups(fit: Fit, n_groups: int) -> Tensor:
    """A (K, n_groups) membership matrix that joins similar topics, small ones first."""
    # Square roots of probabilities are unit vectors, whose cosine is the topics' Bhattacharyya overlap.
    sizes = shares(fit.statistics.counts[:, 1:].sum(0), 0)
    return merge_closest(fit.mixture.topics[:, 1:].T.sqrt() * sizes[:, None], n_groups)


def merged(fit: Fit, groups: Tensor) -> Fit:
    """Return the fit in which each group of the (K, n_groups) membership matrix is one topic."""
    statistics, mixture = fit.statistics, fit.mixture
    sums = torch.block_diag(groups.new_ones(1, 1), groups)
    means = shares(sums * statistics.counts.sum(0).clamp_min(TINY)[:, None], 0)

    def joined(counts: PeriodCounts | None) -> PeriodCounts | None:
        return counts and PeriodCounts(
            counts.terms, counts.sizes @ sums, counts.projected @ sums, counts.proportions @ groups
        )

    statistics = replace(
        statistics,
        counts=statistics.counts @ sums,
        proportions=statistics.proportions @ groups,
        periods=joined(statistics.periods),
    )
    topics, drift = mixture.topics @ means, mixture.drift
    if drift is not None:
        drift = replace(drift, topic_shifts=drift.topic_shifts @ means)
        drift, _ = drift.swept(topics, drift.log_normalizers @ means)
    prior = replace(mixture.prior, mean=mixture.prior.mean @ groups)
    mixture = Mixture(topics, prior, drift, mixture.encoder and mixture.encoder.merged(groups))
    embedding = fit.embedding.with_vectors(fit.embedding.topic_vectors @ means)
    return replace(fit, mixture=mixture, embedding=embedding, statistics=statistics, half=joined(fit.half))

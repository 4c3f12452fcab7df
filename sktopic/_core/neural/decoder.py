"""The likelihood of documents, given their proportions and the topics' vectors.

    topic_tk = softmax(offsets_k + term_shifts_t + term_vectors @ topic_vectors_tk)

Only the non-zero counts are scored. A few periods are worked through at a time, and their gradients are
taken there and then, so that nothing of size T × V × K is kept for the backward pass.
"""

from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor

from sktopic._core.counts import Counts
from sktopic._core.drift import Drift
from sktopic._core.neural.batches import Batch
from sktopic._core.tensors import TINY
from sktopic._core.topics import column_maxima

LOGITS_AT_ONCE = 1_500_000
LOWEST_LOGIT = -50.0
"""Against a topic's highest. It keeps every probability above zero, and leaves the gradient to raise it."""


@dataclass
class Decoder:
    term_vectors: Tensor
    """(V, R)"""
    offsets: Tensor
    """(V, K + 1), fixed: the bias, and what EM found that the vectors cannot express."""
    term_shifts: Tensor | None = None
    """(T, V), fixed."""

    def log_likelihood(self, batch: Batch, weights: Tensor, topic_vectors: Tensor) -> Tensor:
        """Summed over the batch, given its (B, K + 1) weights and the (T, K + 1, R) topic vectors."""
        return _LogLikelihood.apply(self, batch, weights, topic_vectors, self.term_vectors)

    def topics(self, topic_vectors: Tensor) -> Tensor:
        """(V, K + 1), from (K + 1, R) vectors."""
        return torch.addmm(self.offsets, self.term_vectors, topic_vectors.T).softmax(0).clamp_min_(TINY)

    def drifting_topics(self, topic_vectors: Tensor) -> tuple[Tensor, Drift]:
        """The standing topics and their drift, from (T, K + 1, R) vectors."""
        standing = topic_vectors.mean(0)
        topics, drift = self.topics(standing), Drift.none(self.term_vectors, *topic_vectors.shape[:2])
        drift = replace(drift, topic_shifts=(topic_vectors - standing).mT.contiguous())
        if self.term_shifts is not None:
            drift.term_shifts = self.term_shifts
        totals = [drift.at(topics, period).sum(0) for period in range(len(topic_vectors))]
        return topics, replace(drift, log_normalizers=torch.stack(totals).log())

    def unnormalised(self, periods: Tensor, topic_vectors: Tensor) -> Tensor:
        """(V, C, K + 1), from the (C, K + 1, R) vectors of C periods. The largest of each topic is 1."""
        logits = (self.term_vectors @ topic_vectors.flatten(0, 1).T).unflatten(1, (len(periods), -1))
        logits += self.offsets[:, None]
        if self.term_shifts is not None:
            logits += self.term_shifts[periods].T[:, :, None]
        return (
            logits.sub_(column_maxima(logits.flatten(1)).view_as(logits[0])).clamp_min_(LOWEST_LOGIT).exp_()
        )


class _LogLikelihood(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any,
        decoder: Decoder,
        batch: Batch,
        weights: Tensor,
        topic_vectors: Tensor,
        term_vectors: Tensor,
    ) -> Tensor:
        present, places = batch.periods.unique_consecutive(return_inverse=True)
        width = max(1, LOGITS_AT_ONCE // decoder.offsets.numel())
        total = weights.new_zeros(())
        for_weights, for_topics = torch.empty_like(weights), torch.zeros_like(topic_vectors)
        for_terms = torch.empty_like(term_vectors) if term_vectors.requires_grad else None
        for index, periods in enumerate(present.split(width)):
            rows = (places // width == index).nonzero()[:, 0]
            counts, place, vectors = (
                batch.counts.select(rows),
                places[rows] % width,
                topic_vectors[periods],
            )
            table = decoder.unnormalised(periods, vectors)
            # A column for each pair of term and period lets the static kernels serve.
            columns = counts.columns * len(periods) + counts.per_cell(place.int())
            counts = Counts(counts.values, columns, counts.offsets, len(table) * len(periods))
            totals = table.sum(0)
            scaled = weights[rows] / totals[place]
            predicted = counts.dots(scaled, table.flatten(0, 1)).clamp_min_(TINY)
            total += counts.values @ predicted.log()

            ratios = counts.values / predicted
            for_weights[rows] = by_row = counts.times(ratios, table.flatten(0, 1)) / totals[place]
            membership = place == torch.arange(len(periods), device=place.device)[:, None]
            sizes = membership.to(weights.dtype) @ (by_row * weights[rows])
            # A logit's gradient is the tokens assigned to it, less those that it predicts.
            for_logits = counts.transposed_times(ratios, scaled).view_as(table).sub_(sizes / totals)
            for_logits = for_logits.mul_(table).flatten(1)
            for_topics[periods] = (for_logits.T @ term_vectors).view_as(vectors)
            if for_terms is not None:
                for_terms.addmm_(for_logits, vectors.flatten(0, 1), beta=min(index, 1))
        context.gradients = for_weights, for_topics, for_terms
        return total

    @staticmethod
    def backward(context: Any, scale: Tensor) -> tuple[Tensor | None, ...]:
        return None, None, *(None if part is None else part.mul_(scale) for part in context.gradients)

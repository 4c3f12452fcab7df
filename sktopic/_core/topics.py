"""Topics as expected counts, smoothed towards what their embeddings predict.

    embedded_k = softmax(bias + term_vectors @ topic_vectors_k)
    topic_k    = (counts_k + strength * embedded_k) / (size_k + strength)

An infinite strength leaves the embeddings alone to speak; zero leaves only the counts, as in plain LDA.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor

from sktopic._core.tensors import TINY, shares, whitening

MAX_LOGIT_STEP = 3.0


@dataclass
class Embedding:
    """Term and topic vectors, and the topics that they predict."""

    term_vectors: Tensor
    """(V, L)"""
    topic_vectors: Tensor
    """(L, K + 1)"""
    bias: Tensor
    """(V, 1), the logarithm of each term's share of the corpus."""
    whitener: Tensor
    """(L, L), under which the term vectors have unit covariance and the curvature is near the identity."""
    topics: Tensor
    """(V, K + 1), columns sum to 1."""

    @classmethod
    def start(cls, term_vectors: Tensor, term_counts: Tensor, n_columns: int) -> Self:
        """Every topic begins as the corpus's own distribution of terms."""
        bias = unigram_bias(term_counts)
        unigram = bias.exp()
        centred = term_vectors - unigram.T @ term_vectors
        whitener = whitening(centred.T @ (unigram * centred))
        topic_vectors = term_vectors.new_zeros(term_vectors.shape[1], n_columns)
        return cls(term_vectors, topic_vectors, bias, whitener, unigram.repeat(1, n_columns))

    @property
    def mean_vector(self) -> Tensor:
        """(1, L), the mean vector of the corpus's tokens."""
        return self.bias.exp().T @ self.term_vectors

    def improved(self, counts: Tensor, n_steps: int = 1) -> Self:
        """Move the topic vectors towards the (V, K + 1) counts, by gradient steps with a line search."""
        if n_steps == 0:
            return self
        sizes = counts.sum(0)
        target = self.term_vectors.T @ counts / sizes.clamp_min(TINY)
        topic_vectors, topics = self.topic_vectors, self.topics
        for _ in range(n_steps):
            mean = self.term_vectors.T @ topics
            gradient = self.whitener.T @ (target - mean) * (sizes > 0)
            direction = self.whitener @ gradient
            change = (self.term_vectors @ direction).sub_((mean * direction).sum(0))
            squares = change.square()
            longest = MAX_LOGIT_STEP * column_maxima(squares).clamp_min(TINY).rsqrt()
            curvature = squares.mul_(topics).sum(0).clamp_min(TINY)
            length = torch.minimum(gradient.square().sum(0) / curvature, longest)
            topic_vectors = topic_vectors + direction * length
            topics = change.mul_(length).exp_().mul_(topics).clamp_min_(TINY)
            topics /= topics.sum(0)
        return replace(self, topic_vectors=topic_vectors, topics=topics)

    def with_vectors(self, topic_vectors: Tensor) -> Self:
        logits = torch.addmm(self.bias, self.term_vectors, topic_vectors)
        topics = shares(logits.sub_(column_maxima(logits)).exp_(), 0).clamp_min_(TINY)
        return replace(self, topic_vectors=topic_vectors, topics=topics)


def column_maxima(matrix: Tensor) -> Tensor:
    # On the CPU, amax(0) is thirty times quicker when the width is a multiple of 32.
    body, tail = matrix.tensor_split([len(matrix) // 32 * 32])
    if len(body):
        body = body.view(-1, 32 * matrix.shape[1]).amax(0).view(32, -1)
    return torch.cat([body, tail]).amax(0)


def unigram_bias(term_counts: Tensor) -> Tensor:
    # A term not yet seen counts as a fraction of the rarest, so that it stays possible.
    unseen = 0.25 * term_counts[term_counts > 0].min()
    return shares(torch.maximum(term_counts, unseen), 0).log().float()[:, None]


def smoothed(counts: Tensor, embedded: Tensor, strength: float, exposure: Tensor | None = None) -> Tensor:
    """Blend (V, K + 1) counts with the embedded topics, into probabilities.

    ``exposure`` takes the place of a topic's size where its terms had unequal chances to occur.
    """
    if math.isinf(strength):
        return embedded
    blend = torch.add(counts, embedded, alpha=strength).add_(flat_prior(counts))
    if exposure is not None:
        blend /= exposure + (strength + len(counts) * flat_prior(counts))
    return blend.div_(blend.sum(0))


def flat_prior(counts: Tensor) -> Tensor:
    """LDA's usual hundredth of a token for each term, or less where that would swamp the counts."""
    return (0.02 * counts.mean()).clamp(TINY, 0.01)


def steered(counts: Tensor, seeds: list[list[int]]) -> Tensor:
    """Hand most tokens of each seed term to the topics that it seeds. ``seeds[k]`` holds topic k's terms."""
    terms = sorted({term for topic in seeds for term in topic})
    if not terms:
        return counts
    owners = counts.new_zeros(len(terms), counts.shape[1])
    owners[:, 1 : len(seeds) + 1] = counts.new_tensor([[term in topic for topic in seeds] for term in terms])
    counts = counts.clone()
    counts[terms] = torch.lerp(counts[terms], counts[terms].sum(1, keepdim=True) * shares(owners, 1), 0.9)
    return counts

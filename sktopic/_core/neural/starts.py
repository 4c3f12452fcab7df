"""Where a network starts: at the EM fit, or at random as published."""

from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from sktopic._core.corpus import Block
from sktopic._core.em import Fit
from sktopic._core.neural.attention import AttendingTopics
from sktopic._core.neural.batches import periods_of
from sktopic._core.neural.decoder import Decoder
from sktopic._core.neural.encoder import EncoderNetwork, FirstGuess
from sktopic._core.neural.layers import Draws, learned
from sktopic._core.neural.network import Dynamic, Network, Static
from sktopic._core.neural.paths import FreeTopics, Prevalence
from sktopic._core.tensors import TINY, as_tensor, shares
from sktopic._core.topics import Embedding

PUBLISHED_HEADS = 10
SAMPLED_DOCUMENTS = 1000
LEAST_VARIANCE = 1e-6
LOGIT_VARIANCE = 8.0
"""Of a document's logits, about as EM finds it. The published 1 cannot let a short text keep to one topic."""


@dataclass
class Walks:
    """The priors over time."""

    gaps: Tensor
    """(T - 1,), in period widths."""
    topic_variance: float
    prevalence_variance: float

    def variances(self, of_step: float) -> Tensor:
        """(T,): 1 for the first period, and then each step's."""
        return torch.cat([self.gaps.new_ones(1), (of_step * self.gaps).clamp_min(LEAST_VARIANCE)])


@dataclass
class Architecture:
    hidden_size: int
    attention: bool
    train_embeddings: bool


@dataclass
class Start:
    """A network, and how its vectors relate to those that users see."""

    network: Network
    embedding: Embedding
    basis: Tensor
    """(L, R), from the embedding's space to the network's."""

    def __post_init__(self) -> None:
        self.first_terms, self.first_topics = self._vectors()

    def trained_embedding(self) -> Embedding:
        terms, topics = self._vectors()
        term_vectors = self.embedding.term_vectors + (terms - self.first_terms) @ self.basis.pinverse()
        topic_vectors = self.embedding.topic_vectors + self.basis @ (topics - self.first_topics)
        return replace(self.embedding, term_vectors=term_vectors).with_vectors(topic_vectors)

    @torch.no_grad()
    def _vectors(self) -> tuple[Tensor, Tensor]:
        network = self.network
        return network.decoder.term_vectors.clone(), network.all_vectors(network.latents(None)).mean(0).T


def from_em(
    fit: Fit, documents: Block, architecture: Architecture, walks: Walks | None, draws: Draws
) -> Start:
    """A network whose topics are exactly the fit's."""
    embedding, mixture, drift = fit.embedding, fit.mixture, fit.mixture.drift
    # In whitened coordinates one learning rate suits vectors of any scale.
    basis = embedding.whitener[:, : None if drift is None else drift.directions.shape[1]]
    term_vectors = (embedding.term_vectors - embedding.mean_vector) @ basis
    standing = basis.pinverse() @ embedding.topic_vectors
    offsets = mixture.topics.clamp_min(TINY).log() - term_vectors @ standing
    decoder = Decoder(term_vectors.requires_grad_(architecture.train_embeddings), offsets)
    centres = mixture.prior.mean.clamp_min(TINY).log()
    centres -= centres.mean(1, keepdim=True)

    latents: Static | Dynamic
    if walks is None or drift is None:
        path = standing.T[None]
        latents = Static(learned(path[:, 1:]), centres)
    else:
        path, decoder.term_shifts = (standing + drift.topic_shifts).mT, drift.term_shifts
        log_variance = _first_log_variance(walks, len(standing))
        topics = (
            AttendingTopics.starting_at(path[:, 1:], centres.softmax(1), log_variance)
            if architecture.attention
            else FreeTopics(learned(path[:, 1:]), learned(log_variance.expand_as(path[:, 1:])))
        )
        latents = _dynamic(topics, centres, documents, architecture, walks, draws)

    encoder = EncoderNetwork.correcting(
        _first_guess(fit, documents, centres), architecture.hidden_size, draws
    )
    network = Network(
        encoder,
        decoder,
        latents,
        path[:, :1],
        mixture.prior.background_share,
        centres.new_tensor(LOGIT_VARIANCE),
    )
    return Start(network, embedding, basis)


def at_random(
    embedding: Embedding,
    background_share: float,
    documents: Block,
    architecture: Architecture,
    walks: Walks | None,
    draws: Draws,
) -> Start:
    """The published start. A background, if it has a share, is the corpus's own distribution of terms."""
    width, n_topics = embedding.topic_vectors[:, 1:].shape
    n_periods, zeros = 1 if walks is None else len(walks.gaps) + 1, embedding.bias.new_zeros
    term_vectors = embedding.term_vectors.clone().requires_grad_(architecture.train_embeddings)
    decoder = Decoder(term_vectors, torch.nn.functional.pad(embedding.bias, (0, n_topics)))
    first, centres = draws.weights(1, n_topics, width, fan_in=width), zeros(n_periods, n_topics)

    latents: Static | Dynamic = Static(first, centres)
    if walks is not None:
        # Every period starts alike and with little variance, or the divergence would drown the data.
        log_variance, shape = _first_log_variance(walks, width), (n_periods, n_topics, width)
        topics = (
            AttendingTopics.random(n_periods, log_variance, n_topics, PUBLISHED_HEADS, draws)
            if architecture.attention
            else FreeTopics(learned(first.expand(shape)), learned(log_variance.expand(shape)))
        )
        latents = _dynamic(topics, centres, documents, architecture, walks, draws)

    encoder = EncoderNetwork.random(len(term_vectors), n_topics, architecture.hidden_size, draws)
    network = Network(encoder, decoder, latents, zeros(n_periods, 1, width), background_share, zeros(()) + 1)
    start = Start(network, replace(embedding, bias=0 * embedding.bias), (zeros(width) + 1).diag())
    start.embedding.topic_vectors = start.first_topics
    return start


def _first_guess(fit: Fit, documents: Block, centres: Tensor) -> FirstGuess:
    rows = torch.arange(documents.matrix.shape[0], device=documents.device)
    sample = documents.subset(rows % -(-len(rows) // SAMPLED_DOCUMENTS) == 0)
    responsibilities = shares(fit.statistics.counts.sum(0) * fit.mixture.topics, 1)[:, 1:].contiguous()
    centres = centres[as_tensor(periods_of(sample), sample.device)]
    return FirstGuess.nearest(fit.mixture.proportions(sample), responsibilities, sample.counts, centres)


def _first_log_variance(walks: Walks, width: int) -> Tensor:
    return (walks.variances(walks.topic_variance).min() / 2).clamp_max(0.0025).log().expand(width)


def _dynamic(
    topics: FreeTopics | AttendingTopics,
    centres: Tensor,
    documents: Block,
    architecture: Architecture,
    walks: Walks,
    draws: Draws,
) -> Dynamic:
    periods = periods_of(documents)
    averaging = sp.csr_matrix(
        (1 / np.bincount(periods)[periods], (periods, np.arange(len(periods)))),
        (len(centres), len(periods)),
        np.float32,
    )
    # A period whose documents are all empty or held out reads as zeros.
    mean_counts = as_tensor((averaging @ documents.matrix).astype(np.float32).toarray(), documents.device)
    variances = walks.variances(walks.prevalence_variance)
    prevalence = Prevalence.starting_at(
        centres, variances, mean_counts, -(-architecture.hidden_size // 4), draws
    )
    return Dynamic(topics, walks.variances(walks.topic_variance), prevalence)

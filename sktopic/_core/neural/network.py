"""The whole model, and its loss: minus the evidence lower bound, per document."""

from dataclasses import dataclass, field

import torch
from torch import Tensor

from sktopic._core.mixture import Mixture
from sktopic._core.neural.attention import AttendingTopics
from sktopic._core.neural.batches import Batch
from sktopic._core.neural.citations import Citations
from sktopic._core.neural.decoder import Decoder
from sktopic._core.neural.encoder import EncoderNetwork, FittedEncoder
from sktopic._core.neural.layers import Draws
from sktopic._core.neural.paths import FreeTopics, Prevalence, walk_divergence
from sktopic._core.proportions import Prior


@dataclass
class Latents:
    """What all documents share."""

    topic_vectors: Tensor
    """(T, K, R)"""
    centres: Tensor
    """(T, K), the prior mean of a document's logits."""
    divergence: Tensor | float = 0.0
    attention: list[Tensor] = field(default_factory=list)


@dataclass
class Static:
    """ETM: point estimates, in one period."""

    topic_vectors: Tensor
    centres: Tensor

    def __call__(self, draws: Draws | None) -> Latents:
        return Latents(self.topic_vectors, self.centres)


@dataclass
class Dynamic:
    """D-ETM or DSNTM, which differ only in their ``topics``."""

    topics: FreeTopics | AttendingTopics
    variances: Tensor
    """(T,), of the prior's steps for the topic vectors."""
    prevalence: Prevalence

    def __call__(self, draws: Draws | None) -> Latents:
        posterior, attention = self.topics()
        topic_vectors = posterior.sample(draws)
        centres, divergence = self.prevalence(draws)
        return Latents(
            topic_vectors, centres, divergence + walk_divergence(posterior, self.variances), attention
        )


@dataclass
class Network:
    encoder: EncoderNetwork
    decoder: Decoder
    latents: Static | Dynamic
    background_vectors: Tensor
    """(T, 1, R), fixed."""
    background_share: float
    variance: Tensor
    """Of a document's logits around their prior mean."""

    def __post_init__(self) -> None:
        self.gradient = torch.zeros_like(self.encoder.from_terms)

    def loss(
        self, batch: Batch, n_documents: int, draws: Draws, citations: Citations | None = None
    ) -> Tensor:
        latents = self.latents(draws)
        centres = latents.centres.index_select(0, batch.periods)
        logits = self.encoder(batch.counts, centres, self.gradient)
        proportions = logits.sample(draws).softmax(1)
        weights = self._prior(latents).with_background(proportions)
        loss = logits.divergence(centres, self.variance)
        loss = loss - self.decoder.log_likelihood(batch, weights, self.all_vectors(latents))
        if citations is not None:
            loss = loss + citations.loss(batch, proportions, latents.attention)
        # What all documents share is paid for once in the corpus, not once in each batch.
        return loss / len(batch.rows) + latents.divergence / n_documents

    def all_vectors(self, latents: Latents) -> Tensor:
        """(T, K + 1, R)"""
        return torch.cat([self.background_vectors, latents.topic_vectors], 1)

    @torch.no_grad()
    def mixture(self) -> Mixture:
        """The model at its posterior means. It shares tensors with the network."""
        latents = self.latents(None)
        vectors, encoder = self.all_vectors(latents), self.fitted_encoder(latents)
        if isinstance(self.latents, Static):
            return Mixture(self.decoder.topics(vectors[0]), self._prior(latents), None, encoder)
        topics, drift = self.decoder.drifting_topics(vectors)
        return Mixture(topics, self._prior(latents), drift, encoder)

    def fitted_encoder(self, latents: Latents) -> FittedEncoder:
        return FittedEncoder(self.encoder, latents.centres, torch.ones_like(latents.centres[0]).diag())

    def _prior(self, latents: Latents) -> Prior:
        return Prior(latents.centres.detach().softmax(1), 1.0, self.background_share)

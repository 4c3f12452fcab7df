"""The one training loop: mini-batches, Adam, and early stopping that restores the best epoch."""

import dataclasses
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.optim.adam import adam

from sktopic._core.corpus import Block, Corpus
from sktopic._core.neural.batches import shuffled_batches
from sktopic._core.neural.citations import Citations
from sktopic._core.neural.layers import Draws
from sktopic._core.neural.network import Network

WEIGHT_DECAY = 1.2e-6
SPIKE = 4
"""A gradient is clipped at this many times the usual norm."""
WORST = 10
"""A fit whose best perplexity is this many times its first has diverged, though its numbers are finite."""
ANNEALING_WAIT, ANNEALING_FACTOR, LOWEST_RATE = 10, 4, 1e-5


@dataclass
class Schedule:
    batch_size: int
    learning_rate: float
    shared_rate: float
    """The fraction of the rate at which all but the encoder learns."""
    anneal: bool
    max_epochs: int
    patience: int | None
    """Stop after this many epochs without a gain of ``tol``; None never stops early."""
    tol: float


def parameters(part: Any) -> Iterator[Tensor]:
    """The tensors to learn, in nested dataclasses and lists."""
    if isinstance(part, Tensor) and part.requires_grad:
        yield part
    elif isinstance(part, list) or dataclasses.is_dataclass(part):
        for inner in part if isinstance(part, list) else vars(part).values():
            yield from parameters(inner)


class Adam:
    """torch's fused Adam, without the second that its optimiser classes take to import a compiler."""

    def __init__(self, tensors: list[Tensor]) -> None:
        self.tensors = tensors
        self.moments = [[torch.zeros_like(tensor) for tensor in tensors] for _ in range(2)]
        self.steps = [tensor.new_zeros(()) for tensor in tensors]

    @torch.no_grad()
    def step(self, gradients: list[Tensor], rate: float) -> None:
        gradients = [gradient.contiguous() for gradient in gradients]
        settings: dict[str, Any] = {"beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "weight_decay": WEIGHT_DECAY}
        settings |= {"lr": rate, "fused": True, "amsgrad": False, "maximize": False}
        adam(self.tensors, gradients, self.moments[0], self.moments[1], [], self.steps, **settings)


class Trainer:
    def __init__(
        self,
        network: Network,
        documents: Block,
        citations: Citations | None,
        schedule: Schedule,
        rng: np.random.Generator,
    ) -> None:
        self.network, self.documents, self.citations = network, documents, citations
        self.schedule, self.rng, self.draws = schedule, rng, Draws(rng, documents.device)
        self.own = Adam(list(parameters(network.encoder)))
        self.shared = Adam(list(parameters([network.decoder, network.latents])))
        self.tensors = self.own.tensors + self.shared.tensors
        self.rate, self.usual_norm = schedule.learning_rate, math.inf
        self.history: list[dict[str, float]] = []

    def run(self, validation: Corpus, report: Callable[[float], None]) -> bool:
        """Train, and leave the network at its best epoch, frozen. Return whether it had stopped improving."""
        schedule, best = self.schedule, [torch.empty_like(tensor) for tensor in self.tensors]
        lowest = mark = math.inf
        last_gain = last_change = 0
        first, n_tokens = self._perplexity(validation), float(self.documents.lengths.sum())
        for epoch in range(schedule.max_epochs):
            loss, perplexity = self._epoch(), self._perplexity(validation)
            self.history.append({"loss": loss, "perplexity": perplexity, "learning_rate": self.rate})
            report(perplexity)
            # Perplexity alone would stop, and go back, while the attention is still learning from citations.
            score = math.log(perplexity) + (self.citations.epoch_loss / n_tokens if self.citations else 0)
            if score < lowest:
                lowest, last_change = score, epoch
                _copy(self.tensors, best)
            if score < mark - schedule.tol or epoch == 0:
                mark, last_gain = score, epoch
            if epoch - last_gain == schedule.patience:
                break
            if schedule.anneal and epoch - last_change > ANNEALING_WAIT and self.rate > LOWEST_RATE:
                self.rate, last_change = self.rate / ANNEALING_FACTOR, epoch
        if min(entry["perplexity"] for entry in self.history) > WORST * first:
            raise self._diverged(f"no epoch came near the perplexity of {first:,.1f} from which it started")
        _copy(best, self.tensors)
        for tensor in self.tensors:
            tensor.requires_grad_(False)
        return last_gain < epoch

    def _epoch(self) -> float:
        n_documents, total = self.documents.matrix.shape[0], 0.0
        if self.citations is not None:
            with torch.no_grad():
                encoder = self.network.fitted_encoder(self.network.latents(None))
                proportions = encoder.proportions(self.documents.counts, self.documents.periods)
                self.citations.refresh(proportions, len(encoder.centres))
        for batch in shuffled_batches(self.documents, self.schedule.batch_size, self.rng):
            loss = self.network.loss(batch, n_documents, self.draws, self.citations)
            gradients = self._clipped(torch.autograd.grad(loss, self.tensors, materialize_grads=True))
            self.own.step(gradients[: len(self.own.tensors)], self.rate)
            self.shared.step(gradients[len(self.own.tensors) :], self.rate * self.schedule.shared_rate)
            total += self._finite(loss.item()) * len(batch.rows)
        return total / n_documents

    def _clipped(self, gradients: tuple[Tensor, ...]) -> list[Tensor]:
        # A fixed limit could not suit both tweets and books, whose gradients differ a thousandfold.
        norm = self._finite(math.hypot(*torch.stack([gradient.norm() for gradient in gradients]).tolist()))
        limit = SPIKE * self.usual_norm or math.inf
        self.usual_norm = norm if math.isinf(limit) else 0.9 * self.usual_norm + 0.1 * min(norm, limit)
        return [gradient * (limit / norm) for gradient in gradients] if norm > limit else list(gradients)

    @torch.no_grad()
    def _perplexity(self, validation: Corpus) -> float:
        log_likelihood, n_tokens = validation.total(self.network.mixture().complete)
        return math.exp(-self._finite(log_likelihood) / n_tokens)

    def _finite(self, value: float) -> float:
        if not math.isfinite(value):
            raise self._diverged(f"in epoch {len(self.history) + 1} its numbers were no longer finite")
        return value

    def _diverged(self, how: str) -> ValueError:
        rate = self.schedule.learning_rate
        return ValueError(f"The fit diverged: {how}. Lower learning_rate from {rate:g}, or use solver='em'.")


@torch.no_grad()
def _copy(sources: list[Tensor], targets: list[Tensor]) -> None:
    for source, target in zip(sources, targets, strict=True):
        target.copy_(source)

"""The embedded topic model."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.utils.metaestimators import available_if

from sktopic._core.em import Settings, Solver
from sktopic._core.neural.starts import Walks
from sktopic._core.proportions import LogisticNormalPrior
from sktopic.models.base import BaseTopicModel
from sktopic.models.cluster import is_on_dask
from sktopic.models.neural import fit_network, given_settings, network_settings
from sktopic.models.parameters import check_choice, is_auto
from sktopic.models.partitions import InMemory, Partitions
from sktopic.models.training import Training

PASSES_FOR_START = 100


class EmbeddedTopicModel(BaseTopicModel):
    """What `ETM` and `DynamicETM` share."""

    _prior_type = LogisticNormalPrior
    train_embeddings: bool | str
    solver: str
    preset: str
    topic_dependencies_: NDArray[np.float32]

    def _can_continue(self) -> bool:
        fitted = getattr(self, "_fit_state", None)
        if self._uses_network() or (fitted is not None and fitted.mixture.encoder is not None):
            raise AttributeError(
                "partial_fit needs solver='em': a network that is trained on new documents alone forgets the "
                "old ones. Call fit on all the documents."
            )
        return True

    partial_fit = available_if(_can_continue)(BaseTopicModel.partial_fit)

    @property
    def topic_embeddings_(self) -> NDArray[np.float32]:
        return np.asarray(self._fit_state.embedding.topic_vectors).T[1:]

    def _strength(self) -> float | None:
        return None if self._trains_embeddings() else math.inf

    def _trains_embeddings(self) -> bool:
        return self.preset != "published" if is_auto(self.train_embeddings) else bool(self.train_embeddings)

    def _has_attention(self) -> bool:
        return False

    def _uses_network(self) -> bool:
        called_for = self.preset == "published" or self._has_attention() or bool(given_settings(self))
        return self.solver == "amortized" or (self.solver == "auto" and called_for)

    def _walks(self, device: torch.device) -> Walks | None:
        """The network's priors over time, for a model that has any."""
        return None

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_choice(self.solver, "solver", "auto", "em", "amortized")
        check_choice(self.preset, "preset", "default", "published")
        check_choice(self.train_embeddings, "train_embeddings", "auto", True, False)
        network_settings(self)
        if self.solver == "em" and (self.preset == "published" or self._has_attention()):
            option = "dynamics='attention'" if self._has_attention() else "preset='published'"
            raise ValueError(f"{option} needs the network, but solver is 'em'. Use 'amortized' or 'auto'.")
        if self.preset == "published" and self.seed_terms is not None:
            raise ValueError(
                "seed_terms steer the EM start, which preset='published' skips. Drop one of them."
            )

    def _partitions(self, X: Any) -> Partitions:
        in_parts = is_on_dask(X) or (isinstance(X, Partitions) and not isinstance(X, InMemory))
        if in_parts and self._uses_network():
            raise ValueError(
                "The amortized solver shuffles all documents in every epoch, so it needs one matrix in "
                "memory. For batches on disk or on Dask, use solver='em'."
            )
        return super()._partitions(X)

    def _solve(self, training: Training) -> Solver:
        return fit_network(self, training) if self._uses_network() else self._solve_by_em(training)

    def _settings(self, training: Training) -> Settings:
        settings = super()._settings(training)
        # With a network, max_iter counts its epochs, and the start has an allowance of its own.
        return replace(settings, max_iter=PASSES_FOR_START) if self._uses_network() else settings


class ETM(EmbeddedTopicModel):
    """The embedded topic model of Dieng, Ruiz and Blei (2020): topics are points among the terms' vectors.

    It takes the parameters, and has the members, of `BaseTopicModel`, and these besides.

    Parameters
    ----------
    train_embeddings : "auto" or bool, default="auto"
        Let each term depart from what its vector predicts, where the counts call for it. If False, a topic
        is exactly ``softmax(log unigram + term_embeddings_ @ topic_embeddings_[k])``. The amortized
        solver also moves the vectors themselves. ``"auto"`` is True, except with ``preset="published"``.
    solver : {"auto", "em", "amortized"}, default="auto"
        Variational EM, or the paper's encoder network, for which ``max_iter`` counts epochs and ``history_``
        holds each one's ``"loss"``, validation ``"perplexity"`` and ``"learning_rate"``. ``"auto"`` is EM
        unless another parameter, such as any of the six below, calls for the network.
    preset : {"default", "published"}, default="default"
        By default the network starts from the EM fit. ``"published"`` gives the paper's model: a random
        start, no bias, and the paper's value for every parameter that is left at ``"auto"``, so no
        background and frozen vectors.
    hidden_size : "auto" or int, default="auto"
        The width of the encoder's two layers: 128, or 800 as published.
    batch_size : "auto" or int, default="auto"
        The most documents in a step: 256, or 1000 as published (512 with attention).
    learning_rate : "auto" or float, default="auto"
        Adam's: 0.005 (0.0006 as published with attention).
    validation_fraction : "auto" or float, default="auto"
        The share of documents held out to choose the best epoch: 0.03, or 0.05 as published. If that is
        under ten documents, the training documents choose it.
    n_iter_no_change : "auto", int or None, default="auto"
        Stop after this many epochs that lower the validation perplexity by less than ``tol``: 3, or as
        published None, which runs all ``max_iter`` epochs. The best epoch is kept either way.

    Attributes
    ----------
    topic_embeddings_ : ndarray of shape (n_components, n_dimensions)
    """

    def __init__(
        self,
        n_components: int = 10,
        *,
        embeddings: Any = None,
        train_embeddings: bool | str = "auto",
        background: float | str = "auto",
        seed_terms: Sequence[Sequence[str | int]] | None = None,
        solver: str = "auto",
        preset: str = "default",
        hidden_size: int | str = "auto",
        batch_size: int | str = "auto",
        learning_rate: float | str = "auto",
        validation_fraction: float | str = "auto",
        n_iter_no_change: int | str | None = "auto",
        max_iter: int = 100,
        tol: float = 0.002,
        device: str = "auto",
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        super().__init__(
            n_components,
            embeddings=embeddings,
            background=background,
            seed_terms=seed_terms,
            max_iter=max_iter,
            tol=tol,
            device=device,
            random_state=random_state,
            verbose=verbose,
        )
        self.train_embeddings = train_embeddings
        self.solver = solver
        self.preset = preset
        self.hidden_size = hidden_size
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change

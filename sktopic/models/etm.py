"""The embedded topic model."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sktopic._core.proportions import LogisticNormalPrior
from sktopic.models.base import BaseTopicModel


class EmbeddedTopicModel(BaseTopicModel):
    """What `ETM` and `DynamicETM` share."""

    _prior_type = LogisticNormalPrior
    train_embeddings: bool

    @property
    def topic_embeddings_(self) -> NDArray[np.float32]:
        return np.asarray(self._fit_state.embedding.topic_vectors).T[1:]

    def _strength(self) -> float | None:
        return None if self.train_embeddings else math.inf


class ETM(EmbeddedTopicModel):
    """The embedded topic model of Dieng, Ruiz and Blei (2020): topics are points among the terms' vectors.

    It takes the parameters, and has the members, of `BaseTopicModel`, and these besides.

    Parameters
    ----------
    train_embeddings : bool, default=True
        Let each term depart from what its vector predicts, where the counts call for it. If False, a topic
        is exactly ``softmax(log unigram + term_embeddings_ @ topic_embeddings_[k])``.

    Attributes
    ----------
    topic_embeddings_ : ndarray of shape (n_components, n_dimensions)
    """

    def __init__(
        self,
        n_components: int = 10,
        *,
        embeddings: Any = None,
        train_embeddings: bool = True,
        background: float | str = "auto",
        seed_terms: Sequence[Sequence[str | int]] | None = None,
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

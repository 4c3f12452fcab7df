"""LDA with word embeddings."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics.pairwise import cosine_similarity

from sktopic._core.em import Fit
from sktopic._core.proportions import Prior
from sktopic.models.base import BaseTopicModel, Floats
from sktopic.models.inputs import read_counts
from sktopic.models.parameters import auto_or_number


class ELDA(BaseTopicModel):
    """LDA whose topics take their prior from word embeddings, after Das and Bhattacharjee (2025).

    It takes the parameters, and has the members, of `BaseTopicModel`, and these besides.
    The paper's vectors are ``embeddings="cbow"``.

    Parameters
    ----------
    prior_strength : "auto" or float, default="auto"
        For how many tokens the embeddings' prediction counts in each topic. At 0 the model is plain LDA.

    Attributes
    ----------
    prior_strength_ : float
    topic_vectors_ : ndarray of shape (n_components, n_dimensions)
        The mean vector of each topic's terms, weighted by their probabilities.
    """

    _prior_type = Prior

    def __init__(
        self,
        n_components: int = 10,
        *,
        embeddings: Any = None,
        prior_strength: float | str = "auto",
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
        self.prior_strength = prior_strength

    def document_vectors(self, X: Any) -> Floats:
        """Return the mean vector of each document's tokens, or zeros if it has none.

        Like `topic_vectors_`, these are measured from the corpus's mean vector. Otherwise the direction
        that all words share would put every cosine near 1.
        """
        counts = self._read_for_prediction(X).matrix
        lengths = np.asarray(counts.sum(axis=1, dtype=np.float64))
        vectors = counts @ self.term_embeddings_.astype(np.float64) - lengths * self._mean_vector
        return vectors / np.where(lengths > 0, lengths, 1)

    def topic_similarities(self, X: Any) -> Floats:
        """Return each document's cosine to each topic, of shape (n_documents, n_components)."""
        return cosine_similarity(self.document_vectors(X), self.topic_vectors_)

    def predict(self, X: Any) -> NDArray[np.int64]:
        """Return each document's nearest topic by cosine, or -1 if it has no known term."""
        nearest = self.topic_similarities(X).argmax(axis=1)
        return np.where(read_counts(X, type(self).__name__).getnnz(axis=1) > 0, nearest, -1)

    def _check_parameters(self) -> None:
        super()._check_parameters()
        self._strength()

    def _strength(self) -> float | None:
        return auto_or_number(self.prior_strength, "prior_strength")

    def _store(self, fit: Fit) -> None:
        super()._store(fit)
        self.prior_strength_ = fit.strength
        vectors, mean = fit.embedding.term_vectors, fit.embedding.mean_vector
        self._mean_vector = mean.double().numpy(force=True)
        self.topic_vectors_ = (fit.mixture.topics[:, 1:].T @ vectors - mean).double().numpy(force=True)

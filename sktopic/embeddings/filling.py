"""Predicting the vectors that a pretrained vocabulary lacks."""

import numpy as np
from sklearn.linear_model import RidgeCV

# Enough to fix a linear map between a few hundred dimensions; more only costs time.
_MAX_EXAMPLES = 10_000


def fill_in(vectors: np.ndarray, found: np.ndarray, corpus_vectors: np.ndarray) -> np.ndarray:
    """Give the terms without a pretrained vector one, from how the corpus uses them.

    Ridge regression, fitted on the terms that have both kinds of vector, predicts the rest. The less
    it explains, the nearer its predictions fall to the mean, where all terms look alike. So the
    unexplained share is made up by the corpus vectors themselves, rotated and scaled to match.

    Parameters
    ----------
    vectors : ndarray of shape (n_terms, n_dimensions)
    found : bool ndarray of shape (n_terms,)
        The rows of `vectors` that are real. They are returned unchanged.
    corpus_vectors : ndarray of shape (n_terms, n_corpus_dimensions)
        A vector for every term, learned from the corpus.

    Returns
    -------
    float32 ndarray of shape (n_terms, n_dimensions)
    """
    filled = np.array(vectors, dtype=np.float32)
    if found.all():
        return filled
    corpus = corpus_vectors - corpus_vectors.mean(axis=0, dtype=np.float64)
    corpus /= _typical_length(corpus)
    examples = np.flatnonzero(found)
    examples = examples[:: len(examples) // _MAX_EXAMPLES + 1]
    inputs, targets = corpus[examples], filled[examples].astype(np.float64)

    # Shrunk towards zero, so that even a single vector has a spread around it.
    centre = targets.sum(axis=0) / (len(targets) + 1)
    spread = _typical_length(targets - centre)
    predicted, explained = centre, 0.0
    if len(targets) >= 10:
        ridge = RidgeCV(alphas=np.logspace(-4, 4, 9)).fit(inputs, targets)
        predicted = ridge.predict(corpus[~found]).reshape(-1, filled.shape[1])
        # The score is minus the leave-one-out error per value.
        explained = max(1 + ridge.best_score_ * filled.shape[1] / spread**2, 0.0)

    left, _, right = np.linalg.svd(inputs.T @ (targets - centre), full_matrices=False)
    rotated = corpus @ (left @ right)
    filled[~found] = predicted + (1 - explained**0.5) * spread / _typical_length(rotated) * rotated[~found]
    return filled


def _typical_length(rows: np.ndarray) -> float:
    """The root mean square of the rows' lengths, or 1 if there is nothing to measure."""
    return float(np.linalg.norm(rows) / max(len(rows), 1) ** 0.5) or 1.0

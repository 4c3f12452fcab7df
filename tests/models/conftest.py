"""Planted corpora, and the list of models that the shared tests run on."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from sktopic import ELDA, ETM, DynamicETM, TermMatrix

EM_MODELS = {"etm": ETM, "elda": ELDA, "dynamic": DynamicETM}
NEURAL_MODELS = {
    "amortized": partial(ETM, solver="amortized", hidden_size=16, n_iter_no_change=1),
    "detm": partial(DynamicETM, solver="amortized", hidden_size=16, n_iter_no_change=1),
    "dsntm": partial(DynamicETM, dynamics="attention", hidden_size=16, n_iter_no_change=1),
}
MODELS = EM_MODELS | NEURAL_MODELS
DEVICES = ["cpu", *["cuda"] * torch.cuda.is_available()]


def _fixture_over(models):
    @pytest.fixture(params=[(name, device) for name in models for device in DEVICES], ids="-".join)
    def make(request):
        name, device = request.param
        return partial(models[name], device=device, random_state=0)

    return make


make_model = _fixture_over(MODELS)
make_em_model = _fixture_over(EM_MODELS)


def _plant(n_topics=4, n_terms=200, n_documents=600, length=80, mixing=0.2, common=0.0, seed=0):
    """Documents drawn from known topics, dated over three years in which nothing changes.

    A share ``common`` of all tokens comes from the last 20 terms, which no topic has.
    """
    rng = np.random.default_rng(seed)
    topics = rng.dirichlet(np.full(n_terms, 0.05), size=n_topics)
    background = np.zeros(n_terms)
    if common:
        topics[:, -20:], background[-20:] = 0, 1 / 20
        topics /= topics.sum(axis=1, keepdims=True)
    proportions = rng.dirichlet(np.full(n_topics, mixing), size=n_documents)
    counts = rng.multinomial(length, (1 - common) * proportions @ topics + common * background)
    terms = [f"term{column}" for column in range(n_terms)]
    X = TermMatrix(sp.csr_matrix(counts), terms=terms, times=2001 + np.arange(n_documents) % 3)

    def match(found):
        """For each planted topic, the found one that matches it, and their total variation distance."""
        distances = cdist(topics, found, "cityblock") / 2
        rows, columns = linear_sum_assignment(distances)
        return columns, distances[rows, columns]

    return SimpleNamespace(X=X, topics=topics, proportions=proportions, match=match)


@pytest.fixture(scope="session")
def plant():
    return _plant


@pytest.fixture(scope="session")
def planted():
    return _plant()


@pytest.fixture(scope="session")
def dated():
    """Wrap any matrix so that every model takes it."""
    return lambda X: TermMatrix(sp.csr_matrix(X), times=2001 + np.arange(X.shape[0]) % 3)

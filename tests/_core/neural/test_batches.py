import numpy as np
import scipy.sparse as sp
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from sktopic._core.corpus import Block
from sktopic._core.neural.batches import shuffled_batches
from sktopic._core.neural.fitting import split_for_validation


def numbered(n_documents, periods=None):
    return Block(sp.csr_matrix(np.arange(1.0, n_documents + 1)[:, None]), periods, torch.device("cpu"))


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(1, 400), st.integers(1, 12), st.integers(1, 500))
def test_an_epoch_holds_each_document_once_with_its_period(n_documents, n_periods, size):
    rng = np.random.default_rng(0)
    periods = rng.integers(n_periods, size=n_documents)
    batches = list(shuffled_batches(numbered(n_documents, periods), size, rng))
    assert sorted(row for batch in batches for row in batch.rows.tolist()) == list(range(n_documents))
    sizes = [len(batch.rows) for batch in batches]
    assert max(sizes) <= min(size, min(sizes) + 1)
    for batch in batches:
        assert batch.counts.values.tolist() == (batch.rows + 1).tolist()
        assert (
            batch.periods.tolist() == periods[batch.rows.numpy()].tolist() == sorted(batch.periods.tolist())
        )


def test_a_batch_spans_few_of_many_periods():
    batches = shuffled_batches(numbered(20_000, np.arange(20_000) % 200), 256, np.random.default_rng(0))
    assert max(len(batch.periods.unique()) for batch in batches) <= 10


def test_validation_documents_and_their_copies_are_not_trained_on():
    twice = sp.vstack([numbered(1000).matrix] * 2 + [sp.csr_matrix((5, 1))], "csr")
    training, validation = split_for_validation(
        Block(twice, None, torch.device("cpu")), 0.2, np.random.default_rng(0)
    )
    assert 320 < validation.sum() < 480
    assert (training ^ validation).tolist() == [True] * 2000 + [False] * 5
    assert torch.equal(validation[:1000], validation[1000:2000])

"""The kernels against slow, dense arithmetic."""

from itertools import combinations, pairwise

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax

from sktopic._core import corpus
from sktopic._core.clusters import merge_closest
from sktopic._core.corpus import Block, split_into_blocks
from sktopic._core.counts import Counts
from sktopic._core.drift import Drift
from sktopic._core.expectation import expect
from sktopic._core.mixture import Mixture
from sktopic._core.proportions import LogisticNormalPrior, Prior
from sktopic._core.random_walk import smooth, smooth_rates
from sktopic._core.repair import redundant_topics, repaired
from sktopic._core.splits import draw_lots, observed_half
from sktopic._core.topics import Embedding

CPU = torch.device("cpu")


def tensor(array):
    return torch.tensor(np.asarray(array), dtype=torch.float32)


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


@pytest.fixture
def dense(rng):
    counts = rng.poisson(0.6, (12, 40)).astype(float)
    counts[[0, 5]] = 0
    return counts


@pytest.fixture
def mixture(rng):
    return Mixture(
        tensor(rng.dirichlet(np.full(40, 0.3), 4).T + 1e-6), Prior(tensor([[0.5, 0.3, 0.2]]), 1.5, 0.25)
    )


def reference_proportions(counts, mixture):
    topics, prior = mixture.topics.double().numpy(), mixture.prior.mean[0].double().numpy()
    proportions = prior
    for _ in range(3000):
        joint = topics * np.r_[0.25, 0.75 * proportions]
        posterior = counts @ (joint / joint.sum(axis=1, keepdims=True))[:, 1:] + 1.5 * prior
        proportions = posterior / posterior.sum()
    return proportions


def test_sparse_products(dense, rng):
    counts = Counts.from_scipy(sp.csr_matrix(dense), CPU)
    left, right = rng.random((12, 5)), rng.random((40, 5))

    assert_allclose(counts.dots(tensor(left), tensor(right)), (left @ right.T)[dense > 0], rtol=1e-5)
    assert_allclose(counts.times(counts.values, tensor(right)), dense @ right, rtol=1e-5)
    assert_allclose(counts.transposed_times(counts.values, tensor(left)), dense.T @ left, rtol=1e-5)
    chosen = counts.select(torch.tensor([7, 0, 2]))
    assert_allclose(chosen.times(chosen.values, tensor(right)), dense[[7, 0, 2]] @ right, rtol=1e-5)


def test_inference_and_completion(dense, mixture):
    matrix = sp.csr_matrix(dense[:4])
    block = Block(matrix, None, CPU)
    observed = sp.csr_matrix((observed_half(matrix), matrix.indices, matrix.indptr), matrix.shape).toarray()
    halves = np.array([reference_proportions(row, mixture) for row in observed])
    predicted = np.c_[np.full(4, 0.25), 0.75 * halves] @ mixture.topics.numpy().T
    held_out = dense[:4] - observed

    assert_allclose(
        mixture.proportions(block), [reference_proportions(row, mixture) for row in dense[:4]], atol=1e-3
    )
    assert_allclose(
        mixture.complete(block), [(held_out * np.log(predicted)).sum(), held_out.sum()], rtol=1e-3
    )


def test_expected_counts_account_for_every_token(dense, mixture):
    statistics, _ = expect(Block(sp.csr_matrix(dense), None, CPU), mixture, 0.0)

    assert_allclose(statistics.counts.sum(1), dense.sum(axis=0), rtol=1e-5)
    assert statistics.proportions.sum() == pytest.approx(10)


def test_the_logistic_normal_update_finds_the_variational_optimum(rng):
    prior = LogisticNormalPrior(tensor([[0.5, 0.3, 0.2]]), 1.0, 0.0, variance=2.0)
    assigned = 20 + 50 * rng.random((4, 3))
    state = prior.first_state(4)
    for _ in range(3000):
        state = prior.step(state, tensor(assigned), None)

    means = state.double().numpy()
    expected = assigned.sum(axis=1, keepdims=True) * softmax(means + 0.5 / (assigned + 0.5), axis=1)
    assert_allclose(assigned - expected, (means - np.log([0.5, 0.3, 0.2])) / 2, atol=0.02)


def test_embedding_steps_reach_the_maximum_likelihood(rng):
    vectors, counts = rng.normal(3, [1, 5, 0.2], (70, 3)), rng.poisson(5, (70, 2)) + 1.0
    embedding = Embedding.start(tensor(vectors), torch.tensor(counts.sum(axis=1)), 2).improved(
        tensor(counts), 20
    )

    topics = softmax(np.log(counts.sum(axis=1))[:, None] + vectors @ embedding.topic_vectors.numpy(), axis=0)
    assert_allclose(embedding.topics, topics, rtol=1e-3)
    assert_allclose(vectors.T @ topics, vectors.T @ counts / counts.sum(axis=0), atol=1e-3)


@pytest.mark.parametrize("n_periods", [1, 2, 9])
def test_smoothing_solves_the_tridiagonal_system(rng, n_periods):
    precisions, values, variances = (
        rng.random(n_periods),
        rng.normal(size=n_periods),
        rng.random(n_periods - 1),
    )
    steps = np.diff(np.eye(n_periods), axis=0)
    expected = np.linalg.solve(np.diag(precisions) + steps.T @ (steps / variances[:, None]), values)

    path = smooth(*(tensor(part[:, None]) for part in (precisions, values, variances)))
    assert_allclose(path[:, 0], expected, rtol=1e-4, atol=1e-5)


def test_rates_ignore_noise_but_follow_a_jump(rng):
    observed = np.c_[rng.poisson(30, 10), np.r_[np.full(7, 3), np.full(3, 90)]]
    rates = smooth_rates(tensor(observed), torch.full((10, 2), 30.0), torch.full((9, 1), 1e-4)).exp() * 30

    assert rates[:, 0].std() < 0.3 * observed[:, 0].std()
    assert_allclose(rates[:, 1], observed[:, 1], rtol=0.3)


@pytest.mark.parametrize("n_rows", [2, 12])
def test_drift_without_the_full_array_equals_drift_with_it(dense, mixture, rng, n_rows):
    directions, shifts, terms = rng.normal(size=(40, 2)), rng.normal(size=(5, 2, 4)), rng.normal(size=(5, 40))
    full = softmax(mixture.topics.log().numpy() + directions @ shifts + terms[:, :, None], axis=1)
    sizes, periods = rng.random((5, 4)), rng.choice([0, 3, 4], n_rows)
    drift = Drift(tensor(directions), tensor(shifts), tensor(terms), torch.zeros(5, 4))
    drift, expected = drift.swept(mixture.topics, tensor(sizes))
    matrix = sp.csr_matrix(dense[:n_rows] * (np.arange(40) < 3 * n_rows))
    dated = Block(matrix, periods, CPU).dated

    assert_allclose(expected.terms, np.einsum("tvk,tk->tv", full, sizes), rtol=1e-4)
    assert_allclose(expected.counts, np.einsum("tvk,tk->vk", full, sizes), rtol=1e-4)
    assert_allclose(expected.projected, directions.T @ full, atol=1e-4)
    rows, columns = matrix.nonzero()
    assert_allclose(
        drift.table(mixture.topics, dated)[dated.counts.columns], full[periods[rows], columns], rtol=1e-4
    )


@pytest.mark.parametrize("count", [0.4, 1, 2.5, 10, 1000])
def test_the_split_is_a_fair_coin_for_each_token(rng, count):
    matrix = sp.csr_matrix(count * (rng.random((400, 100)) < 0.3))
    observed = observed_half(matrix)

    assert 0 <= observed.min() <= observed.max() <= np.float32(count)
    assert observed.mean() == pytest.approx(count / 2, rel=0.04)
    assert observed.var() == pytest.approx((count // 1 + (count % 1) ** 2) / 4, rel=0.08)
    assert_array_equal(observed_half(matrix[5:]), observed[matrix.indptr[5] :])


def test_every_document_leaves_something_to_predict():
    assert not observed_half(sp.identity(50, format="csr")).any()


def test_lots_are_uniform_even_among_copies():
    lots = draw_lots(sp.csr_matrix(np.ones((2000, 3))))

    assert_allclose(np.quantile(lots, [0.1, 0.5, 0.9]), [0.1, 0.5, 0.9], atol=0.04)


def test_blocks_are_bounded_and_cover_the_rows_in_order(dense, monkeypatch):
    monkeypatch.setattr(corpus, "BLOCK_CELLS", 17)
    blocks = list(split_into_blocks(sp.csr_matrix(dense), None, CPU))

    assert_array_equal(sp.vstack([block.matrix for block in blocks]).toarray(), dense)
    assert all(block.matrix.nnz <= 17 or block.matrix.shape[0] == 1 for block in blocks)
    assert all(first.matrix.nnz + second.matrix.nnz > 17 for first, second in pairwise(blocks))


def test_repair_merges_copies_and_splits_a_joined_topic():
    themes = np.kron(np.eye(3), np.linspace(2, 1, 20)).T
    counts = tensor(100 * themes @ [[0, 0.5, 0.5, 0], [0, 0, 0, 1], [0, 0, 0, 1]])
    embedding = Embedding.start(tensor(themes > 0), counts.sum(1), 4)

    assert redundant_topics(counts[:, 1:]) == [(0, 1)]
    mended = repaired(counts, counts, embedding, n_seeded=0)
    assert_allclose(mended.sum(1), counts.sum(1), rtol=1e-5)
    assert (tensor(themes > 0).T @ mended[:, 1:] / mended[:, 1:].sum(0)).amax(1).min() > 0.9
    assert repaired(mended, mended, embedding, n_seeded=0) is None


@pytest.mark.parametrize("n_apart", [0, 4])
def test_merging_always_takes_the_pair_that_loses_least(rng, n_apart):
    sums = rng.normal(size=(14, 5))
    groups = [[row] for row in range(14)]

    def loss(pair):
        first, second = (sums[group].sum(axis=0) for group in pair)
        lost = np.linalg.norm(first) + np.linalg.norm(second) - np.linalg.norm(first + second)
        return np.inf if pair[1][0] < n_apart else lost

    while len(groups) > 4:
        kept, gone = min(combinations(groups, 2), key=loss)
        groups.remove(gone)
        kept += gone

    members = merge_closest(tensor(sums), 4, n_apart)
    assert [column.nonzero()[:, 0].tolist() for column in members.T] == [sorted(group) for group in groups]

"""What holds for every model and solver, on every device present."""

import copy
import pickle

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning, NotFittedError

from sktopic import TermMatrix
from sktopic._core import corpus

pytestmark = pytest.mark.filterwarnings("ignore:.*near copies")


def test_recovers_planted_topics_and_proportions(make_model, planted):
    model = make_model(4).fit(planted.X)

    columns, distances = planted.match(model.components_)
    assert distances.max() < 0.12  # Uniform topics would be about 0.85 away.
    assert np.abs(model.transform(planted.X)[:, columns] - planted.proportions).mean() < 0.05
    assert_allclose(model.topic_shares_[columns], planted.proportions.mean(axis=0), atol=0.03)
    assert model.background_share_ < 0.01


def test_distributions_sum_to_one(make_model, planted):
    model = make_model(3).fit(planted.X)

    assert model.components_.shape == (3, 200)
    assert model.background_.shape == (200,)
    for rows in model.components_, model.background_[None], model.transform(planted.X):
        assert rows.min() >= 0
        assert_allclose(rows.sum(axis=1), 1, rtol=1e-12)
    assert_array_equal(model.term_counts_, planted.X.sum(axis=0).A1)
    assert len(model.history_) == model.n_iter_


def test_common_words_go_to_the_background(make_model, plant):
    data = plant(common=0.4)
    model = make_model(4).fit(data.X)

    assert model.background_share_ == pytest.approx(0.4, abs=0.08)
    assert model.background_[-20:].sum() > 0.8
    assert data.match(model.components_)[1].max() < 0.2


@pytest.mark.parametrize("share", [0, 0.2, 0.7])
def test_background_share_can_be_set(make_model, plant, share):
    model = make_model(4, background=share).fit(plant(common=0.4).X)

    assert model.background_share_ == share
    assert model.background_.sum() == pytest.approx(1)
    assert (model.components_[:, -20:].sum(axis=1).mean() > 0.35) == (share == 0)


def test_rows_depend_on_nothing_but_themselves(make_model, planted, monkeypatch):
    model = make_model(4).fit(planted.X)
    whole, perplexity = model.transform(planted.X), model.perplexity(planted.X)
    order = np.random.default_rng(0).permutation(600)

    assert_allclose(model.transform(planted.X[7]), whole[[7]], atol=1e-6)
    assert_allclose(model.transform(planted.X[order]), whole[order], atol=1e-6)
    assert model.perplexity(planted.X[order]) == pytest.approx(perplexity, rel=1e-6)
    monkeypatch.setattr(corpus, "BLOCK_ROWS", 250)
    assert_allclose(model.transform(planted.X), whole, atol=1e-6)
    assert model.score(planted.X) == -model.perplexity(planted.X) == pytest.approx(-perplexity, rel=1e-6)


def test_empty_rows_stay_and_get_the_prior(make_model, planted):
    counts = sp.vstack([sp.csr_matrix((2, 200)), planted.X, sp.csr_matrix((1, 200))], format="csr")
    X = TermMatrix(counts, times=[2001, 2001, *planted.X.times, 2001])
    model = make_model(4).fit(X)
    proportions = model.transform(X)

    assert len(proportions) == 603
    assert_allclose(proportions[[1, -1]], proportions[[0, 0]])
    assert_allclose(proportions[0], model.topic_shares_, atol=0.06)
    assert model.perplexity(X) == pytest.approx(model.perplexity(X[2:-1]))
    assert_allclose(model.transform(X[:2]), proportions[:2])
    with pytest.raises(ValueError, match="no tokens to predict"):
        model.perplexity(X[:2])


def test_perplexity_is_near_the_truth_on_new_documents(make_model, plant):
    data = plant(n_documents=900)
    model, new = make_model(4).fit(data.X[:600]), data.X[600:]

    probabilities = data.proportions[600:] @ data.topics
    truth = np.exp(-new.multiply(np.log(probabilities + 1e-300)).sum() / new.sum())
    # Proportions from half a document cannot beat the true ones, but come close.
    assert truth < model.perplexity(new) < 1.12 * truth


@pytest.mark.parametrize("scale", [1e-3, 0.37, 1e6])
def test_counts_may_be_fractional_or_huge(make_em_model, planted, dated, scale):
    X = dated(planted.X * scale)
    model = make_em_model(4).fit(X)

    assert np.isfinite(model.perplexity(X))
    assert planted.match(model.components_)[1].max() < 0.2


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("rows", "columns", "n_topics"), [(1, 200, 3), (2, 200, 10), (30, 200, 1), (600, 1, 2), (5, 3, 8)]
)
def test_tiny_inputs_give_finite_results(make_model, dated, rows, columns, n_topics):
    X = dated(np.random.default_rng(0).poisson(2, (rows, columns)))
    model = make_model(n_topics).fit(X)

    assert np.isfinite(model.components_).all()
    assert_allclose(model.transform(X).sum(axis=1), 1)
    assert 1 <= model.perplexity(X) < 5 * columns


@pytest.mark.parametrize("n_distinct", [2, 5])
def test_a_corpus_of_few_distinct_documents(make_em_model, dated, n_distinct):
    X = dated(np.tile(5 * np.eye(n_distinct), (150, 1)))
    model = make_em_model(n_distinct).fit(X)

    assert sorted(model.components_.argmax(axis=1)) == list(range(n_distinct))
    assert model.components_.max(axis=1).min() > 0.9


def test_terms_unseen_in_training_stay_possible(make_model, planted, dated):
    model = make_model(4).fit(dated(sp.hstack([planted.X, sp.csr_matrix((600, 5))])))

    assert model.perplexity(dated(np.eye(205)[-5:] * 4)) < 1e9


def test_all_matrix_forms_give_one_model_and_are_left_alone(make_em_model, planted):
    expected = make_em_model(4).fit(planted.X).components_
    coo = planted.X.tocoo()
    # Each count in two pieces, one of which may be a stored zero, and columns in falling order.
    values = np.stack([coo.data - 1, np.ones_like(coo.data)], axis=1).ravel()
    order = np.lexsort((-coo.col.repeat(2), coo.row.repeat(2)))
    untidy = TermMatrix(
        (values[order], coo.col.repeat(2)[order], 2 * planted.X.indptr), coo.shape, times=planted.X.times
    )
    for part in untidy.data, untidy.indices, untidy.indptr:
        part.flags.writeable = False

    assert_array_equal(make_em_model(4).fit(untidy).components_, expected)
    assert untidy.nnz == 2 * planted.X.nnz


def test_the_seed_decides_the_model(make_model, planted):
    first, again, other = (make_model(6, random_state=seed).fit(planted.X) for seed in (0, 0, 1))

    assert_array_equal(first.components_, again.components_)
    assert not np.allclose(first.components_, other.components_)


def test_global_torch_state_is_neither_used_nor_changed(make_model, planted):
    expected = make_model(4).fit(planted.X)
    seed, threads = torch.get_rng_state(), torch.get_num_threads()

    torch.set_default_dtype(torch.float64)
    try:
        # A tensor made without naming its device lands on "meta", and fails at once.
        with torch.device("meta"):
            model = make_model(4).fit(planted.X)
            proportions, score = model.transform(planted.X), model.score(planted.X)
            model.reduce_topics(2).transform(planted.X)
    finally:
        torch.set_default_dtype(torch.float32)

    assert_array_equal(proportions, expected.transform(planted.X))
    assert score == expected.score(planted.X)
    assert torch.equal(torch.get_rng_state(), seed)
    assert torch.get_num_threads() == threads


def test_a_model_from_a_gpu_works_without_one(make_model, planted, monkeypatch):
    model = make_model(4).fit(planted.X)
    expected = model.transform(planted.X)
    stored = pickle.dumps(model.set_params(device="cuda"))
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)

    assert b"torch" not in stored
    assert_allclose(pickle.loads(stored).transform(planted.X), expected, atol=2e-3)


def test_an_interrupted_fit_leaves_the_old_model(make_model, planted, monkeypatch):
    model = make_model(4).fit(planted.X)
    before = copy.deepcopy(model)

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(type(model), "_store", interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.fit(planted.X[:, :50])

    assert_array_equal(model.transform(planted.X), before.transform(planted.X))
    assert_array_equal(model.terms_, before.terms_)


def test_stops_by_convergence_or_says_that_it_did_not(make_em_model, planted):
    assert make_em_model(4).fit(planted.X).n_iter_ < 30
    with pytest.warns(ConvergenceWarning, match="max_iter=1 "):
        assert make_em_model(4, max_iter=1).fit(planted.X).n_iter_ == 1


def test_verbose_shows_progress(make_model, planted, capsys):
    make_model(4).fit(planted.X)
    assert capsys.readouterr() == ("", "")
    make_model(4, verbose=True).fit(planted.X)
    assert "perplexity" in capsys.readouterr().err


def test_top_terms_by_kind(make_em_model, planted):
    terms = [f"ENTITY/Name_{column}" if column % 2 else f"word{column}" for column in range(200)]
    model = make_em_model(4).fit(TermMatrix(planted.X, terms=terms, times=planted.X.times))

    ranked = [[terms[column] for column in np.argsort(-topic, kind="stable")] for topic in model.components_]
    assert model.top_terms(500) == ranked
    assert model.top_terms(3, kind="entities") == [[t for t in topic if "/" in t][:3] for topic in ranked]
    assert model.top_terms(3, kind="words") == [[t for t in topic if "/" not in t][:3] for topic in ranked]
    with pytest.raises(ValueError, match="kind must be"):
        model.top_terms(kind="names")


@pytest.mark.parametrize("method", ["transform", "score", "partial_fit"])
def test_other_columns_are_refused(make_em_model, planted, dated, method):
    call = getattr(make_em_model(4).fit(planted.X), method)

    with pytest.raises(ValueError, match="column 0 is 'term199', not 'term0'"):
        call(planted.X[:, ::-1])
    with pytest.raises(ValueError, match=r"199 features.*200"):
        call(dated(planted.X[:, 1:]))


@pytest.mark.parametrize(
    ("value", "message"), [(-1, "Negative values"), (np.nan, "NaN"), (np.inf, "infinity"), (1e30, "limit is")]
)
def test_bad_counts_are_named(make_model, dated, value, message):
    with pytest.raises(ValueError, match=message):
        make_model().fit(dated(np.array([[1, 2], [value, 3.0]])))


@pytest.mark.parametrize("text", ["one string", ["a text", "another"]])
def test_text_is_sent_to_a_vectorizer(make_model, text):
    with pytest.raises(ValueError, match="Put a vectorizer in front"):
        make_model().fit(text)


def test_a_failed_fit_leaves_the_model_unfitted(make_model, dated):
    model = make_model()
    with pytest.raises(ValueError, match="every row is empty"):
        model.fit(dated(np.zeros((3, 4))))
    with pytest.raises(NotFittedError):
        model.top_terms()


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"device": "gpu"}, "Unknown device 'gpu'"),
        ({"device": "mps"}, "only on CPU and CUDA"),
        ({"device": "cuda:99"}, "not available"),
        ({"n_components": 0}, "n_components"),
        ({"background": 1}, "background must be"),
        ({"max_iter": 0}, "max_iter"),
        ({"tol": float("nan")}, "tol"),
    ],
)
def test_bad_parameters_are_named(make_model, planted, parameters, message):
    with pytest.raises(ValueError, match=message):
        make_model(**parameters).fit(planted.X)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("seed", [*range(6), 46, 106])
def test_odd_corpora_give_proper_distributions(make_em_model, seed):
    rng = np.random.default_rng(seed)
    n_rows, n_columns = rng.choice([1, 3, 40, 250]), rng.choice([1, 4, 60, 400])
    counts = rng.poisson(rng.choice([0.01, 1]), (n_rows, n_columns)) * 10.0 ** rng.uniform(-4, 6, (n_rows, 1))
    counts[0, 0] += 1
    X = TermMatrix(
        sp.csr_matrix(counts[rng.integers(n_rows, size=n_rows) * (np.arange(n_rows) > 0)]),
        times=rng.integers(1990, 2020, n_rows),
    )
    model = make_em_model(rng.choice([1, 2, 30, 120])).fit(X).partial_fit(X[:2])

    for rows in model.components_, model.transform(X), model.topic_shares_[None]:
        assert_allclose(rows.sum(axis=1), 1)
    assert np.isfinite(model.score(X))

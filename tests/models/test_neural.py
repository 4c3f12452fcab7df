"""What is particular to the amortized solver."""

import pickle
from contextlib import nullcontext
from functools import partial

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning

import sktopic
from sktopic import ETM, DynamicETM
from sktopic._core.neural.training import Trainer
from sktopic.text import TermMatrix

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.ConvergenceWarning", "ignore:.*near copies"
)

MODELS = {
    "etm": partial(ETM, solver="amortized"),
    "detm": partial(DynamicETM, solver="amortized", period=1),
    "dsntm": partial(DynamicETM, dynamics="attention", period=1),
}
PRESETS = ["default", "published"]
rng = np.random.default_rng(0)
PLANTED = rng.dirichlet(np.full(120, 0.05), size=4)
MIXTURES = rng.dirichlet(np.full(4, 0.2), size=600)
VECTORS = rng.normal(size=(120, 7)).astype(np.float32)
# Frozen vectors must be able to express the topics.
TELLING_VECTORS = np.log(PLANTED.T + 1e-4) - np.log(PLANTED.T + 1e-4).mean()
PUBLISHED = {
    "preset": "published",
    "hidden_size": 32,
    "batch_size": 150,
    "learning_rate": 0.01,
    "max_iter": 25,
}
PUBLISHED["embeddings"] = TELLING_VECTORS @ np.random.default_rng(0).normal(size=(4, 40)) / 40**0.5


def dated(counts, n_periods=3):
    return TermMatrix(sp.csr_matrix(counts), times=np.arange(counts.shape[0]) % n_periods)


X = dated(rng.multinomial(80, MIXTURES @ PLANTED))


@pytest.fixture(params=MODELS)
def make(request):
    return partial(MODELS[request.param], n_components=4, hidden_size=16, max_iter=3, random_state=0)


def assert_sound(model, counts):
    proportions = model.transform(counts)
    assert np.isfinite(model.components_).all() and np.isfinite(model.perplexity(counts))
    np.testing.assert_allclose(proportions.sum(axis=1), 1)


def test_published_model_recovers_planted_topics_from_the_best_of_three_starts():
    # About half of all random starts leave a topic unused.
    fits = [ETM(4, random_state=seed, **PUBLISHED).fit(X) for seed in range(3)]
    model = max(fits, key=lambda fit: fit.score(X))
    distance = cdist(PLANTED, model.components_, "cityblock") / 2
    matched = linear_sum_assignment(distance)
    # Total variation: uniform topics would be about 0.85 away, and uniform proportions 0.55.
    assert distance[matched].max() < 0.2
    assert np.abs(model.transform(X)[:, matched[1]] - MIXTURES).sum(axis=1).mean() / 2 < 0.15


# At D-ETM's rate, the attention's path would depend on how the processor rounds.
@pytest.mark.parametrize(("name", "rate", "epochs"), [("detm", 0.003, 30), ("dsntm", 0.001, 40)])
def test_published_model_learns_drift_and_prevalence_from_the_best_of_three_starts(name, rate, epochs):
    source = np.random.default_rng(0)
    times = np.arange(600) % 2
    first = source.random(600) < np.where(times, 0.2, 0.8)
    topics = np.where(
        first[:, None], PLANTED[0], np.where(times[:, None], PLANTED[1] + PLANTED[2], 2 * PLANTED[1]) / 2
    )
    settings = {"hidden_size": 32, "batch_size": 100, "learning_rate": rate, "max_iter": epochs}
    counts = dated(source.multinomial(80, topics), n_periods=2)
    fits = [MODELS[name](2, preset="published", random_state=seed, **settings) for seed in range(3)]
    model = max(fits, key=lambda fit: fit.fit(counts).score(counts))
    steady = np.abs(model.components_ - PLANTED[0]).sum(axis=1).argmin()
    assert model.prevalence_[0, steady] > model.prevalence_[1, steady] + 0.4
    early, late = (model.components_at(time)[1 - steady, PLANTED[2].argmax()] for time in (0, 1))
    assert late > 3 * early


@pytest.mark.parametrize("seed", range(10))
def test_very_short_texts_stay_finite(seed):
    source = np.random.default_rng(seed)
    counts = source.multinomial(source.integers(1, 5, 500), softmax(source.normal(size=300)))
    assert_sound(ETM(10, solver="amortized", random_state=seed).fit(counts), counts)


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize(
    ("counts", "n_components"),
    [
        (X[:1], 2),
        (X[:30], 1),
        (dated(np.ones((5, 1))), 2),
        (dated(X[:30].toarray() * 1e12), 3),
        (dated(X[:30].toarray() * 1e-9), 3),
        (dated(X[:30].toarray() * (np.arange(30) % 3 > 0)[:, None]), 3),
    ],
    ids=["one document", "one topic", "one term", "huge counts", "tiny counts", "a period of empty rows"],
)
def test_odd_corpora(make, preset, counts, n_components):
    assert_sound(make(n_components=n_components, preset=preset, max_iter=2).fit(counts), counts)


@pytest.mark.parametrize("preset", PRESETS)
def test_rows_are_independent_and_nothing_is_sampled(make, preset, tmp_path):
    model = make(preset=preset, hidden_size=200, max_iter=1).fit(X)
    whole = model.transform(X)
    singly = np.vstack([model.transform(X[[row]]) for row in range(20)])
    np.testing.assert_allclose(singly, whole[:20], rtol=0, atol=1e-7)
    sktopic.save(model, tmp_path / "model")
    np.testing.assert_array_equal(sktopic.load(tmp_path / "model").transform(X), whole)
    assert b"torch" not in pickle.dumps(model)
    merged = model.merge_topics([[1, 3]]).transform(X)
    np.testing.assert_allclose(merged[:, 1], whole[:, 1] + whole[:, 3], atol=1e-6)


@pytest.mark.parametrize("preset", PRESETS)
def test_global_state_is_neither_used_nor_changed(make, preset):
    model = make(preset=preset, max_iter=1)
    expected = model.fit(X[:60]).transform(X)
    state = torch.get_rng_state()
    torch.set_default_dtype(torch.float64)
    try:
        for context in (torch.device("meta"), torch.no_grad(), torch.inference_mode()):
            with context:
                np.testing.assert_array_equal(model.fit(X[:60]).transform(X), expected)
    finally:
        torch.set_default_dtype(torch.float32)
    assert torch.equal(torch.get_rng_state(), state)


def test_published_model_has_no_bias_no_background_and_frozen_vectors():
    model = ETM(4, preset="published", embeddings=VECTORS, hidden_size=16, max_iter=3, random_state=0).fit(X)
    np.testing.assert_array_equal(model.term_embeddings_, VECTORS)
    np.testing.assert_allclose(
        model.components_, softmax(model.topic_embeddings_ @ VECTORS.T, axis=1), rtol=1e-4
    )
    assert model.background_share_ == 0
    dynamic = MODELS["detm"](2, preset="published", topic_variance=0.1, hidden_size=4, max_iter=1).fit(X)
    assert dynamic.variances_ == {"topic_variance": 0.1, "term_variance": 0, "prevalence_variance": 0.005}


def test_frozen_vectors_and_the_bias_are_the_whole_topic_after_em():
    model = MODELS["etm"](4, embeddings=VECTORS, train_embeddings=False, random_state=0).fit(X)
    seen = model.term_counts_ > 0
    logits = np.log(model.term_counts_[seen]) + model.topic_embeddings_ @ VECTORS[seen].T
    topics = model.components_[:, seen]
    np.testing.assert_allclose(topics / topics.sum(axis=1, keepdims=True), softmax(logits, axis=1), atol=1e-5)


@pytest.mark.parametrize("preset", PRESETS)
def test_trained_vectors_start_from_those_given(make, preset):
    model = make(preset=preset, embeddings=VECTORS, train_embeddings=True).fit(X)
    assert 0 < np.abs(model.term_embeddings_ - VECTORS).max() < 0.1


def scripted(monkeypatch, perplexities):
    script = iter([100, *perplexities])
    monkeypatch.setattr(Trainer, "_perplexity", lambda *_: next(script))


def test_stops_early_and_restores_the_best_epoch(make, monkeypatch):
    scripted(monkeypatch, [90, 80, 85, 81, 70])
    stopped = make(max_iter=5, n_iter_no_change=2).fit(X)
    assert [epoch["perplexity"] for epoch in stopped.history_] == [90, 80, 85, 81]
    scripted(monkeypatch, [90, 80])
    with pytest.warns(ConvergenceWarning, match="max_iter=2"):
        at_best = make(max_iter=2).fit(X)
    np.testing.assert_array_equal(stopped.transform(X), at_best.transform(X))
    np.testing.assert_array_equal(stopped.components_, at_best.components_)


def test_annealing_waits_again_after_each_cut(monkeypatch):
    scripted(monkeypatch, [50] + [60] * 24)
    model = MODELS["dsntm"](2, preset="published", embeddings=VECTORS, hidden_size=4, max_iter=25).fit(X[:20])
    assert [epoch["learning_rate"] for epoch in model.history_] == [6e-4] * 12 + [6e-4 / 4] * 11 + [
        6e-4 / 16
    ] * 2


def test_validation_perplexity_is_the_models_own():
    model = MODELS["detm"](4, validation_fraction=0, max_iter=2, random_state=0).fit(X)
    assert model.perplexity(X) == pytest.approx(min(epoch["perplexity"] for epoch in model.history_))


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("rate", [100.0, 1e30])
def test_a_diverged_fit_raises_and_keeps_the_old_model(make, preset, rate):
    model = make(preset=preset, max_iter=1).fit(X)
    before = model.transform(X)
    with pytest.raises(ValueError, match=r"diverged.*learning_rate"):
        model.set_params(learning_rate=rate, max_iter=2).fit(X)
    np.testing.assert_array_equal(model.transform(X), before)


def test_seed_terms_steer_the_start(make):
    seeds = [[int((topic - PLANTED.sum(axis=0) / 2).argmax())] for topic in PLANTED]
    assert cdist(PLANTED, make(seed_terms=seeds).fit(X).components_).argmin(axis=1).tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("settings", "network"),
    [({}, False), ({"batch_size": 300}, True), ({"batch_size": 300, "solver": "em"}, False)],
)
def test_auto_takes_the_network_only_when_called_for(settings, network):
    model = ETM(2, max_iter=2, **settings).fit(X)
    assert ("loss" in model.history_[0]) == network
    with pytest.raises(AttributeError) if network else nullcontext() as refusal:
        model.partial_fit(X)
    assert not network or "solver='em'" in str(refusal.value.__cause__)


def test_batches_on_disk_are_refused(make):
    with pytest.raises(ValueError, match="one matrix in memory"):
        sktopic.fit_batches(make(), [X[:50], X[50:]])


@pytest.mark.parametrize(
    "settings",
    [
        {"solver": "adam"},
        {"preset": "paper"},
        {"dynamics": "lstm"},
        {"train_embeddings": "yes"},
        {"hidden_size": 0},
        {"batch_size": 0.5},
        {"learning_rate": float("nan")},
        {"validation_fraction": 1},
        {"n_iter_no_change": 0},
        {"dynamics": "attention", "solver": "em"},
        {"preset": "published", "solver": "em"},
        {"seed_terms": [[0]], "preset": "published"},
        {"term_variance": 0.1, "preset": "published"},
    ],
    ids=str,
)
def test_bad_settings_are_named(settings):
    with pytest.raises((ValueError, TypeError), match=next(iter(settings))):
        DynamicETM(2, **settings).fit(X)

"""Seeding, merging, and topics that come out as copies."""

import warnings
from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import sktopic
from sktopic import ETM, EntityAwareVectorizer, EntityLinker
from sktopic.datasets import load_sotu


@pytest.fixture(scope="module")
def X(dated_frame):
    return EntityAwareVectorizer().fit_transform(EntityLinker().fit_transform(dated_frame))


@pytest.mark.parametrize("random_state", range(3))
def test_topic_k_grows_from_list_k(make_em_model, X, random_state):
    seeds = [["Barley", "tractor"], ["ENTITY/Soviet_Union"]]
    model = make_em_model(3, seed_terms=seeds, random_state=random_state).fit(X)

    assert model.top_terms(1) == [["wheat"], ["treaty"], ["software"]]
    assert model.partial_fit(X).top_terms(1) == [["wheat"], ["treaty"], ["software"]]


def test_a_seed_wins_a_topic_for_a_small_theme(make_em_model, plant):
    data = plant(n_topics=8, n_terms=400, n_documents=1500, mixing=0.05)
    rare = data.proportions[:, 0] > 0.3
    X = data.X[~rare | (np.cumsum(rare) <= 25)]
    seeds = np.argsort(-(data.topics[0] - data.topics[1:].sum(axis=0)))[:3]

    def distance(topic):
        return np.abs(topic - data.topics[0]).sum() / 2

    assert min(map(distance, make_em_model(5).fit(X).components_)) > 0.6
    assert distance(make_em_model(5, seed_terms=[seeds]).fit(X).components_[0]) < 0.45


@pytest.mark.parametrize("name", ["Soviet Union", "Soviet_Union", "soviet union"])
def test_a_name_seeds_its_entity(X, name):
    by_name, by_term = (
        ETM(3, seed_terms=[[], [seed]], random_state=0).fit(X) for seed in (name, "ENTITY/Soviet_Union")
    )
    assert_array_equal(by_name.components_, by_term.components_)
    assert by_name.top_terms(1)[1] == ["treaty"]


def test_unknown_seeds_are_reported(make_em_model, X):
    with pytest.warns(UserWarning, match=r"\['zeppelin', 'unicorn'\]"):
        model = make_em_model(3, seed_terms=[["zeppelin"], ["unicorn", "laptop"]]).fit(X)

    assert model.top_terms(1)[1] == ["software"]
    assert sorted(model.top_terms(1)) == [["software"], ["treaty"], ["wheat"]]


@pytest.mark.parametrize(
    ("seeds", "message"), [(["wheat"], "one list of terms"), ([["wheat"]] * 4, "has 4 lists")]
)
def test_malformed_seeds_are_refused(X, seeds, message):
    with pytest.raises(ValueError, match=message):
        ETM(3, seed_terms=seeds).fit(X)


def test_merging_adds_up_the_topics(make_model, planted, tmp_path):
    model = make_model(4).fit(planted.X)
    before = model.transform(planted.X)
    merged = model.merge_topics([[3, 1]])
    sktopic.save(merged, tmp_path / "merged.sktopic")
    loaded = sktopic.load(tmp_path / "merged.sktopic")

    assert merged.n_components == 3
    assert_allclose(merged.components_[[0, 2]], model.components_[[0, 2]], atol=1e-6)
    blend = np.average(model.components_[[1, 3]], axis=0, weights=model.topic_shares_[[1, 3]])
    assert_allclose(merged.components_[1], blend, atol=2e-3)
    assert np.abs(merged.transform(planted.X)[:, 1] - before[:, [1, 3]].sum(axis=1)).mean() < 0.03
    assert loaded.score(planted.X) == merged.score(planted.X) < model.score(planted.X)
    assert_array_equal(model.transform(planted.X), before)


@pytest.mark.filterwarnings("ignore:.*near copies")
def test_reducing_undoes_needless_splits(make_em_model, planted):
    reduced = make_em_model(9).fit(planted.X).reduce_topics(4)

    assert planted.match(reduced.components_)[1].max() < 0.12
    assert planted.match(reduced.partial_fit(planted.X).components_)[1].max() < 0.12


@pytest.mark.parametrize("groups", [[[0, 4]], [[0, 1], [1, 2]], [["0", "1"]], [[-1, 0]]])
def test_impossible_merges_are_refused(planted, groups):
    with pytest.raises(ValueError, match=r"topic numbers from 0 to 3|only once"):
        ETM(4, random_state=0).fit(planted.X).merge_topics(groups)


def test_real_text_gives_no_copies(make_em_model):
    X = EntityAwareVectorizer().fit_transform(load_sotu().sample(2000, random_state=0))
    with warnings.catch_warnings(action="error"):
        topics = make_em_model(30).fit(X).top_terms(10)

    assert max(len({*first} & {*second}) for first, second in combinations(topics, 2)) < 8


def test_too_many_topics_are_reported(make_em_model, plant):
    with pytest.warns(UserWarning, match="near copies.*lower n_components"):
        make_em_model(12).fit(plant(n_topics=2, mixing=0.02).X)

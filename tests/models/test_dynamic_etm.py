import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from sktopic import ETM, Document, DynamicETM, EntityAwareVectorizer, EntityLinker, TermMatrix

YEARS = np.arange(2010, 2020)
RISING = np.linspace(0.1, 0.6, 10)


def topics_in(year):
    """Three topics of 40 terms each. Topic 0 slides from its first terms to its last."""
    weights = np.kron(np.eye(3), np.linspace(2, 0.2, 40))
    weights[0, :40] = np.exp(-0.5 * ((np.arange(40) - 10 - 2 * (year - 2010)) / 6) ** 2)
    return weights / weights.sum(axis=1, keepdims=True)


@pytest.fixture(scope="module")
def drifting():
    """Topic 0 drifts, and topic 1's prevalence is ``RISING``."""
    rng = np.random.default_rng(0)
    years = rng.permutation(YEARS.repeat(150))
    rows = []
    for year in years:
        rising = RISING[year - 2010]
        proportions = rng.dirichlet([(1 - rising) / 2, rising, (1 - rising) / 2])
        rows.append(rng.multinomial(60, proportions @ topics_in(year)))
    return TermMatrix(sp.csr_matrix(np.array(rows)), terms=[f"term{i}" for i in range(120)], times=years)


def planted_order(model):
    return model.components_.reshape(3, 3, 40).sum(axis=2).argmax(axis=0)


def test_recovers_drift_and_rising_prevalence(drifting):
    model = DynamicETM(3, period="year", random_state=0).fit(drifting)
    order = planted_order(model)

    for year in YEARS:
        # The static topic is 0.45 away at either end.
        assert np.abs(model.components_at(year)[order] - topics_in(year)).sum(axis=1).max() / 2 < 0.1
    assert_allclose(model.prevalence_[:, order[1]], RISING, atol=0.07)
    assert_allclose(model.prevalence_.sum(axis=1), 1)
    average = np.average([model.components_at(year)[order[0]] for year in YEARS], axis=0, weights=1 - RISING)
    assert np.abs(model.components_[order[0]] - average).sum() / 2 < 0.03


@pytest.mark.parametrize(
    "held_still", [{"term_variance": 0}, {"topic_variance": 0}, {"train_embeddings": False}]
)
def test_each_kind_of_drift_beats_the_static_model(drifting, held_still):
    train, test = drifting[:1000], drifting[1000:]
    model = DynamicETM(3, period="year", random_state=0, **held_still).fit(train)

    assert model.perplexity(test) < 0.96 * ETM(3, random_state=0).fit(train).perplexity(test)


def test_zero_variances_hold_everything_still(drifting):
    still = {"topic_variance": 0, "term_variance": 0, "prevalence_variance": 0}
    model = DynamicETM(3, period="year", random_state=0, **still).fit(drifting)

    assert model.variances_ == still
    assert_allclose(model.components_at(2010), model.components_at(2019), atol=1e-6)
    assert_allclose(model.prevalence_[0], model.prevalence_[-1], atol=1e-6)


@pytest.mark.parametrize("n_periods", [1, 5, 100])
def test_is_no_worse_than_etm_where_nothing_drifts(plant, n_periods):
    X, times = plant(n_documents=900).X, np.arange(900) % n_periods
    static = ETM(4, random_state=0).fit(X[:600]).perplexity(X[600:])
    model = DynamicETM(4, period=1, random_state=0).fit(X[:600], timestamps=times[:600])

    assert model.perplexity(X[600:], timestamps=times[600:]) < 1.003 * static


def test_a_new_term_appears_when_it_arrives(texts):
    years = 2010 + np.arange(300) // 30
    documents = [
        Document(text + " drone" * (5 if year >= 2017 and row % 3 == 1 else 0), time=int(year))
        for row, (text, year) in enumerate(zip(texts, years, strict=True))
    ]
    model = make_pipeline(EntityAwareVectorizer(), DynamicETM(3, period="year", random_state=0)).fit(
        documents
    )[-1]

    for year in YEARS:
        assert any("drone" in topic for topic in model.top_terms(10, time=year)) == (year >= 2017)
    drone = list(model.terms_).index("drone")
    assert model.components_at(2016)[:, drone].max() < model.components_at(2017)[:, drone].max() / 10


def test_empty_periods_and_times_outside_take_the_nearest(planted):
    dates = pd.to_datetime(np.resize(["2001-05-01", "2002-05-01", "2006-05-01"], 600))
    model = DynamicETM(4, period="year", term_variance=0.1, random_state=0).fit(planted.X, timestamps=dates)

    assert model.periods_.year.tolist() == [2001, 2002, 2006]
    assert model.prevalence_.shape == (3, 4)
    assert not np.allclose(model.components_at(2002), model.components_at(2006))
    for time, nearest in (1900, 2001), (2004, 2002), ("2005-01-01", 2006), (2050, model.periods_[-1]):
        assert_array_equal(model.components_at(time), model.components_at(nearest))
        assert_array_equal(model.background_at(time), model.background_at(nearest))


def test_months_follow_the_calendar(planted):
    dates = pd.Series(pd.date_range("2021-11-17", "2022-04-30 23:59:59", periods=600)).sample(
        frac=1, random_state=0
    )
    model = DynamicETM(4, period="month", random_state=0).fit(planted.X, timestamps=dates)

    assert model.periods_.equals(pd.period_range("2021-11", "2022-04", freq="M"))


def test_a_stray_date_adds_one_period_and_spoils_nothing(drifting):
    years = drifting.times.copy()
    years[0] = 1900
    clean, stray = (
        DynamicETM(3, random_state=0).fit(drifting, timestamps=t) for t in (drifting.times, years)
    )

    assert stray.periods_.tolist() == [1900, *YEARS]
    assert stray.perplexity(drifting) == pytest.approx(clean.perplexity(drifting), rel=0.005)


def test_dates_travel_through_unshuffled_folds_from_any_frame(dated_frame):
    pipe = make_pipeline(
        EntityLinker(), EntityAwareVectorizer(), DynamicETM(3, period="year", random_state=0)
    )
    documents = [Document(text, time=date) for text, date in dated_frame.itertuples(index=False)]
    expected = cross_val_score(pipe, dated_frame, cv=2, error_score="raise")

    for data in pl.from_pandas(dated_frame), documents, dated_frame.astype(str):
        assert_allclose(cross_val_score(pipe, data, cv=2, error_score="raise"), expected)


def test_plain_matrices_take_timestamps(drifting):
    plain, times = drifting.toarray(), list(drifting.times)
    model = DynamicETM(3, random_state=0)
    proportions = model.fit_transform(plain, timestamps=times)

    assert_array_equal(proportions, DynamicETM(3, random_state=0).fit_transform(drifting))
    assert model.score(plain, timestamps=times) == model.score(drifting)
    with pytest.raises(ValueError, match="needs each document's time"):
        model.transform(plain)
    with pytest.raises(ValueError, match="timestamps has 2 entries, but X has 1,500 rows"):
        model.fit(plain, timestamps=times[:2])
    with pytest.raises(ValueError, match="row 1"):
        model.fit(plain[:3], timestamps=["2020-01-01", None, "2021-01-01"])


def test_the_fitted_model_does_not_hold_periods_times_terms_times_topics(plant):
    X = plant(n_topics=30, n_terms=1000).X
    model = DynamicETM(30, period=1, random_state=0).fit(X, timestamps=np.arange(600) % 100)

    assert len(pickle.dumps(model)) < 4 * 100 * 1000 * 30 / 3


def test_partial_fit_takes_on_new_periods_and_keeps_the_old(drifting):
    model = DynamicETM(3, period="year", random_state=0).partial_fit(drifting[drifting.times == 2013])
    order = planted_order(model)
    for year in [*range(2014, 2020), 2012, 2011, 2010]:
        model.partial_fit(drifting[drifting.times == year])

    assert model.periods_.tolist() == list(YEARS)
    for year in YEARS:
        assert np.abs(model.components_at(year)[order] - topics_in(year)).sum(axis=1).max() / 2 < 0.15
    assert_allclose(model.prevalence_[:, order[1]], RISING, atol=0.08)


def test_empty_documents_from_a_new_period_keep_prevalence_in_step(drifting):
    model = DynamicETM(3, period="year", random_state=0).fit(drifting)
    model.partial_fit(np.zeros((2, 120)), timestamps=[2000, 2000])

    assert len(model.periods_) == len(model.prevalence_) == 11

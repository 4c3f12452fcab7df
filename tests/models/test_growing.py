"""Fitting in parts: batch by batch, from disk, and on a cluster."""

import os
import pickle

import dask
import dask.array
import joblib
import numpy as np
import pytest
import scipy.sparse as sp
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline

from sktopic import ETM, EntityAwareVectorizer, EntityLinker, fit_batches
from sktopic.models import batches, cluster


def parts_of(data, size):
    return [data[start : start + size] for start in range(0, data.shape[0], size)]


def test_partial_fit_nears_fit_in_fixed_memory_and_keeps_topic_numbers(make_em_model, plant):
    data = plant(n_topics=6, n_terms=600, n_documents=1800, length=40)
    first, *rest, new = parts_of(data.X, 200)
    model = make_em_model(6).partial_fit(first)
    numbers, start = data.match(model.components_)[0], model.perplexity(new)
    size = len(pickle.dumps(model))
    for part in rest:
        model.partial_fit(part)

    assert model.perplexity(new) < min(
        0.97 * start, 1.02 * make_em_model(6).fit(data.X[:1600]).perplexity(new)
    )
    assert_array_equal(data.match(model.components_)[0], numbers)
    assert len(pickle.dumps(model)) < 1.01 * size
    assert model.term_counts_.sum() == 1600 * 40


def test_partial_fit_takes_single_and_empty_documents(make_em_model, planted, dated):
    model = make_em_model(4).fit(planted.X[:590])
    before = model.components_.copy()
    for part in [*parts_of(planted.X[590:], 1), dated(sp.csr_matrix((2, 200)))]:
        model.partial_fit(part)

    assert 0 < np.abs(model.components_ - before).sum(axis=1).max() / 2 < 0.02
    with pytest.raises(ValueError, match="n_components is now 5"):
        model.set_params(n_components=5).partial_fit(planted.X)


def test_batches_from_disk_give_the_model_of_fit(make_em_model, dated_frame, monkeypatch):
    monkeypatch.setattr(batches, "BLOCK_CELLS", 3000)
    pipe = make_pipeline(EntityLinker(), EntityAwareVectorizer(), make_em_model(3))
    expected = clone(pipe).fit(dated_frame)

    assert fit_batches(pipe, [*parts_of(dated_frame, 35), dated_frame[:0]]) is pipe
    assert_array_equal(pipe[-1].terms_, expected[-1].terms_)
    assert_allclose(pipe.transform(dated_frame), expected.transform(dated_frame), atol=2e-3)


def test_sources_that_cannot_work_are_refused_and_nothing_is_lost(texts):
    pipe = make_pipeline(EntityAwareVectorizer(), ETM(3, random_state=0)).fit(texts)
    before = pipe.transform(texts)

    with pytest.raises(TypeError, match="read only once"):
        fit_batches(pipe, iter([texts]))
    with pytest.raises(TypeError, match="CountVectorizer cannot learn from batches"):
        fit_batches(make_pipeline(CountVectorizer(), ETM()), [texts])
    with pytest.raises(ValueError, match="n_components"):
        fit_batches(pipe.set_params(etm__n_components=0), [texts[::3]])
    assert_array_equal(pipe.transform(texts), before)


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as workers, Client(workers) as client:
        yield client


def test_a_cluster_gives_the_local_model(make_em_model, planted, client):
    local = make_em_model(4).fit(planted.X)
    spread = make_em_model(4).fit(client.scatter([*parts_of(planted.X, 150), planted.X[:0]]))

    assert_allclose(spread.components_, local.components_, atol=1e-4)
    assert_array_equal(spread.terms_, local.terms_)


def test_dask_arrays_fit_and_mismatched_parts_do_not(planted, client):
    array = dask.array.from_array(planted.X.toarray(), chunks=(200, 100))

    assert planted.match(ETM(4, random_state=0).fit(array).components_)[1].max() < 0.12
    with pytest.raises(ValueError, match="other terms"):
        ETM(4).fit(client.scatter([planted.X, planted.X[:, ::-1]]))


def test_searching_and_linking_run_on_the_dask_backend(texts, client):
    pipe = make_pipeline(EntityLinker(), EntityAwareVectorizer(), ETM(random_state=0))
    search = GridSearchCV(
        pipe, {"etm__n_components": [2, 3]}, cv=KFold(2, shuffle=True, random_state=0), n_jobs=2
    )
    with joblib.parallel_config(backend="dask"):
        scores = clone(search).fit(texts).cv_results_["mean_test_score"]
        linked = EntityLinker(n_jobs=2).fit_transform([f"{text} Again." for text in texts * 20])

    assert_allclose(scores, search.set_params(n_jobs=1).fit(texts).cv_results_["mean_test_score"], rtol=1e-3)
    assert linked[:300] == EntityLinker().fit_transform([f"{text} Again." for text in texts])


def test_a_worker_may_die_during_a_fit(planted, client, monkeypatch, tmp_path):
    marker, answer = tmp_path / "died", cluster._answer

    def dying(request, parts):
        if request.function.__name__ == "expect" and parts[0][0].memo.get("state") is not None:
            try:
                marker.touch(exist_ok=False)
            except FileExistsError:
                pass
            else:
                os._exit(1)
        return answer(request, parts)

    monkeypatch.setattr(cluster, "_answer", dying)
    model = ETM(4, random_state=0).fit([dask.delayed(part) for part in parts_of(planted.X, 150)])

    assert marker.exists()
    local = ETM(4, random_state=0).fit(planted.X)
    assert model.perplexity(planted.X) == pytest.approx(local.perplexity(planted.X), rel=0.01)

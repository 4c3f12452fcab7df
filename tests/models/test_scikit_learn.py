"""The models inside scikit-learn's own machinery, on raw text."""

import os
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import sktopic
from sktopic import ELDA, ETM, DynamicETM, EntityAwareVectorizer, EntityLinker
from sktopic.datasets import load_sotu
from sktopic.models import unwrap

pytestmark = pytest.mark.filterwarnings("ignore:.*near copies")
SHUFFLED = KFold(3, shuffle=True, random_state=0)


class SelfDated(DynamicETM):
    """Dates each row by its content, since scikit-learn's checks reorder rows and bring no times."""

    def _read(self, X):
        rows = super()._read(X)
        rows.description.times = np.asarray(rows.matrix.sum(axis=1)).ravel().astype(int) % 3
        return rows


NETWORK = {"solver": "amortized", "hidden_size": 8, "n_iter_no_change": 1, "tol": 0.05}


@parametrize_with_checks(
    [ETM(3), ELDA(3), SelfDated(3), ETM(3, **NETWORK), SelfDated(3, dynamics="attention", **NETWORK)]
)
def test_estimator_checks(estimator, check):
    check(estimator)


def pipeline(model):
    return make_pipeline(EntityLinker(), EntityAwareVectorizer(), model)


def test_the_pipeline_finds_the_themes_and_their_entities(make_model, dated_frame, themes):
    pipe = pipeline(make_model(3))
    topics = pipe.fit_transform(dated_frame).argmax(axis=1)

    assert_array_equal(topics, topics[:3][themes])
    assert "ENTITY/Soviet_Union" in pipe[-1].top_terms(2, kind="entities")[topics[1]]
    assert_allclose(pipe.transform(dated_frame[7:8]), pipe.transform(dated_frame)[7:8], atol=1e-6)
    assert_array_equal(pickle.loads(pickle.dumps(pipe)).transform(dated_frame), pipe.transform(dated_frame))


def test_missing_and_empty_texts_keep_their_rows(make_model, dated_frame):
    odd = pd.DataFrame({"text": [None, np.nan, "", "   ", "of the and"], "date": dated_frame["date"][0]})
    pipe = pipeline(make_model(3))
    with pytest.warns(UserWarning, match="missing"):
        proportions = pipe.fit_transform(pd.concat([odd, dated_frame]))

    assert len(proportions) == 305
    assert_allclose(proportions[:5], np.full((5, 3), 1 / 3), atol=0.05)
    assert "nan" not in pipe[-1].terms_


def test_thirty_documents_are_enough(make_model, dated_frame):
    topics = pipeline(make_model(3)).fit_transform(dated_frame[::10]).argmax(axis=1)

    assert_array_equal(topics, np.tile(topics[:3], 10))
    assert len(set(topics)) == 3


def test_generators_and_shuffled_series_read_like_lists(texts):
    series = pd.Series(texts).sample(frac=0.8, random_state=0)
    pipe = pipeline(ETM(3, random_state=0))
    expected = pipe.fit_transform(list(series))

    assert_array_equal(pipe.fit_transform(series), expected)
    assert_array_equal(pipe.fit_transform(text for text in series), expected)


def test_pandas_output_keeps_the_index(make_em_model, dated_frame):
    frame = dated_frame.sample(frac=0.8, random_state=0)
    pipe = pipeline(make_em_model(3))
    expected = pipe.fit_transform(frame)
    with config_context(transform_output="pandas"):
        by_setting = pipe.transform(frame)
    table = pipe.set_output(transform="pandas").fit_transform(frame)

    pd.testing.assert_frame_equal(table, by_setting)
    assert table.index.equals(frame.index)
    assert list(table.columns) == list(pipe.get_feature_names_out())
    assert_array_equal(table, expected)
    assert pipe.set_output(transform="polars").transform(frame).shape == (240, 3)


@pytest.mark.parametrize(
    "index",
    [
        pd.MultiIndex.from_product([range(100), ["a", "b", "c"]], names=["speech", "part"]),
        pd.DatetimeIndex(pd.date_range("2020", periods=300, tz="Asia/Tokyo"), freq=None),
        pd.period_range("2000", periods=300, freq="M", name="month"),
    ],
)
def test_pandas_output_keeps_the_kind_of_index(dated_frame, index):
    pipe = pipeline(ETM(3, random_state=0)).set_output(transform="pandas")
    pd.testing.assert_index_equal(pipe.fit_transform(dated_frame.set_axis(index)).index, index)


@pytest.mark.parametrize("late", [{"text": "title"}, {"time": "revised"}])
def test_a_column_that_is_named_behind_the_linker_is_not_ignored(dated_frame, late):
    frame = dated_frame.assign(title="Wheat", revised=2010)
    with pytest.raises(ValueError, match="first step"):
        make_pipeline(EntityLinker(), EntityAwareVectorizer(**late)).fit(frame)
    agreed = make_pipeline(EntityLinker(**late), EntityAwareVectorizer(max_df=1.0, **late))
    X = agreed.fit_transform(frame)
    assert X.terms.tolist() == ["wheat"] if "text" in late else set(X.times) == {2010}


@pytest.mark.parametrize("first_step", [0, 1])
def test_every_frame_is_read_by_the_column_of_the_fit(texts, first_step, tmp_path):
    pipe = pipeline(ETM(3, random_state=0))[first_step:].fit(pd.DataFrame({"title": "Note", "review": texts}))
    row = pd.DataFrame({"title": [texts[1]], "review": ["wheat barley"]})
    expected = pipe.transform(["wheat barley"])
    sktopic.save(pipe, tmp_path / "model.sktopic")

    assert_array_equal(sktopic.load(tmp_path / "model.sktopic").transform(row), expected)
    assert_array_equal(sktopic.tables.analyze(pipe, row).proportions, expected)
    assert_array_equal(pipe.transform(pd.DataFrame({"other": ["wheat barley"]})), expected)


def test_text_in_any_container_is_sent_to_a_vectorizer(dated_frame):
    for data in (dated_frame, dated_frame["text"], dated_frame["text"].to_numpy(), np.array(["wheat"])):
        with pytest.raises(ValueError, match="Put a vectorizer in front"):
            ETM(3).fit(data)


def test_a_search_on_a_plain_matrix_is_told_how_to_pass_times(dated_frame):
    X, dates = CountVectorizer().fit_transform(dated_frame["text"]), dated_frame["date"]
    search = GridSearchCV(
        DynamicETM(3, random_state=0), {"period": ["year"]}, cv=SHUFFLED, error_score="raise"
    )
    with pytest.raises(ValueError, match=r"TermMatrix\(X, times="):
        search.fit(X, timestamps=dates)
    assert len(search.fit(sktopic.TermMatrix(X, times=dates)).best_estimator_.periods_) == 5


def test_a_parallel_search_gives_the_serial_scores(make_em_model, dated_frame, tmp_path):
    pipe = pipeline(make_em_model())
    name = f"{pipe.steps[-1][0]}__n_components"
    search = GridSearchCV(pipe, {name: [1, 3]}, cv=SHUFFLED, n_jobs=2, error_score="raise").fit(dated_frame)
    cached = clone(search.best_estimator_).set_params(memory=str(tmp_path))

    assert search.best_params_ == {name: 3}
    for _ in range(2):
        assert cross_val_score(cached, dated_frame, cv=SHUFFLED).mean() == pytest.approx(
            search.best_score_, 1e-3
        )
    assert unwrap(search).model is search.best_estimator_[-1]


def test_in_front_of_a_classifier(make_em_model, dated_frame, themes):
    pipe = make_pipeline(EntityLinker(), EntityAwareVectorizer(), make_em_model(3), LogisticRegression())

    assert cross_val_score(pipe, dated_frame, themes, cv=SHUFFLED).min() == 1


def test_behind_scikit_learns_vectorizer(texts):
    pipe = make_pipeline(CountVectorizer(stop_words="english"), ETM(3, random_state=0)).fit(texts)
    chain = unwrap(pipe)

    assert set(chain.terms[chain.model.components_.argmax(axis=1)]) == {"wheat", "treaty", "software"}
    assert pipe[-1].top_terms(1)[0][0].startswith("x")


def test_the_score_finds_the_planted_number_of_topics(make_em_model, plant):
    data = plant(n_topics=8, n_terms=500, n_documents=1000, mixing=0.1)
    search = GridSearchCV(make_em_model(), {"n_components": [2, 4, 8, 16, 32]}, cv=SHUFFLED).fit(data.X)
    perplexities = -search.cv_results_["mean_test_score"]

    assert perplexities[0] > perplexities[1] > perplexities[2]
    assert search.best_params_["n_components"] in (8, 16)
    assert data.match(make_em_model(8).fit(data.X).components_)[1].max() < 0.1


def test_a_search_over_periods_on_the_addresses():
    frame = load_sotu().sample(600, random_state=0)
    grid = {"dynamicetm__n_components": [2, 4], "dynamicetm__period": ["50Y", "500Y"]}
    search = GridSearchCV(pipeline(DynamicETM(random_state=0)), grid, cv=SHUFFLED, error_score="raise")

    assert search.fit(frame).best_params_["dynamicetm__period"] == "50Y"


SCRIPT = """
import hashlib, multiprocessing, sys
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sktopic import ELDA, ETM, EntityAwareVectorizer, EntityLinker, metrics

multiprocessing.set_start_method("spawn")
texts = open(sys.argv[1]).read().splitlines()
for model in ELDA(3, embeddings="cbow", random_state=0), ETM(3, random_state=0):
    pipe = make_pipeline(EntityLinker(), EntityAwareVectorizer(), model).fit(texts)
    parts = " ".join(model.terms_).encode(), model.term_embeddings_.tobytes(), model.components_.tobytes()
    print(hashlib.sha256(b"".join(parts)).hexdigest(), metrics.coherence(pipe, texts))
search = GridSearchCV(pipe, {"etm__n_components": [3]}, cv=2, n_jobs=int(sys.argv[2])).fit(texts)
print(round(search.best_score_, 2))
"""


def test_an_unguarded_script_repeats_across_processes(texts, tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    (tmp_path / "texts.txt").write_text("\n".join(texts))

    def run(number):
        command = [sys.executable, "script.py", "texts.txt", number]
        environment = os.environ | {"PYTHONHASHSEED": number}
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, check=True).stdout

    serial = run("1")
    assert len(serial.splitlines()) == 3
    assert run("2") == serial

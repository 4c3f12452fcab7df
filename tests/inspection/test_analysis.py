import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from sktopic import ETM, DynamicETM, EntityAwareVectorizer, EntityLinker, tables, write_report


def test_search_pipeline_and_bare_model_agree(frame):
    pipeline = make_pipeline(EntityAwareVectorizer(), ETM(random_state=0))
    search = GridSearchCV(pipeline, {"etm__n_components": [3]}, cv=2).fit(frame)
    vectorizer, model = search.best_estimator_
    for table in (tables.topics, tables.documents, tables.prevalence):
        expected = table(search, frame)
        pd.testing.assert_frame_equal(table(search.best_estimator_, frame), expected)
        pd.testing.assert_frame_equal(table(model, vectorizer.transform(frame)), expected)


@pytest.mark.parametrize("vectorizer", [CountVectorizer(), TfidfVectorizer(), EntityAwareVectorizer()])
def test_reads_every_form_of_documents(vectorizer, frame):
    texts = list(frame["text"])
    pipeline = make_pipeline(vectorizer, ETM(3, random_state=0)).fit(texts)
    for data in (frame, frame["text"], iter(texts), np.array(texts), pl.DataFrame({"text": texts})):
        np.testing.assert_allclose(tables.analyze(pipeline, data).proportions, pipeline.transform(texts))


def test_other_steps_around_the_model(frame):
    columns = make_column_transformer((CountVectorizer(), "text"), verbose_feature_names_out=False)
    pipeline = make_pipeline(columns, ETM(3, random_state=0), LogisticRegression()).fit(frame, frame["theme"])
    assert tables.topics(pipeline, frame)["top_words"].str.contains("wheat").sum() == 1


def test_lists_of_tokens(texts):
    tokens = [text.split() for text in texts]
    pipeline = make_pipeline(CountVectorizer(analyzer=list), ETM(3, random_state=0)).fit(tokens)
    assert tables.topics(pipeline, tokens)["documents"].tolist() == [100, 100, 100]


def test_dates_reach_a_dynamic_model_behind_count_vectorizer(frame):
    pipeline = make_pipeline(CountVectorizer(), DynamicETM(3, period="year", random_state=0))
    pipeline.fit(frame["text"], dynamicetm__timestamps=frame["date"])
    X = pipeline[0].transform(frame["text"])
    expected = pipeline[1].transform(X, timestamps=frame["date"])
    np.testing.assert_allclose(tables.analyze(pipeline, frame).proportions, expected)
    np.testing.assert_allclose(tables.analyze(pipeline[1], X, time=frame["date"]).proportions, expected)


def test_an_analysis_links_only_once(fit, frame, monkeypatch, tmp_path):
    analysis = tables.analyze(fit("ETM"), frame)
    monkeypatch.delattr(EntityLinker, "transform")
    assert tables.topics(analysis)["documents"].sum() == len(tables.documents(analysis)) == len(frame)
    assert write_report(analysis, None, tmp_path / "report.html").exists()


def test_own_labels(fit, frame, tmp_path):
    analysis = tables.analyze(fit("ETM"), frame, labels={2: "Computing"})
    write_report(analysis, None, tmp_path / "report.html", labels=["First", "Second", "Third"])
    assert "Second" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert tables.topics(analysis)["label"].tolist() == [*tables.topics(fit("ETM"))["label"][:2], "Computing"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda pipe, frame: tables.documents(pipe), "needs documents"),
        (lambda pipe, frame: tables.documents(pipe[-1], frame), "make_pipeline"),
        (lambda pipe, frame: tables.documents(pipe, "one text"), "in a list"),
        (lambda pipe, frame: tables.documents(tables.analyze(pipe, frame), frame), "already holds"),
        (lambda pipe, frame: tables.analyze(pipe, frame, labels={3: "x"}), "from 0 to 2"),
        (lambda pipe, frame: tables.analyze(pipe, frame, labels=["x"]), "each of the 3"),
        (lambda pipe, frame: tables.prevalence(pipe), "dated documents"),
        (lambda pipe, frame: tables.prevalence(pipe, frame["text"]), "date column"),
        (lambda pipe, frame: tables.prevalence(pipe, frame.assign(text="")), "a term that the model knows"),
        (lambda pipe, frame: tables.prevalence(pipe, frame, by="them"), "'theme'"),
        (lambda pipe, frame: tables.prevalence(pipe, frame, by=[1, 2]), "2 values"),
        (lambda pipe, frame: tables.prevalence(pipe, frame, by="theme", period="year"), "not both"),
        (lambda pipe, frame: tables.prevalence(pipe, frame, confidence=95), "0.95"),
        (lambda pipe, frame: tables.terms(pipe, relevance=2), "from 0"),
        (lambda pipe, frame: tables.terms(pipe, n=0), "at least 1"),
        (lambda pipe, frame: tables.terms(pipe, kind="names"), "'entities'"),
        (lambda pipe, frame: tables.terms(pipe, time=2001), "DynamicETM"),
        (lambda pipe, frame: tables.term_topics(pipe, "wheet"), "'wheat'"),
    ],
)
def test_mistakes_name_the_remedy(fit, frame, call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call(fit("ETM"), frame)

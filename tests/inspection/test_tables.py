import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.pipeline import make_pipeline

from sktopic import ETM, EntityAwareVectorizer, metrics, tables
from sktopic.inspection.trends import over_time, period_components


def test_topic_k_is_row_k_and_column_k(pipeline, analysis, frame, top_terms):
    proportions = pipeline.transform(frame if len(pipeline) == 3 else frame["text"])
    topics = tables.topics(analysis)
    assert topics.index.tolist() == [0, 1, 2]
    assert topics["share"].idxmax() == tables.topics(pipeline)["share"].idxmax() == 2
    np.testing.assert_allclose(topics["share"], proportions.mean(axis=0))
    assert topics["documents"].tolist() == np.bincount(proportions.argmax(axis=1)).tolist()
    assert [words.split(", ")[0] for words in topics["top_words"]] == [terms[0] for terms in top_terms]
    assert tables.terms(pipeline, n=5).groupby("topic")["term"].agg(list).tolist() == top_terms

    documents = tables.documents(analysis)
    assert documents.index.equals(frame.index)
    np.testing.assert_allclose(documents[["topic_0", "topic_1", "topic_2"]], proportions)
    assert documents["label"].tolist() == topics["label"][proportions.argmax(axis=1)].tolist()


def test_topics_list_only_their_own_entities(fit):
    entities = {frozenset(names.split("; ")) for names in tables.topics(fit("ETM"))["top_entities"]}
    planted = [{"Canada", "Australia"}, {"Soviet Union", "United Nations"}, {"Microsoft", "IBM"}]
    assert entities == set(map(frozenset, planted))


def test_coherence_is_the_metric(fit, frame):
    expected = metrics.coherence(fit("ETM"), frame, window="document", per_topic=True)
    np.testing.assert_allclose(tables.topics(fit("ETM"), frame)["coherence"], expected)


def test_labels_skip_inflections():
    texts = [
        "tax taxes tax taxes tax budget budget deficit",
        "farm farms farm farms farm wheat wheat corn",
    ] * 20
    pipeline = make_pipeline(EntityAwareVectorizer(), ETM(2, background=0, random_state=0)).fit(texts)
    assert set(tables.topics(pipeline)["label"]) == {"tax, budget, deficit", "farm, wheat, corn"}


def test_relevance_puts_own_terms_before_shared_ones(texts):
    padded = [text + " report" * 12 for text in texts]
    pipeline = make_pipeline(EntityAwareVectorizer(max_df=1.0), ETM(3, background=0, random_state=0)).fit(
        padded
    )
    assert set(tables.terms(pipeline, n=1)["term"]) == {"report"}
    terms = tables.terms(pipeline, relevance=0.2)
    assert "report" not in set(terms["term"])
    np.testing.assert_allclose(
        terms["relevance"], 0.2 * np.log(terms["probability"]) + 0.8 * np.log(terms["lift"])
    )


def test_terms_by_kind_and_time(fit):
    model = fit("DynamicETM")[-1]
    terms = tables.terms(model, n=2, kind="entities", time=2002)
    assert terms["entity"].all()
    assert terms.groupby("topic")["term"].agg(list).tolist() == model.top_terms(2, kind="entities", time=2002)


def test_representative_documents(analysis, frame):
    table = tables.representative_documents(analysis, n=4)
    assert (
        table["text"].tolist()
        == frame["text"][table["id"]].tolist()
        == frame["text"].iloc[table["row"]].tolist()
    )
    highest = -np.sort(-analysis.proportions, axis=0)[:4]
    np.testing.assert_allclose(table["proportion"], highest.T.ravel())


def test_empty_and_repeated_documents(fit, texts):
    analysis = tables.analyze(fit("ETM"), ["", "of the", *[texts[2]] * 200, texts[0]])
    assert tables.documents(analysis)["topic"][:3].tolist() == [-1, -1, 2]
    assert tables.topics(analysis)["documents"].sum() == 201
    assert tables.representative_documents(analysis).query("topic == 2")["row"].tolist() == [2, 202]
    assert tables.representative_documents(fit("ETM"), ["", ""]).empty


def test_prevalence_over_time_has_students_interval(analysis, frame):
    table = tables.prevalence(analysis, period="year", confidence=0.9)
    assert [str(period) for period in table["period"].unique()] == ["2001", "2002", "2003", "2004", "2005"]
    for row in table.itertuples():
        values = analysis.proportions[frame["date"].dt.year == row.period.year, row.topic]
        low, high = stats.ttest_1samp(values, 0).confidence_interval(0.9)
        expected = values.mean(), max(low, 0), high, len(values)
        assert (row.share, row.low, row.high, row.documents) == pytest.approx(expected)


def test_prevalence_by_group(analysis, frame):
    table = tables.prevalence(analysis, by="theme")
    assert table.set_index(["theme", "topic"])["share"]["computing", 2] > 0.8
    # A Series is matched by its index, as pandas does, and anything else by position.
    pd.testing.assert_frame_equal(tables.prevalence(analysis, by=frame["theme"].sort_index()), table)
    assert tables.prevalence(analysis, by=list(frame["theme"]))["share"].equals(table["share"])


def test_groups_that_are_missing_single_or_called_label(fit, texts):
    data = pd.DataFrame({"text": [*texts[:4], ""], "label": ["a", "a", "b", None, "c"]})
    table = tables.prevalence(fit("ETM"), data, by="label").query("topic == 0")
    assert table[["group", "documents"]].to_numpy().tolist() == [["a", 2], ["b", 1]]
    assert table[["low", "high"]].iloc[1].tolist() == [0, 1]


def test_undated_rows_are_left_out_and_unreadable_ones_named(fit, texts):
    data = pd.DataFrame({"text": texts[:4], "date": [None, "2001-05-01", "2001-06-01", "2003-01-01"]})
    assert tables.prevalence(fit("ETM"), data, period="year").query("topic == 0")["documents"].tolist() == [
        2,
        1,
    ]
    with pytest.raises(ValueError, match="row 3"):
        tables.prevalence(fit("ETM"), data.replace("2003-01-01", "soon"))


def test_a_dynamic_model_keeps_later_documents_in_their_own_period(fit, frame):
    pipeline = fit("DynamicETM")
    np.testing.assert_allclose(tables.prevalence(pipeline)["share"], pipeline[-1].prevalence_.ravel())
    later = frame.head(5).assign(date=pd.Timestamp(2020, 2, 1))
    assert {period.year for period in tables.prevalence(pipeline, later)["period"]} == {2020}


def test_a_static_models_terms_by_period_match_dense_arithmetic(fit, frame):
    analysis, model = tables.analyze(fit("ETM"), frame), fit("ETM")[-1]
    rows = (frame["date"].dt.year == 2001).to_numpy()
    joint = (1 - model.background_share_) * analysis.proportions[rows, :, None] * model.components_
    chance = joint.sum(axis=1, keepdims=True) + model.background_share_ * model.background_
    expected = (analysis.counts[rows].toarray()[:, None] * joint / chance).sum(axis=0)
    first = next(period_components(analysis.topics, analysis, over_time(analysis.topics, analysis, "year")))
    np.testing.assert_allclose(first, expected / expected.sum(axis=1, keepdims=True), rtol=1e-4, atol=1e-12)


@pytest.mark.parametrize("spelling", ["ENTITY/Soviet_Union", "Soviet Union", "soviet_union"])
def test_term_topics(fit, spelling):
    model = fit("ETM")[-1]
    table = tables.term_topics(model, spelling)
    topic, rank = table.loc[0, ["topic", "rank"]]
    assert "treaty" in model.top_terms()[topic]
    assert model.top_terms(rank)[topic][-1] == "ENTITY/Soviet_Union"
    assert 0.8 < table["share"][0] <= table["share"].sum() <= 1 + 1e-9

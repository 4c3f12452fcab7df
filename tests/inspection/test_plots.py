import io

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import normalize

from sktopic import ELDA, ETM, DynamicETM, EntityAwareVectorizer, metrics, plot, tables
from sktopic.inspection.palette import colour
from sktopic.inspection.topics import readable

FIGURES = [plot.top_terms, plot.documents, plot.prevalence, plot.terms_by_period, plot.topic_tree]


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def written(texts):
    return [text.get_text() for text in texts]


def test_top_terms_keep_their_topic(analysis, top_terms):
    ax = plot.top_terms(analysis, 2, n=5)
    assert ax.get_title("left").startswith("Topic 2 ")
    assert written(ax.get_yticklabels()) == list(map(readable, top_terms[2]))
    np.testing.assert_allclose(
        [bar.get_width() for bar in ax.patches], -np.sort(-analysis.topics.components[2])[:5]
    )

    panels = np.reshape(written(plot.top_terms(analysis, n=5).texts), (3, 6))
    assert [title[0] for title in panels[:, 0]] == ["0", "1", "2"]
    assert panels[:, 1:].tolist() == [list(map(readable, terms)) for terms in top_terms]


def test_entities_are_marked(fit):
    labels = plot.top_terms(fit("ETM"), 2, n=22).get_yticklabels()
    assert {label.get_text() for label in labels if label.get_bbox_patch()} == {"Microsoft", "IBM"}


def test_documents_are_projected_and_coloured_by_topic(pipeline, analysis):
    model, vectors, assigned = pipeline[-1], analysis.proportions, analysis.proportions.argmax(axis=1)
    if isinstance(model, ELDA):
        vectors, assigned = normalize(model.document_vectors(analysis.counts)), model.predict(analysis.counts)
    expected = pd.DataFrame(PCA(2).fit_transform(vectors)).groupby(assigned).mean()
    points, centroids = plot.documents(analysis).collections
    np.testing.assert_allclose(centroids.get_offsets(), expected, atol=1e-4)
    last = [to_hex(color) == colour(2) for color in points.get_facecolors()]
    np.testing.assert_allclose(points.get_offsets()[last].mean(axis=0), expected.loc[2], atol=1e-4)


def test_prevalence_draws_the_table_without_a_stray_date(fit, frame):
    stray = pd.concat([frame, frame.head(1).assign(date=pd.Timestamp(1901, 1, 1))])
    ax = plot.prevalence(fit("ETM"), stray, topics=[2, 0], period="year")
    table = tables.prevalence(fit("ETM"), frame, period="year")
    np.testing.assert_allclose(ax.lines[0].get_ydata(), table.query("topic == 2")["share"])
    assert [label[0] for label in written(ax.get_legend().get_texts())] == ["2", "0"]
    assert written(ax.get_xticklabels()) == ["2001", "2002", "2003", "2004", "2005"]


@pytest.mark.parametrize("model", [ETM(3, random_state=0), DynamicETM(3, period="year", random_state=0)])
def test_a_new_term_rises_in_its_topic(model, frame):
    is_new = (frame["theme"] == "computing") & (frame["date"].dt.year >= 2004)
    data = frame.assign(text=frame["text"] + np.where(is_new, " drone" * 6, ""))
    pipeline = make_pipeline(EntityAwareVectorizer(), model).fit(data)
    topic = pipeline.transform(data[is_new]).mean(axis=0).argmax()
    documents, period = (None, None) if isinstance(model, DynamicETM) else (data, "year")

    ax = plot.term_over_time(pipeline, "drone", documents, period=period)
    assert ax.get_title("left").startswith(f"Topic {topic} ")
    assert ax.lines[0].get_ydata()[-1] > 0.1 > 5 * ax.lines[0].get_ydata()[0]

    grid = plot.terms_by_period(pipeline, documents, topics=topic, period=period)
    assert len(grid.texts) == 5 * 5
    drones = [
        (text.get_position()[0], text.get_fontweight()) for text in grid.texts if text.get_text() == "drone"
    ]
    assert drones == [(3, "bold"), (4, "normal")]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_dependencies_run_from_the_earlier_topic(frame, fit):
    model = DynamicETM(3, period="year", dynamics="attention", max_iter=1, random_state=0)
    model.fit(EntityAwareVectorizer().fit_transform(frame))
    assert len(plot.dependencies(model, n=4).patches) == 4
    model.topic_dependencies_[:] = 0
    model.topic_dependencies_[3, 2, 1, 0] = 1
    ax = plot.dependencies(model)
    (arrow,) = ax.patches
    ends = arrow.get_path().vertices
    np.testing.assert_allclose([ends[0], ends[:-1].max(axis=0)], [(1, 0), (3, 2)], atol=0.2)
    with pytest.raises(ValueError, match="attention"):
        plot.dependencies(fit("DynamicETM"))


def test_tree_joins_the_topics_that_share_terms():
    texts = [
        "red green apple pear",
        "ship port sail mast",
        "red green paint brush",
        "ship port dock crane",
    ] * 20
    pipeline = make_pipeline(EntityAwareVectorizer(), ETM(4, background=0, random_state=0)).fit(texts)
    order = [int(label[0]) for label in written(plot.topic_tree(pipeline).get_yticklabels())]
    fruit, sail, paint, dock = pipeline.transform(texts[:4]).argmax(axis=1)
    assert {frozenset(order[:2]), frozenset(order[2:])} == {
        frozenset([fruit, paint]),
        frozenset([sail, dock]),
    }


def test_search_scores(frame):
    X = EntityAwareVectorizer().fit_transform(frame)
    search = GridSearchCV(ETM(random_state=0), {"n_components": [3, 1]}, cv=2).fit(X)
    ax = plot.search_scores(search)
    np.testing.assert_allclose(
        ax.lines[0].get_ydata().astype(float), -search.cv_results_["mean_test_score"][::-1]
    )
    assert "perplexity" in ax.get_ylabel()
    assert ax.texts[0].xy == (3, -search.best_score_)

    scoring = {"coherence": metrics.coherence_scorer, "diversity": metrics.diversity_scorer}
    grid = {"n_components": [2, 3], "background": [0, 0.2]}
    search = GridSearchCV(ETM(random_state=0), grid, scoring=scoring, refit=False, cv=2).fit(X)
    ax = plot.search_scores(search, metric="diversity")
    assert written(ax.get_legend().get_texts()) == ["background=0", "background=0.2"]
    np.testing.assert_allclose(
        ax.lines[0].get_ydata().astype(float), search.cv_results_["mean_test_diversity"][:2]
    )
    with pytest.raises(ValueError, match="coherence"):
        plot.search_scores(search, metric="npmi")


@pytest.mark.filterwarnings("ignore:Glyph")
@pytest.mark.parametrize("figure", FIGURES)
def test_one_topic_one_period_and_odd_terms_on_given_axes(figure):
    data = pd.DataFrame({"text": [r"$\frac$ _x 金利", r"$\frac$ 金利", ""], "date": 2001})
    pipeline = make_pipeline(CountVectorizer(analyzer=str.split), ETM(1, random_state=0)).fit(data["text"])
    ax = plt.subplots()[1]
    assert figure(tables.analyze(pipeline, data), ax=ax) is ax
    assert ax.has_data() or ax.texts
    assert len(plt.get_fignums()) == 1
    # This raises if a term is read as a formula.
    ax.figure.savefig(io.BytesIO(), format="png", dpi=30)

from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline

from sktopic import ETM, EntityAwareVectorizer, EntityLinker, metrics
from sktopic.metrics import FewestTopics, coherence, diversity, fewest_topics, grid_edge_notice


def results(counts, folds):
    folds = np.array(folds, dtype=float)
    return {
        "params": [{"etm__n_components": count} for count in counts],
        "mean_test_score": folds.mean(axis=1),
        "std_test_score": folds.std(axis=1),
        **{f"split{fold}_test_score": scores for fold, scores in enumerate(folds.T)},
    }


@pytest.mark.parametrize(("runner_up", "expected"), [(8.9, 2), (8.8, 0)])
def test_takes_the_fewest_topics_within_one_standard_error(runner_up, expected):
    # The best has a mean of 10 and a standard error of 2 / sqrt(3) = 1.15.
    folds = [[8, 10, 12], [5, 5, 5], [runner_up] * 3, [np.nan] * 3]
    assert fewest_topics(results([40, 5, 10, 2], folds)) == expected


def test_the_best_of_equally_few_wins():
    assert fewest_topics(results([5, 5, 9], [[9, 9], [9.5, 9.5], [8, 12]])) == 1


def test_refusals():
    with pytest.raises(ValueError, match="none called 'fair'"):
        FewestTopics("fair")(results([5], [[1, 2]]))
    with pytest.raises(ValueError, match="No candidate"):
        fewest_topics(results([5], [[np.nan, np.nan]]))


@pytest.mark.parametrize(
    ("counts", "chosen", "edge"),
    [
        ([5, 10, 20], 2, "upper"),
        ([5, 10, 20], 0, "lower"),
        ([5, 10, 20], 1, None),
        ([2, 4], 0, None),
        ([5], 0, None),
    ],
)
def test_notice_at_the_edge_of_the_grid(counts, chosen, edge):
    notice = grid_edge_notice(
        SimpleNamespace(cv_results_=results(counts, [[0]] * len(counts)), best_index_=chosen)
    )
    assert edge in notice if edge else notice is None


def test_all_scorers_in_one_search_on_a_whole_pipeline(texts):
    scoring = {
        "npmi": metrics.coherence_scorer,
        "c_v": partial(metrics.coherence_scorer, measure="c_v"),
        "diversity": partial(metrics.diversity_scorer, n=10),
        "quality": metrics.quality_scorer,
        "fair": metrics.likelihood_scorer,
    }
    search = GridSearchCV(
        make_pipeline(EntityLinker(), EntityAwareVectorizer(), ETM(random_state=0)),
        {"etm__n_components": [2, 3, 6]},
        scoring=scoring,
        refit=FewestTopics("fair"),
        cv=KFold(3, shuffle=True, random_state=0),
        error_score="raise",
    ).fit(texts)
    assert search.best_params_ == {"etm__n_components": 3}
    two, three, _ = search.cv_results_["mean_test_c_v"]
    assert three > two
    _, three, six = search.cv_results_["mean_test_diversity"]
    assert three == 1 > six
    assert metrics.quality_scorer(search, texts) == pytest.approx(
        coherence(search, texts) * diversity(search)
    )


def test_repeating_a_topic_never_raises_quality():
    corpus, topic = [["aa"], ["bb"]], ["aa", "bb"]
    assert metrics.quality_scorer([topic, topic], corpus) < metrics.quality_scorer([topic], corpus) < 0


@pytest.mark.parametrize("vectorizer", [EntityAwareVectorizer(), CountVectorizer(stop_words="english")])
@pytest.mark.parametrize("measure", ["npmi", "c_v", "umass"])
def test_coherence_on_five_documents_of_one_theme_is_finite_and_favours_it(texts, vectorizer, measure):
    pipeline = make_pipeline(vectorizer, ETM(3, random_state=0)).fit(texts[15:])
    farming = texts[:15:3]
    values = coherence(pipeline, farming, measure=measure, per_topic=True)
    assert np.isfinite(values).all()
    assert values.argmax() == pipeline.transform(farming).sum(axis=0).argmax()

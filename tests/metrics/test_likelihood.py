import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline

from sktopic import ELDA, ETM, Document, DynamicETM, EntityAwareVectorizer, EntityLinker, Mention
from sktopic.metrics import likelihood_scorer


def score(data, *steps, n_topics=3, model=None):
    pipeline = make_pipeline(*steps, model or ETM(n_topics, random_state=0)).fit(data[:200])
    return likelihood_scorer(pipeline, data[200:])


@pytest.fixture(scope="module")
def wide_texts():
    """Four themes over 400 words, so that a vocabulary of 50 loses most of what can be predicted."""
    rng = np.random.default_rng(0)
    themes = rng.dirichlet(np.full(400, 0.3), size=4)
    return [" ".join(f"w{word}" for word in rng.choice(400, 80, p=themes[row % 4])) for row in range(300)]


@pytest.mark.parametrize("vectorizer", [EntityAwareVectorizer, CountVectorizer])
def test_fifty_terms_win_on_perplexity_and_lose_here(wide_texts, vectorizer):
    train, test = wide_texts[:200], wide_texts[200:]
    small, whole = (
        make_pipeline(vectorizer(max_features=size), ETM(4, random_state=0)).fit(train) for size in (50, None)
    )
    assert small.score(test) > whole.score(test)
    assert likelihood_scorer(whole, test) > 2 * likelihood_scorer(small, test) > 0


@pytest.mark.parametrize(
    "options",
    [{}, {"min_df": 60}, {"max_df": 0.2}, {"stop_words": None, "max_df": 1.0}, {"ngram_range": (1, 2)}],
)
def test_a_vocabulary_alone_earns_nothing(texts, options):
    steps = EntityLinker(), EntityAwareVectorizer(**options)
    assert score(texts, *steps, n_topics=1) == pytest.approx(0, abs=1e-6)


def test_the_gain_is_near_what_the_true_themes_give_with_or_without_links(texts):
    plain, linked = (
        score(texts, EntityAwareVectorizer()),
        score(texts, EntityLinker(), EntityAwareVectorizer()),
    )
    # Seven words in ten belong to one of three themes, and knowing it makes them three times as likely.
    assert 0.6 * np.log(3) < plain < 0.73 * np.log(3)
    assert linked == pytest.approx(plain, rel=0.03)
    assert score(texts, CountVectorizer(max_df=0.7)) == pytest.approx(plain, rel=0.03)


def test_scikit_learns_lda_is_scored_on_the_same_scale(texts):
    # Some of its random starts merge two themes.
    starts = [LatentDirichletAllocation(3, random_state=seed) for seed in range(4)]
    theirs = max(score(texts, CountVectorizer(max_df=0.7), model=lda) for lda in starts)
    assert theirs == pytest.approx(score(texts, CountVectorizer(max_df=0.7)), rel=0.05)


def test_an_entity_predicts_all_the_words_of_its_mentions():
    rng = np.random.default_rng(0)
    gold = []
    for row in range(300):
        # No title shares a word with its mentions.
        people = rng.integers(5, size=10) + 5 * (row % 2)
        mentions = [Mention(12 * place, 12 * place + 8, f"Person_{n}") for place, n in enumerate(people)]
        gold.append(Document("".join(f"A{n} B{n} C{n} in " for n in people), mentions=mentions))
    words = [document.text for document in gold]
    with_links, without = (score(data, EntityAwareVectorizer(), n_topics=2) for data in (gold, words))
    assert with_links > 0.3
    assert with_links == pytest.approx(without, rel=0.2)


@pytest.mark.parametrize("model_class", [ETM, ELDA])
def test_held_out_words_do_not_reach_the_model(model_class):
    rng = np.random.default_rng(0)
    noise = [" ".join(f"w{word}" for word in rng.integers(100, size=16)) for _ in range(400)]
    assert score(noise, EntityAwareVectorizer(), model=model_class(10, random_state=0)) < 0.005


def test_a_dynamic_model_is_credited_for_what_the_date_predicts():
    rng = np.random.default_rng(0)
    years = rng.integers(2000, 2002, size=300)
    frame = pd.DataFrame(
        {"note": [f"w{rng.integers(20)} w{rng.integers(20)} in{year} " * 2 for year in years], "when": years}
    )
    vectorizer = EntityAwareVectorizer(time="when")
    assert score(frame, vectorizer, model=DynamicETM(1, period=1, random_state=0)) > 0.1
    assert score(frame, vectorizer, n_topics=1) == pytest.approx(0, abs=1e-6)


def test_refusals(texts):
    pipeline = make_pipeline(EntityAwareVectorizer(), ETM(3, random_state=0)).fit(texts)
    with pytest.raises(TypeError, match="starts from text"):
        likelihood_scorer(pipeline[-1], pipeline[0].transform(texts))
    with pytest.raises(ValueError, match="nothing to hold out"):
        likelihood_scorer(pipeline, ["wheat", ""])
    with pytest.raises(TypeError, match="ColumnTransformer"):
        score(pd.DataFrame({"text": texts}), make_column_transformer((CountVectorizer(), "text")))

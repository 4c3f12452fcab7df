from itertools import combinations

import numpy as np
import pytest
from gensim.corpora import Dictionary
from gensim.models import CoherenceModel
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.pipeline import make_pipeline

from sktopic import ETM
from sktopic.metrics import coherence, cooccurrence
from sktopic.text import Document, EntityAwareVectorizer, Mention

WORDS = [f"w{number}" for number in range(150)]
TOPICS = [WORDS[:6], WORDS[3:9], WORDS[140:146]]
MEASURES = {"npmi": "c_npmi", "c_v": "c_v", "umass": "u_mass"}


def corpus(repeats):
    rng = np.random.default_rng(0)
    weights = 1 / np.arange(2, 152)
    draw = lambda size: rng.choice(WORDS, size, replace=repeats, p=weights / weights.sum())  # noqa: E731
    return [draw(size).tolist() for size in rng.integers(0, 140, 60)] + [[]]


@pytest.mark.parametrize("measure", MEASURES)
def test_agrees_with_gensim_where_no_word_repeats(measure):
    tokens = corpus(repeats=False)
    expected = CoherenceModel(
        topics=TOPICS, texts=tokens, dictionary=Dictionary(tokens), coherence=MEASURES[measure], processes=1
    ).get_coherence_per_topic()
    assert coherence(TOPICS, tokens, measure=measure, per_topic=True) == pytest.approx(expected, abs=1e-6)
    assert coherence(TOPICS, tokens, measure=measure) == pytest.approx(np.mean(expected), abs=1e-6)


@pytest.mark.parametrize("size", [2, 10, 110])
@pytest.mark.parametrize("part", [200, 10**6])
def test_a_repeated_word_stays_in_the_window_until_its_last_copy_leaves(size, part, monkeypatch):
    monkeypatch.setattr(cooccurrence, "_PART_TOKENS", part)
    tokens = corpus(repeats=True)
    windows = [set(text[i : i + size]) for text in tokens for i in range(max(len(text) - size + 1, 1))]

    def npmi(a, b):
        both, first, second = (
            np.mean([words <= window for window in windows]) for words in ({a, b}, {a}, {b})
        )
        return np.log((both + 1e-12) / first / second) / -np.log(both + 1e-12)

    expected = np.mean([npmi(a, b) for a, b in combinations(TOPICS[0], 2)])
    assert coherence(TOPICS[:1], tokens, window=size) == pytest.approx(expected)


@pytest.mark.parametrize("measure", MEASURES)
def test_every_form_of_a_corpus_gives_the_same_value(measure):
    tokens = corpus(repeats=True)
    texts = [" ".join(text) for text in tokens]
    X = EntityAwareVectorizer(min_df=1, max_df=1.0).fit_transform(texts)
    expected = pytest.approx(coherence(TOPICS, tokens, measure=measure))
    for form in (texts, iter(texts), iter(tokens), X):
        assert coherence(TOPICS, form, measure=measure) == expected
    assert coherence([[term.upper() for term in top] for top in TOPICS], texts, measure=measure) == expected
    by_document = pytest.approx(coherence(TOPICS, tokens, measure=measure, window="document"))
    for plain in (sparse.csr_matrix(X), X.toarray()):
        assert coherence(TOPICS, plain, terms=X.terms, measure=measure) == by_document


@pytest.mark.parametrize(("measure", "worst"), [("npmi", -1), ("c_v", 0), ("umass", np.log(1e-12))])
@pytest.mark.parametrize("window", ["auto", "document"])
def test_absent_terms_get_the_worst_value(measure, worst, window):
    tokens = [["wheat", "corn", "rye"], ["wheat", "corn", "rye"], ["army"]]
    topics = [["wheat", "corn", "rye"], ["moon", "wheat", "corn"], ["moon", "star", "sun"]]
    whole, partly, none = coherence(topics, tokens, measure=measure, window=window, per_topic=True)
    assert whole > partly > none == pytest.approx(worst)
    assert coherence(topics, [[]], measure=measure, window=window) == pytest.approx(worst)


def test_hashed_terms_are_counted_by_document():
    texts = [" ".join(tokens) for tokens in corpus(repeats=True)]
    hashing = HashingVectorizer(n_features=64, alternate_sign=False, norm=None)
    pipe = make_pipeline(hashing, ETM(2, random_state=0)).fit(texts)
    assert coherence(pipe, texts) == coherence(pipe, hashing.transform(texts))


def test_entities_are_matched_in_linked_documents():
    linked = [Document("Canada grows wheat", mentions=[Mention(0, 6, "Canada")]), "An army marches"]
    assert coherence([["ENTITY/Canada", "wheat"]], linked) == pytest.approx(1)


@pytest.mark.parametrize(
    ("topics", "data", "options", "message"),
    [
        ([["ENTITY/Canada", "wheat"]], ["Canada grows wheat"], {}, "whole pipeline"),
        ([["new york", "city"]], ["new york city"], {}, "not a single word"),
        ([["wheat"]], ["wheat"], {}, "at least 2 terms"),
        (["wheat", "corn"], ["wheat"], {}, "not a list of strings"),
        ([[("wheat", 0.1), ("corn", 0.1)]], ["wheat"], {}, "without their weights"),
        ([["aa", "bb"]], np.eye(2), {}, "terms="),
        ([["aa", "bb"]], np.eye(2), {"terms": ["aa", "bb"], "window": 10}, "order of the tokens"),
        ([["aa", "bb"]], [[(0, 1)]], {}, "must be strings"),
        ([["aa", "bb"]], [], {}, "no documents"),
        ([["aa", "bb"]], ["aa"], {"measure": "uci"}, "measure must be"),
        ([["aa", "bb"]], ["aa"], {"window": 1}, "window must be"),
    ],
)
def test_bad_input_is_explained(topics, data, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        coherence(topics, data, **options)

"""Each kind of ``embeddings``, as the models take it."""

import numpy as np
import pytest
from gensim.models import KeyedVectors
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from sktopic import ETM, EntityAwareVectorizer, EntityLinker, KnowledgeBase


@pytest.fixture(scope="module")
def X(dated_frame):
    return make_pipeline(EntityLinker(), EntityAwareVectorizer()).fit_transform(dated_frame)


def keyed(terms):
    vectors = KeyedVectors(8)
    vectors.add_vectors(list(terms), np.random.default_rng(0).normal(size=(len(terms), 8)))
    return vectors


def finds_the_themes(model, X):
    topics = model.transform(X).argmax(axis=1)
    return len(set(topics)) == 3 and (topics == np.tile(topics[:3], 100)).all()


def test_missing_vectors_are_filled_in_and_counted(make_model, X):
    known = np.arange(X.shape[1]) % 3 > 0
    vectors = keyed(X.terms[known])
    with pytest.warns(UserWarning, match=f"{(~known).sum()} of {len(known)} terms have no vector"):
        model = make_model(3, embeddings=vectors).fit(X)

    assert model.n_filled_embeddings_ == (~known).sum()
    assert model.term_embeddings_[~known].any(axis=1).all()
    assert finds_the_themes(model, X)


def test_a_file_an_object_and_an_array_give_one_model(make_em_model, X, tmp_path):
    vectors = keyed(X.terms[::-1])
    vectors.save_word2vec_format(str(tmp_path / "vectors.txt"))
    expected = make_em_model(3, embeddings=vectors[X.terms]).fit(X)

    assert_array_equal(expected.term_embeddings_, vectors[X.terms])
    for source in vectors, tmp_path / "vectors.txt", str(tmp_path / "vectors.txt"):
        assert_array_equal(make_em_model(3, embeddings=source).fit(X).components_, expected.components_)


@pytest.mark.filterwarnings("ignore:.*have no vector")
def test_a_knowledge_base_or_its_name(make_em_model, X):
    base = KnowledgeBase.load("starter")
    vectors, found = base.lookup_vectors(X.terms)

    for source in "starter", base:
        assert_array_equal(make_em_model(3, embeddings=source).fit(X).term_embeddings_[found], vectors[found])


@pytest.mark.parametrize("method", ["cbow", "skipgram"])
def test_word2vec_needs_token_order(make_em_model, X, dated, method):
    assert finds_the_themes(make_em_model(3, embeddings=method).fit(X), X)
    with pytest.raises(ValueError, match="order"):
        make_em_model(3, embeddings=method).fit(dated(X))


def test_frozen_embeddings_alone_give_the_topics(planted):
    vectors = np.log(planted.topics.T + 1e-4) + 5
    model = ETM(4, embeddings=vectors, train_embeddings=False, random_state=0).fit(planted.X)
    logits = np.log(model.term_counts_.clip(0.25)) + model.topic_embeddings_ @ vectors.T

    assert_allclose(model.components_, softmax(logits, axis=1), atol=1e-4)
    assert planted.match(model.components_)[1].max() < 0.3


def test_clones_share_the_vectors(make_model, X):
    model = make_model(3, embeddings=keyed(X.terms))

    assert clone(make_pipeline(model))[0].embeddings is model.embeddings


def test_unusable_vectors_are_refused(make_em_model, X, dated, tmp_path):
    def refuses(embeddings, data, error, message):
        with pytest.raises(error, match=message):
            make_em_model(3, embeddings=embeddings).fit(data)

    refuses(keyed(["nothing", "shared"]), X, ValueError, "a vector for none of the")
    refuses(keyed(X.terms), dated(X), ValueError, "matched by term, but X is a plain matrix")
    refuses(np.ones((5, 3)), X, ValueError, "embeddings has 5 rows")
    refuses(np.full((X.shape[1], 3), np.nan), X, ValueError, "embeddings contains NaN")
    refuses(tmp_path / "absent.txt", X, FileNotFoundError, "absent.txt")

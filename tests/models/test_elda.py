import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.decomposition import LatentDirichletAllocation

from sktopic import ELDA


def test_without_the_prior_it_is_plain_lda(planted):
    plain = {"prior_strength": 0, "background": 0, "random_state": 0}
    model = ELDA(4, **plain).fit(planted.X)
    # From a random start it can stick in a poor optimum, so it gets two tries.
    tries = [
        LatentDirichletAllocation(4, topic_word_prior=0.01, random_state=seed).fit(planted.X)
        for seed in (1, 2)
    ]
    reference = min(tries, key=lambda lda: lda.bound_)
    theirs = reference.components_ / reference.components_.sum(axis=1, keepdims=True)
    by_vectors = [
        ELDA(4, embeddings=vectors, **plain).fit(planted.X) for vectors in (np.eye(200, 3), planted.topics.T)
    ]

    ours, _ = planted.match(model.components_)
    matching, _ = planted.match(theirs)
    assert np.abs(model.components_[ours] - theirs[matching]).sum(axis=1).max() / 2 < 0.02
    assert (
        np.abs(model.transform(planted.X)[:, ours] - reference.transform(planted.X)[:, matching]).mean()
        < 0.02
    )
    assert_array_equal(by_vectors[0].components_, by_vectors[1].components_)


def test_the_prior_gives_an_unseen_term_to_its_neighbours_topic():
    rng = np.random.default_rng(0)
    counts = np.kron(np.eye(2), np.ones((20, 10))) * rng.poisson(2, (40, 20))
    counts[:, 0] = 0
    vectors = np.eye(2).repeat(10, axis=0)

    def odds(strength):
        topics = ELDA(2, embeddings=vectors, prior_strength=strength, random_state=0).fit(counts).components_
        return topics[topics[:, 1].argmax(), 0] / topics[topics[:, 1].argmin(), 0]

    assert odds(0) == pytest.approx(1, abs=0.2)
    assert odds(1000) > 10


def test_documents_go_to_the_nearest_topic_by_cosine(planted):
    model = ELDA(4, random_state=0).fit(planted.X)
    X = sp.vstack([planted.X, sp.csr_matrix((1, 200))])
    centred = model.term_embeddings_ - np.average(model.term_embeddings_, axis=0, weights=model.term_counts_)
    documents = planted.X @ centred / 80

    assert_allclose(model.document_vectors(X), np.vstack([documents, 0 * documents[0]]), atol=1e-4)
    assert_allclose(model.topic_vectors_, model.components_ @ centred, atol=1e-4)
    cosines = 1 - cdist(documents, model.topic_vectors_, "cosine")
    assert_allclose(model.topic_similarities(X), np.vstack([cosines, np.zeros(4)]), atol=1e-3)
    assert_array_equal(model.predict(X), [*model.topic_similarities(X)[:-1].argmax(axis=1), -1])
    truth = planted.match(model.components_)[0][planted.proportions.argmax(axis=1)]
    assert (model.predict(planted.X) == truth).mean() > 0.9


def test_a_negative_strength_is_refused(planted):
    with pytest.raises(ValueError, match="prior_strength must be"):
        ELDA(prior_strength=-1).fit(planted.X)

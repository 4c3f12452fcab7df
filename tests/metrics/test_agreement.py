import numpy as np
import pytest
from sklearn.decomposition import LatentDirichletAllocation

from sktopic import ETM, EntityAwareVectorizer
from sktopic.metrics import diversity, embedding_coherence, stability

VECTORS = {"wheat": [1.0, 0.0], "corn": [3.0, 0.0], "army": [0.0, 2.0]}


def test_diversity_is_the_share_of_distinct_terms():
    topics = [["a", "b", "c"], ["a", "d", "e"], ["f", "g", "a"]]
    assert diversity(topics) == pytest.approx(7 / 9)
    assert diversity(topics, n=2, per_topic=True).tolist() == [0.75, 0.75, 1]


def test_embedding_coherence_is_the_mean_cosine_of_known_pairs():
    topics = [["wheat", "corn", "unknown"], ["wheat", "corn", "army"], ["army", "unknown"]]
    assert embedding_coherence(topics, VECTORS, per_topic=True) == pytest.approx([1, 1 / 3, 0])
    with pytest.raises(ValueError, match="no vector for any"):
        embedding_coherence([["moon", "sun"]], VECTORS)
    with pytest.raises(ValueError, match="need embeddings"):
        embedding_coherence(topics)


def test_embedding_coherence_takes_a_models_vectors_or_a_knowledge_base(texts):
    model = ETM(3, random_state=0).fit(EntityAwareVectorizer().fit_transform(texts))
    by_term = dict(zip(model.terms_, model.term_embeddings_, strict=True))
    assert embedding_coherence(model) == pytest.approx(embedding_coherence(model.top_terms(10), by_term))
    assert embedding_coherence(model, np.ones((len(model.terms_), 2))) == pytest.approx(1)
    related, unrelated = embedding_coherence(
        [["army", "troops"], ["army", "software"]], "starter", per_topic=True
    )
    assert related > unrelated


def test_embedding_coherence_asks_for_vectors_if_the_model_has_none():
    model = LatentDirichletAllocation(2, max_iter=1, random_state=0).fit(np.eye(4))
    with pytest.raises(ValueError, match="Pass embeddings"):
        embedding_coherence(model)


def test_stability_matches_topics_one_to_one():
    first, reordered = [["a", "b"], ["c", "d"]], [["d", "c"], ["a", "b"]]
    assert stability([first, reordered]) == 1
    assert stability([first, [["a", "b"], ["a", "b"]]], per_topic=True).tolist() == [1, 0]
    assert stability([first, reordered, [["c", "x"]]]) == pytest.approx((1 + 1 / 6 + 1 / 6) / 3)
    with pytest.raises(ValueError, match="two or more"):
        stability([first])

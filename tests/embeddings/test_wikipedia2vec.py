import tempfile

import numpy as np
import pytest
from marisa_trie import RecordTrie, Trie
from numpy.testing import assert_allclose

from sktopic.embeddings import lookup_vectors

wikipedia2vec = pytest.importorskip("wikipedia2vec")


@pytest.fixture(scope="module")
def model():
    words, titles = Trie(["wheat", "1990", "a_b"]), Trie(["Soviet Union", "AC/DC", "Apollo\xa011", "Wheat"])
    redirects = RecordTrie("<I", [("USSR", (titles["Soviet Union"],))])
    stats = np.ones((4, 2), np.int32)
    model = wikipedia2vec.Wikipedia2Vec(wikipedia2vec.Dictionary(words, titles, redirects, stats, stats))
    model.syn0 = model.syn1 = np.random.default_rng(0).normal(size=(7, 5)).astype(np.float32)
    return model


@pytest.mark.parametrize("kind", ["object", "pkl", "pkl.bz2", "pkl.gz", "default", "word2vec", "glove"])
def test_reads_what_the_package_writes(model, tmp_path, monkeypatch, kind):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    source = model if kind == "object" else tmp_path / f"model.{kind}"
    is_text = kind in ("default", "word2vec", "glove")
    if is_text:
        model.save_text(str(source), kind)
    elif kind != "object":
        model.save(str(source))
    expected = {word: model.get_word_vector(word) for word in ("wheat", "1990", "a_b")}
    for title in ("Soviet Union", "AC/DC", "Apollo\xa011", "Wheat"):
        expected["ENTITY/" + title.replace(" ", "_")] = model.get_entity_vector(title)
    expected["soviet_union"] = expected["ENTITY/Soviet_Union"]
    expected["ENTITY/USSR"] = np.zeros(5) if is_text else expected["ENTITY/Soviet_Union"]
    expected["ENTITY/Peru"] = expected["peru"] = expected["\ud800"] = np.zeros(5)

    vectors, found = lookup_vectors(source, expected)

    assert_allclose(vectors, list(expected.values()), atol=1e-3)
    assert found.tolist() == [vector.any() for vector in expected.values()]
    assert not list(tmp_path.glob(".sktopic*"))


def test_an_untrained_model_is_refused(model):
    with pytest.raises(ValueError, match="Train it first"):
        lookup_vectors(wikipedia2vec.Wikipedia2Vec(model.dictionary), ["wheat"])

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from sktopic import EntityLinker, KnowledgeBase
from sktopic.linking import is_knowledge_base, store

# Built from tiny.xml by the first release. Never rebuild it: every later release must open it.
FORMAT_1 = Path(__file__).parent / "data" / "format_1"


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(FORMAT_1, tmp_path / "copy")


def test_the_first_format_opens_and_links():
    knowledge_base = KnowledgeBase.load(FORMAT_1)
    documents = EntityLinker(knowledge_base).transform(["Zorba sells software.", "Fish swim in the Zorba."])
    assert [document.mentions[0].entity for document in documents] == ["Zorba_(company)", "Zorba_River"]
    assert knowledge_base.candidates("Republic of Quellia") == [("Quellia", 1)]
    assert knowledge_base.most_similar("software", 1, "entities")[0][0] in (
        "ENTITY/Ana_Velkor",
        "ENTITY/Zorba_(company)",
    )


def test_the_starter_is_small_and_credited():
    starter = KnowledgeBase.load("starter")
    assert sum(file.stat().st_size for file in starter.path.iterdir()) <= 10_000_000
    assert "Wikipedia" in starter.info()["source"]


def test_words_and_entities_share_a_space():
    starter = KnowledgeBase.load()
    for word, near, far in [
        ("online", "Amazon.com", "Amazon_River"),
        ("river", "Amazon_River", "Amazon.com"),
    ]:
        assert starter.similarity(word, f"ENTITY/{near}") > starter.similarity(word, f"ENTITY/{far}") + 0.2
    for kind, expected in [("words", {False}), ("entities", {True})]:
        terms, cosines = zip(*starter.most_similar("ENTITY/Soviet_Union", 5, kind), strict=True)
        assert {term.startswith("ENTITY/") for term in terms} == expected
        assert "ENTITY/Soviet_Union" not in terms
        assert list(cosines) == sorted(cosines, reverse=True)
        assert cosines == pytest.approx(
            [starter.similarity("ENTITY/Soviet_Union", term) for term in terms], abs=1e-5
        )


def test_lookup_follows_redirects_and_reports_gaps():
    terms = ["ENTITY/Quellia", "ENTITY/Republic_of_Quellia", "Water", "ENTITY/Nowhere", "", "\ud800"]
    vectors, found = KnowledgeBase.load(FORMAT_1).lookup_vectors(terms)
    assert found.tolist() == [True] * 3 + [False] * 3
    assert vectors.dtype == np.float32
    np.testing.assert_array_equal(vectors[0], vectors[1])
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), found, atol=0.02)


def test_a_missing_term_gets_suggestions():
    with pytest.raises(KeyError, match="ENTITY/Zorba_River"):
        KnowledgeBase.load(FORMAT_1).most_similar("ENTITY/Zorba")


def test_cached_bases_are_found_by_name(tmp_path, monkeypatch):
    monkeypatch.setenv("SKTOPIC_HOME", str(tmp_path))
    assert not is_knowledge_base("tiny")
    shutil.copytree(FORMAT_1, store.cache_folder() / "tiny")
    assert is_knowledge_base("tiny")
    assert KnowledgeBase.load("tiny").reference == "tiny"
    assert not any(map(is_knowledge_base, [tmp_path, None, "x" * 5_000, "a\0b", "~nobody-at-all/x"]))


def test_a_newer_format_asks_for_an_upgrade(copy):
    (copy / store.MANIFEST).write_text(json.dumps({"format_version": store.FORMAT_VERSION + 1}))
    with pytest.raises(ValueError, match="Upgrade"):
        KnowledgeBase.load(copy)


@pytest.mark.parametrize("manifest", ["", "[]", "{}", '{"format_version": "1"}', "[" * 100_000], ids=range(5))
def test_a_broken_manifest_is_damage(copy, manifest):
    (copy / store.MANIFEST).write_text(manifest)
    with pytest.raises(ValueError, match="damaged"):
        KnowledgeBase.load(copy)


@pytest.mark.parametrize(
    "name", sorted({file.name for file in FORMAT_1.glob("*")} - {"CREDIT.txt", store.MANIFEST})
)
def test_any_damaged_file_is_named(copy, name):
    content = bytearray((copy / name).read_bytes())
    content[np.random.default_rng(0).integers(len(content))] ^= 1
    for damage in (
        lambda file: file.write_bytes(content),
        lambda file: file.write_bytes(content[:-1]),
        Path.unlink,
    ):
        damage(copy / name)
        with pytest.raises(ValueError, match=f"damaged.*{name}"):
            KnowledgeBase.load(copy)

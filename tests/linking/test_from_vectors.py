import numpy as np
import pytest

from sktopic import EntityLinker, KnowledgeBase
from sktopic.linking import from_vectors
from sktopic.linking.from_vectors import write_from_vectors

# A term, the pages that have it, and its meaning. Terms of one meaning get similar vectors.
MODEL = [
    ("the", 90_000, "the"),
    ("ENTITY/United_States", 9_000, "usa"),
    ("ENTITY/Netherlands", 3_000, "holland"),
    ("netherlands", 3_500, "holland"),
    ("dutch", 4_000, "holland"),
    ("ENTITY/Dutch_Golden_Age", 600, "art"),
    ("ENTITY/Russia", 2_000, "russia"),
    ("russian", 2_500, "russia"),
    ("ENTITY/Russian_Empire", 300, "empire"),
    ("ENTITY/Iran", 900, "gulf"),
    ("ENTITY/Iraq", 300, "gulf"),
    ("iraq", 350, "gulf"),
    ("ENTITY/Bill_Clinton", 400, "president"),
    ("ENTITY/George_Clinton", 40, "funk"),
    ("clinton", 500, "president"),
    ("ENTITY/Federal_Bureau_of_Investigation", 200, "fbi"),
    ("fbi", 250, "fbi"),
    ("ENTITY/FBI_Academy", 10, "school"),
    ("ENTITY/Extras_(sitcom)", 5, "sitcom"),
    ("extras", 2_000, "extras"),
    ("ENTITY/Police", 200, "police"),
    ("ENTITY/Military_police", 50, "police"),
    ("ENTITY/Secret_police", 50, "police"),
    ("police", 6_000, "police"),
    *((f"ENTITY/Place_{i}", 5, f"place{i}") for i in range(300)),
    *((f"word{i}", 20, f"word{i}") for i in range(300)),
]


def convert(path, terms, vectors, counts=None):
    write_from_vectors(path, [(terms, np.asarray(vectors), counts)], language="en", source="a test")
    return KnowledgeBase.load(path)


@pytest.fixture(scope="module", params=["counts", "counts of a larger wiki", "ranks"])
def linker(request, tmp_path_factory):
    rng = np.random.default_rng(0)
    terms, counts, meanings = zip(*sorted(MODEL, key=lambda row: -row[1]), strict=True)
    directions = {meaning: rng.normal(size=50) for meaning in meanings}
    vectors = [directions[meaning] + 0.3 * rng.normal(size=50) for meaning in meanings]
    counts = {"counts": np.array(counts), "ranks": None}.get(request.param, 100 * np.array(counts))
    return EntityLinker(convert(tmp_path_factory.mktemp("base"), terms, vectors, counts))


@pytest.mark.parametrize(
    ("name", "title"),
    [
        ("U.S.", "United_States"),
        ("Dutch", "Netherlands"),
        ("Russian", "Russia"),
        ("Clinton", "Bill_Clinton"),
        ("FBI", "Federal_Bureau_of_Investigation"),
        ("Iraq", "Iraq"),
    ],
)
def test_names_that_only_anchors_would_list_are_inferred(linker, name, title):
    (document,) = linker.fit_transform([f"They spoke of {name} policy."])
    assert [mention.entity for mention in document.mentions] == [title]


def test_ordinary_words_that_are_also_titles_stay_words(linker):
    (document,) = linker.fit_transform(["Police came. Extras were paid."])
    assert document.mentions == ()


def test_a_model_without_words_links_by_title(tmp_path):
    base = convert(tmp_path, ["ENTITY/Soviet Union"], [[1.0, 0.0]])
    (document,) = EntityLinker(base).fit_transform(["Talks with the Soviet Union ended."])
    assert [mention.entity for mention in document.mentions] == ["Soviet_Union"]


def test_block_size_changes_nothing_and_the_first_duplicate_wins(tmp_path, monkeypatch):
    terms = [term for term, *_ in MODEL[:24]] + ["dutch", "", "..."]
    vectors = np.random.default_rng(0).normal(size=(len(terms), 6)).astype(np.float32)
    whole = convert(tmp_path / "whole", terms, vectors)
    monkeypatch.setattr(from_vectors, "_ROWS_AT_ONCE", 5)
    assert convert(tmp_path / "blocks", terms, vectors).fingerprint == whole.fingerprint
    assert whole.lookup_vectors(["dutch"])[0].tolist() == [vectors[terms.index("dutch")].tolist()]

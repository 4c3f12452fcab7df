import bz2
import gzip
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from marisa_trie import RecordTrie, Trie
from numpy.testing import assert_allclose

import sktopic
from sktopic import EntityLinker, KnowledgeBase
from sktopic.linking import wikipedia2vec as conversion

wikipedia2vec = pytest.importorskip("wikipedia2vec")

# Each item's count, and its direction among: nature, trade, politics, none of those.
WORDS = {
    "the": (900_000, [0, 0, 0, 1]),
    "amazon": (600, [1, 1, 0, 0]),
    "rainforest": (200, [1, 0, 0, 0]),
    "fish": (200, [1, 0, 0, 0]),
    "shares": (200, [0, 1, 0, 0]),
    "retailer": (200, [0, 1, 0, 0]),
    "treaty": (200, [0, 0, 1, 0]),
}
TITLES = {
    "Amazon (river)": (200, [1, 0, 0, 0]),
    "Amazon (company)": (200, [0, 1, 0, 0]),
    "Soviet Union": (900, [0, 0, 1, 0]),
}


@pytest.fixture(scope="module")
def model():
    tries = Trie(WORDS), Trie(TITLES)
    items = [
        [table[trie.restore_key(i)] for i in range(len(trie))]
        for table, trie in zip((WORDS, TITLES), tries, strict=True)
    ]
    counts = [np.array([[count, count] for count, _ in part], np.int32) for part in items]
    redirects = RecordTrie("<I", [("USSR", (tries[1]["Soviet Union"],))])
    model = wikipedia2vec.Wikipedia2Vec(wikipedia2vec.Dictionary(*tries, redirects, *counts, language="en"))
    model.syn0 = model.syn1 = np.array([vector for part in items for _, vector in part], np.float32)
    return model


def entities(knowledge_base, text):
    (document,) = EntityLinker(knowledge_base).fit_transform([text])
    return [mention.entity for mention in document.mentions]


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("kind", ["pkl", "default", "word2vec", "glove"])
def test_converts_every_format(model, tmp_path, monkeypatch, kind, compressed):
    monkeypatch.setattr(conversion, "_BATCH_ROWS", 3)
    file = tmp_path / f"model.{kind}"
    model.save(str(file)) if kind == "pkl" else model.save_text(str(file), kind)
    if compressed:
        content, file = bz2.compress(file.read_bytes()), tmp_path / f"model.{kind}.bz2"
        file.write_bytes(content)

    base = KnowledgeBase.from_wikipedia2vec(file, tmp_path / "new" / "base", verbose=False)

    vectors, found = base.lookup_vectors([*WORDS, *("ENTITY/" + title.replace(" ", "_") for title in TITLES)])
    assert found.all()
    assert_allclose(vectors, [vector for _, vector in (WORDS | TITLES).values()])
    assert entities(base, "The fish of the Amazon and its rainforest") == ["Amazon_(river)"]
    assert entities(base, "The shares of Amazon, the retailer") == ["Amazon_(company)"]
    assert entities(base, "The treaty with the USSR") == ["Soviet_Union"] * (kind == "pkl")
    assert [path.name for path in (tmp_path / "new").iterdir()] == ["base"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("pear 1 2\n", "ENTITY/"),
        ("3 2\nENTITY/Peru 1 2\n", "promises 3 rows"),
        ("ENTITY/Peru 1 nan\n", "Peru"),
    ],
)
def test_a_bad_file_leaves_nothing(tmp_path, content, message):
    (tmp_path / "model.txt").write_text(content)
    with pytest.raises(ValueError, match=message):
        KnowledgeBase.from_wikipedia2vec(tmp_path / "model.txt", tmp_path / "base", verbose=False)
    assert [path.name for path in tmp_path.iterdir()] == ["model.txt"]


def write_dump(path, pages):
    body = "".join(
        f"<page><title>{title}</title><ns>0</ns><revision><text>{text}</text></revision></page>\n"
        for title, text in pages.items()
    )
    path.write_bytes(gzip.compress(f'<mediawiki xml:lang="en">\n{body}</mediawiki>'.encode()))
    return path


def test_trains_on_several_dumps_from_a_script_without_a_main_guard(tmp_path):
    rng = np.random.default_rng(0)
    themes = {"river": ["Nile", "Congo", "Volga"], "firm": ["Sony", "Nokia", "Intel"]}
    for theme, titles in themes.items():
        words = [f"{theme}{i}" for i in range(30)] + [f"[[{title}]]" for title in titles]
        pages = {f"{theme} {i}": " ".join(rng.choice(words, 100)) for i in range(60)}
        write_dump(tmp_path / f"{theme}.xml.gz", pages | {titles[0]: f"It is much like the [[{titles[1]}]]."})
    (tmp_path / "script.py").write_text(
        "import multiprocessing, sys\n"
        "multiprocessing.set_start_method('spawn')\n"
        f"sys.path.insert(0, {str(Path(sktopic.__file__).parents[1])!r})\n"
        "from sktopic import KnowledgeBase\n"
        "KnowledgeBase.from_dump(['river.xml.gz', 'firm.xml.gz'], 'base', dim=10, vectors='wikipedia2vec', "
        "n_jobs=1, verbose=False)\n"
    )
    subprocess.run([sys.executable, "script.py"], cwd=tmp_path, check=True, timeout=300)

    base = KnowledgeBase.load(tmp_path / "base")
    assert base.info()["dim"] == 10
    for theme, titles in themes.items():
        nearest = [word for word, _ in base.most_similar(f"ENTITY/{titles[2]}", 20, "words")]
        assert sum(word.startswith(theme) for word in nearest) >= 15


def test_training_on_a_dump_without_links_says_so(tmp_path):
    dump = write_dump(tmp_path / "dump.xml.gz", {"Nile": "A long river that runs north."})
    with pytest.raises(RuntimeError, match="no linked text"):
        conversion.train([dump], tmp_path, dim=4, n_jobs=1, verbose=False)

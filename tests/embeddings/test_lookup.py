import bz2
import gzip
import lzma
import os
import pickle
import zipfile

import numpy as np
import pytest
from gensim.models import KeyedVectors, Word2Vec
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from sktopic.embeddings import lookup, lookup_vectors
from sktopic.embeddings.formats import VectorFile

ODD_KEYS = [
    "apollo 11",
    "apollo",
    ". . .",
    "1990",
    "a_b",
    "ENTITY/AC/DC",
    "10\xa0km",
    "\x85",
    "",
    "café",
    "#",
]
LAYOUTS = ["word2vec", "glove", "fasttext", "tab", "windows", "binary", "binary-c"]


def random_vectors(n_rows, n_dimensions=8, seed=0):
    return np.random.default_rng(seed).normal(size=(n_rows, n_dimensions)).astype(np.float32)


def encode(keys, vectors, layout="word2vec"):
    header = b"" if layout in ("glove", "tab") else b"%d %d\n" % vectors.shape
    gap = b"\t" if layout == "tab" else b" "
    end = {"fasttext": b" \n", "windows": b"\r\n\r\n", "binary": b""}.get(layout, b"\n")
    values = [v.tobytes() if "binary" in layout else " ".join(map(str, v)).encode() for v in vectors]
    rows = b"".join(key.encode() + gap + row + end for key, row in zip(keys, values, strict=True))
    return b"\xef\xbb\xbf" * (layout == "windows") + header + rows


def write(path, content):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(path.stem, content)
    else:
        compress = {".gz": gzip.compress, ".bz2": bz2.compress, ".xz": lzma.compress}.get(path.suffix, bytes)
        path.write_bytes(compress(content))
    return path


@pytest.fixture
def caching(monkeypatch):
    monkeypatch.setattr(lookup, "_SETTLED_SECONDS", -1)


@pytest.mark.parametrize("suffix", ["", ".gz", ".bz2", ".xz", ".zip"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_reads_every_layout_with_odd_keys_and_scans_once(tmp_path, monkeypatch, caching, layout, suffix):
    keys = [*ODD_KEYS, "apollo", "last"]
    planted = random_vectors(len(keys))
    path = write(tmp_path / f"vectors{suffix}", encode(keys, planted, layout))

    vectors, found = lookup_vectors(path, ["last", "absent", "apollo"])
    assert found.tolist() == [True, False, True]
    assert vectors.dtype == np.float32
    assert_array_equal(vectors, [planted[-1], np.zeros(8), planted[1]])

    monkeypatch.delattr(VectorFile, "__iter__")
    assert_array_equal(lookup_vectors(str(path), ODD_KEYS)[0], planted[:-2])


@settings(derandomize=True, deadline=None, max_examples=100)
@given(
    keys=st.lists(st.from_regex(r"[a-cé日1._\xa0]{1,6}( [a-cé1]{1,5}){0,2}", fullmatch=True), unique=True),
    layout=st.sampled_from(LAYOUTS),
    seed=st.integers(0, 1000),
)
def test_any_keys_round_trip(tmp_path_factory, keys, layout, seed):
    keys = keys + [f"plain{i}" for i in range(len(keys) + 1)]
    planted = random_vectors(len(keys), 12, seed)
    path = write(tmp_path_factory.getbasetemp() / "any-keys", encode(keys, planted, layout))
    assert_array_equal(lookup_vectors(path, keys)[0], planted)


@pytest.mark.parametrize("binary", [False, True])
def test_agrees_with_gensim_across_read_blocks(tmp_path, binary):
    model = KeyedVectors(100)
    model.add_vectors([f"w{i}" for i in range(3000)], random_vectors(3000, 100))
    model.save_word2vec_format(tmp_path / "vectors", binary=binary)
    for source in (model, tmp_path / "vectors"):
        assert_array_equal(lookup_vectors(source, model.index_to_key[::-1])[0], model.vectors[::-1])


def test_takes_a_word2vec_model_and_any_object_that_looks_up():
    model = Word2Vec([["pear", "plum"]], min_count=1, vector_size=4, workers=1)

    class Own:
        def lookup_vectors(self, terms):
            return model.wv[terms], np.ones(len(terms), bool)

    for source in (model, Own()):
        assert_array_equal(lookup_vectors(source, np.array(["plum"], object))[0], model.wv[["plum"]])


@pytest.mark.parametrize("kind", ["mapping", "file"])
@pytest.mark.parametrize(
    ("term", "keys", "expected"),
    [
        ("apple", ["Apple", "apple"], 1),
        ("nato", ["pear", "NATO", "Nato"], 1),
        ("café", ["Cafe\u0301"], 0),
        ("ENTITY/Soviet_Union", ["Soviet_Union", "ENTITY/Soviet Union"], 1),
        ("ENTITY/Soviet_Union", ["soviet", "Soviet_Union"], 1),
        ("ENTITY/Apollo_11", ["ENTITY/Apollo\xa011"], 0),
        ("ENTITY/Red_Meat", ["ENTITY/Red meat", "ENTITY/Red Meat"], 1),
        ("michael_paris", ["michael", "ENTITY/Michael_Paris"], 1),
        ("michael paris", ["Michael_Paris"], 0),
        ("ENTITY/Apple", ["apple", "Apple", "ENTITY/APPLE"], None),
        ("apple", ["ENTITY/Apple"], None),
    ],
)
def test_matches_spellings(tmp_path, kind, term, keys, expected):
    planted = random_vectors(len(keys))
    source = dict(zip(keys, planted, strict=True))
    if kind == "file":
        source = write(tmp_path / "vectors", encode(keys, planted, "tab"))
    vectors, found = lookup_vectors(source, [term])
    assert found[0] == (expected is not None)
    assert_allclose(vectors[0], np.zeros(8) if expected is None else planted[expected])


def test_a_rewritten_file_is_never_stale(tmp_path, monkeypatch):
    path = write(tmp_path / "vectors", b"pear 1 2\n")
    monkeypatch.setattr(lookup, "_SETTLED_SECONDS", 0.02)
    for value in range(2, 8):
        while value % 2 and not lookup.time.time() - path.stat().st_ctime > 0.03:
            lookup.time.sleep(0.01)
        assert lookup_vectors(path, ["pear"])[0][0, 1] == value
        path.write_bytes(b"pear 1 %d\n" % (value + 1))
        os.utime(path, (0, 0))


def test_a_key_that_is_not_utf8_spoils_nothing(tmp_path):
    path = write(tmp_path / "vectors", b"2 2\ncaf\xe9 1 2\npear 3 4")
    assert lookup_vectors(path, ["pear"])[0].tolist() == [[3, 4]]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("v", b"", "does not look like a vector file"),
        ("v", b"5 3\n", "does not look like a vector file"),
        ("v", b"<html>Not found</html>\n", "does not look like a vector file"),
        ("v", b"pear,1,2\n", "separated by spaces"),
        ("v", b"1 999999999999\npear 1 2\n", "1 to 20,000 numbers"),
        ("v", b"3 2\npear 1 2\n", "promises 3 rows, but it has 1"),
        ("v", b"2 2\npear 1 2 3\nplum 4 5 6\n", "promises 2 values a row, not 3"),
        ("v", b"2 3\npear 1 2\nplum 4 5\n", "'pear' has 2 values, not 3"),
        ("v", b"fig 1 2\npear 1 2\nplum 1", "'plum' has 1 values, not 2"),
        ("v", b"fig 1 2\nplum 1 2\npear 1 x\n", "'pear' are not 2 finite"),
        ("v", b"fig 1 2\npear 1", "'pear' has 1 values, not 2"),
        ("v", b"fig 1 2\rpear 1 2\r", "carriage returns"),
        ("v", b"1 1\nfig \0\0\x80? \0\0\0\0", "promises 1 rows, but it has 2"),
        ("v.zip", b"PK\5\6" + bytes(8) + b"\xff" * 8 + bytes(2), "Download it again"),
        ("v", b"fig 1 2\npear nan 2\n", "'pear' are not 2 finite"),
        ("v", b"fig 1 2\npear 1e99 2\n", "'pear' are not 2 finite"),
        ("v", encode(["pear", "plum"], random_vectors(2), "binary")[:-3], "no whole row"),
        ("v", b"\xba\x16\x4f\x2f\x0c", r"\.vec file"),
        ("v", gzip.compress(b"pear 1 2\n", mtime=0), "its name does not say so"),
        ("v", "pear 1 2\n".encode("utf-16"), "Save it as UTF-8"),
        ("v.gz", gzip.compress(b"pear 1 2\n" * 99, mtime=0)[:-12], "Download it again"),
        ("v.bz2", b"pear 1 2\n", "correct its name"),
        ("v.zip", b"pear 1 2\n", "correct its name"),
        ("v.pkl", b"pear 1 2\n", "not a whole Wikipedia2Vec model"),
        ("v.pkl", pickle.dumps({"pear": [1, 2]}), "load it yourself"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_file_names_cause_and_remedy(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=message) as error:
        lookup_vectors(tmp_path / name, ["fig", "pear"])
    assert str(tmp_path / name) in str(error.value)


def test_other_bad_sources(tmp_path):
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.writestr("50d.txt", "")
        archive.writestr("100d.txt", "")
    for source, kind, message in [
        (tmp_path / "all.zip", ValueError, "50d.txt, 100d.txt"),
        (tmp_path / "absent.txt", FileNotFoundError, "absent.txt"),
        (tmp_path, IsADirectoryError, "is a folder"),
        (3, TypeError, "KeyedVectors"),
        ({}, ValueError, "one length"),
        ({"fig": [1], "pear": [1, 2]}, ValueError, "one length"),
        ({"pear": [1, np.nan]}, ValueError, "'pear' holds NaN"),
    ]:
        with pytest.raises(kind, match=message):
            lookup_vectors(source, ["fig", "pear"])


def test_a_pickle_under_another_name_is_not_opened(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "opened"),)

    with pytest.raises(ValueError, match="is a pickle"):
        lookup_vectors(write(tmp_path / "vectors.bin.gz", pickle.dumps(MakesFolder())), ["pear"])
    assert not (tmp_path / "opened").exists()

import json
import pickle
import socket

import pytest
from sklearn.base import clone

from sktopic import EntityLinker
from sktopic.linking import ner
from sktopic.linking.ner import StanzaFinder

stanza = pytest.importorskip("stanza")
processor = pytest.importorskip("stanza.pipeline.processor")

TAGS = {"the": "B-GPE", "Soviet": "I-GPE", "Union": "E-GPE", "Canada": "S-GPE", "Monday": "S-DATE"}


class Tagger(processor.Processor):
    """Takes the place of the pretrained model in a real Stanza pipeline."""

    _requires, _provides = frozenset({"tokenize"}), frozenset({"ner"})
    n_loads = 0

    def __init__(self, config, pipeline, device):
        Tagger.n_loads += 1

    def process(self, document):
        for token in document.iter_tokens():
            token.ner = TAGS.get(token.text, "O")
        document.build_ents()
        return document


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    monkeypatch.setattr(socket, "getaddrinfo", lambda *args, **kwargs: pytest.fail("It went online."))
    ner._load_pipeline.cache_clear()


@pytest.fixture
def finder(tmp_path, monkeypatch):
    monkeypatch.setitem(processor.NAME_TO_PROCESSOR_CLASS, "ner", Tagger)
    monkeypatch.setattr(Tagger, "n_loads", 0)
    models = {"tokenize": {"stub": {}}, "ner": {"stub": {}}}
    resources = {"en": {"packages": {"default": dict.fromkeys(models, "stub")}, **models}}
    (tmp_path / "resources.json").write_text(json.dumps(resources))
    return StanzaFinder(options={"dir": tmp_path, "tokenize_pretokenized": True})


def test_finds_names_but_not_dates(finder):
    texts = ["🎉 On Monday the Soviet Union left", "", "Canada stayed"]
    spans = finder.batch(texts)
    assert [[text[a:b] for a, b in found] for text, found in zip(texts, spans, strict=True)] == [
        ["the Soviet Union"],
        [],
        ["Canada"],
    ]
    assert finder(texts[2]) == [(0, 6)]


def test_feeds_the_ranker_and_loads_once_for_all_copies(finder):
    linker = EntityLinker(finder=finder)
    for copy in (linker, clone(linker), pickle.loads(pickle.dumps(linker))):
        (document,) = copy.fit_transform(["France sold wheat to the Soviet Union"])
        assert [m[:3] for m in document.mentions] == [(25, 37, "Soviet_Union")]
    assert Tagger.n_loads == 1


def test_shifted_offsets_are_refused(finder):
    with pytest.raises(ValueError, match="changed the text"):
        finder("Wheat    from Canada")


def test_missing_models_are_not_downloaded_unasked(tmp_path):
    with pytest.raises(FileNotFoundError, match="download=True"):
        StanzaFinder(options={"dir": tmp_path})("Canada")


def test_download_fetches_only_what_is_missing(monkeypatch):
    monkeypatch.setattr(stanza, "Pipeline", lambda language, **settings: settings)
    assert ner._load_pipeline(StanzaFinder(download=True))["download_method"] == "reuse_resources"

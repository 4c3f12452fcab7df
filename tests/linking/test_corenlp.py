import ast
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from sktopic import Document, EntityAwareVectorizer, Mention
from sktopic.linking.corenlp import CoreNLPLinker

protobuf = pytest.importorskip("stanza.protobuf")

KNOWN = {
    ("Soviet", "Union"): ("LOCATION", "Soviet_Union"),
    ("Canada",): ("COUNTRY", "Canada"),
    ("Michael", "Paris"): ("PERSON", ""),
    ("Monday",): ("DATE", "XXXX-WXX-1"),
    ("He",): ("PERSON", ""),
    ("farmer",): ("TITLE", ""),
}


def annotate(text):
    """What CoreNLP makes of a request: it changes the text, and counts in UTF-16 units."""
    text = unquote(text).strip("".join(map(chr, range(33))))
    document, n_tokens = protobuf.Document(text=text), 0
    unit, position = 0, 0
    for span in re.finditer(r"[^.]+", text):
        words = list(re.compile(r"\w+|\S").finditer(text, *span.span()))
        sentence = document.sentence.add(tokenOffsetBegin=n_tokens, tokenOffsetEnd=n_tokens + len(words))
        for i, word in enumerate(words):
            begin = unit + len(text[position : word.start()].encode("utf-16-le")) // 2
            unit, position = begin + len(word[0].encode("utf-16-le")) // 2, word.end()
            sentence.token.add(word=word[0], beginChar=begin, endChar=unit)
            for name, (kind, title) in KNOWN.items():
                if tuple(w[0] for w in words[i : i + len(name)]) == name:
                    sentence.mentions.add(
                        tokenStartInSentenceInclusive=n_tokens + i,
                        tokenEndInSentenceExclusive=n_tokens + i + len(name),
                        ner=kind,
                        wikipediaEntity=title,
                    )
        n_tokens += len(words)
    return protobuf.writeToDelimitedString(document).getvalue()


class StandIn(BaseHTTPRequestHandler):
    def do_POST(self):
        text = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.server.properties = ast.literal_eval(parse_qs(urlsplit(self.path).query)["properties"][0])
        if text == "hang":
            self.server.finished.wait()
            return
        faults = {
            "fail": (500, b"Could not read wikidict"),
            "html": (200, b"<html>" * 30),
            "void": (200, b""),
        }
        status, body = (400, b"Too long") if len(text) > 100_000 else faults.get(text, (200, annotate(text)))
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


@pytest.fixture(scope="module")
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), StandIn) as server:
        server.finished, server.url = threading.Event(), f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.finished.set()
        server.shutdown()


def links(document):
    return [(document.text[m.start : m.end], m.entity) for m in document.mentions]


def test_keeps_names_and_drops_dates_pronouns_and_ordinary_words(server):
    text = "🎉🎉 Talks ended on Monday.  Then the Soviet\r\nUnion left. He met Michael Paris, a farmer."
    linker = CoreNLPLinker(server.url, properties={"entitylink.caseless": "true"})
    (document,) = linker.fit_transform([text])
    assert document.text == text
    assert links(document) == [("Soviet\r\nUnion", "Soviet_Union"), ("Michael Paris", None)]
    assert server.properties["annotators"].endswith("ner,entitylink")
    assert server.properties["entitylink.caseless"] == "true"


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.sampled_from([" Canada ", "🎉", "𠀀", "%41", "%", "\ud800", "\0", "\n", "\xa0", ". ", "é"]))
)
def test_offsets_survive_whatever_the_server_does_to_the_text(server, parts):
    text = "".join(parts)
    (document,) = CoreNLPLinker(server.url).transform([text])
    assert [m[:2] for m in document.mentions] == [m.span() for m in re.finditer("Canada", text)]


def test_a_document_beyond_the_servers_limit_is_linked_whole(server):
    (document,) = CoreNLPLinker(server.url).transform([f"🎉 {'x' * 150} the Soviet Union left. " * 600])
    assert links(document) == [("Soviet Union", "Soviet_Union")] * 600


def test_given_mentions_win(server):
    gold = Document("Soviet Union and Canada", mentions=[Mention(7, 12, "Trade_union")])
    assert links(*CoreNLPLinker(server.url).transform([gold])) == [
        ("Union", "Trade_union"),
        ("Canada", "Canada"),
    ]


def test_is_a_pipeline_step_that_keeps_rows_times_and_labels(server):
    frame = pd.DataFrame({"text": ["Canada wheat", "", "Soviet Union"], "year": [1, 2, 3]}, index=[7, 3, 5])
    pipeline = make_pipeline(CoreNLPLinker(server.url, n_jobs=2), EntityAwareVectorizer(min_df=1, max_df=1.0))
    X = clone(pipeline).set_output(transform="pandas").fit_transform(frame)
    assert X.terms[X[2].indices].tolist() == ["ENTITY/Soviet_Union"]
    assert (list(X.ids), list(X.times)) == ([7, 3, 5], [1, 2, 3])


@pytest.mark.filterwarnings("ignore:Failed to decode")
@pytest.mark.parametrize(
    ("text", "kind", "message"),
    [
        ("fail", RuntimeError, "(?s)Could not read wikidict.*english-kbp"),
        ("html", RuntimeError, "is no annotation"),
        ("void", RuntimeError, "is no annotation"),
        ("hang", TimeoutError, "Raise timeout="),
    ],
)
def test_failures_are_explained(server, text, kind, message):
    with pytest.raises(kind, match=message):
        CoreNLPLinker(server.url, timeout=0.1 if text == "hang" else 30).transform([text])


def test_no_server():
    # Bound but not listening, so the port is ours and refuses.
    with ThreadingHTTPServer(("127.0.0.1", 0), StandIn, bind_and_activate=False) as closed:
        closed.server_bind()
        with pytest.raises(ConnectionError, match="Start one"):
            CoreNLPLinker(f"http://127.0.0.1:{closed.server_port}").transform(["Canada"])

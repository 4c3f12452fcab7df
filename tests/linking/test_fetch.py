import bz2
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from sktopic import EntityLinker, KnowledgeBase, fetch_knowledge_base
from sktopic.linking import fetch


def model_file(title):
    return bz2.compress(f"3 2\nthe 1 0\nENTITY/{title} 0 1\nwheat 1 1\n".encode())


class Publisher(BaseHTTPRequestHandler):
    """Serves one file, after going through the faults that a test has lined up."""

    def do_GET(self):
        server = self.server
        server.requests.append((self.path, self.headers["Range"]))
        fault = server.faults.pop(0) if server.faults else None
        if isinstance(fault, int):
            return self.send_error(fault)
        if isinstance(fault, bytes):
            server.content = fault
        tag = f'"{hash(server.content)}"'
        resumes = self.headers["If-Range"] == tag and fault != "no ranges"
        body = server.content[int(self.headers["Range"][6:-1]) if resumes else 0 :]
        self.send_response(206 if resumes else 200)
        self.send_header("ETag", tag)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        return self.wfile.write(body[:8] if fault == "drop" else body)

    def log_message(self, *args):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Publisher) as server:
        server.content, server.faults, server.requests = model_file("Soviet_Union"), [], []
        server.address, server.cache = f"127.0.0.1:{server.server_port}", tmp_path / "knowledge_bases"
        monkeypatch.setenv("SKTOPIC_HOME", str(tmp_path))
        monkeypatch.setattr(fetch, "_PUBLISHED", f"http://{server.address}")
        monkeypatch.setattr(fetch, "_RETRY_SECONDS", (0, 0))
        monkeypatch.setattr(fetch, "_BLOCK_BYTES", 8)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def holds(title, name="enwiki-100d"):
    return KnowledgeBase.load(name).lookup_vectors([f"ENTITY/{title}"])[1][0]


def test_downloads_once_and_caches_under_a_name(server, capsys):
    first = fetch_knowledge_base("en")
    assert "Downloading" in capsys.readouterr().err
    assert fetch_knowledge_base("en").fingerprint == first.fingerprint
    assert server.requests == [("/en/2018-04-20/enwiki_20180420_100d.txt.bz2", None)]
    assert [path.name for path in server.cache.iterdir()] == [first.reference] == ["enwiki-100d"]
    (document,) = EntityLinker("enwiki-100d").fit_transform(["Wheat for the Soviet Union."])
    assert [mention.entity for mention in document.mentions] == ["Soviet_Union"]


def test_resumes_for_as_long_as_it_gains(server):
    server.faults = [503, "drop", "drop", 429, "drop", "drop"]
    fetch_knowledge_base()
    assert [sent for _, sent in server.requests] == [
        None,
        None,
        *(f"bytes={n}-" for n in (8, 16, 16, 24, 32)),
    ]
    assert holds("Soviet_Union")


@pytest.mark.parametrize(("fault", "title"), [("no ranges", "Soviet_Union"), (model_file("Peru"), "Peru")])
def test_starts_over_when_it_cannot_resume(server, fault, title):
    server.faults = ["drop", fault]
    fetch_knowledge_base()
    assert holds(title)


@pytest.mark.parametrize(
    ("faults", "kind", "message"),
    [
        ([404], ConnectionError, "HTTP 404"),
        ([500] * 3, ConnectionError, "HTTP 500"),
        ([b"<html>Log in</html>"], ValueError, "Download it again"),
        ([model_file("Peru")[:-9]], ValueError, "Download it again"),
    ],
)
def test_a_failure_leaves_the_cache_as_it_was(server, faults, kind, message):
    fetch_knowledge_base()
    server.faults = list(faults)
    with pytest.raises(kind, match=message):
        fetch_knowledge_base(refresh=True)
    assert len(server.requests) == 1 + len(faults)
    assert [path.name for path in server.cache.iterdir()] == ["enwiki-100d"]
    assert holds("Soviet_Union")


@pytest.mark.parametrize("step", ["time.sleep", "sktopic.linking.store._checksum"])
def test_an_interruption_leaves_nothing(server, monkeypatch, step):
    def interrupt(*args):
        raise KeyboardInterrupt

    server.faults = ["drop"]
    monkeypatch.setattr(step, interrupt)
    with pytest.raises(KeyboardInterrupt):
        fetch_knowledge_base()
    assert list(server.cache.iterdir()) == []


def test_another_file_takes_a_name_only_on_request(server):
    fetch_knowledge_base()
    server.content, url = model_file("Peru"), f"http://{server.address}/enwiki-100d.txt.bz2"
    with pytest.raises(FileExistsError, match="refresh=True"):
        fetch_knowledge_base(url=url)
    fetch_knowledge_base(url=url, refresh=True)
    assert holds("Peru")


def test_secrets_in_the_address_are_neither_stored_nor_shown(server):
    url = f"http://me:secret@{server.address}/mine.txt.bz2?token=secret"
    server.faults = [403]
    with pytest.raises(ConnectionError) as error:
        fetch_knowledge_base(url=url)
    assert "secret" not in str(error.value) + str(fetch_knowledge_base(url=url).info())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"language": "english"}, "language='english'"),
        ({"language": "de", "dim": 500}, "dim=500"),
        ({"format": "bin"}, "format='bin'"),
        ({"name": "../elsewhere"}, "name="),
        ({"name": "starter"}, "name="),
        ({"url": "model.txt"}, "from_wikipedia2vec"),
    ],
)
def test_bad_options_are_refused_before_connecting(server, options, message):
    with pytest.raises(ValueError, match=message):
        fetch_knowledge_base(**options)
    assert not server.requests

"""Downloading a pretrained Wikipedia2Vec model and keeping it as a named knowledge base."""

import re
import tempfile
import time
from pathlib import Path, PurePosixPath
from typing import BinaryIO, Literal
from urllib.parse import urlsplit

from tqdm.auto import tqdm

from sktopic import __version__
from sktopic.linking.knowledge_base import KnowledgeBase
from sktopic.linking.store import cache_folder
from sktopic.linking.wikipedia2vec import convert

_PUBLISHED = "https://wikipedia2vec.s3.amazonaws.com/models"
_LANGUAGES = ("ar", "de", "en", "es", "fr", "it", "ja", "nl", "pl", "pt", "ru", "zh")
_RETRY_SECONDS = (1, 2, 5, 15, 30)
_TIMEOUT_SECONDS = 60
_BLOCK_BYTES = 1 << 16


def fetch_knowledge_base(
    language: str = "en",
    *,
    dim: int = 100,
    format: Literal["txt", "pkl"] = "txt",
    url: str | None = None,
    name: str | None = None,
    refresh: bool = False,
    verbose: bool = True,
) -> KnowledgeBase:
    """Download a pretrained Wikipedia2Vec model, convert it, and cache it under a name.

    Later calls use the cache and stay offline. A dropped connection is resumed. An interrupted call leaves
    the cache as it was. ``$SKTOPIC_HOME`` moves the cache.

    Parameters
    ----------
    language : str, default="en"
        One of ar, de, en, es, fr, it, ja, nl, pl, pt, ru and zh. With `url`, any.
    dim : {100, 300, 500}, default=100
        The vectors' length. Only English has 500.
    format : {"txt", "pkl"}, default="txt"
        Only ``"pkl"`` has redirects and link counts, so it links better. But it is a pickle, and opening
        it can run any code that the publisher's server has put there.
    url : str, optional
        Another file's address, such as a mirror's, in place of `dim` and `format`. It is unpickled only
        if its name says ``.pkl``.
    name : str, optional
        What `EntityLinker` and ``embeddings=`` will know it by. By default ``"enwiki-100d"``,
        ``"enwiki-100d-pkl"`` and the like, or with `url` the file's name up to its first dot.
    refresh : bool, default=False
        Download even if the name is in the cache, and replace that once the new one is complete.
    verbose : bool, default=True
        Show progress.

    Returns
    -------
    KnowledgeBase
    """
    if url is None:
        url = _published_url(language, dim, format)
        name = name or f"{language}wiki-{dim}d" + "-pkl" * (format == "pkl")
    parts = urlsplit(url)
    file_name = PurePosixPath(parts.path).name
    if parts.scheme not in ("http", "https") or not file_name.strip("."):
        raise ValueError(
            "url must be the http or https address of a file. "
            "For a file that you already have, use KnowledgeBase.from_wikipedia2vec."
        )
    # Passwords and signed queries stay out of the knowledge base, which may be passed on.
    origin = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
    name = name or file_name.partition(".")[0]
    if not re.fullmatch(r"\w[\w.-]*", name) or name == "starter":
        raise ValueError(f"Pass a name= of letters, digits and hyphens, other than 'starter', not {name!r}.")

    path = cache_folder() / name
    if refresh or not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".sktopic-", dir=path.parent) as folder:
            file = Path(folder, re.sub(r"[^\w.-]", "_", file_name))
            with file.open("wb") as stream:
                _download(url, origin, stream, verbose)
            convert(file, path, language=language, origin=origin, verbose=verbose)
    knowledge_base = KnowledgeBase.load(name)
    if not knowledge_base.info()["source"].endswith(origin):
        raise FileExistsError(
            f"The knowledge base {name!r} does not come from {origin}. "
            "Pass another name=, or refresh=True to replace it."
        )
    return knowledge_base


def _published_url(language: str, dim: int, format: str) -> str:
    dims = (100, 300, 500) if language == "en" else (100, 300)
    for option, value, choices in (
        ("language", language, _LANGUAGES),
        ("dim", dim, dims),
        ("format", format, ("txt", "pkl")),
    ):
        if value not in choices:
            raise ValueError(
                f"No model is published with {option}={value!r}. Choose from {choices}, "
                "or build your own with KnowledgeBase.from_dump."
            )
    return f"{_PUBLISHED}/{language}/2018-04-20/{language}wiki_20180420_{dim}d.{format}.bz2"


def _download(url: str, origin: str, stream: BinaryIO, verbose: bool) -> None:
    """Fetch `url` into `stream`. The files are gigabytes long, so a retry carries on where it stopped."""
    import requests

    headers = {"User-Agent": f"sktopic/{__version__}", "Accept-Encoding": "identity"}
    version, furthest, failures = None, 0, 0
    with tqdm(desc="Downloading", unit="B", unit_scale=True, disable=not verbose) as progress:
        while True:
            # With If-Range, a file that has changed meanwhile is sent whole.
            resume: dict[str, str] = (
                {"Range": f"bytes={stream.tell()}-", "If-Range": version} if version else {}
            )
            try:
                with requests.get(
                    url, headers=headers | resume, stream=True, timeout=_TIMEOUT_SECONDS
                ) as reply:
                    reply.raise_for_status()
                    if reply.status_code != requests.codes.partial_content:
                        stream.seek(0)
                        stream.truncate()
                        version = reply.headers.get("ETag") or reply.headers.get("Last-Modified")
                        progress.reset(int(reply.headers.get("Content-Length", 0)) or None)
                    for block in reply.iter_content(_BLOCK_BYTES):
                        progress.update(stream.write(block))
                return
            except requests.RequestException as error:
                status = getattr(error.response, "status_code", None)
                if stream.tell() > furthest:
                    furthest, failures = stream.tell(), 0
                hopeless = status is not None and status < 500 and status not in (408, 429)
                if hopeless or failures == len(_RETRY_SECONDS):
                    cause = f"HTTP {status}" if status else type(error).__name__
                    # Not chained: the original message repeats the address with its secrets.
                    raise ConnectionError(
                        f"Could not download {origin}: {cause}. "
                        "Check the address and your connection, or get the file another way and pass it to "
                        "KnowledgeBase.from_wikipedia2vec."
                    ) from None
                time.sleep(_RETRY_SECONDS[failures])
                failures += 1

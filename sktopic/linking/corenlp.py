"""Linking with a CoreNLP server's ``entitylink`` annotator, as the wikification paper does."""

import re
from bisect import bisect_left
from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import Any

from joblib import Parallel, delayed
from sklearn.base import BaseEstimator, TransformerMixin

from sktopic._extras import require
from sktopic.linking.annotation import add_mentions, cut
from sktopic.linking.mixin import LinkerMixin
from sktopic.text import Document, Mention, as_documents
from sktopic.text.columns import learn_text_column, text_column

_PROPERTIES = {
    "annotators": "tokenize,ssplit,pos,lemma,ner,entitylink",
    # Otherwise the server adds a dependency parser, which linking does not use.
    "enforceRequirements": "false",
}
# Well within the server's default limits of 100,000 UTF-16 units and of time per request.
_MAX_REQUEST = 10_000
# The server decodes %41 and trims control characters, and UTF-8 has no lone surrogates.
_UNSENDABLE = re.compile(r"%(?=[0-9a-fA-F]{2})|[\x00-\x08\x0e-\x1f\ud800-\udfff]")
_TWO_UNITS = re.compile(r"[\U00010000-\U0010ffff]")
# For these the server gives a normalised value, or nothing, in the place of a title.
_NOT_NAMES = frozenset(
    ["DATE", "DURATION", "EMAIL", "MONEY", "NUMBER", "ORDINAL", "PERCENT", "SET", "TIME", "URL"]
)
_PRONOUNS = frozenset(["he", "her", "hers", "herself", "him", "himself", "his", "she"])


class CoreNLPLinker(LinkerMixin, TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Link names with a running CoreNLP server. It takes the place of `EntityLinker` in a pipeline.

    CoreNLP looks a name up in a dictionary and ignores its context. It gives no confidence, so every
    link's score is 1. Mentions that a `Document` already has are kept.

    Parameters
    ----------
    endpoint : str, default="http://localhost:9000"
        The server's address. It needs the ``english`` and ``english-kbp`` models. The texts are sent there.
    timeout : float, default=300
        Seconds to wait for each answer. The first may wait for the server to load its dictionary.
    properties : dict, optional
        Further CoreNLP properties, such as ``{"entitylink.caseless": "true"}``.
    text, time : column name, optional
        A data frame's columns, as in `as_documents`.
    n_jobs : int, optional
        How many requests to have open at once.
    """

    def __init__(
        self,
        endpoint: str = "http://localhost:9000",
        *,
        timeout: float = 300,
        properties: dict[str, str] | None = None,
        text: Hashable = None,
        time: Hashable = None,
        n_jobs: int | None = None,
    ) -> None:
        self.endpoint = endpoint
        self.timeout = timeout
        self.properties = properties
        self.text = text
        self.time = time
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> "CoreNLPLinker":
        """Find a data frame's text column. The server has all else that linking needs."""
        self.text_column_ = learn_text_column(self, X)
        return self

    def transform(self, X: Any) -> list[Document]:
        """Give one `Document` for each input, with mentions that do not overlap."""
        server = require("stanza.server", "stanza")
        # The client counts in milliseconds, and waits twice as long as it is told to.
        client = server.CoreNLPClient(server.StartServer.DONT_START, self.endpoint, self.timeout * 500)
        documents = as_documents(X, text_column(self, X), self.time)
        requests = (delayed(self._link)(client, document) for document in documents)
        documents[:] = Parallel(self.n_jobs, backend="threading")(requests)
        return documents

    def _link(self, client: Any, document: Document) -> Document:
        text = _UNSENDABLE.sub(" ", document.text)
        found: list[Mention] = []
        for start, end in cut(text, _MAX_REQUEST):
            # Trimmed here, or the server's own trimming would move the offsets.
            if piece := text[start:end].lstrip():
                found += _read_mentions(self._annotate(client, piece.rstrip()), end - len(piece))
        return replace(document, mentions=tuple(add_mentions(document.mentions, found)))

    def _annotate(self, client: Any, text: str) -> Any:
        server = require("stanza.server", "stanza")
        try:
            answer = client.annotate(text, properties=_PROPERTIES | (self.properties or {}))
        except server.TimeoutException as error:
            raise TimeoutError(
                f"The CoreNLP server at {self.endpoint} gave no answer in {self.timeout} s. "
                "Raise timeout=, or start the server with entitylink preloaded."
            ) from error
        except server.AnnotationException as error:
            if getattr(error.__cause__, "response", None) is None:
                raise ConnectionError(
                    f"No CoreNLP server answers at {self.endpoint}. Start one, for instance with "
                    "stanza.server.CoreNLPClient, or correct endpoint=."
                ) from error
            raise RuntimeError(
                f"The CoreNLP server at {self.endpoint} refused a text: {str(error)[:300]}\n"
                "Check that it has the english-kbp models, enough memory and a long enough -timeout."
            ) from error
        except IndexError:  # An empty body.
            answer = None
        if answer is None or answer.text != text:
            raise RuntimeError(
                f"The answer from {self.endpoint} is no annotation of the text that was sent, {text[:40]!r}. "
                "Check that endpoint= is a CoreNLP server, and that properties= does not rewrite the text."
            )
        return answer


def _read_mentions(answer: Any, offset: int) -> Iterator[Mention]:
    # Java counts UTF-16 units, of which an emoji has two.
    text = answer.text
    wide = [match.start() + n for n, match in enumerate(_TWO_UNITS.finditer(text))]
    for sentence in answer.sentence:
        for mention in sentence.mentions:
            # Despite their names, these count from the start of the document.
            first = sentence.token[mention.tokenStartInSentenceInclusive - sentence.tokenOffsetBegin]
            last = sentence.token[mention.tokenEndInSentenceExclusive - sentence.tokenOffsetBegin - 1]
            start, end = (unit - bisect_left(wide, unit) for unit in (first.beginChar, last.endChar))
            name, title = text[start:end], mention.wikipediaEntity.replace(" ", "_")
            if mention.ner in _NOT_NAMES or name.lower() in _PRONOUNS:
                continue
            if title or not name.islower():
                yield Mention(offset + start, offset + end, title or None)

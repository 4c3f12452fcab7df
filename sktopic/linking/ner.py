"""Stanza's named-entity recognizer as a finder of mentions."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from sktopic._extras import require

# Listing these, and not the kinds of names, keeps the types that other languages' models have.
_NOT_NAMES = frozenset({"CARDINAL", "DATE", "MONEY", "ORDINAL", "PERCENT", "QUANTITY", "TIME"})


@dataclass(frozen=True)
class StanzaFinder:
    """Find names with Stanza's NER, for ``EntityLinker(finder=...)`` to link.

    The models load on first use. Equal finders in a process share them, so a search loads them once.

    Parameters
    ----------
    language : str, default="en"
    download : bool, default=False
        Let Stanza fetch the models that are missing. Otherwise it never goes online.
    options : dict, optional
        Further arguments of ``stanza.Pipeline``, such as ``dir``, ``device`` or ``package``.
    """

    language: str = "en"
    download: bool = False
    options: dict[str, Any] = field(default_factory=dict, hash=False)

    def __call__(self, text: str) -> list[tuple[int, int]]:
        """The start and end of each name in `text`."""
        return self.batch([text])[0]

    def batch(self, texts: Sequence[str]) -> list[list[tuple[int, int]]]:
        """The same for many texts, which is much faster than one at a time."""
        documents = _load_pipeline(self).bulk_process(list(texts))
        return [
            [_span(text, entity) for entity in document.ents if entity.type not in _NOT_NAMES]
            for text, document in zip(texts, documents, strict=True)
        ]


@lru_cache(maxsize=2)
def _load_pipeline(finder: StanzaFinder) -> Any:
    stanza = require("stanza", "stanza")
    settings = {
        "processors": "tokenize,ner",
        # Stanza's own default connects at every construction.
        "download_method": "reuse_resources" if finder.download else None,
        "logging_level": None if finder.download else "ERROR",
        **finder.options,
    }
    if "dir" in settings:
        settings["dir"] = os.fspath(settings["dir"])
    try:
        return stanza.Pipeline(finder.language, **settings)
    except FileNotFoundError as error:
        raise FileNotFoundError(
            f"Stanza lacks its tokenizer or NER model for {finder.language!r}. Pass download=True once to "
            f"fetch them, or options={{'dir': folder}} if they are elsewhere. Stanza says: {error}"
        ) from error


def _span(text: str, entity: Any) -> tuple[int, int]:
    start, end = entity.start_char, entity.end_char
    if text[start:end].split() != entity.text.split():
        raise ValueError(
            f"Stanza found {entity.text!r} where the text has {text[start:end]!r}, so it changed the text. "
            "Remove tokenize_pretokenized from the options, or put single spaces between the tokens."
        )
    return start, end

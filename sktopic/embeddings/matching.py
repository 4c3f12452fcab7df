"""Which of a vocabulary's keys stands for which of our terms."""

import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np

from sktopic.text import ENTITY_PREFIX


def _joined(key: str) -> str:
    if key.isascii():
        return key.replace(" ", "_")
    return unicodedata.normalize("NFKC", key).replace(" ", "_").replace("’", "'")


def loose_form(key: str) -> str:
    """The form shared by all spellings that may stand in for one another.

    Case and the kind of space do not count. A title of several words also meets the same phrase or name.
    A title of one word stays apart from that word, which mixes the senses that linking has separated.
    """
    key = _joined(key)
    if key.startswith(ENTITY_PREFIX):
        return key[len(ENTITY_PREFIX) :].lower() if "_" in key else key
    return key.lower()


def match_keys(terms: Sequence[str], keys: Iterable[tuple[int, str]]) -> np.ndarray:
    """For each term the row of its key, or -1, given ``(row, key)`` pairs.

    The exact spelling wins, then one that differs only in its spaces, then any with the same loose form.
    Among equals the first wins: published vocabularies are sorted by frequency.
    """
    forms = [loose_form(term) for term in terms]
    wanted = set(forms)
    exact: dict[str, int] = {}
    joined: dict[str, int] = {}
    loose: dict[str, int] = {}
    for row, key in keys:
        if (form := loose_form(key)) in wanted:
            exact.setdefault(key, row)
            joined.setdefault(_joined(key), row)
            loose.setdefault(form, row)
    rows = [
        exact.get(term, joined.get(_joined(term), loose.get(form, -1)))
        for term, form in zip(terms, forms, strict=True)
    ]
    return np.array(rows, dtype=np.int64)


def take_rows(vectors: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The given rows of `vectors`, with zeros for -1, and which of them are real."""
    found = rows >= 0
    taken = np.zeros((len(rows), vectors.shape[1]), dtype=np.float32)
    taken[found] = vectors[rows[found]]
    return taken, found

"""One way in to every source of pretrained vectors."""

import os
import time
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from sktopic.embeddings.index import IndexedFile
from sktopic.embeddings.matching import match_keys, take_rows
from sktopic.embeddings.wikipedia2vec import Wikipedia2VecModel, names_pickle

# File systems keep times as coarsely as this, so a younger file could change again without a trace.
_SETTLED_SECONDS = 2.0


def lookup_vectors(source: Any, terms: Iterable[str]) -> tuple[np.ndarray, np.ndarray]:
    """Find each term's vector in a file or a model.

    A term takes the key with its exact spelling, or else the first that differs only in case or in
    spaces for underscores. An entity never takes the vector of a single word.

    Parameters
    ----------
    source : path, KeyedVectors, Word2Vec, Wikipedia2Vec, mapping, or object with ``lookup_vectors``
        A file may be word2vec (text or binary), GloVe, fastText ``.vec`` or Wikipedia2Vec (text or
        ``.pkl``), plain or as ``.gz``, ``.bz2``, ``.xz`` or ``.zip``. It is streamed, and not scanned again
        while it stays unchanged. Only a file named ``.pkl`` is unpickled, which can run code.
    terms : iterable of str
        Words, names and ``ENTITY/Title`` terms.

    Returns
    -------
    vectors : float32 ndarray of shape (n_terms, n_dimensions)
        Zeros for the terms that were not found.
    found : bool ndarray of shape (n_terms,)
    """
    names = [str(term) for term in terms]
    source = getattr(source, "wv", source)
    if isinstance(source, str | os.PathLike):
        source = _open(existing_file(source))
    elif hasattr(source, "get_entity_vector"):
        source = Wikipedia2VecModel(source.serialize())

    if hasattr(source, "lookup_vectors"):
        vectors, found = source.lookup_vectors(names)
    elif hasattr(source, "index_to_key"):
        vectors, found = take_rows(source.vectors, _match(names, source.index_to_key))
    elif isinstance(source, Mapping):
        vectors, found = _from_mapping(source, names)
    else:
        raise TypeError(
            f"Cannot look up vectors in a {type(source).__name__}. Pass a vector file's path, a "
            "KnowledgeBase, gensim's KeyedVectors, a Wikipedia2Vec model, or a dict from terms to vectors."
        )
    if not (finite := np.isfinite(vectors).all(axis=1)).all():
        raise ValueError(
            f"The vector of {names[finite.argmin()]!r} holds NaN or infinity. "
            "Remove such terms from the embeddings: their vectors are then filled in."
        )
    return vectors, found


def existing_file(path: str | os.PathLike[str]) -> Path:
    """The absolute path of a vector file, or an error that says why it is none."""
    # Not resolved: a link's own name tells the format, and download caches link to nameless files.
    file = Path(path).expanduser().absolute()
    if file.is_dir():
        raise IsADirectoryError(f"{file} is a folder. Pass the path of the vector file in it.")
    if not file.exists():
        raise FileNotFoundError(f"There is no vector file at {file}. Check the path: nothing is downloaded.")
    return file


def _open(path: Path) -> IndexedFile | Wikipedia2VecModel:
    status = path.stat()
    settled = time.time() - max(status.st_mtime, status.st_ctime) > _SETTLED_SECONDS
    version = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return (_open_version if settled else _open_version.__wrapped__)(path, version)


@lru_cache(maxsize=3)
def _open_version(path: Path, version: tuple[int, ...]) -> IndexedFile | Wikipedia2VecModel:
    return Wikipedia2VecModel.load(path) if names_pickle(path) else IndexedFile(path)


def _match(terms: Sequence[str], keys: Sequence[Any]) -> np.ndarray:
    # gensim leaves None in the place of a duplicate key.
    return match_keys(terms, ((row, str(key)) for row, key in enumerate(keys) if key is not None))


def _from_mapping(source: Mapping[Any, Any], terms: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    keys = list(source)
    rows = _match(terms, keys)
    found = rows >= 0
    # The first vector tells the width even when no term is found.
    values = [source[key] for key in keys[:1] + [keys[row] for row in rows[found]]]
    shapes = {np.shape(value) for value in values}
    if len(shapes) != 1 or np.ndim(values[0]) != 1:
        raise ValueError(
            f"The embeddings must map terms to vectors of one length, but have the shapes {sorted(shapes)}."
        )
    return take_rows(np.array(values, dtype=np.float32), np.where(found, found.cumsum(), -1))

"""Wikipedia2Vec's own model format, read without that package."""

import mmap
import shutil
import tempfile
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import joblib
import numpy as np
from marisa_trie import RecordTrie, Trie

from sktopic.embeddings.compression import content_suffix, is_compressed, open_bytes
from sktopic.embeddings.matching import take_rows
from sktopic.text import ENTITY_PREFIX


def names_pickle(path: Path) -> bool:
    """Whether the caller has named a pickle. Content never decides that, since a pickle can run code."""
    return content_suffix(path) in {".pkl", ".pickle"}


class Wikipedia2VecModel:
    """The parts of a model, from the dictionary that ``Wikipedia2Vec.serialize`` gives.

    Attributes
    ----------
    vectors : ndarray of shape (n_words + n_entities, n_dimensions)
    words, titles : marisa_trie.Trie
        A key's id is its row among the words, or among the entities. Titles have spaces.
    redirects : marisa_trie.RecordTrie
        From another title to its entity's id.
    word_counts, entity_counts : ndarray of shape (n, 2)
        Occurrences (for an entity, links to it) and the number of pages that have one.
    language : str or None
    """

    def __init__(self, state: dict[str, Any]) -> None:
        dictionary = state["dictionary"]
        if not isinstance(dictionary, dict):  # The earliest published files hold the object itself.
            dictionary = dictionary.serialize()
        self.words = Trie().frombytes(dictionary["word_dict"])
        self.titles = Trie().frombytes(dictionary["entity_dict"])
        self.redirects = RecordTrie("<I").frombytes(dictionary["redirect_dict"])
        self.word_counts = np.asarray(dictionary["word_stats"])[: len(self.words)]
        self.entity_counts = np.asarray(dictionary["entity_stats"])[: len(self.titles)]
        self.language = dictionary["meta"].get("language")
        self.vectors = np.asarray(state["syn0"])
        if self.vectors.ndim != 2 or len(self.vectors) < len(self.words) + len(self.titles):
            raise ValueError("The Wikipedia2Vec model lacks vectors for its dictionary. Train it first.")

    @classmethod
    def load(cls, path: Path, unpack_in: Path | None = None) -> "Wikipedia2VecModel":
        """Memory-map a ``.pkl`` file. A compressed one is first unpacked to a temporary file."""
        if not is_compressed(path):
            return cls._unpickle(path, path)
        folder = tempfile.mkdtemp(prefix=".sktopic-", dir=unpack_in)
        try:
            with open_bytes(path) as packed, open(unpacked := Path(folder, "model.pkl"), "wb") as stream:
                shutil.copyfileobj(packed, stream, 1 << 20)
            model = cls._unpickle(unpacked, path)
        finally:
            shutil.rmtree(folder, ignore_errors=True)
        # Windows cannot delete a file while it is mapped.
        weakref.finalize(model.vectors.base, shutil.rmtree, folder, ignore_errors=True)
        return model

    @classmethod
    def _unpickle(cls, file: Path, named: Path) -> "Wikipedia2VecModel":
        try:
            return cls(joblib.load(file, mmap_mode="r"))
        except Exception as error:  # A damaged pickle can raise anything.
            raise ValueError(
                f"{named} is not a whole Wikipedia2Vec model ({type(error).__name__}: {error}). Download it "
                "again, or, if it holds other vectors, load it yourself and pass the object."
            ) from error

    def copy_rows(self, start: int, stop: int) -> np.ndarray:
        """Some rows, read so that a pass over a mapped file does not leave all of it in memory."""
        rows, mapping = self.vectors[start:stop].copy(), getattr(self.vectors.base, "base", None)
        if isinstance(mapping, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
            mapping.madvise(mmap.MADV_DONTNEED)
        return rows

    def lookup_vectors(self, terms: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        return take_rows(self.vectors, np.array([self._row(term) for term in terms], dtype=np.int64))

    def _row(self, term: str) -> int:
        term = term.encode(errors="replace").decode()  # The tries refuse a lone surrogate.
        name = term.replace("_", " ")
        if term.startswith(ENTITY_PREFIX):
            return self._entity_row(name.removeprefix(ENTITY_PREFIX))
        for word in (term, term.lower(), term.capitalize(), term.upper()):
            if word in self.words:
                return self.words[word]
        return self._entity_row(name.title()) if " " in name else -1

    def _entity_row(self, title: str) -> int:
        if title in self.titles:
            return len(self.words) + self.titles[title]
        return len(self.words) + self.redirects[title][0][0] if title in self.redirects else -1

"""Looking terms up in a vector file, scanning it only once."""

from array import array
from collections.abc import Sequence
from pathlib import Path
from threading import Lock

import numpy as np

from sktopic.embeddings.formats import VectorFile
from sktopic.embeddings.matching import loose_form, match_keys, take_rows


class IndexedFile:
    """A vector file that keeps the rows asked for so far, and 16 bytes about each of the others.

    Each fold of a search has a few terms that the others lack. The index tells whether the file has them,
    and where.
    """

    def __init__(self, path: Path) -> None:
        self._file = VectorFile(path)
        self._hashes = np.empty(0, np.int64)
        self._offsets = np.empty(0, np.int64)
        self._kept: dict[int, tuple[str, np.ndarray]] = {}
        self._lock = Lock()

    def lookup_vectors(self, terms: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        wanted = {hash(loose_form(term)) for term in terms}
        with self._lock:
            if not len(self._hashes):
                self._scan(wanted)
            rows = np.flatnonzero(np.isin(self._hashes, np.fromiter(wanted, np.int64))).tolist()
            if new := [row for row in rows if row not in self._kept]:
                spans = ((int(self._offsets[row]), int(self._offsets[row + 1])) for row in new)
                self._keep(dict(zip(new, self._file.read_spans(spans), strict=True)))
        vectors = np.array([self._kept[row][1] for row in rows]).reshape(-1, self._file.dimensions)
        return take_rows(vectors, match_keys(terms, enumerate(self._kept[row][0] for row in rows)))

    def _scan(self, wanted: set[int]) -> None:
        hashes, offsets, hits = array("q"), array("q", [self._file.start]), {}
        for row, (key, values, end) in enumerate(self._file):
            hashes.append(code := hash(loose_form(key)))
            offsets.append(end)
            if code in wanted:
                hits[row] = key, values
        self._keep(hits)
        self._offsets, self._hashes = np.asarray(offsets), np.asarray(hashes)

    def _keep(self, rows: dict[int, tuple[str, bytes]]) -> None:
        keys = [key for key, _ in rows.values()]
        vectors = self._file.parse(keys, [values for _, values in rows.values()])
        self._kept.update(zip(rows, zip(keys, vectors, strict=True), strict=True))

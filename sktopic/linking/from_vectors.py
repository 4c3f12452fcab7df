"""A knowledge base from vectors and titles alone, as pretrained Wikipedia2Vec files have them."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sktopic.linking import estimates, store
from sktopic.linking import scanning as sc
from sktopic.linking.aliases import alias_tables
from sktopic.linking.ranking import DEFAULT_WEIGHTS, default_ranker
from sktopic.linking.tables import FULL, Tables, mean_direction, pack, unit
from sktopic.text import ENTITY_PREFIX

Batch = tuple[Sequence[str], NDArray, NDArray | None]
_ROWS_AT_ONCE = 50_000
# The vectors of this many words, and as many entities, are consulted in building.
_COMMON = 150_000
# There are no links to learn a ranker from. These weights come from a fit to the starter dump's links, with
# more trust in context. They leave out absolute counts, which differ from one Wikipedia to the next.
_WEIGHTS = {
    "bias": 1.4,
    "prior": 0.5,
    "link_rate": 1.3,
    "lower": -1.5,
    "case_mismatch": -0.6,
    "near_words": 1.0,
    "near_words_lag": 5.0,
    "all_words_lag": 2.0,
    "other_names_lag": 2.0,
    "named_elsewhere": 1.7,
    "phrase": 0.3,
    "capital": 0.5,
    "crowded": -0.3,
}


def write_from_vectors(
    path: str | os.PathLike[str],
    batches: Iterable[Batch],
    *,
    language: str,
    source: str,
    redirects: Iterable[tuple[str, str]] = (),
) -> None:
    """Store a knowledge base, holding only one batch of vectors in memory at a time.

    Parameters
    ----------
    path : path
    batches : iterable of (terms, vectors, counts)
        Terms are words and ``ENTITY/Title``. Counts are of the pages that use a word or link to
        an entity, or None if the rows descend by frequency. Of equal terms, the first is kept.
    language : str
    source : str
        A line of credit.
    redirects : iterable of (title, target)
    """
    with store.new_folder(path) as folder:
        word_rows, title_rows, counts = _stream_vectors(folder / store.VECTORS, batches)
        if not title_rows:
            raise ValueError(
                f"{source} has no terms that start with {ENTITY_PREFIX}, so nothing could be linked. "
                "Use a Wikipedia2Vec file here. Word vectors go straight to a model, as embeddings=."
            )
        titles, entity_rows = store.numbered(title_rows)
        del title_rows
        popularity = counts[entity_rows]
        targets = {
            old.replace(" ", "_"): number
            for old, new in redirects
            if (number := titles.get(new.replace(" ", "_"))) is not None
        }
        names = store.Names(titles, *store.numbered(word_rows), *store.numbered(targets))
        words = _word_frame(word_rows, counts)
        del word_rows, targets
        tables = _tables(folder / store.VECTORS, names, words, entity_rows, popularity, language)
        store.write(folder, tables, names, source)


def _word_frame(word_rows: dict[str, int], counts: NDArray) -> pd.DataFrame:
    """The words by key, after a first row for the missing word. Of spellings with one key, the commonest."""
    rows = np.array([0, *word_rows.values()])
    keys = np.array([0, *map(sc.word_key, word_rows)], np.uint64)
    words = pd.DataFrame({"key": keys, "word": ["", *word_rows], "row": rows, "count": counts[rows]})
    return words.sort_values(["key", "count"]).drop_duplicates("key", keep="last", ignore_index=True)


def _tables(
    file: Path,
    names: store.Names,
    words: pd.DataFrame,
    entity_rows: NDArray,
    popularity: NDArray,
    language: str,
) -> Tables:
    word_numbers = 1 + np.argsort(-words["count"].to_numpy()[1:], kind="stable")[:_COMMON]
    entity_numbers = np.argsort(-popularity, kind="stable")[:_COMMON]
    vectors = _read_units(file, np.append(words["row"].to_numpy()[word_numbers], entity_rows[entity_numbers]))
    center = mean_direction(vectors)
    vectors -= center
    common_words = estimates.Common(word_numbers, unit(vectors[: len(word_numbers)]))
    common_entities = estimates.Common(entity_numbers, unit(vectors[len(word_numbers) :]))
    del vectors

    word_table = estimates.word_table(words, common_words, names.titles, popularity)
    words["capital"] = word_table["capital"] / FULL
    candidates = estimates.candidates(names, popularity, words, common_words, common_entities)
    return Tables(
        language=language,
        determiner=int(words["key"].to_numpy()[words["count"].argmax()]),
        word_keys=words["key"].to_numpy(),
        words=word_table,
        entities=pack("entities", {"links": popularity, "row": entity_rows}),
        vectors=np.zeros(0),
        center=center,
        ranker=default_ranker() | {"linear": np.array([_WEIGHTS.get(name, 0.0) for name in DEFAULT_WEIGHTS])},
        **alias_tables(candidates, popularity),
    )


def _read_units(file: Path, rows: NDArray) -> NDArray[np.float32]:
    """Some rows at unit length. Read in blocks, since a mapping would bring the whole file into memory."""
    with file.open("rb") as stream:
        np.lib.format.read_magic(stream)
        (n_rows, dim), *_ = np.lib.format.read_array_header_1_0(stream)
        vectors = np.empty((len(rows), dim), np.float32)
        for first in range(0, n_rows, _ROWS_AT_ONCE):
            block = np.frombuffer(stream.read(4 * dim * _ROWS_AT_ONCE), "<f4").reshape(-1, dim)
            inside = (rows >= first) & (rows < first + _ROWS_AT_ONCE)
            vectors[inside] = unit(block[rows[inside] - first])
    return vectors


def _stream_vectors(file: Path, batches: Iterable[Batch]) -> tuple[dict[str, int], dict[str, int], NDArray]:
    """Write the vectors. Returns the rows of the words and of the titles, and each row's count."""
    words: dict[str, int] = {}
    titles: dict[str, int] = {}
    counts, n_rows, dim, ranked = [np.zeros(1)], 1, 0, False
    with file.open("wb") as stream:
        for terms, vectors, batch_counts in batches:
            if not dim:
                dim = vectors.shape[1]
                _write_header(stream, 0, dim)
                stream.write(bytes(4 * dim))
            if vectors.shape != (len(terms), dim) or not np.isfinite(vectors).all():
                raise ValueError(f"The vectors from {terms[0]!r} on are not all {dim} finite numbers.")
            stream.write(vectors.astype("<f4").tobytes())
            for row, term in enumerate(terms, n_rows):
                if term.startswith(ENTITY_PREFIX):
                    titles.setdefault(term.removeprefix(ENTITY_PREFIX).replace(" ", "_"), row)
                else:
                    words.setdefault(term, row)
            ranked |= batch_counts is None
            counts.append(np.zeros(len(terms)) if batch_counts is None else batch_counts)
            n_rows += len(terms)
        stream.seek(0)
        _write_header(stream, n_rows, dim)  # NumPy pads the header, so that it can grow in place.
    # By Zipf's law, down to the five links that Wikipedia2Vec asks of an entity.
    return words, titles, 5 * n_rows // np.arange(1, n_rows + 1) if ranked else np.concatenate(counts)


def _write_header(stream: BinaryIO, n_rows: int, dim: int) -> None:
    np.lib.format.write_array_header_1_0(
        stream, {"descr": "<f4", "fortran_order": False, "shape": (n_rows, dim)}
    )

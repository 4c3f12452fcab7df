"""A knowledge base from vectors and titles alone, as pretrained Wikipedia2Vec files have them."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sktopic.linking import scanning as sc
from sktopic.linking import store
from sktopic.linking.aliases import alias_tables, title_aliases
from sktopic.linking.ranking import default_ranker
from sktopic.linking.tables import TITLE, UNKNOWN_WORD, Tables, mean_direction, pack, word_weights
from sktopic.linking.titles import unqualified
from sktopic.text import ENTITY_PREFIX

Batch = tuple[Sequence[str], NDArray, NDArray | None]
_TITLES_AT_ONCE = 20_000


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
        Terms are words and ``ENTITY/Title``. Counts are a word's occurrences and an entity's incoming
        links, or None if the rows descend by frequency. Of equal terms, the first is kept.
    language : str
    source : str
        A line of credit.
    redirects : iterable of (title, target)
    """
    with store.new_folder(path) as folder:
        word_rows, title_rows, counts = _stream_vectors(folder / store.VECTORS, batches)
        if not title_rows:
            raise ValueError(
                f"{source} has no terms that start with {ENTITY_PREFIX}, so nothing could be linked."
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
        words = pd.DataFrame(
            {"key": np.fromiter(map(sc.word_key, word_rows), np.uint64), "row": word_rows.values()}
        )
        del word_rows, targets
        words = words.astype({"row": np.int64}).assign(count=lambda words: counts[words["row"]])
        words = words.sort_values(["key", "count"]).drop_duplicates("key", keep="last")

        word_tables = _word_tables(words, names, popularity)
        vectors = np.load(folder / store.VECTORS, mmap_mode="r")
        tables = Tables(
            language=language,
            determiner=int(words["key"].to_numpy()[words["count"].argmax()]) if len(words) else 0,
            entities=pack("entities", {"links": popularity, "row": entity_rows}),
            vectors=np.zeros(0),
            center=mean_direction(vectors),
            ranker=default_ranker(),
            **word_tables,
            **alias_tables(_candidates(names, popularity), popularity),
        )
        del vectors  # Windows cannot move a folder while one of its files is mapped.
        store.write(folder, tables, names, source)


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


def _word_tables(words: pd.DataFrame, names: store.Names, popularity: NDArray) -> dict[str, NDArray]:
    """Judge from the titles how each word is capitalised, since the vectors' words are all lower case."""
    keys, counts = np.append(np.uint64(0), words["key"]), np.append(0, words["count"])
    links, inner, inner_capitals, leading, last = np.zeros((5, len(keys)))
    for first in range(0, len(popularity), _TITLES_AT_ONCE):
        numbers = range(first, min(first + _TITLES_AT_ONCE, len(popularity)))
        tokens = sc.scan([unqualified(names.titles.restore_key(number)) for number in numbers])
        rows, capital = sc.find(keys, tokens.keys), tokens.shapes >= sc.CODE
        opens = tokens.gaps == sc.BREAK
        leads = capital & sc.following(capital & (tokens.gaps == sc.SPACE))
        np.add.at(links, rows, capital * popularity[first + tokens.owners])
        for total, flags in (
            (inner, ~opens),
            (inner_capitals, ~opens & capital),
            (leading, leads & opens),
            (last, capital & ~leads),
        ):
            np.add.at(total, rows, flags * 1.0)
    # A fair share of a name's occurrences are links, and titles never have it in lower case.
    capital = np.minimum(1, 10 * links / (counts + 1)) * ((inner_capitals + 1) / (inner + 1)) ** 3
    leads = (leading + 0.5) / (leading + last + 1)
    columns = {name: np.full(len(keys), value) for name, value in UNKNOWN_WORD.items()}
    columns["row"][1:], columns["weight"][1:] = words["row"], word_weights(counts[1:])
    columns["capital"][1:], columns["leads"][1:] = capital[1:], leads[1:]
    # Mostly it is first names that join the next word: not "President", "Russian" or "Microsoft".
    columns["joins_next"][1:] = np.where((leads > 0.6) & (capital > 0.4), 0.9, 0.3)[1:]
    return {"word_keys": keys, "words": pack("words", columns)}


def _candidates(names: store.Names, popularity: NDArray) -> pd.DataFrame:
    """An entity's links are credited in full to its title, and in part to its other names."""
    frames = []
    for trie, entities, share in (
        (names.titles, np.arange(len(popularity)), 1),
        (names.redirects, names.redirect_targets, 0.3),
    ):
        frame = title_aliases([trie.restore_key(number) for number in range(len(trie))], entities)
        links = popularity[frame["entity"]] * np.where(frame["origin"] == TITLE, share, share / 2)
        frames.append(frame.assign(links=np.ceil(links).astype(np.uint32)))
    frame = pd.concat(frames, ignore_index=True).drop_duplicates(["alias", "entity"])
    zero, usual = np.uint8(0), np.float16(0.2)
    return frame.assign(support=zero, pages=zero, lower=zero, determined=usual, attributive=usual)

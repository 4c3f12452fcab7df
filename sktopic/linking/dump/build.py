"""The steps of a build. The dump is parsed once, into shards on disk that later steps read in parallel."""

import pickle
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from tqdm.auto import tqdm

from sktopic.linking import store
from sktopic.linking.dump import counting, statistics, training, vectors, wikitext
from sktopic.linking.dump.counting import Counts, Tally
from sktopic.linking.dump.entities import EntityIndex
from sktopic.linking.dump.inventory import Inventory
from sktopic.linking.dump.wikitext import Page, Site
from sktopic.linking.scanning import find, scan
from sktopic.linking.spotting import read
from sktopic.linking.tables import Tables, word_weights
from sktopic.text import ENTITY_PREFIX

_SAMPLED_TOKENS = 20_000_000  # For the word vectors.
_HELD_OUT_SHARE, _HELD_OUT_BYTES = 0.16, 6e6  # For the ranker. Bytes are those of a compressed dump.
_TRAINING_PAGES_AT_ONCE = 40
_INT8 = 127
_CREDIT = "Derived from {}, the work of its authors. Wikipedia's text is under CC BY-SA and the GFDL."


@dataclass(frozen=True)
class Workshop:
    """A temporary folder, and workers that read from it."""

    folder: Path
    n_jobs: int | None
    verbose: bool

    def map(self, step: str, work: Callable, tasks: Iterable[tuple], total: int | None = None) -> Iterator:
        parallel = joblib.Parallel(self.n_jobs, return_as="generator", batch_size=1, max_nbytes=None)
        results = parallel(joblib.delayed(work)(*task) for task in tasks)
        return iter(tqdm(results, step, total, unit="block", disable=not self.verbose))

    def over_shards(self, step: str, work: Callable, shards: Sequence[Path], *shared: Any) -> Iterator:
        """Call ``work(pages, held_out, *shared)`` for each shard. Workers map the shared arrays."""
        file = Path(tempfile.mkdtemp(dir=self.folder)) / "shared"
        joblib.dump(shared, file)
        return self.map(step, _work_on_shard, ((work, shard, file) for shard in shards), len(shards))


def build(
    dumps: Sequence[Path],
    path: str | PathLike[str],
    *,
    dim: int,
    max_entities: int,
    max_vectors: int,
    use_wikipedia2vec: bool,
    n_jobs: int | None,
    verbose: bool,
) -> None:
    """Build a knowledge base. See `KnowledgeBase.from_dump`."""
    sites = [wikitext.read_site(dump) for dump in dumps]
    if len(languages := sorted({site.language for site in sites})) > 1:
        raise ValueError(f"The dumps are in different languages, {languages}. Build one base for each.")
    # Beside the result, because the system's temporary folder is often small or in memory.
    with store.new_folder(path) as folder, tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        workshop, pretrained = Workshop(Path(scratch), n_jobs, verbose), None
        if use_wikipedia2vec:
            from sktopic.linking.wikipedia2vec import train

            pretrained = train(list(dumps), workshop.folder, dim=dim, n_jobs=n_jobs, verbose=verbose)
        counts = count(workshop, dumps, sites[0])
        tables, names = assemble(workshop, counts, dim, max_entities, max_vectors, pretrained)
        source = _CREDIT.format(sites[0].name)
        store.write(folder, tables, names, source, 1 if use_wikipedia2vec else 1 / _INT8)


def count(workshop: Workshop, dumps: Sequence[Path], site: Site) -> Counts:
    """Parse the dumps into shards, and count their titles, links and words."""
    size = sum(dump.stat().st_size / (1 if dump.suffix in (".bz2", ".gz") else 3.5) for dump in dumps)
    share = min(_HELD_OUT_SHARE, _HELD_OUT_BYTES / size)
    blocks = (block for dump in dumps for block in wikitext.blocks(dump))
    tasks = ((block, site, share, workshop.folder / f"shard{n}") for n, block in enumerate(blocks))
    tallies = (
        Tally(["target"], "weight", ["title", "redirect"]),
        Tally(["alias", "target", "held_out"], "links"),
        Tally(["key"], "count", ["word"]),
    )
    shards = []
    for shard, frames in workshop.map("Reading the dump", _parse_block, tasks):
        shards.append(shard)
        for tally, frame in zip(tallies, frames, strict=True):
            tally.add(frame)
    if not shards or not len(tallies[2].total()):
        raise ValueError(f"{dumps[0]} has no articles with text. Pass a pages-articles dump.")
    return Counts(site, shards, *(tally.total() for tally in tallies))


def assemble(
    workshop: Workshop, counts: Counts, dim: int, max_entities: int, max_vectors: int, pretrained: Any
) -> tuple[Tables, store.Names]:
    """Make the knowledge base twice: without the held-out pages, to learn the ranker on them, and whole."""
    inventory = Inventory(counts, max_entities, max_vectors)
    if pretrained is None:
        matrix = _learn_word_vectors(workshop, counts.shards, inventory, dim)
    else:
        from sktopic.embeddings import lookup_vectors

        terms = inventory.vocabulary + [ENTITY_PREFIX + title for title in inventory.embedded_titles]
        matrix = np.vstack([np.zeros((1, dim), np.float32), lookup_vectors(pretrained, terms)[0]])
    draft, learns, index = inventory.tables(matrix), pretrained is None, inventory.entities.index

    usage, held_out_pages, held_out_sums = Tally(statistics.USAGE_KEYS, "support"), [], []
    sums = vectors.title_contexts(inventory.embedded_titles if learns else [], draft)
    for frame, pages, contexts in workshop.over_shards(
        "Reading names in context", _read_contexts, counts.shards, index, draft, learns
    ):
        usage.add(frame)
        held_out_pages += pages
        if learns:
            (rows, values), held_out = contexts
            sums[rows - len(matrix)] += values
            held_out_sums.append(held_out)
    del draft

    def all_vectors() -> NDArray:
        return np.vstack([_quantize(matrix), _quantize(vectors.entity_vectors(sums))]) if learns else matrix

    partial = inventory.tables(all_vectors(), usage.total(), with_held_out=False)
    firsts = range(0, len(held_out_pages), _TRAINING_PAGES_AT_ONCE)
    ranker = training.train_ranker(
        [
            training.examples(held_out_pages[first : first + _TRAINING_PAGES_AT_ONCE], index, partial)
            for first in tqdm(firsts, "Learning the ranker", unit="block", disable=not workshop.verbose)
        ]
    )
    del partial
    for rows, values in held_out_sums:
        sums[rows - len(matrix)] += values
    return replace(inventory.tables(all_vectors(), usage.total()), ranker=ranker), inventory.names()


def _learn_word_vectors(
    workshop: Workshop, shards: Sequence[Path], inventory: Inventory, dim: int
) -> NDArray[np.float32]:
    counts = inventory.words["count"].to_numpy()
    sample = shards[:: int(np.ceil(counts.sum() / _SAMPLED_TOKENS))]
    keys, rows = inventory.word_tables["word_keys"], inventory.word_tables["words"]["row"]
    text = np.concatenate(list(workshop.over_shards("Learning word vectors", _word_rows, sample, keys, rows)))
    # Common words are thinned out, as in word2vec.
    keep = np.append(0, word_weights(counts))
    text = text[np.random.default_rng(0).random(len(text), dtype=np.float32) < keep[text]]
    return vectors.word_vectors(text.astype(np.int32), len(inventory.vocabulary) + 1, dim)


def _quantize(unit_vectors: NDArray) -> NDArray[np.int8]:
    return np.rint(unit_vectors * _INT8).astype(np.int8)


def _parse_block(block: bytes, site: Site, share: float, shard: Path) -> tuple[Path, list[pd.DataFrame]]:
    pages = wikitext.parse(block, site)
    articles = [page for page in pages if page.redirect is None]
    draws = counting.title_keys([page.title for page in articles]) / 2.0**64
    held_out = (draws < share) & ~np.array([page.disambiguates for page in articles], dtype=bool)
    shard.write_bytes(zlib.compress(pickle.dumps((articles, held_out)), 1))
    tokens = scan([page.text for page in articles])
    words = counting.count_words(tokens, counting.locate_links(articles, tokens))
    return shard, [counting.count_titles(pages), counting.count_anchors(articles, held_out), words]


def _work_on_shard(work: Callable, shard: Path, shared: Path) -> Any:
    # Both files were written by this build, in a folder that only its user can open.
    return work(*pickle.loads(zlib.decompress(shard.read_bytes())), *joblib.load(shared, mmap_mode="r"))


def _word_rows(pages: list[Page], _: NDArray, keys: NDArray, rows: NDArray) -> NDArray:
    return np.asarray(rows[find(keys, scan([page.text for page in pages]).keys)])


def _read_contexts(
    pages: list[Page], held_out: NDArray, entities: EntityIndex, tables: Tables, learns: bool
) -> tuple[pd.DataFrame, list[Page], list[tuple[NDArray, NDArray]]]:
    tokens = scan([page.text for page in pages])
    reading, links = read(tokens, tables), counting.locate_links(pages, tokens)
    targets = entities.lookup(counting.title_keys(links.titles))
    subjects = entities.lookup(counting.title_keys([page.title for page in pages]))
    return (
        statistics.count_usage(reading, links, targets, subjects, pages, held_out, tables),
        [page for page, held in zip(pages, held_out, strict=True) if held],
        [
            vectors.entity_contexts(reading, links, targets, subjects, wanted, tables)
            for wanted in ((~held_out, held_out) if learns else ())
        ],
    )

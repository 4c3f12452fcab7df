"""Training Wikipedia2Vec on dumps. It starts process pools, so only `wikipedia2vec.train` runs it."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from wikipedia2vec import Dictionary, Wikipedia2Vec
from wikipedia2vec.dump_db import DumpDB
from wikipedia2vec.link_graph import LinkGraph
from wikipedia2vec.mention_db import MentionDB
from wikipedia2vec.utils.tokenizer.base_tokenizer import BaseTokenizer
from wikipedia2vec.utils.wiki_page import WikiPage

from sktopic.linking.dump.wikitext import blocks, raw_pages, read_site
from sktopic.text.tokenizer import tokenize_batch

# The defaults of the package's own command.
_DICTIONARY = {"lowercase": True, "min_paragraph_len": 5, "category": False, "disambi": False}
_MENTIONS = {"min_link_prob": 0.2, "min_prior_prob": 0.01, "max_mention_len": 20, "case_sensitive": False}
_TRAINING = {
    "sentence_detector": None,
    "init_alpha": 0.025,
    "min_alpha": 0.0001,
    "window": 5,
    "negative": 5,
    "word_neg_power": 0.75,
    "entity_neg_power": 0.0,
    "iteration": 5,
    "entities_per_page": 10,
}


class _Dumps:
    """Stands in for the package's reader, which takes one file, and only as bz2."""

    def __init__(self, paths: list[Path]) -> None:
        self.paths, self.dump_file, self.language = paths, paths[0].name, read_site(paths[0]).language

    def __iter__(self) -> Iterator[WikiPage]:
        for block in (block for path in self.paths for block in blocks(path)):
            for title, redirect, markup in raw_pages(block):
                yield WikiPage(title, self.language, markup, redirect or None)


class _Tokenizer(BaseTokenizer):
    """Our tokenizer, so that the model's words are those that linking and counting look up."""

    def _span_tokenize(self, text: str) -> list[tuple[int, int]]:
        tokens = tokenize_batch([text])
        return list(zip(tokens.starts.tolist(), tokens.ends.tolist(), strict=True))


class _Model(Wikipedia2Vec):
    def _build_word_neg_table(self, power: float) -> np.ndarray:
        # The package fills 100 million entries however few the words, which takes 5 GB.
        size = min(100 * self.dictionary.word_size, 10**8)
        return self._build_unigram_neg_table(self.dictionary.words(), power, size)


def train_here(dumps: list[str], model_file: str, dim: int, n_workers: int, verbose: bool) -> None:
    """Train a model and save it. The parsed pages are kept in a file beside it."""
    pages_file, tokenizer = f"{model_file}.pages", _Tokenizer()
    pool = {"pool_size": n_workers, "chunk_size": 100}
    DumpDB.build(_Dumps([Path(dump) for dump in dumps]), pages_file, **pool)
    pages, pool = DumpDB(pages_file), pool | {"progressbar": verbose}

    # The usual five occurrences suit a whole Wikipedia, but would leave a small wiki few entities.
    min_count = 1 if pages.page_size() < 1000 else 2 if pages.page_size() < 100_000 else 5
    dictionary = Dictionary.build(
        pages, tokenizer, min_word_count=min_count, min_entity_count=min_count, **_DICTIONARY, **pool
    )
    if not dictionary.word_size or not dictionary.entity_size:
        raise SystemExit("The dumps have no linked text to learn from.")
    mentions = MentionDB.build(pages, dictionary, tokenizer, **_MENTIONS, **pool)
    graph = _link_graph(pages, dictionary, pool)
    # Words above this share are thinned out. In a small wiki the usual 1e-4 would discard nearly all text.
    sample = max(1e-4, 200 / sum(word.count for word in dictionary.words()))
    model = _Model(dictionary)
    model.train(pages, graph, mentions, tokenizer, dim_size=dim, sample=sample, **_TRAINING, **pool)
    model.syn1 = None  # The output weights would double the file.
    model.save(model_file)


def _link_graph(pages: DumpDB, dictionary: Dictionary, pool: dict[str, int]) -> LinkGraph | None:
    try:
        state = LinkGraph.build(pages, dictionary, **pool).serialize()
    except ValueError:  # No page that is linked to has a link of its own.
        return None
    # The package's graph stops at the last entity with a neighbour, and training fails on those after it.
    state["indptr"] = np.pad(state["indptr"], (0, dictionary.entity_size + 1 - len(state["indptr"])), "edge")
    return LinkGraph.load(state, dictionary)

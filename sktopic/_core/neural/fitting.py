"""Before and after training: set documents aside for validation, and describe the result as EM would."""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor
from torch.nn.functional import normalize

from sktopic._core.corpus import Block, Census, Corpus, LocalCorpus, split_into_blocks
from sktopic._core.em import Fit
from sktopic._core.expectation import Statistics, summed
from sktopic._core.mixture import Mixture
from sktopic._core.neural.batches import periods_of
from sktopic._core.neural.starts import Start
from sktopic._core.sketch import learn_sketch
from sktopic._core.tensors import TINY, shares
from sktopic._core.topics import unigram_bias

FEWEST_HELD_OUT = 10
PUBLISHED_WIDTH = 300
SKIPGRAM_NORM = 4.0
PRIOR_DOCUMENTS = 5


def as_one_block(corpus: Corpus) -> Block:
    """All documents together, since a mini-batch may draw on any of them."""
    blocks = corpus.total(lambda block: [block])
    periods = None if blocks[0].periods is None else np.concatenate([periods_of(block) for block in blocks])
    return Block(sp.vstack([block.matrix for block in blocks], "csr", np.float32), periods, blocks[0].device)


def as_corpus(documents: Block) -> Corpus:
    periods = None if documents.periods is None else periods_of(documents)
    return LocalCorpus(list(split_into_blocks(documents.matrix, periods, documents.device)))


def split_for_validation(
    documents: Block, fraction: float, rng: np.random.Generator
) -> tuple[Tensor, Tensor]:
    """Return masks of the documents to train on and to validate on. Copies of a document stay together.

    Where too few would be held out to judge by, the training documents serve for both.
    """
    filled = documents.lengths > 0
    # The lots' last digits, because EM draws its own samples by the first.
    held_out = filled & ((documents.lots * 256 + rng.random()) % 1 < fraction)
    if FEWEST_HELD_OUT <= held_out.sum() < filled.sum():
        return filled & ~held_out, held_out
    return filled, filled


def vectors_from_counts(corpus: Corpus, census: Census, rng: np.random.Generator) -> Tensor:
    """(V, 300) stand-ins for skip-gram vectors: about as long, and like them telling how common a term is."""
    # A sketch's width must be a multiple of 8, since its random signs are drawn as bytes.
    _, usage = learn_sketch(corpus, census, PUBLISHED_WIDTH + 4, 0.0, rng)
    directions = usage.term_vectors[:, : PUBLISHED_WIDTH - 1]
    frequencies = unigram_bias(census.term_counts)
    return torch.cat([SKIPGRAM_NORM * normalize(directions), frequencies - frequencies.mean()], 1)


def describe_fit(start: Start, corpus: Corpus, census: Census) -> Fit:
    """The trained network as an ordinary fit, with the statistics that its encoder gives the corpus."""
    mixture = start.network.mixture()
    statistics = corpus.total(_encode, mixture)
    sums = statistics.proportions[None] if statistics.periods is None else statistics.periods.proportions
    # The softmax of the mean logits is not the mean of the proportions, and only helps out in thin periods.
    mixture.prior = replace(mixture.prior, mean=shares(sums + PRIOR_DOCUMENTS * mixture.prior.mean, 1))
    return Fit(mixture, start.trained_embedding(), float("inf"), statistics, census.term_counts)


def _encode(block: Block, mixture: Mixture) -> Statistics:
    counts, table = mixture.table(block)
    proportions = mixture.proportions(block) * block.weights(0.0)
    weights = mixture.prior.with_background(proportions)
    ratios = counts.values / counts.dots(weights, table).clamp_min_(TINY)
    return summed(block, mixture, counts.transposed_times(ratios, weights).mul_(table), proportions)

"""Set the priors by how well they predict documents that the fit has not seen."""

import math

import torch
from torch import Tensor

from sktopic._core.corpus import Block, Census, Corpus
from sktopic._core.mixture import Mixture, fold_in
from sktopic._core.splits import observed_half
from sktopic._core.tensors import TINY, as_tensor, shares
from sktopic._core.topics import flat_prior

MAX_FRACTION = 0.08
ENOUGH_CELLS = 20_000
MIN_DOCUMENTS = 200
FACTORS = [2 ** (step / 2) for step in range(-8, 9)]


def fraction_to_hold_back(census: Census) -> float:
    """A small corpus can spare nothing, and keeps the first guesses."""
    return min(MAX_FRACTION, ENOUGH_CELLS / census.n_cells) if census.n_documents >= MIN_DOCUMENTS else 0.0


def first_strength(census: Census, n_topics: int) -> float:
    """Half a token for each term, but never more than a third of an average topic."""
    return min(0.5 * len(census.term_counts), float(census.term_counts.sum()) / n_topics / 3)


def calibrate(
    corpus: Corpus, mixture: Mixture, counts: Tensor, embedded: Tensor, strength: float, held_back: float
) -> tuple[float, float]:
    """Return the factors by which to change the proportions' concentration and the topics' strength."""
    scores = corpus.total(_score_factors, mixture, counts, embedded, strength, held_back)
    if scores is None:
        return 1.0, 1.0
    # A mild preference for the first guess, which decides where the held-back documents cannot.
    concentration, strength = (scores - scores.new_tensor(FACTORS).log().square()).argmax(1).tolist()
    return FACTORS[concentration], FACTORS[strength]


def _score_factors(
    block: Block, mixture: Mixture, counts: Tensor, embedded: Tensor, strength: float, held_back: float
) -> Tensor | None:
    """Document-completion log-likelihoods, (2, n_factors): by concentration, and by strength."""
    block = block.subset((block.lots < held_back) & (block.lengths > 0))
    if not block.matrix.nnz:
        return None
    cells, prior, topics = block.counts, mixture.prior, mixture.topics
    observed = cells.with_values(as_tensor(observed_half(block.matrix), block.device))
    held_out = cells.values - observed.values
    pseudo_counts = prior.pseudo_counts(None).expand(cells.n_rows, -1)
    proportions = fold_in(observed, topics, pseudo_counts, prior.background_share, max_leaps=2)
    weights = prior.with_background(proportions)
    factors = topics.new_tensor(FACTORS)

    # Each candidate reuses these assignments, so that trying one costs no further inference.
    ratios = observed.values / cells.dots(weights, topics).clamp_min(TINY)
    assigned = (weights * cells.times(ratios, topics))[:, 1:]
    from_document = cells.dots(prior.with_background(shares(assigned, 1)), topics)[:, None]
    from_prior = (topics @ prior.with_background(prior.mean).T)[cells.columns]
    trust = assigned.sum(1, keepdim=True) / (assigned.sum(1, keepdim=True) + prior.concentration * factors)
    by_concentration = (
        held_out @ torch.lerp(from_prior, from_document, cells.per_cell(trust)).clamp_min(TINY).log()
    )

    if math.isinf(strength):
        return torch.stack([by_concentration, torch.zeros_like(factors)])
    flat, cell_weights = flat_prior(counts), cells.per_cell(weights)
    scales = 1 / (counts.sum(0)[:, None] + len(counts) * flat + strength * factors)
    predicted = (counts.index_select(0, cells.columns).add_(flat).mul_(cell_weights)) @ scales
    predicted += embedded.index_select(0, cells.columns).mul_(cell_weights) @ (scales * strength * factors)
    return torch.stack([by_concentration, held_out @ predicted.clamp_min(TINY).log()])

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
RELUCTANCE = 0.002
FACTORS = [2 ** (step / 2) for step in range(-8, 9)]


def fraction_to_hold_back(census: Census) -> float:
    """Of a corpus that is being fitted, until its priors are set."""
    return min(MAX_FRACTION, fraction_to_sample(census))


def fraction_to_sample(census: Census) -> float:
    """Of documents that are new to the model. Too few say nothing, and the priors stay as they are."""
    return ENOUGH_CELLS / census.n_cells if census.n_documents >= MIN_DOCUMENTS else 0.0


def first_strength(census: Census, n_topics: int) -> float:
    """Half a token for each term, but never more than a third of an average topic."""
    return min(0.5 * len(census.term_counts), float(census.term_counts.sum()) / n_topics / 3)


def calibrate(
    corpus: Corpus, mixture: Mixture, counts: Tensor, embedded: Tensor, strength: float, held_back: float
) -> tuple[float, float]:
    """Return the factors by which to change the proportions' concentration and the topics' strength."""
    result = corpus.total(_score_factors, mixture, counts, embedded, strength, held_back)
    if result is None:
        return 1.0, 1.0
    scores, n_tokens = result
    # Leave the first guess only for a real gain: the sample is small, and resembles the rest of the
    # corpus (quotes, templates) more than new documents will.
    reluctance = (1 + RELUCTANCE * n_tokens) * scores.new_tensor(FACTORS).log().square()
    best = (scores - reluctance).argmax(1)
    return FACTORS[int(best[0])], FACTORS[int(best[1])]


def _score_factors(
    block: Block, mixture: Mixture, counts: Tensor, embedded: Tensor, strength: float, held_back: float
) -> tuple[Tensor, Tensor] | None:
    """Completion log-likelihoods, (2, n_factors): by concentration and by strength; and their tokens."""
    block = block.subset((block.lots < held_back) & (block.lengths > 0))
    if not block.matrix.nnz:
        return None
    cells, prior, topics = block.counts, mixture.prior, mixture.topics
    observed = cells.with_values(as_tensor(observed_half(block.matrix), block.device))
    held_out = cells.values - observed.values
    pseudo_counts = prior.pseudo_counts(block.periods).expand(cells.n_rows, -1)
    proportions = fold_in(observed, topics, pseudo_counts, prior.background_share, max_leaps=2)
    weights = prior.with_background(proportions)
    factors = topics.new_tensor(FACTORS)

    # Each candidate reuses these assignments, so that trying one costs no further inference.
    ratios = observed.values / cells.dots(weights, topics).clamp_min(TINY)
    assigned = (weights * cells.times(ratios, topics))[:, 1:]
    from_document = cells.dots(prior.with_background(shares(assigned, 1)), topics)[:, None]
    from_prior = (topics @ prior.with_background(prior.mean.mean(0, keepdim=True)).T)[cells.columns]
    trust = assigned.sum(1, keepdim=True) / (assigned.sum(1, keepdim=True) + prior.concentration * factors)
    by_concentration = (
        held_out @ torch.lerp(from_prior, from_document, cells.per_cell(trust)).clamp_min(TINY).log()
    )

    if math.isinf(strength):
        return torch.stack([by_concentration, torch.zeros_like(factors)]), held_out.sum()
    flat, cell_weights = flat_prior(counts), cells.per_cell(weights)
    scales = 1 / (counts.sum(0)[:, None] + len(counts) * flat + strength * factors)
    predicted = (counts.index_select(0, cells.columns).add_(flat).mul_(cell_weights)) @ scales
    predicted += embedded.index_select(0, cells.columns).mul_(cell_weights) @ (scales * strength * factors)
    return torch.stack([by_concentration, held_out @ predicted.clamp_min(TINY).log()]), held_out.sum()

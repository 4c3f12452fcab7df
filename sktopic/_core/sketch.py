"""Short vectors for documents and terms, from a randomised SVD of the weighted counts."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from sktopic._core.corpus import Block, Census, Corpus
from sktopic._core.tensors import TINY, add, as_tensor, whitening

POWER_ITERATIONS = 2


@dataclass
class Sketch:
    """Maps documents to unit vectors, such that documents on one subject lie close together."""

    idf: Tensor
    """(V, 1)"""
    basis: Tensor
    """(V, L), with the idf multiplied in."""
    centre: Tensor
    """(L,), the mean document, which is taken off."""

    def documents(self, block: Block) -> Tensor:
        """(n_rows, L)"""
        if "vectors" not in block.memo:
            weights, scales = _weighting(block, self.idf)
            block.memo["vectors"] = normalize(block.counts.times(weights, self.basis) * scales - self.centre)
        return block.memo["vectors"]


@dataclass
class Usage:
    """Sums over documents, from which terms get their vectors, and to which later documents can be added."""

    census: Census
    weights: Tensor
    """(V,), each term's weight in all documents."""
    directions: Tensor
    """(V, L), the weighted sum of the vectors of the documents that use each term."""

    @property
    def term_vectors(self) -> Tensor:
        return normalize(self.directions)


def learn_sketch(
    corpus: Corpus, census: Census, width: int, held_back: float, rng: np.random.Generator
) -> tuple[Sketch, Usage]:
    idf = _idf(census)
    signs = np.unpackbits(np.frombuffer(rng.bytes(len(idf) * width // 8), np.uint8)).reshape(-1, width)
    basis = (as_tensor(signs, idf.device).float() - 0.5) * idf
    for _ in range(POWER_ITERATIONS):
        basis = _orthonormal(corpus.total(_multiply_twice, idf, basis, held_back), idf)
    weights = corpus.total(_sum_documents, idf)
    sketch = Sketch(idf, basis, weights @ basis / census.n_documents)
    return sketch, Usage(census, weights, corpus.total(_sum_documents_by_term, sketch, held_back))


def extended(usage: Usage, corpus: Corpus, census: Census) -> Usage:
    """Take in new documents, by one more power iteration that has only their share of the sum to add."""
    census = add(usage.census, census)
    # Early sums were taken in a cruder basis, so they fade.
    kept = (usage.census.n_cells / census.n_cells) ** 2
    idf = _idf(census)
    basis, weights = _orthonormal(usage.directions, idf), usage.weights + corpus.total(_sum_documents, idf)
    sketch = Sketch(idf, basis, weights @ basis / census.n_documents)
    return Usage(census, weights, kept * usage.directions + corpus.total(_sum_documents_by_term, sketch, 0.0))


def seed_directions(corpus: Corpus, sketch: Sketch, seeds: list[list[int]]) -> Tensor:
    """For each list of terms, the direction of the documents most about them; zero if it is empty."""
    queries = sketch.idf.new_zeros(len(sketch.idf), len(seeds))
    for topic, terms in enumerate(seeds):
        queries[terms, topic] = sketch.idf[terms, 0]
    return normalize(corpus.total(_sum_matches, sketch, queries), eps=TINY) if seeds else sketch.basis[:0]


def _sum_matches(block: Block, sketch: Sketch, queries: Tensor) -> Tensor:
    weights, scales = _weighting(block, sketch.idf)
    # Cubed, so that many passing mentions do not outweigh a few documents on the subject.
    return (block.counts.times(weights, queries) * scales).pow(3).T @ sketch.documents(block)


def _idf(census: Census) -> Tensor:
    return torch.log((census.n_documents + 2) / (census.document_frequencies.float()[:, None] + 1))


def _orthonormal(columns: Tensor, idf: Tensor) -> Tensor:
    """The orthonormal basis nearest to ``columns * idf``, so that each axis keeps its meaning; times idf."""
    columns = columns * idf
    scaled_axes = whitening(columns.T @ columns)
    return (columns @ (scaled_axes @ normalize(scaled_axes, dim=0).T)).mul_(idf)


def _weighting(block: Block, idf: Tensor) -> tuple[Tensor, Tensor]:
    """Damped counts, and the scale that gives each row of ``damped * idf`` unit length."""
    if "weighting" not in block.memo:
        damped = block.counts.values.log1p()
        block.memo["weighting"] = damped, block.counts.times(damped**2, idf**2).clamp_min(1e-20).rsqrt()
    return block.memo["weighting"]


def _multiply_twice(block: Block, idf: Tensor, basis: Tensor, held_back: float) -> Tensor:
    weights, scales = _weighting(block, idf)
    documents = block.counts.times(weights, basis).mul_(block.weights(held_back) * scales**2)
    return block.counts.transposed_times(weights, documents)


def _sum_documents(block: Block, idf: Tensor) -> Tensor:
    return block.counts.transposed_times(*_weighting(block, idf))[:, 0]


def _sum_documents_by_term(block: Block, sketch: Sketch, held_back: float) -> Tensor:
    weights, scales = _weighting(block, sketch.idf)
    return block.counts.transposed_times(
        weights, sketch.documents(block) * (scales * block.weights(held_back))
    )

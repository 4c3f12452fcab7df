"""Short vectors for documents and terms, from a randomised SVD of the weighted counts."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from sktopic._core.corpus import Block, Census, Corpus
from sktopic._core.tensors import as_tensor, whitening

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


def learn_sketch(
    corpus: Corpus, census: Census, width: int, held_back: float, rng: np.random.Generator
) -> tuple[Sketch, Tensor]:
    """Return the sketch, and (V, L) term vectors: each the direction of the documents that use the term."""
    frequencies = census.document_frequencies.float()[:, None]
    idf = torch.log((census.n_documents + 2) / (frequencies + 1))
    signs = np.unpackbits(np.frombuffer(rng.bytes(len(idf) * width // 8), np.uint8)).reshape(-1, width)
    basis = (as_tensor(signs, idf.device).float() - 0.5) * idf
    for _ in range(POWER_ITERATIONS):
        image = corpus.total(_multiply_twice, idf, basis, held_back).mul_(idf)
        basis = (image @ whitening(image.T @ image)).mul_(idf)
    sketch = Sketch(idf, basis, corpus.total(_sum_documents, idf) @ basis / census.n_documents)
    return sketch, normalize(corpus.total(_sum_documents_by_term, sketch, held_back))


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

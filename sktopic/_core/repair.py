"""Find topics that are dead or copies of another, and put them to better use."""

import torch
from torch import Tensor

from sktopic._core.tensors import shares, whitening
from sktopic._core.topics import Embedding

TOP, SHARED = 10, 8


def redundant_topics(topics: Tensor) -> list[tuple[int, int]]:
    """Pairs (kept, copy) of columns of (V, K) ``topics`` that share eight of their ten top terms."""
    if len(topics) < 4 * TOP:
        return []
    top = topics.T.contiguous().topk(TOP).indices
    terms, places = top.unique(return_inverse=True)
    listed = topics.new_zeros(len(top), len(terms)).scatter_(1, places, 1)
    first_kept = {
        copy: kept for kept, copy in reversed(((listed @ listed.T).triu(1) >= SHARED).nonzero().tolist())
    }
    return [(kept, copy) for copy, kept in sorted(first_kept.items())]


def repaired(counts: Tensor, topics: Tensor, embedding: Embedding, n_seeded: int) -> Tensor | None:
    """Merge each copy or dead topic away, and refill it with half of a broad one.

    Returns the new (V, K + 1) counts, or None if nothing is amiss. Seeded topics keep their places.
    """
    counts = counts.clone()
    own = counts[:, 1:]
    sizes = own.sum(0)
    dead = (sizes < 0.01 * sizes.mean()).nonzero()[:, 0].tolist()
    merges = {topic: int(sizes.argmax()) for topic in dead} | {
        copy: kept for kept, copy in redundant_topics(topics[:, 1:])
    }
    merges = {gone: kept for gone, kept in merges.items() if gone >= n_seeded}
    if not merges:
        return None
    for gone, kept in sorted(merges.items(), reverse=True):
        own[:, kept] += own[:, gone]
        own[:, gone] = 0
    vectors = embedding.term_vectors @ embedding.whitener
    # Splitting a topic that has just been merged would only undo the merge.
    room = own.sum(0)
    room[list(merges.values())] *= 1e-3
    for gone in merges:
        broad = int(room.argmax())
        own[:, gone] = own[:, broad] * _one_side(vectors, shares(own[:, broad], 0))
        own[:, broad] -= own[:, gone]
        room[[gone, broad]] = room[broad] / 2
    return counts


def _one_side(vectors: Tensor, topic: Tensor) -> Tensor:
    """How far each term lies to one side, 0 to 1, along the axis on which the topic is widest."""
    centred = vectors - topic @ vectors
    return torch.sigmoid(3 * centred @ whitening(centred.T @ (topic[:, None] * centred))[:, 0])

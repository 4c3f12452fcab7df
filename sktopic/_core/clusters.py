"""First topics, from clusters of documents."""

import heapq

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from sktopic._core.corpus import Block, Census, Corpus
from sktopic._core.sketch import Sketch
from sktopic._core.tensors import as_tensor

CANDIDATES_PER_CENTRE = 16
TRIES_PER_CENTRE = 4
ROUNDS = 4


def cluster_counts(
    corpus: Corpus,
    census: Census,
    sketch: Sketch,
    anchors: Tensor,
    n_clusters: int,
    held_back: float,
    rng: np.random.Generator,
) -> Tensor:
    """Cluster the documents by spherical k-means, and return each cluster's term counts, (V, n_clusters).

    K-means tends to split one subject and join two others. So this finds twice too many clusters
    and merges the closest. The first clusters stay near ``anchors``, (n_anchors, L), if not zero.
    """
    fraction = 2 * n_clusters * CANDIDATES_PER_CENTRE / census.n_documents
    lots, candidates = map(torch.cat, corpus.total(_sample, sketch, fraction))
    if not len(lots):
        lots, candidates = map(torch.cat, corpus.total(_sample, sketch, 1.0))
    centres = _spread_centres(candidates[lots.argsort(stable=True)], anchors, 2 * n_clusters, rng)

    def settle(sums: Tensor) -> Tensor:
        centres = normalize(sums)
        centres[: len(anchors)] += anchors
        return normalize(centres)

    for _ in range(ROUNDS):
        sums = corpus.total(_sum_by_nearest, sketch, centres, held_back)
        centres = settle(sums)
    # As heavy as the whole corpus, an anchor takes in only clusters that point its own way.
    sums[: len(anchors)] += census.n_documents * anchors
    groups = merge_closest(sums, n_clusters, n_apart=len(anchors))
    centres = settle(groups.T @ sums)
    for _ in range(ROUNDS // 2):
        centres = settle(corpus.total(_sum_by_nearest, sketch, centres, held_back))
    return corpus.total(_count_by_nearest, sketch, centres, held_back)


def merge_closest(sums: Tensor, n_groups: int, n_apart: int = 0) -> Tensor:
    """Merge weighted directions, (n, L), always the pair whose sum loses least length.

    Returns an (n, n_groups) membership matrix, with groups in the order of their first members.
    The first ``n_apart`` rows are never merged with each other.
    """
    # Hundreds of tiny steps: NumPy's calls are cheaper than torch's, and need no round trip to a GPU.
    products = (sums.double() @ sums.double().T).numpy(force=True)
    squares, leaders = products.diagonal(), np.arange(len(products))

    def best_partner(row: int) -> tuple[float, int, int]:
        joined = np.sqrt((squares[row] + squares + 2 * products[row]).clip(0))
        losses = np.sqrt(abs(squares[row])) + np.sqrt(abs(squares)) - joined
        losses[leaders != np.arange(len(leaders))] = losses[row] = np.inf
        if row < n_apart:
            losses[:n_apart] = np.inf
        return losses.min(), row, int(losses.argmin())

    # Merging makes further merges dearer, so an outdated loss need be redone only when it comes to the top.
    queue = sorted(map(best_partner, range(len(leaders))))
    for _ in range(len(leaders) - n_groups):
        while True:
            loss, row, _ = heapq.heappop(queue)
            if leaders[row] == row:
                current = best_partner(row)
                heapq.heappush(queue, current)
                if current[0] <= loss:
                    break
        kept, gone = sorted(current[1:])
        products[kept] += products[gone]
        products[:, kept] += products[:, gone]
        leaders[leaders == gone] = kept
    return as_tensor((leaders[:, None] == np.unique(leaders)).astype(np.float32), sums.device)


def _spread_centres(candidates: Tensor, anchors: Tensor, n_centres: int, rng: np.random.Generator) -> Tensor:
    """Greedy k-means++: of a few candidates far from all centres so far, take the most useful."""
    points, chosen = torch.cat([anchors, candidates]), list(range(len(anchors)))

    def distances_from(rows: list[int]) -> np.ndarray:
        return 1 - (points[rows] @ points.T).numpy(force=True)

    distances = distances_from(chosen).min(0, initial=2)
    for draws in rng.random((n_centres - len(anchors), TRIES_PER_CENTRE)):
        reach = distances.clip(1e-9).cumsum(dtype=np.float64)
        tries = reach.searchsorted(draws * reach[-1]).tolist()
        options = np.minimum(distances, distances_from(tries))
        best = options.sum(1).argmin()
        chosen.append(tries[best])
        distances = options[best]
    return points[chosen]


def _sample(block: Block, sketch: Sketch, fraction: float) -> tuple[list[Tensor], list[Tensor]]:
    chosen = (block.lots >= 1 - fraction) & (block.lengths > 0)
    return [block.lots[chosen]], [sketch.documents(block)[chosen]]


def _membership(block: Block, sketch: Sketch, centres: Tensor, held_back: float) -> Tensor:
    similarities = sketch.documents(block) @ centres.T
    nearest = similarities.max(1, keepdim=True).indices
    return similarities.zero_().scatter_(1, nearest, block.weights(held_back))


def _sum_by_nearest(block: Block, sketch: Sketch, centres: Tensor, held_back: float) -> Tensor:
    return _membership(block, sketch, centres, held_back).T @ sketch.documents(block)


def _count_by_nearest(block: Block, sketch: Sketch, centres: Tensor, held_back: float) -> Tensor:
    return block.counts.transposed_times(block.counts.values, _membership(block, sketch, centres, held_back))

"""Go on fitting with new documents. The old ones are gone, and live on only as their statistics."""

import math
from dataclasses import replace

from sktopic._core.calibration import fraction_to_sample
from sktopic._core.corpus import Census, Corpus, forget
from sktopic._core.em import Fit, Settings, Solver
from sktopic._core.expectation import Statistics
from sktopic._core.sketch import extended
from sktopic._core.topics import Embedding, smoothed, steered

PASSES_PER_BATCH = 2
UPDATES_PER_PASS = 4


class BatchSolver(Solver):
    """A batch is small beside the vocabulary, so its passes leave out the costly step on the embeddings."""

    def maximise(self, statistics: Statistics, n_steps: int = 0) -> None:
        super().maximise(statistics, 1 if math.isinf(self.fit.strength) else n_steps)


def resume(fit: Fit, corpus: Corpus, census: Census, settings: Settings) -> Solver:
    """Return a solver for the new documents, which has not run yet."""
    term_counts, past = fit.term_counts + census.term_counts, fit.statistics
    before, after = float(fit.term_counts.sum()), float(term_counts.sum())
    if past.periods is None:
        # Early documents were assigned by cruder topics, so they fade a little. A history must not.
        past = replace(past, counts=past.counts * math.sqrt(before / after))
    solver = BatchSolver(corpus, settings, fit, past=past, n_updates=UPDATES_PER_PASS)

    def reaches_power_of(factor: float) -> bool:
        """The priors and embeddings cost much and change little, so they wait for the corpus to grow."""
        return math.log(after, factor) // 1 > math.log(before, factor) // 1

    if reaches_power_of(2):
        solver.calibrate(fraction_to_sample(census))
    # Vectors from the first batch alone would know little of most terms.
    usage = fit.usage and extended(fit.usage, corpus, census)
    corpus.total(forget)
    solver.fit = replace(solver.fit, term_counts=term_counts, usage=usage)
    if reaches_power_of(1.25):
        solver.fit = _with_new_embedding(solver.fit, settings.seeds)
    return solver


def _with_new_embedding(fit: Fit, seeds: list[list[int]]) -> Fit:
    counts, mixture = steered(fit.statistics.counts, seeds), fit.mixture
    vectors = fit.usage.term_vectors if fit.usage else fit.embedding.term_vectors
    embedding = Embedding.start(vectors, fit.term_counts, counts.shape[1])
    embedding = embedding.with_vectors(fit.embedding.topic_vectors).improved(counts)
    if mixture.drift is None:
        mixture = replace(mixture, topics=smoothed(counts, embedding.topics, fit.strength))
    return replace(fit, mixture=mixture, embedding=embedding)

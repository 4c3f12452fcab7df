"""Go on fitting with new documents. The old ones are gone, and live on only as their statistics."""

from dataclasses import replace

from sktopic._core.corpus import Census, Corpus
from sktopic._core.em import Fit, Settings, Solver
from sktopic._core.topics import unigram_bias

PASSES_PER_BATCH = 3


def resume(fit: Fit, corpus: Corpus, census: Census, settings: Settings) -> Solver:
    """Return a solver for the new documents, which has not run yet."""
    term_counts = fit.term_counts + census.term_counts
    embedding = fit.embedding.with_vectors(fit.embedding.topic_vectors, unigram_bias(term_counts))
    return Solver(
        corpus, settings, replace(fit, embedding=embedding, term_counts=term_counts), past=fit.statistics
    )
